import pMap from 'p-map';
import type { ApiSettings } from '../plan/plan.ts';
import { SLOTS } from './batcher.ts';
import type { BulkQuery } from './bulk/query.ts';
import { chunks, pagesOf } from '../core/chunks.ts';
import { QueryTooHeavyError, type RequestFailedError } from './errors.ts';
import { isRefusal } from './faults.ts';
import type { OverflowStore, StoredRecord } from './overflowStore.ts';
import { requestsAtOnce, type Page, type RestQuery, type Sink } from './restQuery.ts';
import { allOf, quote, soqlOf, type Select } from './soql.ts';
import type { Row } from '../core/row.ts';

/**
 * Where one read keeps its place in a Bulk job. `save` comes after the rows that its note covers: store the note with
 * them. Given the note again, the same read hands over only the other rows. A note of any other read is ignored.
 */
export type Checkpoint = { load(): string | undefined; save(note: string): void };
export type Read = Select & {
  api?: ApiSettings;
  /** For `each`. */
  checkpoint?: Checkpoint;
  /** For `eachIn`: long lists go three to a request, which saves calls and takes a little longer. */
  preferFewerCalls?: boolean;
  /** Throw `QueryTooHeavyError` if the query times out, in place of trying shorter lists and Bulk. */
  failOnTimeout?: boolean;
};
/** Gets a page at a time, in no order unless the read has `orderBy`. After a fault a row may come twice. */
export type OnRows = (rows: Row[]) => void;

/** A read, perhaps narrowed to a list. Without `onRows` it keeps to REST, whose pages can wait for `sink`. */
type Task = { read: Read; list?: { field: string; literals: string[] }; slots: number; sink: Sink; onRows?: OnRows };

/** Salesforce allows 100,000, and may count them before URL-decoding. */
const MAX_STATEMENT = 80_000;
const MAX_LIST = 2000;
const SMALL_LIST = 200;
const CELLS_OF_A_LIST = 500_000;
/** A Bulk job takes many seconds to start, so REST is quicker up to this many pages, and cheap enough in calls. */
const MAX_REST_PAGES = 25;
const MIN_BULK_ROWS = 10_000;

/** Reads rows, over REST or Bulk. Calls made in the same tick share requests, so ask for independent things at once. */
export class Reader {
  readonly #rest: RestQuery;
  readonly #bulk: BulkQuery;
  readonly #overflow: OverflowStore;

  constructor(rest: RestQuery, bulk: BulkQuery, overflow: OverflowStore) {
    this.#overflow = overflow;
    this.#rest = rest;
    this.#bulk = bulk;
  }

