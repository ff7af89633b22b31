import pMap from 'p-map';
import { ruleOf } from '../graph/rules.ts';
import type { ApiSettings } from '../plan/plan.ts';
import type { Batcher } from './batcher.ts';
import { allOf, soqlOf, type Select } from './soql.ts';
import { rowReader, type Row } from './values.ts';

export type Read = Select & { api?: ApiSettings };
/** Gets a page at a time, in no order unless the read has `orderBy`. After a fault a row may come twice. */
export type OnRows = (rows: Row[]) => void;

type Page = { totalSize: number; done: boolean; nextRecordsUrl?: string; records: object[] };

const MAX_STATEMENT = 100_000;
const MAX_LIST = 2000;
const SMALL_LIST = 200;

/** Reads rows. Calls made in the same tick share requests, so ask for independent things at once. */
export class Reader {
  readonly #batcher: Batcher;
  readonly #root: string;

  constructor(batcher: Batcher, root: string) {
    this.#batcher = batcher;
    this.#root = root;
  }

  async each(read: Read, onRows: OnRows, alone = false): Promise<void> {
    const toRow = rowReader(read.fields);
    let page = await this.#firstPage(read, alone);
    for (;;) {
      onRows(page.records.map(toRow));
      if (page.done || !page.nextRecordsUrl) return;
      page = await this.#batcher.get<Page>(page.nextRecordsUrl, { isQuery: true, alone: true });
    }
  }

  /** The rows whose `field` holds one of the SOQL `literals`, which are drawn only as they are needed. */
  async eachIn(read: Read, field: string, literals: Iterable<string>, onRows: OnRows): Promise<void> {
    const room = MAX_STATEMENT * 0.7 - soqlOf(read).length;
    await pMap(
      listsOf(literals, room),
      (list) => {
        const where = allOf(`${field} IN (${list.join(',')})`, read.where);
        return this.each({ ...read, where }, onRows, list.length > SMALL_LIST);
      },
      { concurrency: 6 },
    );
  }

  /** For results that are known to be small. */
  async all(read: Read): Promise<Row[]> {
    const all: Row[] = [];
    await this.each(read, (rows) => all.push(...rows));
    return all;
  }

  async count(read: Omit<Read, 'fields'>): Promise<number> {
    return (await this.#firstPage({ ...read, fields: ['COUNT()'], orderBy: undefined }, false)).totalSize;
  }

  #firstPage(read: Read, alone: boolean): Promise<Page> {
    // Only queryAll returns archived rows, and it returns deleted ones too.
    const archived = ruleOf(read.object).archived && !read.includeDeleted;
    const soql = soqlOf(archived ? { ...read, where: allOf(read.where, 'IsDeleted = false') } : read);
    const resource = archived || read.includeDeleted ? 'queryAll' : 'query';
    return this.#batcher.get(`${this.#root}/${resource}?q=${encodeURIComponent(soql)}`, { isQuery: true, alone });
  }
}

function* listsOf(literals: Iterable<string>, room: number): Generator<string[]> {
  let list: string[] = [];
  let length = 0;
  for (const literal of literals) {
    if (list.length === MAX_LIST || (list.length > 0 && length + literal.length > room)) {
      yield list;
      list = [];
      length = 0;
    }
    list.push(literal);
    length += literal.length + 1;
  }
  if (list.length > 0) yield list;
}
