import type { Row } from './row.ts';

/**
 * Groups items in order, drawing them only as they are needed. A group has at most `maxCount` items, whose sizes add
 * up to `maxSize` at most. An item that is larger than that has a group to itself.
 */
export function* chunks<T>(
  items: Iterable<T>,
  maxCount: number,
  maxSize = Infinity,
  sizeOf: (item: T) => number = () => 0,
): Generator<T[]> {
  let chunk: T[] = [];
  let chunkSize = 0;
  for (const item of items) {
    const size = sizeOf(item);
    if (chunk.length === maxCount || (chunk.length > 0 && chunkSize + size > maxSize)) {
      yield chunk;
      chunk = [];
      chunkSize = 0;
    }
    chunk.push(item);
    chunkSize += size;
  }
  if (chunk.length > 0) yield chunk;
}

/** The most rows, and the most bytes, of a page. One row that is larger than a page has a page to itself. */
export const PAGE_ROWS = 2000;
export const PAGE_BYTES = 4_000_000;

/** What a field costs in memory even when it is empty. */
const FIELD_BYTES = 16;

/** About the bytes that a row takes in memory. */
export function sizeOfRow(row: Row): number {
  let size = 0;
  for (const field in row) size += FIELD_BYTES + (row[field]?.length ?? 0);
  return size;
}

/** Groups items into pages, drawing them only as they are needed. */
export const pagesOf = <T>(items: Iterable<T>, sizeOf: (item: T) => number): Generator<T[]> =>
  chunks(items, PAGE_ROWS, PAGE_BYTES, sizeOf);

/** Many downloads fill their pages at once. V8 frees a row much later if it has waited long, so these pages are small. */
const FILLED_PAGE_BYTES = 250_000;

/** Collects rows that arrive one by one, and hands them over a page at a time. */
export class PageFiller {
  rowCount = 0;
  readonly #onPage: (rows: Row[]) => void;
  #rows: Row[] = [];
  #size = 0;

  constructor(onPage: (rows: Row[]) => void) {
    this.#onPage = onPage;
  }

  add(row: Row): void {
    this.rowCount++;
    this.#rows.push(row);
    this.#size += sizeOfRow(row);
    if (this.#size >= FILLED_PAGE_BYTES) this.flush();
  }

  /** Hands over the last page, even an empty one. */
  flush(): void {
    this.#size = 0;
    this.#onPage(this.#rows.splice(0));
  }
}
