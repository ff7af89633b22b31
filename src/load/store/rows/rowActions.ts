import type { Action, StagedRow } from '../../model/stagedRow.ts';
import { inserts, type Table } from '../../model/table.ts';
import { idList, SELECT_ROWS, RowStore, type StoredRow } from './stagedRows.ts';

const SCHEMA = 'CREATE TABLE leftOutRows (n INTEGER PRIMARY KEY)';

const IS_MATCHED = '(target IS NOT NULL OR placeholder IS NOT NULL)';
/** Begins a test of the row's parents `p`, and is closed with a bracket. */
const HAS_PARENT =
  "EXISTS (SELECT 1 FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = rows.n AND l.kind <> 'text'";
const LINKS_AMONG_NEW_ROWS = `FROM rows r JOIN links l ON l.child = r.n JOIN rows p ON p.n = l.parent
  WHERE r.tableId = ?1 AND r.action IN ('insert', 'matchAfterParent') AND p.action IN ('insert', 'matchAfterParent')`;

/** Lookups of one field that cannot be set. `parent` is an example, and an ambiguous one if there is any. */
export type UnsetLookups = { field: string; rows: number; newRows: number; ambiguous: number; parent: number };

/** What is planned for each row and link. A row's `outcome` is the predicted one until the row is written. */
export class RowActions extends RowStore {
  static override readonly schema = SCHEMA;

  /** A matched row is kept. An unmatched one is inserted, left to the org to create, or skipped. */
  planByMatch(table: Table): void {
    this.db.run('DELETE FROM leftOutRows WHERE (SELECT tableId FROM rows WHERE rows.n = leftOutRows.n) = ?', table.id);
    this.db.run(
      `UPDATE rows SET error = NULL,
         action = CASE WHEN ${IS_MATCHED} THEN 'keep' WHEN filtered OR NOT ?2 THEN 'none' WHEN autoCreated THEN 'matchAfterParent' ELSE 'insert' END,
         outcome = CASE WHEN filtered THEN 'skipped' WHEN ${IS_MATCHED} THEN 'unchanged' WHEN NOT ?2 THEN 'skipped'
           WHEN autoCreated THEN 'unchanged' ELSE 'inserted' END
       WHERE tableId = ?1`,
      table.id,
      inserts(table),
    );
  }

  /** A row whose record comes with another row's insert is matched after that insert, whatever its own operation. */
  planMatchAfterOtherRow(table: Table): void {
    this.db.run(
      `UPDATE rows SET action = 'matchAfterParent', outcome = 'unchanged' WHERE tableId = ? AND NOT ${IS_MATCHED} AND NOT filtered
         AND (autoCreated AND ${HAS_PARENT} AND l.field = 'createdBy' AND p.action = 'insert')
           OR ${HAS_PARENT} AND l.field = 'sameRecord' AND p.action <> 'none'))`,
      table.id,
    );
  }

  /** Skips the rows that only the org can create, unless the job inserts the parent that they come with. */
  skipAutoCreatedWithoutNewParent(table: Table): void {
    this.db.run(
      `UPDATE rows SET action = 'none', outcome = 'skipped' WHERE tableId = ? AND autoCreated AND action = 'matchAfterParent'
         AND (NOT ${HAS_PARENT} AND p.action IN ('insert', 'matchAfterParent')) OR ${HAS_PARENT} AND p.action = 'none'))`,
      table.id,
    );
  }

  countSkippedAutoCreated(table: Table): number {
    return this.db.number(
      "SELECT count(*) FROM rows WHERE tableId = ? AND autoCreated AND action = 'none' AND NOT filtered AND n NOT IN leftOutRows",
      table.id,
    );
  }

  planUpdate(n: number): void {
    this.db.run("UPDATE rows SET action = 'update', outcome = 'updated' WHERE n = ?", n);
  }

  planNoWrite(n: number): void {
    this.db.run("UPDATE rows SET action = iif(target IS NULL, 'none', 'keep'), outcome = 'unchanged' WHERE n = ?", n);
  }

  predictInsert(n: number): void {
    this.db.run("UPDATE rows SET outcome = 'inserted' WHERE n = ?", n);
  }

  /** The loaded rows with one of these actions. They may be changed meanwhile. */
  rowsWith(table: Table, actions: Action[]): IteratorObject<StagedRow> {
    const pages = this.db.pages<StoredRow>(
      `${SELECT_ROWS} WHERE r.tableId = ? AND NOT r.filtered AND r.action IN (SELECT value FROM json_each(?))`,
      table.id,
      actions,
    );
    return this.staged.reviveEach(pages);
  }

