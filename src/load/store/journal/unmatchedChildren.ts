import type { Database } from '../../../core/database.ts';

/** A record has one row here for each of its new parents. */
const SCHEMA = `
  CREATE TABLE IF NOT EXISTS unmatchedChildren (object TEXT, parent TEXT, id TEXT, PRIMARY KEY (object, parent, id)) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS unmatchedChildrenById ON unmatchedChildren (id);`;

const IS_UNMATCHED = 'NOT EXISTS (SELECT 1 FROM changes WHERE changes.id = unmatchedChildren.id)';

/**
 * The records that automation has created under the job's new records, and that a row may still be matched to. A record
 * that is matched enters the undo log, and from then on does not count here.
 */
export class UnmatchedChildren {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
    this.#db.exec(SCHEMA);
  }

  /** False if all of this is known already. */
  add(object: string, id: string, parents: string[]): boolean {
    const added = this.#db.run(
      'INSERT OR IGNORE INTO unmatchedChildren SELECT ?, value, ? FROM json_each(?)',
      object,
      id,
      JSON.stringify(parents),
    );
    return added > 0;
  }

  has(id: string): boolean {
    return this.#db.has(`SELECT 1 FROM unmatchedChildren WHERE id = ? AND ${IS_UNMATCHED}`, id);
  }

  /** The records of the object that are under any of these parents. */
  under(object: string, parents: string[]): string[] {
    return this.#db.column(
      `SELECT DISTINCT id FROM unmatchedChildren
       WHERE object = ? AND parent IN (SELECT value FROM json_each(?)) AND ${IS_UNMATCHED}`,
      object,
      JSON.stringify(parents),
    );
  }

  erase(): void {
    this.#db.run('DELETE FROM unmatchedChildren');
  }
}
