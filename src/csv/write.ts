import { open } from 'node:fs/promises';
import { basename } from 'node:path';
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { createSinglebyteEncoder } from '@exodus/bytes/single-byte.js';
import { stringify } from 'csv-stringify/sync';
import { chunks, sizeOfRow } from '../core/chunks.ts';
import { bundle } from '../core/messages.ts';
import type { Row } from '../core/row.ts';
import type { CsvSettings } from '../plan/plan.ts';
import { escapeCell, isTotal, NULL_CELL } from './cells.ts';

const messages = bundle('exportFolder');

const CHUNK_BYTES = 256 * 1024;
const BOM = '\uFEFF';

const MULTI_BYTE_ENCODING = /^(?:big5|euc-|gb|iso-2022-jp|shift_jis)/;

type Encode = (text: string) => Uint8Array;

function encoderOf(encoding: string, file: string): Encode {
  if (encoding === 'utf-8' || encoding === 'utf-16le') return (text) => Buffer.from(text, encoding);
  if (encoding === 'utf-16be') return (text) => Buffer.from(text, 'utf-16le').swap16();
  const encode = (MULTI_BYTE_ENCODING.test(encoding) ? createMultibyteEncoder : createSinglebyteEncoder)(encoding);
  const encodeCharacter = (character: string): Uint8Array => {
    try {
      return encode(character);
    } catch {
      throw messages.createError('error.notInEncoding', [file, character, encoding]);
    }
  };
  return (text) => {
    try {
      return encode(text);
    } catch {
      // The library does not say which character the encoding lacks.
      return Buffer.concat(Array.from(text, encodeCharacter));
    }
  };
}

/** Import refuses a last row that looks like a total, so such a record goes ahead of the one before it. */
function* endingInNoTotal(rows: Iterable<Row>, columns: string[]): Generator<Row> {
  let held: Row | undefined;
  for (const row of rows) {
    if (isTotal(columns.map((column) => row[column] ?? null))) yield row;
    else {
      if (held) yield held;
      held = row;
    }
  }
  if (held) yield held;
}

function cellsOf(row: Row, columns: string[], { escapeFormulas }: CsvSettings): Array<string | null> {
  const cells = columns.map((column) => {
    const value = row[column] || null;
    return value && escapeFormulas ? escapeCell(value) : value;
  });
  // A line with nothing in it would be read as no row at all.
  if (!cells.some(Boolean)) cells[0] = NULL_CELL;
  return cells;
}

/** Streams rows into a new CSV file, and returns their number. Errors call the file by the name of `place`. */
export async function writeCsv(
  path: string,
  { place, columns, rows }: { place: string; columns: string[]; rows: Iterable<Row> },
  settings: CsvSettings,
  onProgress: (rows: number) => void,
): Promise<number> {
  const encode = encoderOf(settings.encoding, basename(place));
  const options = {
    delimiter: settings.writeDelimiter,
    quoted: settings.alwaysQuoted,
    // Readers trim a cell that is not quoted, and some end the line at a lone carriage return.
    quoted_match: /^\s|\r|\s$/,
    // A line feed is quoted regardless, and this spares two more searches of each cell.
    quote_record_delimiter: false,
  };
  const file = await open(path, 'w');
  try {
    const header = settings.upperCaseHeaders ? columns.map((column) => column.toUpperCase()) : columns;
    const bom = settings.encoding.startsWith('utf-16') || (settings.bom && settings.encoding === 'utf-8') ? BOM : '';
    await file.writeFile(encode(bom + stringify([header], options)));
    let count = 0;
    const ordered = columns[0] === 'Id' ? rows : endingInNoTotal(rows, columns);
    for (const chunk of chunks(ordered, Infinity, CHUNK_BYTES, sizeOfRow)) {
      const lines = chunk.map((row) => cellsOf(row, columns, settings));
      await file.writeFile(encode(stringify(lines, options)));
      count += chunk.length;
      onProgress(count);
    }
    await file.sync();
    return count;
  } finally {
    await file.close();
  }
}
