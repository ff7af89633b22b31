import type { Row } from '../../../core/row.ts';
import { allOf, type Select } from '../../../org/soql.ts';
import { holdsText, type ObjectDescribe } from '../../../schema/describe.ts';
import { ruleOf } from '../../../schema/rules.ts';
import type { CheckContext } from '../context.ts';
import type { PendingInsert, Verdict } from '../../store/journal/pendingWrites.ts';
import { timeLiteral } from './baseline.ts';
import { RecordIndex } from './recordIndex.ts';
import { asUserSees, filledFields, isParentLookup, parentIdsOf } from './values.ts';

/**
 * The records that some requests to one object may have created. An unaccounted record is one that the running user
 * created after a request's baseline, and that no response names.
 */
export class UnaccountedRecords {
  readonly context: CheckContext;
  readonly describe: ObjectDescribe;
  readonly requests: PendingInsert[];
  readonly index: RecordIndex;
  /** The ids of each request's candidates, by the request's baseline. */
  readonly #candidates = new Map<number, Set<string>>();

  constructor(context: CheckContext, describe: ObjectDescribe, requests: PendingInsert[]) {
    this.context = context;
    this.describe = describe;
    this.requests = requests;
    this.index = new RecordIndex(context, describe);
  }

  /** Asks the org. It may be called again, and then reads the values of new records only. */
  async search(): Promise<void> {
    const { context, describe, requests, index } = this;
    const groups = [...Map.groupBy(requests, ({ baselineId }) => baselineId).values()];
    const idsByGroup = await Promise.all(groups.map((sharing) => unaccountedIds(context, sharing)));
    const unread = new Set(idsByGroup.flat().filter((id) => !index.has(id)));
    await context.org.read.byIds(selectSentFields(describe, requests), unread, (records) => {
      for (const record of records) index.add(record.Id!, record);
    });
    for (const [position, sharing] of groups.entries()) {
      const ids = idsByGroup[position]!.filter((id) => index.has(id) && this.verdictOn(id) !== 'notOurs');
      this.#candidates.set(sharing[0]!.baselineId, new Set(ids).difference(this.#sideEffects(sharing, ids)));
    }
  }

  isCandidate({ baselineId }: PendingInsert, id: string): boolean {
    return this.#candidates.get(baselineId)!.has(id);
  }

  candidatesOf(requests = this.requests): Set<string> {
    const baselineIds = new Set(requests.map(({ baselineId }) => baselineId));
    return new Set(baselineIds.values().flatMap((id) => this.#candidates.get(id)!));
  }

  verdictOn(id: string): Verdict | undefined {
    return this.context.journal.pendingWrites.verdictOn(asUserSees(this.describe.name, this.index.get(id)).id);
  }

  /**
   * What automation created for the job's other requests, such as a trigger's Task under each new Account. Such a
   * record has a parent that the job wrote after the baseline, and that none of these requests' rows has. But a trigger
   * may also assign a parent, so a record does not count if its text is that of just one row.
   */
  #sideEffects(requests: PendingInsert[], ids: string[]): Set<string> {
    const { context, describe, index } = this;
    const { pendingWrites } = context.journal;
    const baseline = pendingWrites.baseline(requests[0]!.baselineId);
    const sent = requests.flatMap(({ rows }) => rows.map(({ record }) => record));
    const ownParents = new Set(parentIdsOf(describe, sent));
    const hasOtherNewParent = (id: string): boolean => {
      const otherParents = parentIdsOf(describe, [index.get(id)]).filter((parent) => !ownParents.has(parent));
      // The undo log of an earlier import is gone, so there any record that the id map knows counts.
      return baseline.logPosition === null
        ? otherParents.some((parent) => context.journal.accountsFor(parent))
        : pendingWrites.wroteSince(baseline, otherParents);
    };
    const suspects = new Set(ids.filter(hasOtherNewParent));
    const sideEffects = new Set(suspects);
    const textOf = (record: Row): string =>
      JSON.stringify(filledFields(describe, record).flatMap((field) => (holdsText(field) ? record[field.name] : [])));
    for (const [first, ...sameText] of Map.groupBy(sent, textOf).values()) {
      const textFields = filledFields(describe, first!).filter(holdsText);
      if (sameText.length > 0 || textFields.length === 0) continue;
      const [match, another] = index.containing(first!, textFields).filter((id) => suspects.has(id));
      if (match && !another) sideEffects.delete(match);
    }
    return sideEffects;
  }
}

/** Selects the fields that the requests sent, the lookups to parents, and the time of creation. */
export function selectSentFields(describe: ObjectDescribe, requests: PendingInsert[]): Select {
  const sent = requests.flatMap(({ rows }) => rows.flatMap(({ record }) => Object.keys(record)));
  const wanted = new Set(['Id', 'CreatedDate', ...sent, ...(ruleOf(describe.name).alwaysExported ?? [])]);
  const fields = describe.fields
    .filter((field) => isParentLookup(field) || (wanted.has(field.name) && field.type !== 'base64'))
    .map(({ name }) => name);
  return { object: describe.name, fields };
}

/** For requests that share a baseline. */
async function unaccountedIds({ org, journal }: CheckContext, requests: PendingInsert[]): Promise<string[]> {
  const { object, baselineId } = requests[0]!;
  const baseline = journal.pendingWrites.baseline(baselineId);
  const deadline = Math.max(...requests.map((request) => request.deadline));
  const isWindowClosed = baseline.trustsCreatedDate && org.http.orgTime() > deadline;
  const where = allOf(baseline.condition, isWindowClosed ? `CreatedDate <= ${timeLiteral(deadline)}` : undefined);
  const older = new Set(baseline.olderIds);
  const ids: string[] = [];
  await org.read.each({ object, fields: ['Id'], where }, (records) => {
    for (const { Id } of records) if (!older.has(Id!) && !journal.accountsFor(Id!)) ids.push(Id!);
  });
  return ids.sort();
}
