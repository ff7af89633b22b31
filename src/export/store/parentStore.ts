import { Store, type Database } from '../../core/database.ts';
import type { Row } from '../../core/row.ts';

/** The records of one object that a set points at and does not export itself. They are read anew in every run. */
export class ParentStore extends Store {
  static override readonly schema = `
    CREATE TEMP TABLE IF NOT EXISTS parents (owner TEXT, id TEXT, data TEXT, PRIMARY KEY (owner, id));
    CREATE TEMP TABLE IF NOT EXISTS parentKeys (id TEXT PRIMARY KEY, key TEXT) WITHOUT ROWID`;
  readonly #owner: string;

  constructor(db: Database, set: number, object: string) {
    super(db);
    this.#owner = `${set} ${object}`;
  }

  add(records: Row[]): void {
    const sql = 'INSERT OR REPLACE INTO parents VALUES (?, ?, ?)';
    this.db.transaction(() => {
      for (const record of records) this.db.run(sql, this.#owner, record.Id, record);
    });
  }

  get(id: string): Row | undefined {
    const data = this.db.value('SELECT data FROM parents WHERE owner = ? AND id = ?', this.#owner, id);
    return data === undefined ? undefined : (JSON.parse(data) as Row);
  }

  /** In Id order. */
  all(): IteratorObject<Row> {
    const sql = 'SELECT data FROM parents WHERE owner = ? ORDER BY id';
    return this.db.iterate<{ data: string }>(sql, this.#owner).map(({ data }) => JSON.parse(data) as Row);
  }

  /** The ids of the records whose key is empty, or is another record's too. */
  *idsWithoutOwnKey(records: Iterable<{ id: string; key: string }>): Generator<string> {
    this.db.transaction(() => {
      this.db.run('DELETE FROM parentKeys');
      for (const { id, key } of records) this.db.run('INSERT OR IGNORE INTO parentKeys VALUES (?, ?)', id, key);
    });
    const sql =
      "SELECT id FROM parentKeys WHERE key = '' OR key IN (SELECT key FROM parentKeys GROUP BY key HAVING count(*) > 1)";
    for (const { id } of this.db.iterate<{ id: string }>(sql)) yield id;
  }
}
