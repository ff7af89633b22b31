import pMap from 'p-map';
import { pagesOf } from '../core/chunks.ts';
import { SLOTS, type Batcher } from './batcher.ts';
import { RequestFailedError } from './errors.ts';
import { isRefusal } from './faults.ts';
import { StoredRecord } from './overflowStore.ts';
import { statementOf, type Select } from './soql.ts';
import { rowReader } from './values.ts';
import type { Row } from '../core/row.ts';

type QueryRecord = { Id?: string };
export type Page = {
  totalSize: number;
  done: boolean;
  nextRecordsUrl?: string;
  records: Array<QueryRecord | StoredRecord<QueryRecord>>;
};
/** The next page waits for it. */
export type Sink = (rows: Row[]) => void | Promise<void>;
type Take = (records: Page['records']) => void | Promise<void>;

const MOST_AT_ONCE = 8;
/** Of one read, which bounds its memory however wide the rows are. */
const CELLS_IN_FLIGHT = 1_000_000;
/** The most ids that one query remembers. A longer result is read page after page, which needs none. */
const MAX_REMEMBERED = 250_000;
const MAX_RESTARTS = 3;
const LOCATOR = /^(.+-)(\d+)$/;

/** How many requests, each for that many rows, one read may have under way. */
export const requestsAtOnce = (rows: number, { fields }: Select): number =>
  Math.max(1, Math.min(MOST_AT_ONCE, Math.floor(CELLS_IN_FLIGHT / (rows * fields.length))));

/** A query over REST, page by page. */
export class RestQuery {
  readonly #batcher: Batcher;
  readonly #root: string;
  #offsetsWork = true;

  constructor(batcher: Batcher, root: string) {
    this.#batcher = batcher;
    this.#root = root;
  }

  firstPage(select: Select, slots: number): Promise<Page> {
    const { resource, soql } = statementOf(select);
    // Commas and spaces stay one character each, in case the org counts a statement's length before decoding it.
    const encoded = encodeURIComponent(soql).replaceAll('%2C', ',').replaceAll('%20', '+');
    return this.#batcher.get(`${this.#root}/${resource}?q=${encoded}`, slots);
  }

  /** Hands over the rows of `first` and of the pages after it. `select` must hold `Id`; the rows hold `fields`. */
  async drain(select: Select, first: Page, fields: string[], sink: Sink): Promise<void> {
    const toRow = rowReader(fields);
    const pageSize = first.records.length;
    const seen = !first.done && first.totalSize <= MAX_REMEMBERED ? new Set<unknown>() : undefined;
    const isNew = ({ Id }: QueryRecord): boolean => !seen || (!seen.has(Id) && Boolean(seen.add(Id)));
    // A function of its own, so that the rows are not kept in memory while `take` waits.
    const handOver: Take = (records) => sink(records.map(loaded).filter(isNew).map(toRow));
    const take: Take = async (records) => {
      // Emptied, because a page is kept for its locator while the later pages are read.
      for (const page of pagesOf(records.splice(0), storedSize)) await handOver(page);
    };
    if (first.done) return take(first.records);

    for (let restarts = 0; ; first = await this.firstPage(select, SLOTS.all)) {
      await take(first.records);
      if (seen && !select.orderBy && this.#offsetsWork && restarts === 0) {
        await this.#jumpAhead(select, first, pageSize, take);
        if (seen.size >= first.totalSize) return;
      }
      try {
        return await this.#follow(first, take);
      } catch (error) {
        const expired = error instanceof RequestFailedError && error.errorCode === 'INVALID_QUERY_LOCATOR';
        if (!expired || ++restarts > MAX_RESTARTS) throw error;
      }
    }
  }

  async #follow(page: Page, take: Take): Promise<void> {
    while (!page.done && page.nextRecordsUrl) {
      page = await this.#page(page.nextRecordsUrl);
      await take(page.records);
    }
  }

  /**
   * A locator ends in a row offset, so the other pages can be asked for at once. Salesforce does not promise this:
   * the caller drops repeats, counts the ids against the total, and follows the locators in turn if any is missing.
   */
  async #jumpAhead(select: Select, first: Page, size: number, take: Take): Promise<void> {
    const offsetOf = (url = ''): number => Number(LOCATOR.exec(url)?.[2]);
    const cursor = LOCATOR.exec(first.nextRecordsUrl ?? '')?.[1];
    if (size === 0 || offsetOf(first.nextRecordsUrl) !== size || first.totalSize <= size * 2) return;
    const starts = Array.from({ length: Math.ceil(first.totalSize / size) - 1 }, (_, index) => (index + 1) * size);
    const fill = async (start: number): Promise<void> => {
      // A short page leaves a gap, which its own locator leads through.
      for (let offset = start; offset < start + size && this.#offsetsWork;) {
        const page = await this.#page(`${cursor}${offset}`).catch((error: unknown) => {
          if (!isRefusal(error)) throw error;
        });
        if (page) await take(page.records);
        if (page?.done) return;
        const next = offsetOf(page?.nextRecordsUrl);
        if (!(next > offset)) this.#offsetsWork = false;
        offset = next;
      }
    };
    await pMap(starts, fill, { concurrency: requestsAtOnce(size, select) });
  }

  #page(url: string): Promise<Page> {
    return this.#batcher.get(url, SLOTS.all);
  }
}

const storedSize = (record: Page['records'][number]): number => (record instanceof StoredRecord ? record.size : 0);

const loaded = (record: Page['records'][number]): QueryRecord =>
  record instanceof StoredRecord ? record.take() : record;
