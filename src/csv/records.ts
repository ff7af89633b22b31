import { parse } from 'csv-parse/sync';
import { bundle } from '../core/messages.ts';
import { countLineBreaks, nameOfFile, type FileToRead } from '../core/textFile.ts';
import type { Header } from './header.ts';
import { readCsvText } from './text.ts';

const messages = bundle('csv');

const MAX_ROW_MEGABYTES = 16;
const MAX_ROW_LENGTH = MAX_ROW_MEGABYTES * 2 ** 20;
const QUOTE_OR_LINE_BREAK = /["\r\n]/;

/** The cells of one row of a file. `line` is where the row begins. */
export type CsvLine = { line: number; cells: string[] };

/**
 * Every row below the header, in pages of one piece of the file each, so a page is bounded in bytes.
 * Throws where the rest of the file cannot be read.
 */
export function* readLines(file: FileToRead, encoding: string, header: Header): Generator<CsvLine[]> {
  const path = nameOfFile(file);
  let line = header.line + 1;
  let unread = '';
  let nextAttemptAt = 0;

  /** Takes the whole rows off the first `length` characters of `unread`. A row whose quote is still open stays. */
  function takeRows(length: number): CsvLine[] {
    const text = unread.slice(0, length);
    const firstLine = line;
    const { records, endsInQuote } = parseRows(text, header.delimiter);
    const rows = records.map((cells) => {
      const row = { line, cells };
      line++;
      cells.forEach((cell, index) => {
        if (!QUOTE_OR_LINE_BREAK.test(cell)) return;
        if (hasStrayQuote(cell, text)) throw messages.createError('error.strayQuote', [path, row.line]);
        line += countLineBreaks(cell);
        // The program that turned the file's line endings into CRLF did the same within its cells.
        if (header.crlf) cells[index] = cell.replaceAll('\r\n', '\n');
      });
      return row;
    });
    unread = unread.slice(endsInQuote ? offsetAfterLines(text, line - firstLine) : length);
    return rows;
  }

  for (const piece of readCsvText(file, encoding).map((text, index) => (index === 0 ? text.slice(header.end) : text))) {
    unread += piece;
    if (unread.length < nextAttemptAt) continue;
    // A last `\r` may be half of a `\r\n`, so it waits for the next piece.
    yield takeRows(Math.max(unread.lastIndexOf('\n'), unread.slice(0, -1).lastIndexOf('\r')) + 1);
    if (unread.length >= MAX_ROW_LENGTH)
      throw messages.createError('error.rowTooLarge', [path, line, MAX_ROW_MEGABYTES]);
    // A row that spans many pieces is parsed again only when its text has doubled.
    nextAttemptAt = Math.min(2 * unread.length, MAX_ROW_LENGTH);
  }
  yield takeRows(unread.length);
  if (unread) throw messages.createError('error.strayQuote', [path, line]);
}

function parseRows(text: string, delimiter: string): { records: string[][]; endsInQuote: boolean } {
  let endsInQuote = false;
  const records = parse(text, {
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    // With the two checks above relaxed, the only error left is a quote that the text does not close.
    skip_records_with_error: true,
    on_skip: () => {
      endsInQuote = true;
    },
  });
  return { records, endsInQuote };
}

/** Relaxed quotes let `5" disk` through, but also a quote left open, which swallows rows and stays in its cell. */
const hasStrayQuote = (cell: string, text: string): boolean =>
  /^\s*"/.test(cell) && !text.includes(`"${cell.replaceAll('"', '""')}"`);

function offsetAfterLines(text: string, count: number): number {
  if (count === 0) return 0;
  const [lineBreak] = text.matchAll(/\r\n?|\n/g).drop(count - 1);
  return lineBreak ? lineBreak.index + lineBreak[0].length : text.length;
}
