import type { Database } from '../../../core/database.ts';

/** Records what became of each staged row when it was written. */
export class RowOutcomes {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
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
