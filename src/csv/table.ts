import { sameName } from '../schema/describe.ts';
import { bundle } from '../core/messages.ts';
import type { CsvSettings, FieldMappingRow } from '../plan/plan.ts';
import { isGarbled } from './cells.ts';
import { CsvReader } from './reader.ts';
import { findCsv } from './text.ts';

const messages = bundle('csv');

const MAX_ROWS = 100_000;

export type TableRow<Column extends string> = Record<Column, string> & { place: string };

/** All of a small file of settings, such as `ValueMapping.csv`, trimmed. Undefined if there is no such file. */
export function readTable<Column extends string>(
  folder: string,
  name: string,
  columns: Column[],
  settings: CsvSettings,
): Array<TableRow<Column>> | undefined {
  const path = findCsv(folder, name);
  if (!path) return undefined;
  const reader = new CsvReader(path, settings, (written) => columns.some((column) => sameName(column, written)));
  if (!reader.header) return [];
  const { names } = reader.header;
  const positions = columns.map((column) => ({ column, at: names.findIndex((written) => sameName(column, written)) }));
  if (positions.some(({ at }) => at < 0))
    throw messages.createError('error.missingColumn', [path], [columns.join(',')]);
  const records = reader
    .pages({
      badRow(fault, ...tokens) {
        throw messages.createError(`error.${fault}`, [path, ...tokens]);
      },
    })
    .flatMap((page) => page)
    .take(MAX_ROWS + 1)
    .toArray();
  if (records.length > MAX_ROWS) throw messages.createError('error.tooManyRows', [path, MAX_ROWS]);
  for (const { line, cells } of records) {
    const at = cells.findIndex(isGarbled);
    if (at >= 0) throw messages.createError('error.garbledText', [path, line, names[at], JSON.stringify(cells[at])]);
  }
  return records.map(({ line, cells }) => ({
    ...(Object.fromEntries(positions.map(({ column, at }) => [column, cells[at]?.trim()])) as Record<Column, string>),
    place: messages.getMessage('place', [path, line]),
  }));
}

export const readFieldMappings = (folder: string, settings: CsvSettings): FieldMappingRow[] =>
  readTable(folder, 'FieldMapping', ['ObjectName', 'FieldName', 'Target'], settings) ?? [];
