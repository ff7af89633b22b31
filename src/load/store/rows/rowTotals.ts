import { Store } from '../../../core/database.ts';
import type { Action, Outcome } from '../../model/stagedRow.ts';
import type { Table } from '../../model/table.ts';

type Unloaded = { outcome: 'failed' | 'skipped'; error: string };
export type FailedRow = Unloaded & { n: number; sourceId: string | null; target: string | null };
export type MatchedRow = { n: number; identity: string; target: string; deferredFields: string | null };

/** Counts and lists staged rows for the steps and their results. It changes nothing. */
export class RowTotals extends Store {
  withAction(table: Table, ...actions: Action[]): number {
    return this.db.number(
      'SELECT count(*) FROM rows WHERE tableId = ? AND action IN (SELECT value FROM json_each(?))',
      table.id,
      actions,
    );
  }

  /** How many loaded rows have an address in this field that mail can reach. No mail reaches the domain `.invalid`. */
  withDeliverableAddress(table: Table, field: string): number {
    return this.db.number(
      `SELECT count(*) FROM rows JOIN content USING (n) WHERE tableId = ?1 AND action <> 'none' AND NOT filtered
         AND data ->> ?2 LIKE '%@%' AND trim(data ->> ?2) NOT LIKE '%.invalid'`,
      table.id,
      field,
    );
  }

  byOutcome(table: Table): Partial<Record<Outcome, number>> {
    const groups = this.db.all<{ outcome: Outcome; rows: number }>(
      "SELECT coalesce(outcome, 'skipped') AS outcome, count(*) AS rows FROM rows WHERE tableId = ? GROUP BY 1",
      table.id,
    );
    return Object.fromEntries(groups.map(({ outcome, rows }) => [outcome, rows]));
  }

  get hasFailedRows(): boolean {
    return this.db.has('SELECT 1 FROM rows WHERE error IS NOT NULL');
  }

  /** The rows that failed, or were skipped because of a failure. A row that no run would load does not count. */
  get notLoaded(): number {
    return this.db.number(
      `SELECT count(*) FROM rows
       WHERE outcome IN ('failed', 'skipped') AND NOT filtered AND (action <> 'none' OR error IS NOT NULL)`,
    );
  }

  /** The failed and skipped rows of all tables, those with the same error one after another. */
  failedRowsByError(): Iterable<Unloaded & { n: number; tableId: number }> {
    return this.db.iterate('SELECT n, tableId, outcome, error FROM rows WHERE error IS NOT NULL ORDER BY error, n');
  }

  /** For a row that has an error. `errorFields` is a list with commas. */
  failureOf(n: number): Unloaded & { errorFields: string | null; failedParent: number | null } {
    return this.db.get('SELECT outcome, error, errorFields, failedParent FROM rows WHERE n = ?', n)!;
  }

  /** The rows that the org rejected, and those that were skipped because of them. */
  failedRows(table: Table): Iterable<FailedRow> {
    return this.db.iterate(
      'SELECT n, sourceId, target, outcome, error FROM rows WHERE tableId = ? AND error IS NOT NULL',
      table.id,
    );
  }

  matchedRows(table: Table): Iterable<MatchedRow[]> {
    return this.db.pages(
      'SELECT n, identity, target, deferredFields FROM rows WHERE tableId = ? AND target IS NOT NULL AND NOT filtered',
      table.id,
    );
  }
}
