import type { Database } from '../../core/database.ts';
import type { Row } from '../../core/row.ts';

/** A record that the last import inserted (`before` is null) or updated. `stamp` is set once `after` has been read back. */
export type Change = {
  n: number;
  object: string;
  id: string;
  before: string | null;
  after: string;
  stamp: string | null;
};

/** The values in a change's `before` or `after`. */
export const valuesIn = (json?: string | null): Row => JSON.parse(json ?? '{}') as Row;

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS changes (n INTEGER PRIMARY KEY, object TEXT, id TEXT UNIQUE, before TEXT, after TEXT, stamp TEXT);
  CREATE INDEX IF NOT EXISTS changesByObject ON changes (object);
  CREATE TABLE IF NOT EXISTS earlierChanges (n INTEGER PRIMARY KEY, object TEXT, id TEXT, before TEXT, after TEXT, stamp TEXT);
  CREATE TABLE IF NOT EXISTS replacedFiles (n INTEGER PRIMARY KEY, object TEXT, id TEXT UNIQUE, checksum TEXT, record TEXT);`;

/** What the last import changed in one target org, so that undo can take it back. The tables are in the journal's file. */
export class UndoLog {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
    db.exec(SCHEMA);
  }

  /** Whether the job, in this run or an interrupted one, inserted or updated the record. */
  has(id: string): boolean {
    return this.#db.get('SELECT 1 FROM changes WHERE id = ?', id) !== undefined;
  }

  /** Whether the job, in this run or an interrupted one, inserted the record or made the org create it. */
  wasInserted(id: string): boolean {
    return this.#db.get('SELECT 1 FROM changes WHERE id = ? AND before IS NULL', id) !== undefined;
  }

  noteInsert(object: string, id: string, record: Row): void {
    const insert = 'INSERT OR IGNORE INTO changes (object, id, after) VALUES (?, ?, ?)';
    this.#db.run(insert, object, id, JSON.stringify(record));
  }

  /** Call before sending. Of several updates to a field, the value from before the first is kept. */
  noteUpdate(object: string, id: string, before: Row, after: Row): void {
    const known = this.#db.get<Change>('SELECT * FROM changes WHERE id = ?', id);
    this.#db.run(
      `INSERT INTO changes (object, id, before, after) VALUES (?1, ?2, ?3, ?4)
       ON CONFLICT (id) DO UPDATE SET before = ?3, after = ?4, stamp = NULL`,
      object,
      id,
      known && known.before === null ? null : JSON.stringify({ ...before, ...valuesIn(known?.before) }),
      JSON.stringify({ ...valuesIn(known?.after), ...after }),
    );
  }

  /** Starts the log of a new import. The previous import's changes are set aside, and the result says if there were any. */
  startImport(): boolean {
    if (this.#isEmpty()) return false;
    this.forgetPreviousImport();
    this.#db.exec('INSERT INTO earlierChanges SELECT * FROM changes; DELETE FROM changes');
    return true;
  }

  /** An import that has changed nothing leaves the previous import as the one to undo. The result says if that is so. */
  finalize(): boolean {
    // An update is noted before it is sent, and the org may have rejected it.
    this.#db.run(`DELETE FROM changes WHERE before <> '{}' AND stamp IS NOT NULL AND NOT EXISTS
      (SELECT 1 FROM json_each(before) WHERE before -> fullkey IS NOT after -> fullkey)`);
    const isPreviousBack = this.#isEmpty() && this.#db.run('INSERT INTO changes SELECT * FROM earlierChanges') > 0;
    this.forgetPreviousImport();
    return isPreviousBack;
  }

  forgetPreviousImport(): void {
    this.#db.exec('DELETE FROM earlierChanges');
  }

  /** For an org that has been recreated under the same id. */
  erase(): void {
    this.#db.exec('DELETE FROM changes; DELETE FROM earlierChanges');
  }

  #isEmpty(): boolean {
    return this.#db.get('SELECT 1 FROM changes') === undefined;
  }
}