  each(read: Read, onRows: OnRows): Promise<void> {
    return untilFailure(onRows, (sink) => this.#run({ read, slots: SLOTS.small, sink, onRows: sink }));
  }

  /** The records with these ids, which are drawn only as they are needed. */
  byIds(read: Read, ids: Iterable<string>, onRows: OnRows): Promise<void> {
    return this.byValues(read, 'Id', ids, onRows);
  }

  /** The records whose lookup or text `field` holds one of the values. */
  byValues(read: Read, field: string, values: Iterable<string>, onRows: OnRows): Promise<void> {
    return this.eachIn(read, field, Iterator.from(values).map(quote), onRows);
  }

  /** The rows whose `field` holds one of the SOQL `literals`, which are drawn only as they are needed. */
  eachIn(read: Read, field: string, literals: Iterable<string>, onRows: OnRows): Promise<void> {
    // PK chunking is for whole tables, and a filter on ids defeats it.
    const listed = { ...read, checkpoint: undefined, api: { ...read.api, pkChunking: false } };
    return untilFailure(onRows, (sink) => this.#runLists({ read: listed, sink, onRows: sink }, field, literals));
  }

  /** For results that are known to be small. No row comes twice. */
  async all(read: Read): Promise<Row[]> {
    const byId = new Map<unknown, Row>();
    const api = { ...read.api, queryApi: 'rest' } as const;
    await this.each({ ...read, api, fields: withId(read.fields) }, (rows) =>
      rows.forEach((row) => byId.set(row.Id, row)),
    );
    return [...byId.values()].map((row) => Object.fromEntries(read.fields.map((field) => [field, row[field] ?? null])));
  }

  async count(read: Omit<Read, 'fields'>): Promise<number> {
    try {
      return (await this.#firstPage({ ...read, fields: ['COUNT()'], orderBy: undefined }, SLOTS.small)).totalSize;
    } catch (error) {
      throw isRefusal(error) && strainOf(error) === 'time' ? new QueryTooHeavyError(read.object, error) : error;
    }
  }

  async #runLists(task: Omit<Task, 'slots'>, field: string, literals: Iterable<string>): Promise<void> {
    const room = Math.max(MAX_STATEMENT / 4, MAX_STATEMENT - soqlOf(task.read).length - 1000);
    const most = Math.min(MAX_LIST, Math.ceil(CELLS_OF_A_LIST / task.read.fields.length));
    const long = task.read.preferFewerCalls ? SLOTS.third : SLOTS.all;
    await pMap(
      chunks(literals, most, room, ({ length }) => length + 1),
      (list) =>
        this.#run({ ...task, list: { field, literals: list }, slots: list.length > SMALL_LIST ? long : SLOTS.small }),
      { concurrency: requestsAtOnce(most, task.read) },
    );
  }

  /** REST's first page tells the size, so a small read costs no call for the choice. */
  async #run(task: Task): Promise<void> {
    const { list, onRows } = task;
    const where = allOf(list && `${list.field} IN (${list.literals.join(',')})`, task.read.where);
    const read = { ...task.read, where };
    const select = { ...read, fields: withId(read.fields) };
    if (soqlOf(select).length > MAX_STATEMENT && (await this.#divide(task, 'length'))) return;

    let bulkTried = false;
    const viaBulk = async (): Promise<boolean> => {
      if (bulkTried || !onRows || !this.#bulk.allows(read)) return false;
      bulkTried = true;
      return this.#bulk.read(read, onRows);
    };
    const { queryApi, pkChunking, bulkQueryThreshold } = read.api ?? {};
    if ((queryApi === 'bulk' || pkChunking || this.#bulk.wasBegun(read)) && (await viaBulk())) return;

    try {
      const first = await this.#firstPage(select, task.slots);
      const threshold = bulkQueryThreshold ?? Math.max(MIN_BULK_ROWS, first.records.length * MAX_REST_PAGES + 1);
      if (first.totalSize > 0 && first.totalSize >= threshold && (await viaBulk())) return;
      await this.#rest.drain(select, first, read.fields, task.sink);
    } catch (error) {
      const strain = isRefusal(error) && strainOf(error);
      if (!strain) throw error;
      if (strain === 'time' && read.failOnTimeout) throw new QueryTooHeavyError(read.object, error);
      if ((await this.#divide(task, strain)) || (strain === 'time' && (await viaBulk()))) return;
      throw new QueryTooHeavyError(read.object, error);
    }
  }

  /** A query that timed out has warmed the org's caches, and often passes the second time. */
  #firstPage(select: Select, slots: number): Promise<Page> {
    return this.#rest.firstPage(select, slots).catch((error: unknown) => {
      if (isRefusal(error) && error.errorCode === 'QUERY_TIMEOUT') return this.#rest.firstPage(select, SLOTS.all);
      throw error;
    });
  }

  /** Does the task in two halves: of its list or of its fields, whichever is to blame. False if neither divides. */
  async #divide(task: Task, strain: Strain): Promise<boolean> {
    const { read, list } = task;
    const fields = read.fields.filter((field) => field !== 'Id');
    const listIsLonger = String(list?.literals ?? '').length > String(fields).length;
    const blameList = { time: true, length: listIsLonger, complexity: fields.length < 2 }[strain];
    if (list && list.literals.length > 1 && blameList) {
      // In turn, so that a query that can never pass fails after a few tries and not after thousands.
      for (const literals of halves(list.literals)) await this.#run({ ...task, list: { ...list, literals } });
      return true;
    }
    if (strain === 'time' || fields.length < 2) return false;

    const [left, right] = halves(fields);
    const { object, includeDeleted } = read;
    const join = async (rows: Row[]): Promise<void> => {
      // The other fields may be far larger than these, so they wait on disk.
      const others = new Map<unknown, StoredRecord<Row>>();
      const sink: Sink = (found) => found.forEach((row) => others.set(row.Id, this.#overflow.put(row)));
      const ids = rows.map(({ Id }) => quote(Id ?? ''));
      await this.#runLists({ read: { object, includeDeleted, fields: withId(right) }, sink }, 'Id', ids);
      const joined = (row: Row): Row => {
        const other = others.get(row.Id)!.take();
        return Object.fromEntries(read.fields.map((field) => [field, row[field] ?? other[field] ?? null]));
      };
      // A row that was deleted in between drops out.
      const remaining = rows.filter(({ Id }) => others.has(Id));
      for (const page of pagesOf(remaining, ({ Id }) => others.get(Id)!.size)) await task.sink(page.map(joined));
    };
    await this.#run({ read: { ...read, fields: withId(left) }, list, slots: SLOTS.all, sink: join });
    return true;
  }
}

type Strain = 'length' | 'complexity' | 'time';

/** What is too much about a query that a smaller one would cure. */
function strainOf({ status, errorCode, detail }: RequestFailedError): Strain | undefined {
  if (errorCode === 'QUERY_TOO_COMPLICATED') return 'complexity';
  if (errorCode === 'QUERY_TIMEOUT' || errorCode === 'OPERATION_TOO_LARGE') return 'time';
  const tooLong = /too long|(longer|more) than [\d,]+ char|exceed.*(length|char)/i.test(
    detail.split('\n').at(-1) ?? '',
  );
  return [413, 414, 431].includes(status) || tooLong ? 'length' : undefined;
}

const withId = (fields: string[]): string[] => (fields.includes('Id') ? fields : ['Id', ...fields]);

function halves<T>(items: T[]): [T[], T[]] {
  const middle = Math.ceil(items.length / 2);
  return [items.slice(0, middle), items.slice(middle)];
}

/** Once a read has failed, its requests that are still under way end at their next page, unheard. */
async function untilFailure(onRows: OnRows, read: (sink: OnRows) => Promise<void>): Promise<void> {
  let failure: { error: unknown } | undefined;
  try {
    await read((rows) => {
      if (failure) throw failure.error;
      onRows(rows);
    });
  } catch (error) {
    failure = { error };
    throw error;
  }
}
