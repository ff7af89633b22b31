import { Store } from '../../core/database.ts';
import type { PlaceholderId, RecordId } from '../model/recordId.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import type { Table } from '../model/table.ts';
import { idList } from './rows/stagedRows.ts';

const SCHEMA = `
  CREATE TABLE earlierIdentities (tableId INT, identity TEXT, n INT, PRIMARY KEY (tableId, identity, n)) WITHOUT ROWID;`;

export type EarlierRow = Pick<StagedRow, 'n' | 'target' | 'placeholder' | 'action'> & { filtered: number };

export type WriteUnderParent = { action: 'insert' | 'update'; child: RecordId; parent: RecordId };

/** Looks up the rows of earlier sets, to predict what those sets will leave in the target. */
export class EarlierRows extends Store {
  static override readonly schema = SCHEMA;
  readonly #indexedTables = new Set<Table>();

  /** Few plans load an object twice, so a table is indexed by identity only when it is first asked. */
  withIdentity(table: Table, identity: string): EarlierRow[] {
    if (!this.#indexedTables.has(table)) {
      this.#indexedTables.add(table);
      this.db.run(
        'INSERT INTO earlierIdentities SELECT tableId, identity, n FROM rows WHERE tableId = ? AND identity IS NOT NULL',
        table.id,
      );
    }
    return this.db.all(
      `SELECT n, target, placeholder, action, filtered FROM earlierIdentities e CROSS JOIN rows USING (n)
       WHERE e.tableId = ? AND e.identity = ?`,
      table.id,
      identity,
    );
  }

  /** The rows of these tables that update the record or one of its parents, in the order in which they will. */
  changing(id: RecordId, tables: Table[]): number[] {
    return this.db.column<number>(
      `SELECT n FROM rows r WHERE (target = ?1 OR placeholder = ?1) AND +tableId IN (SELECT value FROM json_each(?2))
         AND NOT filtered AND (action = 'update'
           OR EXISTS (SELECT 1 FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = r.n AND p.action = 'update'))
       ORDER BY n`,
      id,
      idList(tables),
    );
  }

  /** The records that the table's rows will insert. */
  inserts(table: Table): Iterable<PlaceholderId> {
    return this.db.pagedIds("SELECT n, n AS id FROM rows WHERE tableId = ? AND action = 'insert'", table.id);
  }

  /** The records that the table's rows have matched, and that do not exist yet. */
  matchedPlaceholders(table: Table): Iterable<PlaceholderId> {
    return this.db.pagedIds(
      'SELECT n, placeholder AS id FROM rows WHERE tableId = ? AND NOT filtered AND placeholder IS NOT NULL',
      table.id,
    );
  }

  /** The rows that the table will insert or update, and whose lookup points at a record that a delete step removes. */
  writesUnderDeleted(table: Table, field: string, step: number, parentObject: string): Iterable<WriteUnderParent> {
    // CROSS JOIN keeps the rows, which are paged, as the outer loop.
    return this.db.pagedRows(
      `SELECT r.n, r.action, coalesce(r.target, r.placeholder, r.n) AS child, d.id AS parent
         FROM rows r JOIN links l ON l.child = r.n JOIN rows p ON p.n = l.parent
         CROSS JOIN pendingDeletes d ON d.id = coalesce(p.target, p.placeholder, p.n)
         WHERE r.tableId = ? AND r.action IN ('insert', 'update') AND l.field = ? AND d.step = ? AND d.object = ?`,
      table.id,
      field,
      step,
      parentObject,
    );
  }
}
