import type { Database } from '../../core/database.ts';

/** Picks a few of the children that are staged under given rows. */
export class ChildSamples {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** For each of these parents, and each table and lookup, the last child that is to be inserted. */
  lastOfEachLookup(parents: number[]): Array<{ parent: number; child: number; tableId: number; lookup: string }> {
    // CROSS JOIN makes SQLite start from the few parents.
    return this.#db.all(
      `SELECT l.parent, max(l.child) AS child, r.tableId, l.field AS lookup
       FROM json_each(?) wanted CROSS JOIN links l ON l.parent = wanted.value CROSS JOIN rows r ON r.n = l.child
       WHERE r.action = 'insert' AND l.state IS NULL AND l.kind <> 'text' GROUP BY l.parent, r.tableId, l.field`,
      JSON.stringify(parents),
    );
  }
}
