// Writes the file of `sf subset results --output-file`.
import { realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { bundle } from '../core/messages.ts';
import type { Row } from '../core/row.ts';
import { writeSpreadsheetFile } from './spreadsheetFile.ts';

const messages = bundle('subset.results');

/** The absolute path to write to. A folder or a device is refused, since the new file takes its place. */
export function outputPath(file: string): string {
  const path = resolve(file);
  try {
    const found = statSync(path, { throwIfNoEntry: false });
    if (!found) return path;
    if (found.isFile()) return realpathSync(path);
  } catch (error) {
    throw messages.createError('error.cannotWrite', [path, (error as Error).message]);
  }
  throw messages.createError('error.notAFile', [path]);
}

export async function writeResultsFile(
  path: string,
  columns: string[],
  rows: IteratorObject<Row>,
  lineEnding: 'LF' | 'CRLF',
): Promise<void> {
  const lines = rows.map((row) => columns.map((column) => row[column] ?? ''));
  try {
    await writeSpreadsheetFile(path, columns, lines, { lineEnding });
  } catch (error) {
    throw messages.createError('error.cannotWrite', [path, (error as Error).message], [], error as Error);
  }
}
