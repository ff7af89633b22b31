import type { Row } from '../../../core/row.ts';
import type { Action, StagedRow } from '../../model/stagedRow.ts';
import type { Table } from '../../model/table.ts';
import { idList, SELECT_ROWS, RowStore } from './stagedRows.ts';

const HAS_DEFERRED_FIELDS =
  'r.deferredFields IS NOT NULL AND r.target IS NOT NULL AND r.error IS NULL AND NOT r.filtered';

/** Finds the rows that the check and each part of the writing look at. They may be changed while they are read. */
export class RowsToWrite extends RowStore {
  /** The rows that have no record in the target. Their links are not read, which is much quicker. */
  *unmatched(table: Table): Generator<{ n: number; line: number; action: Action; cells: Row }> {
    const rows = this.db.iterate<{ n: number; line: number; action: Action; data: string }>(
      `SELECT n, line, action, data FROM rows JOIN content USING (n)
       WHERE tableId = ? AND action IN ('insert', 'matchAfterParent', 'none') AND NOT filtered`,
      table.id,
    );
    for (const row of rows) yield { ...row, cells: this.staged.cellsOf(table, row) };
  }

  insertsWithCheckbox(table: Table, checkbox: string): IteratorObject<StagedRow> {
    return this.staged.reviveEach(
      this.db.pages(
        `${SELECT_ROWS} WHERE r.tableId = ? AND r.action = 'insert' AND c.data ->> ? = 'true'`,
        table.id,
        checkbox,
      ),
    );
  }

  /** The matched rows that are about to get a new child from one of these tables. */
  gainingChildren(table: Table, childTables: Table[]): IteratorObject<StagedRow> {
    return this.staged.reviveEach(
      this.db.pages(
        `${SELECT_ROWS} WHERE r.tableId = ? AND r.target IS NOT NULL AND NOT r.filtered
           AND EXISTS (SELECT 1 FROM links JOIN rows childRow ON childRow.n = child WHERE parent = r.n AND kind <> 'text'
             AND childRow.tableId IN (SELECT value FROM json_each(?)) AND childRow.action IN ('insert', 'matchAfterParent'))`,
        table.id,
        idList(childTables),
      ),
    );
  }

  withDeferredFields(table: Table): IteratorObject<StagedRow> {
    return this.staged.reviveEach(
      this.db.pages(`${SELECT_ROWS} WHERE r.tableId = ? AND ${HAS_DEFERRED_FIELDS}`, table.id),
    );
  }

  countWithDeferredFields(table: Table): number {
    return this.db.number(`SELECT count(*) FROM rows r WHERE r.tableId = ? AND ${HAS_DEFERRED_FIELDS}`, table.id);
  }

  /**
   * The saved parents under which Salesforce may have created records of the table. `hasRows` is true if the table has
   * rows for the parent, none of them failed. Otherwise the parent is a series that the table has no occurrence of.
   */
  parentsOfAutoCreated(
    table: Table,
    lookup: string,
    seriesCheckbox?: string,
  ): Generator<Array<{ n: number; target: string; hasRows: number }>> {
    return this.db.pages(
      `SELECT p.n, p.target, true AS hasRows FROM rows r JOIN links l ON l.child = r.n AND l.field = ?1 JOIN rows p ON p.n = l.parent
       WHERE r.tableId = ?2 AND p.target IS NOT NULL GROUP BY p.n HAVING min(r.error IS NULL)
       UNION ALL SELECT n, target, false FROM rows p JOIN content c USING (n)
       WHERE tableId = ?2 AND target IS NOT NULL AND c.data ->> ?3 = 'true'
         AND NOT EXISTS (SELECT 1 FROM links WHERE parent = p.n AND field = ?1)`,
      lookup,
      table.id,
      seriesCheckbox,
    );
  }
}
