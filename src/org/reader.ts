import pMap from 'p-map';
import type { ApiSettings } from '../plan/plan.ts';
import type { Sharing } from './batcher.ts';
import type { BulkQuery } from './bulk/query.ts';
import { MAX_REST_PAGES, REST_PAGE_RECORDS } from './callCost.ts';
import { chunks, pagesOf } from '../core/chunks.ts';
import { QueryTooHeavyError, type RequestFailedError } from './errors.ts';
import { isRefusal, ranOutOfTime } from './faults.ts';
import type { OverflowStore, StoredRecord } from './overflowStore.ts';
import { requestsAtOnce, type Page, type RestQuery, type RowSink } from './restQuery.ts';
import { allOf, quote, soqlOf, type Select } from './soql.ts';
import type { Row } from '../core/row.ts';

/**
 * Where one read keeps its place in a Bulk job. `save` is called after the rows that the position covers: store it with
 * them. Given the position again, the same read hands over only the other rows. Any other read's position is ignored.
 */
export type Checkpoint = { load(): string | undefined; save(position: string): void };
export type Read = Select & {
  api?: ApiSettings;
  /** Only `each` uses it. */
  checkpoint?: Checkpoint;
  /** Long lists of values go three to a request, which saves calls and takes a little longer. */
  preferFewerCalls?: boolean;
  /** The most values in one query, if that is to be fewer than a page has records. */
  listLength?: number;
  /** Throw `QueryTooHeavyError` if the query times out, in place of trying shorter lists and Bulk. */
  failOnTimeout?: boolean;
};
/** Gets a page of bounded bytes at a time, in no order unless the read has `orderBy`. After a fault a row may come twice. */
export type OnRows = (rows: Row[]) => void;

/** One query of a read. `list` narrows it to the records whose field holds one of the literals. */
type Query = {
  read: Read;
  list?: { field: string; literals: string[] };
  sharing: Sharing;
  sink: RowSink;
  /** Bulk results cannot wait for a sink, so a query without this keeps to REST. */
  bulkSink?: OnRows;
};

/** What is too much about a query that a smaller one would cure. */
type OverloadCause = 'length' | 'complexity' | 'time';

/** Salesforce allows 100,000 characters, and may count them before URL-decoding. */
const MAX_STATEMENT = 80_000;
const SHORT_LIST = 200;
const MAX_CELLS_OF_A_LIST = 500_000;
const MIN_BULK_RECORDS = 10_000;

/** Reads records, over REST or Bulk. Calls made in the same tick share requests, so ask for independent things at once. */
export class Reader {
  readonly #rest: RestQuery;
  readonly #bulk: BulkQuery;
  readonly #overflow: OverflowStore;

  constructor(rest: RestQuery, bulk: BulkQuery, overflow: OverflowStore) {
    this.#rest = rest;
    this.#bulk = bulk;
    this.#overflow = overflow;
  }

