/** One of the files that hold an object's rows. Data Export may split an object over several zips. */
import { bundle } from '../../core/messages.ts';
import { MASKED_COLUMN, SETS_COLUMN } from '../../csv/cells.ts';
import { CsvReader } from '../../csv/reader.ts';
import type { CsvLine } from '../../csv/records.ts';
import { refuseBadRows } from '../../csv/table.ts';
import type { ValueReader } from '../../csv/values.ts';
import type { Plan } from '../../plan/plan.ts';
import { fieldAt, fieldOf, sameName, type ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import { keyPartsOf } from '../keyParts.ts';
import type { SourceFile } from './sourceFiles.ts';

const messages = bundle('sourceFolder');

export type TablePart = {
  reader: CsvReader;
  values: ValueReader;
  /** In lower case, and undefined where the table does not take the column. */
  columns: Array<string | undefined>;
  /** The columns that export may write for a parent that a set does not list, in lower case. */
  keyColumns: Set<string | undefined>;
  /** The numbers of the plan's sets that list the object. */
  listingSets: string[];
};

/** Undefined for a blank file. */
export async function openPart(
  file: SourceFile,
  describe: ObjectDescribe,
  { csv, sets }: Plan,
): Promise<TablePart | undefined> {
  const reader = new CsvReader(await file.open(), csv, (name) => fieldAt(describe, name) !== undefined);
  if (!reader.header) return undefined;
  const columns = reader.header.names.map((name) => name.toLowerCase());
  if (!columns.includes('id')) throw messages.createError('error.sourceWithoutIds', [reader.path]);
  const keys = [
    'Id',
    MASKED_COLUMN,
    SETS_COLUMN,
    ...keyPartsOf(describe),
    ...(ruleOf(describe.name).alwaysExported ?? []),
  ];
  return {
    reader,
    columns,
    values: reader.valueReader((index) => fieldOf(describe, columns[index]!)?.type),
    keyColumns: new Set(keys.map((key) => key.toLowerCase())),
    listingSets: sets
      .filter(({ entries }) => entries.some(({ object }) => sameName(object, describe.name)))
      .map(({ number }) => String(number)),
  };
}

/**
 * In a file that sets share, the row of a record that a set only points at has its keys and nothing else. Its other cells
 * are empty whatever the record holds, so they become undefined.
 */
export function knownCells(
  { columns, keyColumns, listingSets }: TablePart,
  cells: string[],
): Array<string | undefined> {
  const sets = cells[columns.indexOf(SETS_COLUMN)]?.match(/\d+/g);
  if (!sets || sets.some((set) => listingSets.includes(set))) return cells;
  const keys = cells.map((cell, index) => (keyColumns.has(columns[index]) ? cell : undefined));
  return cells.every((cell, index) => cell === '' || cell === keys[index]) ? keys : cells;
}

/** The file's rows, a page at a time. */
export const linesOf = ({ reader }: TablePart): Generator<CsvLine[]> => reader.pages(refuseBadRows(reader.path));
