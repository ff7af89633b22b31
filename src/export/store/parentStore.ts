import type { Database } from '../../core/database.ts';
import type { Row } from '../../core/row.ts';

/** The keys of the parents that one set points at and does not export itself. They are read anew in every run. */
export class ParentStore {
  readonly #db: Database;
  readonly #set: number;

  constructor(db: Database, set: number) {
    this.#db = db;
    this.#set = set;
    db.exec(`
      CREATE TEMP TABLE IF NOT EXISTS parents (setNumber INT, object TEXT, id TEXT, data TEXT, PRIMARY KEY (setNumber, object, id));
      CREATE TEMP TABLE IF NOT EXISTS parentKeys (id TEXT PRIMARY KEY, key TEXT) WITHOUT ROWID`);
  }

  add(object: string, records: Row[]): void {
    const sql = 'INSERT OR REPLACE INTO parents VALUES (?, ?, ?, ?)';
    this.#db.transaction(() => {
      for (const record of records) this.#db.run(sql, this.#set, object, record.Id!, JSON.stringify(record));
    });
  }

  get(object: string, id: string): Row | undefined {
    const sql = 'SELECT data FROM parents WHERE setNumber = ? AND object = ? AND id = ?';
    const found = this.#db.get<{ data: string }>(sql, this.#set, object, id);
    return found && (JSON.parse(found.data) as Row);
  }

  /** In Id order. */
  *all(object: string): Generator<Row> {
    const sql = 'SELECT data FROM parents WHERE setNumber = ? AND object = ? ORDER BY id';
    for (const { data } of this.#db.iterate<{ data: string }>(sql, this.#set, object)) yield JSON.parse(data) as Row;
  }

  /** Of one object's records, the ids of those whose key is empty, or is another record's too. */
  *idsWithoutOwnKey(records: Iterable<{ id: string; key: string }>): Generator<string> {
    this.#db.transaction(() => {
      this.#db.run('DELETE FROM parentKeys');
      for (const { id, key } of records) this.#db.run('INSERT OR IGNORE INTO parentKeys VALUES (?, ?)', id, key);
    });
    const sql =
      "SELECT id FROM parentKeys WHERE key = '' OR key IN (SELECT key FROM parentKeys GROUP BY key HAVING count(*) > 1)";
    for (const { id } of this.#db.iterate<{ id: string }>(sql)) yield id;
  }
}
