import { Parser, type CsvError } from 'csv-parse';
import { bundle } from '../core/messages.ts';
import { countLineBreaks } from '../core/textFile.ts';
import type { Header } from './header.ts';
import { textOf } from './text.ts';

const messages = bundle('csv');

const MAX_ROW_MEGABYTES = 16;
/** More than the characters at the end of a piece that the parser leaves for the next. */
const HELD_BACK = 16;

/** `line` is where the record begins. */
export type CsvRecord = { line: number; cells: string[] };

/** csv-parse, driven by hand: a piece of text in, its records out, with no promise for each row. */
class PieceParser extends Parser {
  readonly #records: string[][] = [];

  override push(record: string[]): boolean {
    this.#records.push(record);
    return true;
  }

  /** With no text, ends the input. The records before a fault still come. */
  feed(text?: string): { records: string[][]; fault?: CsvError } {
    let fault: CsvError | undefined;
    const done = (error?: Error | null): void => void (fault = (error as CsvError | null) ?? undefined);
    if (text === undefined) this._flush(done);
    else this._transform(Buffer.from(text), 'utf8', done);
    return { records: this.#records.splice(0), fault };
  }
}

/** Every record below the header, a page at a time. Throws where the rest of the file cannot be read. */
export function* recordsOf(path: string, encoding: string, header: Header): Generator<CsvRecord[]> {
  const parser = new PieceParser({
    delimiter: header.delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    max_record_size: MAX_ROW_MEGABYTES * 2 ** 20,
  });
  let next = header.line + 1;
  /** Text that covers the records in hand. */
  let recent = '';

  const numbered = (cells: string[]): CsvRecord => {
    const line = next++;
    cells.forEach((cell, index) => {
      if (!/["\r\n]/.test(cell)) return;
      // Relaxed quotes let `5" disk` through, but also a quote left open, which swallows rows and stays in its cell.
      if (/^\s*"/.test(cell) && !recent.includes(`"${cell.replaceAll('"', '""')}"`))
        throw messages.createError('error.strayQuote', [path, line]);
      next += countLineBreaks(cell);
      // What turned the file's line endings into CRLF did the same within its cells.
      if (header.crlf) cells[index] = cell.replaceAll('\r\n', '\n');
    });
    return { line, cells };
  };

  for (const text of piecesFrom(header.end, textOf(path, encoding))) {
    const { records, fault } = parser.feed(text);
    recent += text ?? '';
    yield records.map(numbered);
    if (records.length > 0) recent = recent.slice(-(text?.length ?? 0) - HELD_BACK);
    if (fault?.code === 'CSV_MAX_RECORD_SIZE')
      throw messages.createError('error.rowTooLarge', [path, next, MAX_ROW_MEGABYTES]);
    if (fault) throw messages.createError('error.strayQuote', [path, next]);
  }
}

/** The pieces from an offset within the first, and then undefined for the end. */
function* piecesFrom(offset: number, pieces: Generator<string>): Generator<string | undefined> {
  yield* pieces.map((piece, index) => (index === 0 ? piece.slice(offset) : piece));
  yield undefined;
}
