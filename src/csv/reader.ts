import { Parser, type CsvError } from 'csv-parse';
import { bundle } from '../messages.ts';
import type { CsvSettings } from '../plan/plan.ts';
import { findHeader, type Header } from './header.ts';
import { countLines, textOf } from './text.ts';

const messages = bundle('csv');

const MAX_ROW_MEGABYTES = 16;

/** `line` is where the record begins. */
export type CsvRecord = { line: number; cells: string[] };

/** Hears of a faulty row, with the tokens of the message `error.<fault>` that follow the file and the line. */
export type RowReport = { badRow(fault: string, line: number, ...tokens: number[]): void };

/** csv-parse, driven by hand: a piece of text in, its records out, with no promise for each row. */
class PieceParser extends Parser {
  #records: string[][] = [];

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

/** A CSV file, read as often as needed and never held whole. */
export class CsvReader {
  readonly path: string;
  /** Undefined for a blank file. */
  readonly header?: Header;
  readonly #encoding: string;

  constructor(path: string, { encoding, readDelimiter }: CsvSettings, isKnown: (name: string) => boolean) {
    this.path = path;
    this.#encoding = encoding;
    const [start = ''] = textOf(path, encoding, () => 1);
    this.header = findHeader(path, start, isKnown, readDelimiter);
  }

  /** The records that fit the header, without blank ones. Throws where the rest of the file cannot be read. */
  *pages(report?: RowReport): Generator<CsvRecord[]> {
    const { header } = this;
    if (!header) return;
    const width = header.names.findLastIndex(Boolean) + 1;
    let [count, last] = [0, { line: 0, cells: [''] }];
    for (const page of this.#records(header)) {
      const rows = page.filter(({ line, cells }) => {
        if (cells.every(isBlank) || repeatsHeader(cells, header)) return false;
        const fits = cells.length >= width && cells.length <= header.names.length && cells.slice(width).every(isBlank);
        if (!fits) report?.badRow('raggedRow', line, cells.length, width);
        return fits;
      });
      [count, last] = [count + rows.length, rows.at(-1) ?? last];
      yield rows;
    }
    if (count > 2 && isTotal(last.cells)) report?.badRow('totalRow', last.line);
  }

  *#records({ delimiter, end, crlf, line: headerLine }: Header): Generator<CsvRecord[]> {
    const parser = new PieceParser({
      delimiter,
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_column_count: true,
      max_record_size: MAX_ROW_MEGABYTES * 2 ** 20,
    });
    let next = headerLine + 1;
    const numbered = (cells: string[]): CsvRecord => {
      const line = next++;
      cells.forEach((cell, index) => {
        if (!/[\r\n]/.test(cell)) return;
        next += countLines(cell);
        // What turned the file's line endings into CRLF did the same within its cells.
        if (crlf) cells[index] = cell.replaceAll('\r\n', '\n');
      });
      return { line, cells };
    };
    for (const text of piecesFrom(
      end,
      textOf(this.path, this.#encoding, () => next),
    )) {
      const { records, fault } = parser.feed(text);
      yield records.map(numbered);
      if (fault?.code === 'CSV_MAX_RECORD_SIZE')
        throw messages.createError('error.rowTooLarge', [this.path, next, MAX_ROW_MEGABYTES]);
      if (fault) throw messages.createError('error.strayQuote', [this.path, next]);
    }
  }
}

/** The pieces from an offset within the first, and then undefined for the end. */
function* piecesFrom(offset: number, pieces: Generator<string>): Generator<string | undefined> {
  yield* pieces.map((piece, index) => (index === 0 ? piece.slice(offset) : piece));
  yield undefined;
}

const isBlank = (cell: string): boolean => cell.trim() === '';

function isTotal(cells: string[]): boolean {
  const [label = '', ...sums] = cells.filter((cell) => !isBlank(cell));
  return (
    /^\s*((grand )?totals?|sum):?\s*$/i.test(label) &&
    sums.length > 0 &&
    sums.every((sum) => /^[\d\s.,()\p{Sc}-]+$/u.test(sum))
  );
}

/** Files pasted one below the other repeat their header. In a file of one column, that may well be a value. */
const repeatsHeader = (cells: string[], { names }: Header): boolean =>
  names.length > 1 && cells.length === names.length && names.every((name, index) => cells[index]?.trim() === name);
