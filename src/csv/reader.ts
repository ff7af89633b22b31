import { nameOfFile, type FileToRead } from '../core/textFile.ts';
import type { CsvSettings } from '../plan/plan.ts';
import { sameName } from '../schema/describe.ts';
import { isBlank, isTotal } from './cells.ts';
import { withoutFooter } from './footer.ts';
import { findHeader, type Header } from './header.ts';
import { readLines, type CsvLine } from './records.ts';
import { readCsvText } from './text.ts';
import { ValueReader } from './values.ts';

/** Hears of the rows that are left out. */
export type RowListener = {
  /** `tokens` are those of the message `error.<problem>` that follow the file and the line. */
  badRow(problem: 'raggedRow' | 'totalRow', line: number, ...tokens: number[]): void;
  footer?(line: number): void;
};

/** A CSV file, read as often as needed and never held whole. */
export class CsvReader {
  readonly path: string;
  /** Undefined for a blank file. */
  readonly header?: Header;
  readonly #file: FileToRead;
  readonly #settings: CsvSettings;

  /** `isKnown` says whether a cell names a column, which tells the header from a title above it. */
  constructor(file: FileToRead, settings: CsvSettings, isKnown: (name: string) => boolean) {
    const { encoding, readDelimiter, writeDelimiter } = settings;
    this.path = nameOfFile(file);
    this.#file = file;
    this.#settings = settings;
    const [start = ''] = readCsvText(file, encoding);
    this.header = findHeader(this.path, start, isKnown, [readDelimiter ?? writeDelimiter, writeDelimiter]);
  }

  /** Gives a function that picks the named column's cell from a row, or undefined if there is no such column. */
  column(name: string): (row: CsvLine) => string | undefined {
    const index = this.header?.names.findIndex((written) => sameName(written, name)) ?? -1;
    return ({ cells }) => cells[index];
  }

  /** Reads cells as this file spells its numbers and dates. `typeAt` gives the type of a column's field, if it has one. */
  valueReader(typeAt: (index: number) => string | undefined): ValueReader {
    const { names, delimiter, crlf } = this.header!;
    const types = names.map((_name, index) => typeAt(index) ?? 'string');
    return new ValueReader({
      dayFirst: this.#settings.dayFirstDates,
      // A spreadsheet turns to semicolons where the comma is the decimal mark. Export writes points, and never CRLF.
      expectsPoint: delimiter === ',' || (delimiter === this.#settings.writeDelimiter && !crlf),
      typedCells: () =>
        this.rows().flatMap(({ cells }) => cells.map((cell, index) => ({ text: cell.trim(), type: types[index]! }))),
    });
  }

  rows(listener?: RowListener): IteratorObject<CsvLine> {
    return this.pages(listener).flatMap((page) => page);
  }

  /** The rows that fit the header. Throws where the rest of the file cannot be read. */
  *pages(listener?: RowListener): Generator<CsvLine[]> {
    const { header } = this;
    if (!header) return;
    const width = header.names.findLastIndex(Boolean) + 1;
    const isData = ({ line, cells }: CsvLine): boolean => {
      if (repeatsHeader(cells, header)) return false;
      const fits = cells.length >= width && cells.length <= header.names.length && cells.slice(width).every(isBlank);
      if (!fits) listener?.badRow('raggedRow', line, cells.length, width);
      return fits;
    };
    let count = 0;
    let last: CsvLine | undefined;
    const lines = readLines(this.#file, this.#settings.encoding, header);
    for (const page of withoutFooter(lines, (line) => listener?.footer?.(line))) {
      const rows = page.filter(isData);
      count += rows.length;
      last = rows.at(-1) ?? last;
      yield rows;
    }
    if (last && count > 2 && isTotal(last.cells)) listener?.badRow('totalRow', last.line);
  }
}

/** Files pasted one below the other repeat their header. In a file of one column, the same text may well be a value. */
const repeatsHeader = (cells: string[], { names }: Header): boolean =>
  names.length > 1 &&
  cells.length === names.length &&
  names.every((name, index) => sameName(cells[index]!.trim(), name));
