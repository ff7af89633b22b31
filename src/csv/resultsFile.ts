import { createWriteStream, realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify';
import { streamFileAtomically } from '../core/atomicFile.ts';
import { bundle } from '../core/messages.ts';
import type { Row } from '../core/row.ts';
import { escapeCell } from './cells.ts';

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

/** The file appears whole or not at all, and an earlier one's permissions carry over. */
export async function writeResultsFile(
  path: string,
  columns: string[],
  rows: Iterable<Row>,
  lineEnding: 'LF' | 'CRLF',
): Promise<void> {
  function* lines(): Generator<string[]> {
    if (columns.length > 0) yield columns.map(escapeCell);
    for (const row of rows) yield columns.map((column) => escapeCell(row[column] ?? ''));
  }
  const csv = stringify({
    record_delimiter: lineEnding === 'CRLF' ? '\r\n' : '\n',
    quoted_match: /[\r\n]/,
    // A lone empty cell would read as a blank line.
    quoted_empty: columns.length === 1,
  });
  try {
    const mode = statSync(path, { throwIfNoEntry: false })?.mode;
    await streamFileAtomically(path, (draft) =>
      pipeline(Readable.from(lines()), csv, createWriteStream(draft, { flags: 'wx', mode, flush: true })),
    );
  } catch (error) {
    throw messages.createError('error.cannotWrite', [path, (error as Error).message], [], error as Error);
  }
}
