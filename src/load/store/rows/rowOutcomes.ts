import type { Database } from '../../../core/database.ts';
import type { Table } from '../../model/table.ts';

/** Records what became of each staged row when it was written. */
export class RowOutcomes {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** For a table that an interrupted run has loaded already. */
  markLoadedEarlier(table: Table): void {
    this.#db.run("UPDATE rows SET outcome = iif(filtered, 'skipped', 'unchanged') WHERE tableId = ?", table.id);
  }

  /** For a table whose step does not run, because the job stopped before it. */
  markNotReached(table: Table): void {
    this.#db.run("UPDATE rows SET outcome = 'skipped' WHERE tableId = ?", table.id);
  }

  /** Marks the row's own owner as one that the org refuses. False if this user is not the row's own owner. */
  markOwnerRefused(n: number, ownerId: string): boolean {
    const changed = this.#db.run(
      `UPDATE links SET state = 'unusable'
       WHERE child = ? AND field = 'OwnerId' AND state IS NULL AND (SELECT target FROM rows WHERE n = parent) = ?`,
      n,
      ownerId,
    );
    return changed > 0;
  }
}