  each(read: Read, onRows: OnRows): Promise<void> {
    return untilFailure(onRows, (sink) => this.#run({ read, sharing: 'shortQuery', sink, bulkSink: sink }));
  }

  /** The records with these ids, which are drawn only as they are needed. */
  byIds(read: Read, ids: Iterable<string>, onRows: OnRows): Promise<void> {
    return this.byValues(read, 'Id', ids, onRows);
  }

  /** The records whose lookup or text `field` holds one of the values. */
  byValues(read: Read, field: string, values: Iterable<string>, onRows: OnRows): Promise<void> {
    return this.eachIn(read, field, Iterator.from(values).map(quote), onRows);
  }

  /** Like `byValues`, for a field of any type. The values are SOQL literals, as `literal` makes them. */
  eachIn(read: Read, field: string, literals: Iterable<string>, onRows: OnRows): Promise<void> {
    // PK chunking is for whole tables, and a filter on ids defeats it.
    const listed = { ...read, checkpoint: undefined, api: { ...read.api, pkChunking: false } };
    return untilFailure(onRows, (sink) => this.#runLists({ read: listed, sink, bulkSink: sink }, field, literals));
  }

  /** For results that are known to be small. No row comes twice. */
  async all(read: Read): Promise<Row[]> {
    const byId = new Map<unknown, Row>();
    const api = { ...read.api, queryApi: 'rest' } as const;
    await this.each({ ...read, api, fields: withId(read.fields) }, (rows) =>
      rows.forEach((row) => byId.set(row.Id, row)),
    );
    return [...byId.values()].map((row) => pick(row, read.fields));
  }

  /** Like `byValues`, for results that are known to be small. Gives the records by their ids, so `read` must select Id. */
  async allByValues(read: Read, field: string, values: Iterable<string>): Promise<Map<string, Row>> {
    const byId = new Map<string, Row>();
    await this.byValues(read, field, values, (rows) => rows.forEach((row) => byId.set(row.Id!, row)));
    return byId;
  }

  /** Whether the org has no record of the object. */
  async isEmpty(object: string): Promise<boolean> {
    return (await this.all({ object, fields: ['Id'], limit: 1 })).length === 0;
  }

  async count(read: Omit<Read, 'fields'>): Promise<number> {
    try {
      const page = await this.#firstPage({ ...read, fields: ['COUNT()'], orderBy: undefined }, 'shortQuery');
      return page.totalSize;
    } catch (error) {
      throw isRefusal(error) && overloadCauseOf(error) === 'time' ? new QueryTooHeavyError(read.object, error) : error;
    }
  }

  /** Cuts the literals into lists that fit a statement, and runs the query for each. */
  async #runLists(query: Omit<Query, 'sharing'>, field: string, literals: Iterable<string>): Promise<void> {
    const { read } = query;
    const maxLength = Math.max(MAX_STATEMENT / 4, MAX_STATEMENT - soqlOf(read).length - 1000);
    const maxCount = Math.min(
      REST_PAGE_RECORDS,
      read.listLength ?? Infinity,
      Math.ceil(MAX_CELLS_OF_A_LIST / read.fields.length),
    );
    const ofLongList = read.preferFewerCalls ? 'longQuery' : 'alone';
    const runList = (list: string[]): Promise<void> => {
      const sharing = list.length > SHORT_LIST ? ofLongList : 'shortQuery';
      return this.#run({ ...query, list: { field, literals: list }, sharing });
    };
    const lists = chunks(literals, maxCount, maxLength, ({ length }) => length + 1);
    await pMap(lists, runList, { concurrency: requestsAtOnce(maxCount, read) });
  }

  /** Chooses between REST and Bulk. REST's first page tells the size, so a small read costs no call for the choice. */
  async #run(query: Query): Promise<void> {
    const { list, bulkSink } = query;
    const where = allOf(list && `${list.field} IN (${list.literals.join(',')})`, query.read.where);
    const read = { ...query.read, where };
    const select = { ...read, fields: withId(read.fields) };
    if (soqlOf(select).length > MAX_STATEMENT && (await this.#runInHalves(query, 'length'))) return;

    let wasBulkTried = false;
    const mayUseBulk = (): boolean => !wasBulkTried && bulkSink !== undefined && this.#bulk.allows(read);
    const readOverBulk = async (): Promise<boolean> => {
      if (!mayUseBulk()) return false;
      wasBulkTried = true;
      return this.#bulk.read(read, bulkSink!);
    };
    const { queryApi, pkChunking, bulkQueryThreshold } = read.api ?? {};
    if ((queryApi === 'bulk' || pkChunking || this.#bulk.wasBegun(read)) && (await readOverBulk())) return;

    try {
      let first = await this.#firstPage(select, query.sharing);
      const threshold = bulkQueryThreshold ?? Math.max(MIN_BULK_RECORDS, first.records.length * MAX_REST_PAGES + 1);
      if (first.totalSize > 0 && first.totalSize >= threshold && mayUseBulk()) {
        // The page would otherwise stay in memory for as long as the job takes.
        first.records = [];
        if (await readOverBulk()) return;
        first = await this.#firstPage(select, 'alone');
      }
      await this.#rest.readAllPages(select, first, read.fields, query.sink);
    } catch (error) {
      const cause = isRefusal(error) && overloadCauseOf(error);
      if (!cause) throw error;
      if (cause === 'time' && read.failOnTimeout) throw new QueryTooHeavyError(read.object, error);
      if (await this.#runInHalves(query, cause)) return;
      if (cause === 'time' && (await readOverBulk())) return;
      throw new QueryTooHeavyError(read.object, error);
    }
  }

  /** A query that timed out has warmed the org's caches, and often passes the second time. */
  #firstPage(select: Select, sharing: Sharing): Promise<Page> {
    return this.#rest.firstPage(select, sharing).catch((error: unknown) => {
      if (ranOutOfTime(error)) return this.#rest.firstPage(select, 'alone');
      throw error;
    });
  }

  /** Halves the query's list or its fields, whichever is too much. False if neither can be halved. */
  async #runInHalves(query: Query, cause: OverloadCause): Promise<boolean> {
    const { read, list } = query;
    const fields = read.fields.filter((field) => field !== 'Id');
    if (list && list.literals.length > 1) {
      const isListLonger = list.literals.join().length > fields.join().length;
      const isListTheCause = { time: true, length: isListLonger, complexity: fields.length < 2 }[cause];
      if (isListTheCause) {
        // In turn, so that a query that can never pass fails after a few tries and not after thousands.
        for (const literals of halves(list.literals)) await this.#run({ ...query, list: { ...list, literals } });
        return true;
      }
    }
    if (cause === 'time' || fields.length < 2) return false;
    const [firstFields, otherFields] = halves(fields);
    const sink: RowSink = (rows) => this.#addFields(query, rows, otherFields);
    await this.#run({ read: { ...read, fields: withId(firstFields) }, list, sharing: 'alone', sink });
    return true;
  }

  /** Reads more fields of the rows by their ids, and hands the whole rows to the query's sink, in the same order. */
  async #addFields({ read, sink }: Query, rows: Row[], fields: string[]): Promise<void> {
    // These fields may be far larger than those already read, so they wait on disk.
    const added = new Map<unknown, StoredRecord<Row>>();
    const store: RowSink = (found) => found.forEach((row) => added.set(row.Id, this.#overflow.put(row)));
    const { object, includeDeleted } = read;
    const ids = rows.map(({ Id }) => quote(Id!));
    await this.#runLists({ read: { object, includeDeleted, fields: withId(fields) }, sink: store }, 'Id', ids);
    // A record that was deleted between the two reads drops out.
    const remaining = rows.filter(({ Id }) => added.has(Id));
    for (const page of pagesOf(remaining, ({ Id }) => added.get(Id)!.size)) {
      await sink(page.map((row) => pick({ ...row, ...added.get(row.Id)!.take() }, read.fields)));
    }
  }
}

function overloadCauseOf({ status, errorCode, detail }: RequestFailedError): OverloadCause | undefined {
  if (errorCode === 'QUERY_TOO_COMPLICATED') return 'complexity';
  if (errorCode === 'QUERY_TIMEOUT' || errorCode === 'OPERATION_TOO_LARGE') return 'time';
  // The lines before the last quote the query, which may hold any words.
  const reason = detail.split('\n').at(-1)!;
  const isTooLong = /too long|(longer|more) than [\d,]+ char|exceed.*(length|char)/i.test(reason);
  return [413, 414, 431].includes(status) || isTooLong ? 'length' : undefined;
}

const withId = (fields: string[]): string[] => (fields.includes('Id') ? fields : ['Id', ...fields]);

const pick = (row: Row, fields: string[]): Row =>
  Object.fromEntries(fields.map((field) => [field, row[field] ?? null]));

function halves<T>(items: T[]): [T[], T[]] {
  const middle = Math.ceil(items.length / 2);
  return [items.slice(0, middle), items.slice(middle)];
}

/** Once a read has failed, its requests that are still under way end at their next page, without calling `onRows`. */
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
