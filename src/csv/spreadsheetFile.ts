import { createWriteStream, statSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { Readable } from 'node:stream';
import { stringify } from 'csv-stringify';
import { streamFileAtomically } from '../core/atomicFile.ts';
import { escapeCell } from './cells.ts';

export type Cell = string | number | null | undefined;

/**
 * Writes a CSV file for people to read, such as a report, with no text that a spreadsheet would run as a formula.
 * The file appears whole or not at all, and keeps the permissions of an earlier one.
 */
export async function writeSpreadsheetFile(
  path: string,
  columns: string[],
  lines: Iterable<Cell[]> | AsyncIterable<Cell[]>,
  { bom = false, lineEnding = 'LF' }: { bom?: boolean; lineEnding?: 'LF' | 'CRLF' },
): Promise<void> {
  const csv = stringify({
    bom,
    record_delimiter: lineEnding === 'CRLF' ? '\r\n' : '\n',
    quoted_match: /[\r\n]/,
    // A lone empty cell would read as a blank line.
    quoted_empty: columns.length === 1,
    cast: { string: escapeCell },
  });
  if (columns.length > 0) csv.write(columns);
  const mode = statSync(path, { throwIfNoEntry: false })?.mode;
  await streamFileAtomically(path, (draft) =>
    pipeline(Readable.from(lines), csv, createWriteStream(draft, { flags: 'wx', mode, flush: true })),
  );
}
