import { bundle } from '../core/messages.ts';
import type { LookupCount } from '../load/model/deletes.ts';
import type { Printer } from './planCommand.ts';

const messages = bundle('load.delete');

/** The sentences to add to the question that is asked before a delete. */
export const clearedLookupsSummary = (lookups: LookupCount[]): string[] =>
  lookups.map(({ object, field, rows }) => messages.getMessage('clearsLookup', [field, rows, object]));

export function showClearedLookups(out: Printer, lookups: LookupCount[]): void {
  if (lookups.length > 0) out.showTable({ title: messages.getMessage('clearedLookupsTitle'), data: lookups });
}
