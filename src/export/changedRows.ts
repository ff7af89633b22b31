/** Counts the rows that an export adds, changes and removes, by comparing its drafts with the files that they replace. */
import { existsSync, statSync } from 'node:fs';
import { relative } from 'node:path';
import { CsvReader } from '../csv/reader.ts';
import type { Plan } from '../plan/plan.ts';
import { hashOfContent } from '../transform/exportHistory.ts';
import { readIfSound } from './earlierExport.ts';
import { UnpairedRows, type ComparedRow, type RowChanges } from './store/unpairedRows.ts';
import type { CsvDraft } from './write.ts';

/** The totals, and the files in which any row differs. */
export type ExportChanges = RowChanges & { files: Array<{ path: string } & RowChanges> };

const NO_CHANGES: RowChanges = { added: 0, changed: 0, removed: 0 };

/** Call before the drafts are put in place. Undefined if the export replaces no file. */
export function changedRows(plan: Plan, drafts: CsvDraft[], obsolete: string[]): ExportChanges | undefined {
  const removedFiles = obsolete.filter((path) => /\.csv$/i.test(path));
  if (removedFiles.length === 0 && !drafts.some(({ to }) => existsSync(to))) return undefined;
  const countRows = (reader: CsvReader): number => reader.pages().reduce((rows, page) => rows + page.length, 0);
  const files = [
    ...drafts.map((draft) => ({ path: draft.to, ...changesOfFile(plan, draft) })),
    ...removedFiles.map((path) => ({ path, ...NO_CHANGES, removed: readIfSound(plan, path, countRows) ?? 0 })),
  ]
    .filter(({ added, changed, removed }) => added + changed + removed > 0)
    .map((file) => ({ ...file, path: relative(plan.dir, file.path) }));
  const total = (figure: keyof RowChanges): number => files.reduce((sum, file) => sum + file[figure], 0);
  return { added: total('added'), changed: total('changed'), removed: total('removed'), files };
}

/** If the earlier file is missing or cannot be read, every row counts as added. */
function changesOfFile(plan: Plan, { from, to, rows }: CsvDraft): RowChanges {
  const hasSameSize = statSync(to, { throwIfNoEntry: false })?.size === statSync(from).size;
  if (hasSameSize && hashOfContent(to) === hashOfContent(from)) return NO_CHANGES;
  const changes = readIfSound(plan, to, (earlier) => compare(earlier, new CsvReader(from, plan.csv, () => true)));
  return changes ?? { ...NO_CHANGES, added: rows };
}

/** Export writes rows in the order of their ids, so nearly all are paired by reading the two files side by side. */
function compare(earlier: CsvReader, later: CsvReader): RowChanges {
  const oldColumns = columnsOf(earlier);
  const newColumns = columnsOf(later);
  const columns = [...new Set([...oldColumns, ...newColumns])];
  const hasIds = oldColumns.includes('id') && newColumns.includes('id');
  const oldRows = comparedRows(earlier, columns, hasIds);
  const newRows = comparedRows(later, columns, hasIds);
  const unpaired = new UnpairedRows();
  try {
    let changed = 0;
    let oldRow = oldRows.next().value;
    let newRow = newRows.next().value;
    while (oldRow && newRow) {
      const oldKey = oldRow.key;
      const newKey = newRow.key;
      if (oldKey < newKey) unpaired.add(oldRow, 'old');
      else if (oldKey > newKey) unpaired.add(newRow, 'new');
      else if (oldRow.content !== newRow.content) changed++;
      if (oldKey <= newKey) oldRow = oldRows.next().value;
      if (oldKey >= newKey) newRow = newRows.next().value;
    }
    if (oldRow) unpaired.add(oldRow, 'old');
    if (newRow) unpaired.add(newRow, 'new');
    for (const row of oldRows) unpaired.add(row, 'old');
    for (const row of newRows) unpaired.add(row, 'new');
    const rest = unpaired.changes();
    return { added: rest.added, changed: changed + rest.changed, removed: rest.removed };
  } finally {
    // On Windows, a file that is still open cannot be moved.
    oldRows.return?.();
    newRows.return?.();
    unpaired.close();
  }
}

const columnsOf = ({ header }: CsvReader): string[] => header?.names.map((name) => name.toLowerCase()) ?? [];

/** A column that the file lacks counts as empty, so a new column changes only the rows that have a value in it. */
function comparedRows(reader: CsvReader, columns: string[], hasIds: boolean): IteratorObject<ComparedRow, undefined> {
  const cellReaders = columns.map((name) => reader.column(name));
  const idOf = reader.column('Id');
  return reader.rows().map((row) => {
    const content = JSON.stringify(cellReaders.map((cellOf) => cellOf(row) ?? ''));
    return { key: (hasIds && idOf(row)) || content, content };
  });
}
