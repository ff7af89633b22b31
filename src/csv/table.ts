/** Reads the small files of settings that lie beside a plan: `FieldMapping.csv` and `ValueMapping.csv`. */
import { bundle } from '../core/messages.ts';
import type { CsvSettings, FieldMappingRow } from '../plan/plan.ts';
import { sameName } from '../schema/describe.ts';
import { isGarbled } from './cells.ts';
import { CsvReader, type RowListener } from './reader.ts';
import { findCsv } from './text.ts';

const messages = bundle('csv');

const MAX_ROWS = 100_000;

/** Trimmed cells by column. `place` is the file and the line, for messages. */
export type SettingsRow<Column extends string> = Record<Column, string> & { place: string };

/** Undefined if there is no such file. */
export function readSettingsFile<Column extends string>(
  folder: string,
  name: string,
  columns: Column[],
  settings: CsvSettings,
): Array<SettingsRow<Column>> | undefined {
  const path = findCsv(folder, name);
  if (!path) return undefined;
  const reader = new CsvReader(path, settings, (written) => columns.some((column) => sameName(column, written)));
  const rows = reader.rows(refuseBadRows(path)).map((row, index) => {
    if (index === MAX_ROWS) throw messages.createError('error.tooManyRows', [path, MAX_ROWS]);
    const cells = columns.map((column) => {
      const text = reader.column(column)(row)?.trim();
      if (text === undefined) throw messages.createError('error.missingColumn', [path, column], [columns.join(',')]);
      if (isGarbled(text)) throw messages.createError('error.garbledText', [path, row.line, column, `"${text}"`]);
      return [column, text];
    });
    return {
      ...(Object.fromEntries(cells) as Record<Column, string>),
      place: messages.getMessage('place', [path, row.line]),
    };
  });
  return rows.toArray();
}

export const readFieldMappings = (folder: string, settings: CsvSettings): FieldMappingRow[] =>
  readSettingsFile(folder, 'FieldMapping', ['ObjectName', 'FieldName', 'Target'], settings) ?? [];

/** Stops the reading of a file at its first bad row. */
export const refuseBadRows = (file: string): RowListener => ({
  badRow(problem, ...tokens) {
    throw messages.createError(`error.${problem}`, [file, ...tokens]);
  },
});
