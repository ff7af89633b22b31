import { Store } from '../../../core/database.ts';
import type { SentAction } from '../../model/stagedRow.ts';
import type { Table } from '../../model/table.ts';

export type WaitingRow = { n: number; tableId: number; action: SentAction; target: string | null };

/** Counts, in `rows.waiting`, the parents that each row still waits for. A deferred lookup does not count. */
export class RowWaits extends Store {
  /** Returns, for each action that the table's rows need, how many need it and how many of those must wait. */
  start(table: Table): Array<{ action: SentAction; total: number; waiting: number }> {
    this.db.run(
      `UPDATE rows SET waiting = (SELECT count(*) FROM links l JOIN rows p ON p.n = l.parent
         WHERE l.child = rows.n AND l.state IS NULL AND p.action IN ('insert', 'matchAfterParent') AND p.target IS NULL
           AND (l.kind <> 'text' OR p.error IS NULL))
       WHERE tableId = ? AND action IN ('insert', 'matchAfterParent', 'update')`,
      table.id,
    );
    return this.db.all(
      `SELECT action, count(*) AS total, sum(waiting > 0) AS waiting FROM rows
       WHERE tableId = ? AND action IN ('insert', 'matchAfterParent', 'update') GROUP BY action`,
      table.id,
    );
  }

  /** The rows that wait for nothing, a page at a time. */
  ready(table: Table, action: SentAction): Generator<Array<{ n: number }>> {
    return this.db.pages('SELECT n FROM rows WHERE tableId = ? AND action = ? AND waiting = 0', table.id, action);
  }

  /**
   * Notes that the parents exist. Streams the children that wait no longer, since one parent may have a million.
   * With `onlyInText`, the parents will get no record, which frees only the rows whose text names them.
   */
  releaseChildrenOf(parents: number[], { onlyInText = false } = {}): IteratorObject<WaitingRow> {
    // CROSS JOIN makes SQLite start from the list, and not from all links.
    const children = this.db.iterate<WaitingRow & { waiting: number }>(
      `UPDATE rows SET waiting = waiting - saved.parents
       FROM (SELECT child, count(*) AS parents FROM json_each(?) CROSS JOIN links ON links.parent = value
         WHERE state IS NULL AND (kind = 'text' OR NOT ?) GROUP BY child) saved
       WHERE n = saved.child AND waiting > 0 RETURNING n, tableId, action, target, waiting`,
      parents,
      onlyInText,
    );
    return children.filter(({ waiting }) => waiting === 0);
  }
}
