import type { ExportNote } from '../../csv/publish.ts';
import { findCsv } from '../../csv/text.ts';
import { fieldOf, lookupOf, sameName } from '../../schema/describe.ts';
import { selectedFields } from '../../schema/fields.ts';
import { bundle } from '../../core/messages.ts';
import { deletesByQuery, deletesFromTarget, type Entry, type ObjectSet } from '../../plan/plan.ts';
import { asInTarget } from '../../transform/mapping.ts';
import type { FileMask } from '../../transform/mask/import.ts';
import { openSource } from '../../transform/source.ts';
import type { Run } from '../run.ts';
import { isWritten } from '../model/table.ts';
import { bindEntry, unsuppliedFields, type EntryTable } from './bind.ts';
import { checkKey } from './entryKey.ts';
import { outsideTable } from './outside.ts';
import { stageRows } from './rows.ts';
import { reportUnreadColumns } from './unreadColumns.ts';

const messages = bundle('load.read');

/** How a set's files are read: the mask for each, and what exports have done to them. */
export type Reading = {
  maskFor: (file: string) => FileMask | undefined;
  note?: ExportNote;
};

/** Stages the files of a set's entries, then those of the parents that it does not list. */
export async function stageFiles(run: Run, set: ObjectSet, reading: Reading): Promise<void> {
  for (const entry of set.entries) {
    if (!deletesByQuery(entry) && entry.operation !== 'DeleteSource') await stageEntry(run, set, entry, reading);
  }
  const describes = await Promise.all(unlistedParents(run, set).map((name) => run.org.catalog.describe(name)));
  for (const describe of describes.filter((found) => found !== undefined)) {
    const source = await openSource(run, { set, file: describe.name, describe, mask: reading.maskFor(describe.name) });
    if (source) await stageRows(run, outsideTable(run, set, describe, source), source);
  }
}

async function stageEntry(run: Run, set: ObjectSet, planned: Entry, { maskFor, note }: Reading): Promise<void> {
  const entry = asInTarget(planned, set);
  const describe = await run.org.catalog.describe(entry.object);
  const file = planned.object;
  if (!describe) return refuseIfMisspelt(run, set, planned);
  const source = await openSource(run, { set, file, entry: planned, describe, mask: maskFor(file), note });
  const table = await bindEntry(run, { set, entry, describe }, source);
  if (source) await stageRows(run, table, source);
  // The header of a file with no rows can do no harm.
  if (run.stage.count(table) === 0) return;
  await checkKey(run, table);
  if (!isWritten(table) || !source) return;
  reportUnloadedFields(run, table);
  reportUnreadColumns(run, table, source, columnsThatTargetLacks(table));
}

/** An object that neither the target nor the folder knows is no drift, and rows must not be deleted to make room for it. */
function refuseIfMisspelt({ plan, diagnostics }: Run, set: ObjectSet, { object, operation, place }: Entry): void {
  const deletesFirst = plan.sets
    .slice(0, set.number)
    .flatMap(({ entries }) => entries)
    .some((entry) => entry.deleteOldData || deletesFromTarget(entry));
  if (deletesFirst && (operation === 'Insert' || operation === 'Upsert') && !findCsv(set.folder, object))
    diagnostics.error(messages.createError('error.unknownAfterDelete', [place, object]));
}

/** The parents that may have a file although no entry names them. Users and queues may share one. */
function unlistedParents({ stage }: Run, set: ObjectSet): string[] {
  const listed = stage.tablesOf(set);
  const parents = new Set(listed.flatMap(({ lookups }) => lookups.flatMap((lookup) => lookup.parents)));
  for (const { describe } of listed) parents.delete(describe.name);
  return [...parents].filter((name) => name === 'User' || name === 'Group' || findCsv(set.folder, name));
}

/** Warns of the fields that the query asks for, and that the file or the target lacks. */
function reportUnloadedFields({ stage, diagnostics }: Run, table: EntryTable): void {
  const unsupplied = unsuppliedFields(table).map(({ name }) => name);
  if (unsupplied.length > 0)
    diagnostics.warn(messages.getMessage('warning.columnMissing', [table.path, unsupplied.join(', ')]));

  const withValue = 'SELECT count(data ->> ?) FROM rows JOIN content USING (n) WHERE tableId = ?';
  const lacked = columnsThatTargetLacks(table).map((column) =>
    messages.getMessage('fieldWithValues', [
      column,
      stage.db.number(withValue, `$.${JSON.stringify(column)}`, table.id),
    ]),
  );
  if (lacked.length > 0)
    diagnostics.warn(messages.getMessage('warning.fieldsLacking', [table.entry.place, lacked.join(', ')]));
}

function columnsThatTargetLacks({ describe, entry, rule, columns }: EntryTable): string[] {
  const isLacking = (column: string): boolean => {
    const [step = '', rest] = column.split('.');
    if (!rest) return !fieldOf(describe, column);
    // A lookup is named once, by its id column if it has one.
    const idColumn = step.endsWith('__r') ? step.replace(/r$/, 'c') : `${step}Id`;
    return !lookupOf(describe, step) && !columns.includes(idColumn);
  };
  const named = selectedFields(entry, describe).unknown.map(
    (name) => columns.find((column) => sameName(column, name)) ?? name,
  );
  const byKeyword = entry.query.keywords.length > 0 ? columns.filter((column) => !column.includes('$$')) : [];
  const notWanted = [...entry.excludedFields, ...(rule.carry ?? [])];
  return [...new Set([...named, ...byKeyword.filter(isLacking)])].filter(
    (column) => !notWanted.some((name) => sameName(name, column)),
  );
}
