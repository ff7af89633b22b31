import type { SfError } from '@salesforce/core/sfError';
import { bundle } from '../../core/messages.ts';

const messages = bundle('privacyScan');

const RECORDS_NAMED = 5;

/** `causes` say what kind of data was found, in words. `hasMore` is set where more records hold some than are named. */
type Finding = { recordIds: Set<string>; hasMore: boolean; causes: Set<string> };

/** What the scan has found, by `Object.Field`. It holds ids, and never a value. */
export class Findings {
  readonly #byField = new Map<string, Finding>();

  add(field: string, recordId: string, cause: string): void {
    const finding = this.#byField.get(field) ?? { recordIds: new Set(), hasMore: false, causes: new Set() };
    this.#byField.set(field, finding);
    finding.causes.add(cause);
    if (finding.recordIds.size < RECORDS_NAMED) finding.recordIds.add(recordId);
    else if (!finding.recordIds.has(recordId)) finding.hasMore = true;
  }

  /** One error for all the fields. Undefined if nothing was found. */
  asError(): SfError | undefined {
    const found = [...this.#byField].sort(([a], [b]) => (a < b ? -1 : 1));
    if (found.length === 0) return undefined;
    const lines = found.map(([field, { recordIds, hasMore, causes }]) => {
      const tokens = [field, [...causes].join(', and '), [...recordIds].join(', ')];
      return `  ${messages.getMessage(hasMore ? 'findingWithMore' : 'finding', tokens)}`;
    });
    const toAccept = found.map(([field]) => JSON.stringify(field)).join(', ');
    const error = messages.createError('error.personalDataFound', [found.length, lines.join('\n')]);
    error.actions = [messages.getMessage('remedy.hide'), messages.getMessage('remedy.accept', [toAccept])];
    return error.setData(found.map(([field, { recordIds }]) => ({ field, recordIds: [...recordIds] })));
  }
}
