import { sameName } from '../schema/describe.ts';
import type { CsvSettings } from '../plan/plan.ts';
import { isTotal } from './cells.ts';
import { isBlank, withoutFooter } from './footer.ts';
import { findHeader, type Header } from './header.ts';
import { recordsOf, type CsvRecord } from './records.ts';
import { textOf } from './text.ts';

/** Hears of a faulty row, with the tokens of the message `error.<fault>` that follow the file and the line. */
export type RowReport = { badRow(fault: string, line: number, ...tokens: number[]): void; footer?(line: number): void };

/** A CSV file, read as often as needed and never held whole. */
export class CsvReader {
  readonly path: string;
  /** Undefined for a blank file. */
  readonly header?: Header;
  readonly #encoding: string;

  constructor(path: string, settings: CsvSettings, isKnown: (name: string) => boolean) {
    const { encoding, readDelimiter, writeDelimiter } = settings;
    this.path = path;
    this.#encoding = encoding;
    const [start = ''] = textOf(path, encoding);
    this.header = findHeader(path, start, isKnown, [readDelimiter ?? writeDelimiter, writeDelimiter]);
  }

  /** The records that fit the header, without blank ones. Throws where the rest of the file cannot be read. */
  *pages(report?: RowReport): Generator<CsvRecord[]> {
    const { header } = this;
    if (!header) return;
    const width = header.names.findLastIndex(Boolean) + 1;
    let [count, last] = [0, { line: 0, cells: [''] }];
    for (const page of withoutFooter(recordsOf(this.path, this.#encoding, header), (line) => report?.footer?.(line))) {
      const rows = page.filter(({ line, cells }) => {
        if (repeatsHeader(cells, header)) return false;
        const fits = cells.length >= width && cells.length <= header.names.length && cells.slice(width).every(isBlank);
        if (!fits) report?.badRow('raggedRow', line, cells.length, width);
        return fits;
      });
      [count, last] = [count + rows.length, rows.at(-1) ?? last];
      yield rows;
    }
    if (count > 2 && isTotal(last.cells)) report?.badRow('totalRow', last.line);
  }
}

/** Files pasted one below the other repeat their header. In a file of one column, that may well be a value. */
const repeatsHeader = (cells: string[], { names }: Header): boolean =>
  names.length > 1 &&
  cells.length === names.length &&
  names.every((name, index) => sameName(cells[index]?.trim() ?? '', name));
