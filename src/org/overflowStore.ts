import { Database } from '../core/database.ts';

/** A record that waits on disk until its page is handed over. It can be taken once. */
export class StoredRecord<T> {
  /** The length of its JSON. */
  readonly size: number;
  readonly take: () => T;

  constructor(size: number, take: () => T) {
    this.size = size;
    this.take = take;
  }
}

/** Scratch space for the records of responses that are too large to hold in memory. */
export class OverflowStore {
  #db?: Database;
  #count = 0;
  #isClosed = false;

  put<T>(record: T): StoredRecord<T> {
    const db = this.#open();
    const n = ++this.#count;
    const json = JSON.stringify(record);
    db.run('INSERT INTO records VALUES (?, ?)', n, json);
    return new StoredRecord(json.length, this.#taker<T>(db, n));
  }

  close(): void {
    this.#db?.close();
    this.#isClosed = true;
  }

  /** Made outside `put`, where the function could keep the record itself in memory. */
  #taker<T>(db: Database, n: number): () => T {
    return () => {
      const { json } = db.get<{ json: string }>('SELECT json FROM records WHERE n = ?', n)!;
      db.run('DELETE FROM records WHERE n = ?', n);
      return JSON.parse(json) as T;
    };
  }

  #open(): Database {
    if (this.#isClosed) throw new Error('A response arrived after its job had ended.');
    if (!this.#db) {
      this.#db = new Database();
      // Never committed: each commit would write its pages out.
      this.#db.exec('CREATE TABLE records (n INTEGER PRIMARY KEY, json TEXT); PRAGMA cache_size = -2000; BEGIN');
    }
    return this.#db;
  }
}