  // Rows that are left out for want of a parent.

  /** The parents that the table's new rows name in this lookup, and that neither exist nor will. */
  absentParents(table: Table, field: string): number[] {
    return this.db.column<number>(
      `SELECT DISTINCT p.n FROM rows r JOIN links l ON l.child = r.n JOIN rows p ON p.n = l.parent
       WHERE r.tableId = ? AND r.action IN ('insert', 'matchAfterParent') AND l.field = ?
         AND p.action = 'none' AND p.ambiguous IS NULL AND p.n NOT IN leftOutRows`,
      table.id,
      field,
    );
  }

  /** Returns false if the row was not going to be created. */
  leaveOut(n: number): boolean {
    const changed = this.db.run(
      "UPDATE rows SET action = 'none', outcome = 'skipped' WHERE n = ? AND action IN ('insert', 'matchAfterParent')",
      n,
    );
    if (changed > 0) this.db.run('INSERT OR IGNORE INTO leftOutRows VALUES (?)', n);
    return changed > 0;
  }

  isLeftOut(n: number): boolean {
    return this.db.has('SELECT 1 FROM leftOutRows WHERE n = ?', n);
  }

  /** Whether a row with this source id, in any set, is left out. */
  isSourceIdLeftOut(sourceId: string): boolean {
    return this.db.has('SELECT 1 FROM rows JOIN leftOutRows USING (n) WHERE sourceId = ?', sourceId);
  }

  // Links.

  /** The links by which the table's new rows wait for other new rows. */
  newParentTables(table: Table): Array<{ field: string; tableId: number }> {
    return this.db.all(`SELECT DISTINCT l.field, p.tableId ${LINKS_AMONG_NEW_ROWS}`, table.id);
  }

  linksAmongNewRows(child: Table, field: string, parent: Table): Generator<{ child: number; parent: number }> {
    return this.db.iterate(
      `SELECT r.n AS child, p.n AS parent ${LINKS_AMONG_NEW_ROWS} AND l.field = ?2 AND p.tableId = ?3`,
      child.id,
      field,
      parent.id,
    );
  }

  /** The lookup is set in a second update, once both rows exist. */
  deferLookup(n: number, field: string): void {
    this.db.run("UPDATE links SET state = 'deferred' WHERE child = ? AND field = ?", n, field);
  }

  deferLookups(table: Table, field: string): void {
    this.db.run(
      "UPDATE links SET state = 'deferred' WHERE field = ? AND child IN (SELECT n FROM rows WHERE tableId = ?)",
      field,
      table.id,
    );
  }

  /** The table's rows do not wait for the rows of these tables that their text names. */
  deferTextLinks(table: Table, parents: Table[]): void {
    this.db.run(
      `UPDATE links SET state = 'deferred' WHERE kind = 'text' AND child IN (SELECT n FROM rows WHERE tableId = ?)
         AND (SELECT tableId FROM rows WHERE n = parent) IN (SELECT value FROM json_each(?))`,
      table.id,
      idList(parents),
    );
  }

  /** The parent exists, but the org would refuse it in this lookup of this table. */
  markUnusable(table: Table, field: string, parent: number): void {
    this.db.run(
      "UPDATE links SET state = 'unusable' WHERE parent = ? AND field = ? AND (SELECT tableId FROM rows WHERE n = child) = ?",
      parent,
      field,
      table.id,
    );
  }

  /** `newActions` are those of rows that may be inserted. Each kind of row counts only for the fields that it sends. */
  unsetLookups(table: Table, sent: { newActions: Action[]; onInsert: string[]; onUpdate: string[] }): UnsetLookups[] {
    return this.db.all(
      `SELECT l.field, count(*) AS rows, sum(r.action IN (SELECT value FROM json_each(?2))) AS newRows,
         count(p.ambiguous) AS ambiguous, coalesce(min(iif(p.ambiguous IS NULL, NULL, p.n)), min(p.n)) AS parent
       FROM rows r JOIN links l ON l.child = r.n JOIN rows p ON p.n = l.parent
       WHERE r.tableId = ?1 AND NOT r.filtered AND r.action <> 'none' AND (p.action = 'none' OR l.state = 'unusable')
         AND l.kind <> 'text'
         AND iif(r.action IN (SELECT value FROM json_each(?2)),
           l.field IN (SELECT value FROM json_each(?3)), l.field IN (SELECT value FROM json_each(?4)))
       GROUP BY 1`,
      table.id,
      sent.newActions,
      sent.onInsert,
      sent.onUpdate,
    );
  }
}
