import type { Database } from '../../../core/database.ts';
import type { StagedRow } from '../../model/stagedRow.ts';
import type { Table } from '../../model/table.ts';
import { SELECT_ROWS, type StagedRows, type StoredRow } from './stagedRows.ts';

/** What matching needs to know of a row at the other end of a lookup. */
export type LinkedRow = {
  field: string;
  n: number;
  tableId: number;
  target: string | null;
  filtered: number;
  made: number;
};

/** Which target record each row matches. */
export class RowMatches {
  readonly #db: Database;
  readonly #staged: StagedRows;

  constructor(db: Database, staged: StagedRows) {
    this.#db = db;
    this.#staged = staged;
  }

  markMatched(n: number, target: string, round: number): void {
    this.#db.run('UPDATE rows SET target = ?, round = ?, ambiguous = NULL WHERE n = ?', target, round, n);
  }

  /** The row's key fits no record that is still free, so the row is new. */
  clearAmbiguity(n: number): void {
    this.#db.run('UPDATE rows SET ambiguous = NULL WHERE n = ?', n);
  }

  /** The table's rows that have no match yet, a page at a time. */
  *unmatched(table: Table, { onlyAmbiguous }: { onlyAmbiguous: boolean }): Generator<StagedRow[]> {
    const pages = this.#db.pages<StoredRow>(
      `${SELECT_ROWS} WHERE r.tableId = ? AND r.target IS NULL AND (r.ambiguous IS NOT NULL OR NOT ?)`,
      table.id,
      Number(onlyAmbiguous),
    );
    for (const page of pages) yield page.map((row) => this.#staged.revive(row));
  }

  hasUnmatched(table: Table, { onlyAmbiguous }: { onlyAmbiguous: boolean }): boolean {
    const row = this.#db.get(
      'SELECT 1 FROM rows WHERE tableId = ? AND target IS NULL AND (ambiguous IS NOT NULL OR NOT ?)',
      table.id,
      Number(onlyAmbiguous),
    );
    return row !== undefined;
  }

  /** The key that fits several records, or that several rows share, if the row has such a key. */
  ambiguousKeyOf(n: number): string | null {
    return this.#db.get<{ ambiguous: string | null }>('SELECT ambiguous FROM rows WHERE n = ?', n)!.ambiguous;
  }

  isFiltered(n: number): boolean {
    return this.#db.number('SELECT filtered FROM rows WHERE n = ?', n) > 0;
  }

  /** The rows that have matched the record. */
  rowsMatching(id: string): Array<{ tableId: number; identity: string | null; sourceId: string | null }> {
    return this.#db.all('SELECT tableId, identity, sourceId FROM rows WHERE target = ?', id);
  }

  /** Whether the record is a sandbox's copy of one of the job's rows. */
  isSourceId(id: string): boolean {
    return this.#db.get('SELECT 1 FROM rows WHERE sourceId = ? AND identity = sourceId', id) !== undefined;
  }

  /** The unmatched rows of `table` that `earlier` holds too and has matched, with the record's id. */
  matchedInEarlier(table: Table, earlier: Table): Array<{ n: number; id: string }> {
    return this.#db.all(
      `WITH earlier AS MATERIALIZED (SELECT identity, target FROM rows WHERE tableId = ? AND target IS NOT NULL)
       SELECT n, earlier.target AS id FROM rows r JOIN earlier USING (identity) WHERE r.tableId = ? AND r.target IS NULL`,
      earlier.id,
      table.id,
    );
  }

  /** The unmatched rows whose Salesforce id could be that of a target record, a page at a time. */
  unmatchedSourceIds(table: Table): Generator<Array<{ n: number; id: string }>> {
    return this.#db.pages(
      'SELECT n, sourceId AS id FROM rows WHERE tableId = ? AND target IS NULL AND identity = sourceId AND substr(sourceId, 1, 3) = ?',
      table.id,
      table.describe.keyPrefix,
    );
  }

  parentsOf(n: number): LinkedRow[] {
    return this.#db.all(
      'SELECT l.field, p.n, p.tableId, p.target, p.filtered, p.made FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = ?',
      n,
    );
  }

  childrenOf(n: number): LinkedRow[] {
    return this.#db.all(
      'SELECT l.field, c.n, c.tableId, c.target, c.filtered, c.made FROM links l JOIN rows c ON c.n = l.child WHERE l.parent = ?',
      n,
    );
  }

  /** The tables that the table's rows point at, by lookup. */
  parentTablesOf(table: Table): Array<{ field: string; tableId: number }> {
    return this.#db.all(
      `SELECT DISTINCT l.field, p.tableId FROM rows r JOIN links l ON l.child = r.n JOIN rows p ON p.n = l.parent
       WHERE r.tableId = ?`,
      table.id,
    );
  }
}
