import { hash, randomUUID } from 'node:crypto';
import type { Database } from '../../core/database.ts';
import type { QuerySpec } from '../../source/recordSource.ts';
import { ChildLinks } from './childLinks.ts';
import { IdList } from './idList.ts';
import { SetStore, type SetTables } from './setTables.ts';

/** What tells one query's result from another's: the query, and words for what is kept of it. */
type CacheKey = Array<QuerySpec | string | number | boolean | undefined>;

/** The results of the source's queries, as ids. The same key gives the same result in a resumed run. */
export class QueryCache extends SetStore {
  constructor(db: Database, tables: SetTables) {
    super(db, tables);
    db.exec(`
      CREATE TABLE IF NOT EXISTS ${tables.queries} (query INTEGER PRIMARY KEY, key TEXT UNIQUE, known REAL DEFAULT 0, checkpoint TEXT);
      CREATE TABLE IF NOT EXISTS ${tables.lists} (n INTEGER PRIMARY KEY, query INTEGER, id TEXT, UNIQUE (query, id));
      CREATE TABLE IF NOT EXISTS ${tables.childLinks} (query INTEGER, parent TEXT, child TEXT, PRIMARY KEY (query, parent, child)) WITHOUT ROWID;
      CREATE TABLE IF NOT EXISTS ${tables.parentsAsked} (query INTEGER, parent TEXT, PRIMARY KEY (query, parent)) WITHOUT ROWID`);
  }

  list(...key: CacheKey): IdList {
    return new IdList(this.db, this.tables, this.#queryId(key));
  }

  childLinks(...key: CacheKey): ChildLinks {
    return new ChildLinks(this.db, this.tables, this.#queryId(key));
  }

  /** A list for an intermediate result, which no other caller gets. */
  scratchList(ids: Iterable<string> = []): IdList {
    const list = this.list(randomUUID());
    list.append(ids);
    return list;
  }

  scratchLinks(): ChildLinks {
    return this.childLinks(randomUUID());
  }

  #queryId(key: CacheKey): number {
    // The API settings do not change a result. The key is hashed because a condition may quote a value that is masked.
    const withoutApi = key.map((part) => (typeof part === 'object' ? { ...part, api: undefined } : part));
    const digest = hash('sha256', JSON.stringify(withoutApi));
    this.db.run(`INSERT OR IGNORE INTO ${this.tables.queries} (key) VALUES (?)`, digest);
    return this.db.number(`SELECT query FROM ${this.tables.queries} WHERE key = ?`, digest);
  }
}
