import pMap from 'p-map';
import { pagesOf } from '../core/chunks.ts';
import type { Row } from '../core/row.ts';
import type { Batcher, Sharing } from './batcher.ts';
import { RequestFailedError } from './errors.ts';
import { ignoreRefusal } from './faults.ts';
import { StoredRecord } from './overflowStore.ts';
import { statementOf, type Select } from './soql.ts';
import { rowReader } from './values.ts';

type QueryRecord = { Id?: string };
type PageRecord = QueryRecord | StoredRecord<QueryRecord>;
export type Page = { totalSize: number; done: boolean; nextRecordsUrl?: string; records: PageRecord[] };
/** Gets some rows. The next ones wait until it has finished. */
export type RowSink = (rows: Row[]) => void | Promise<void>;
type OnPage = (page: Page) => Promise<void>;

const MOST_AT_ONCE = 8;
/** Of one read. Responses for more cells than this would only wait for each other to be parsed. */
const CELLS_IN_FLIGHT = 1_000_000;
/** The most ids that one query remembers. A longer result is read page after page, which needs none. */
const MAX_REMEMBERED_IDS = 250_000;
const MAX_RESTARTS = 3;
/** `/services/data/v62.0/query/01gxx0000000001-2000` is a cursor and the offset of the page's first record. */
const LOCATOR = /^(.+-)(\d+)$/;

/** How many requests, each for that many records, one read may have under way. */
export const requestsAtOnce = (records: number, { fields }: Select): number =>
  Math.max(1, Math.min(MOST_AT_ONCE, Math.floor(CELLS_IN_FLIGHT / (records * fields.length))));

/** A query over REST, page by page. */
export class RestQuery {
  readonly #batcher: Batcher;
  #offsetsWork = true;

  constructor(batcher: Batcher) {
    this.#batcher = batcher;
  }

  firstPage(select: Select, sharing: Sharing): Promise<Page> {
    const { resource, soql } = statementOf(select);
    // Commas and spaces stay one character each, in case the org counts a statement's length before decoding it.
    const encoded = encodeURIComponent(soql).replaceAll('%2C', ',').replaceAll('%20', '+');
    return this.#batcher.get(`${this.#batcher.root}/${resource}?q=${encoded}`, sharing);
  }

  /** Hands over the rows of `first` and of the pages after it. `select` must hold `Id`; the rows hold `fields`. */
  async readAllPages(select: Select, first: Page, fields: string[], sink: RowSink): Promise<void> {
    const toRow = rowReader(fields);
    const pageSize = first.records.length;
    const seenIds = !first.done && first.totalSize <= MAX_REMEMBERED_IDS ? new Set<unknown>() : undefined;
    const isNew = ({ Id }: QueryRecord): boolean => {
      const wasSeen = seenIds?.has(Id);
      seenIds?.add(Id);
      return !wasSeen;
    };
    // A function of its own, so that the rows are not kept in memory while `onPage` waits.
    const handOver = (records: PageRecord[]): void | Promise<void> =>
      sink(records.map(loadRecord).filter(isNew).map(toRow));
    const onPage: OnPage = async (page) => {
      // The page is emptied, because it is kept for its locator while the later pages are read.
      for (const records of pagesOf(page.records.splice(0), storedSize)) await handOver(records);
    };

    await onPage(first);
    if (seenIds && !select.orderBy && this.#offsetsWork) {
      await this.#readInParallel(select, first, pageSize, onPage);
      if (seenIds.size >= first.totalSize) return;
    }
    await this.#readInTurn(select, first, onPage);
  }

  /** Reads the pages after `first`. If the cursor expires, the query runs again from its start. */
  async #readInTurn(select: Select, first: Page, onPage: OnPage, restarts = 0): Promise<void> {
    try {
      let page = first;
      while (!page.done && page.nextRecordsUrl) {
        page = await this.#page(page.nextRecordsUrl);
        await onPage(page);
      }
    } catch (error) {
      const hasExpired = error instanceof RequestFailedError && error.errorCode === 'INVALID_QUERY_LOCATOR';
      if (!hasExpired || restarts === MAX_RESTARTS) throw error;
      const restarted = await this.firstPage(select, 'alone');
      await onPage(restarted);
      await this.#readInTurn(select, restarted, onPage, restarts + 1);
    }
  }

  /**
   * A locator ends in an offset, so the other pages can be asked for at once. Salesforce does not promise this:
   * the caller drops repeats, counts the ids against the total, and reads the pages in turn if any id is missing.
   */
  async #readInParallel(select: Select, first: Page, pageSize: number, onPage: OnPage): Promise<void> {
    if (pageSize === 0 || nextOffset(first) !== pageSize || first.totalSize <= pageSize * 2) return;
    const cursor = LOCATOR.exec(first.nextRecordsUrl!)![1];
    const readFrom = async (start: number): Promise<void> => {
      let offset = start;
      // A short page leaves a gap before the next start, which its own locator leads through.
      while (offset < start + pageSize && this.#offsetsWork) {
        const page = await this.#page(`${cursor}${offset}`).catch(ignoreRefusal);
        if (page) await onPage(page);
        if (page?.done) return;
        const next = page && nextOffset(page);
        if (next !== undefined && next > offset) offset = next;
        else this.#offsetsWork = false;
      }
    };
    const laterPages = Math.ceil(first.totalSize / pageSize) - 1;
    const starts = Array.from({ length: laterPages }, (_, index) => (index + 1) * pageSize);
    await pMap(starts, readFrom, { concurrency: requestsAtOnce(pageSize, select) });
  }

  #page(url: string): Promise<Page> {
    return this.#batcher.get(url, 'alone');
  }
}

function nextOffset({ nextRecordsUrl }: Page): number | undefined {
  const locator = nextRecordsUrl && LOCATOR.exec(nextRecordsUrl);
  return locator ? Number(locator[2]) : undefined;
}

const storedSize = (record: PageRecord): number => (record instanceof StoredRecord ? record.size : 0);

export const loadRecord = (record: PageRecord): QueryRecord =>
  record instanceof StoredRecord ? record.take() : record;
