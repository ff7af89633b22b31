import type { Database } from '../../core/database.ts';

/** Picks a few of the children that are staged under given rows. */
export class ChildSamples {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** For each table and lookup, the first row to be inserted that has one of these parents. */
  firstOfEachLookup(parents: number[]): Array<{ child: number; lookup: string }> {
    // CROSS JOIN makes SQLite start from the few parents.
    return this.#db.all(
      `SELECT min(l.child) AS child, l.field AS lookup
       FROM json_each(?) wanted CROSS JOIN links l ON l.parent = wanted.value CROSS JOIN rows r ON r.n = l.child
       WHERE r.action = 'insert' AND l.state IS NULL AND l.kind <> 'text' GROUP BY r.tableId, l.field`,
      JSON.stringify(parents),
    );
  }
}
