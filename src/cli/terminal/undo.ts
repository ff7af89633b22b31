/** What undo prints: the counts that it asks about, and the result. */
import { count } from '../../core/format.ts';
import { bundle } from '../../core/messages.ts';
import { RECORDS_SHOWN, type UndoPreview, type UndoResult } from '../../job/undo.ts';
import type { DescribedRecord, UndoCounts } from '../../undo/results.ts';
import { automationTable, clearedLookupsSummary, clearedLookupsTable } from '../jobView.ts';
import type { Printer } from '../planCommand.ts';
import { printableLine } from '../printable.ts';

const messages = bundle('subset.undo');

const sum = (counts: UndoCounts[], key: 'deleted' | 'restored' | 'leftAlone'): string =>
  count(counts.reduce((records, object) => records + object[key], 0));

/** What the user is asked to agree to. */
export function undoSummary(preview: UndoPreview, org: string): string {
  const { counts, forcedCount, ignoredChildren, clearedLookups } = preview;
  const sentences = [messages.getMessage('willUndo', [sum(counts, 'deleted'), sum(counts, 'restored'), org])];
  if (forcedCount > 0) sentences.push(messages.getMessage('willForce', [forcedCount]));
  if (ignoredChildren.length > 0) sentences.push(messages.getMessage('willIgnore', [ignoredChildren.join(', ')]));
  return [...sentences, ...clearedLookupsSummary(clearedLookups)].join(' ');
}

export function showUndoPreview(out: Printer, { counts, clearedLookups }: UndoPreview): void {
  const data = counts.map(({ name, deleted, restored, leftAlone }) => ({
    object: name,
    toDelete: deleted,
    toRestore: restored,
    leftAlone,
  }));
  out.showTable({ data });
  out.showTable(clearedLookupsTable(clearedLookups));
}

export function showUndo(out: Printer, { objects, failures, automation }: UndoResult, kept: DescribedRecord[]): void {
  out.showTable(automationTable(automation));
  for (const record of kept) out.log(whyKept(record));
  for (const { object, id, error } of failures.slice(0, RECORDS_SHOWN)) {
    out.log(messages.getMessage('failure', [object, id, error]));
  }
  const totals = [sum(objects, 'deleted'), sum(objects, 'restored'), sum(objects, 'leftAlone')];
  out.log(objects.length === 0 ? messages.getMessage('nothing') : messages.getMessage('done', totals));
}

function whyKept({ object, id, name, cause, dependents }: DescribedRecord): string {
  const record = name ? `${object} ${printableLine(name)} (${id})` : `${object} ${id}`;
  if (cause !== 'needed') return messages.getMessage(`kept.${cause}`, [record]);
  if (dependents.length === 0) return messages.getMessage('kept.undeletable', [record]);
  const counts = dependents.map((children) => messages.getMessage('dependents', [children.records, children.object]));
  return messages.getMessage('kept.needed', [record, counts.join(', ')]);
}
