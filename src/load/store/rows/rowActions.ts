import type { Database } from '../../../core/database.ts';
import type { Table } from '../../model/table.ts';

const SCHEMA = 'CREATE TABLE leftOutRows (n INTEGER PRIMARY KEY)';

/** What is planned for each row. */
export class RowActions {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
    this.#db.exec(SCHEMA);
  }

  /** The parents that the table's new rows name in this lookup, and that neither exist nor will. */
  absentParents(table: Table, field: string): number[] {
    return this.#db
      .all<{ n: number }>(
        `SELECT DISTINCT p.n FROM rows r JOIN links l ON l.child = r.n JOIN rows p ON p.n = l.parent
         WHERE r.tableId = ? AND r.action IN ('insert', 'adopt') AND l.field = ? AND p.action = 'none' AND p.ambiguous IS NULL`,
        table.id,
        field,
      )
      .map(({ n }) => n);
  }

  /** Skips a new row that cannot exist without a missing parent. Returns false if the row was not to be created. */
  leaveOut(n: number): boolean {
    const changed = this.#db.run(
      "UPDATE rows SET action = 'none', outcome = 'skipped' WHERE n = ? AND action IN ('insert', 'adopt')",
      n,
    );
    if (changed > 0) this.#db.run('INSERT OR IGNORE INTO leftOutRows VALUES (?)', n);
    return changed > 0;
  }

  forgetLeftOut(table: Table): void {
    this.#db.run('DELETE FROM leftOutRows WHERE (SELECT tableId FROM rows WHERE rows.n = leftOutRows.n) = ?', table.id);
  }

  isLeftOut(n: number): boolean {
    return this.#db.get('SELECT 1 FROM leftOutRows WHERE n = ?', n) !== undefined;
  }

  /** Whether a row with this source id, in any set, is left out. */
  isSourceIdLeftOut(sourceId: string): boolean {
    return this.#db.get('SELECT 1 FROM rows JOIN leftOutRows USING (n) WHERE sourceId = ?', sourceId) !== undefined;
  }
}
