import { Store } from '../../../core/database.ts';
import type { Outcome } from '../../model/stagedRow.ts';
import type { Table } from '../../model/table.ts';
import type { WaitingRow } from './rowWaits.ts';
import { idList } from './stagedRows.ts';

/** Why a row is skipped. `failedParent` is the row that the org rejected: its parent, or a row further up. */
export type SkipCause = { error: string; failedParent: number };

/** Records what became of each staged row when it was written. */
export class RowOutcomes extends Store {
  /** For a table that an interrupted run has loaded already. */
  markLoadedEarlier(table: Table): void {
    this.db.run("UPDATE rows SET outcome = iif(filtered, 'skipped', 'unchanged') WHERE tableId = ?", table.id);
  }

  /** For a table whose step does not run, because the job stopped before it. */
  markNotReached(table: Table): void {
    this.db.run("UPDATE rows SET outcome = 'skipped' WHERE tableId = ?", table.id);
  }

  /** `deferredFields` are those that a second update must still set. */
  markWritten(n: number, id: string, outcome: Outcome, deferredFields: string[]): void {
    this.db.run(
      'UPDATE rows SET target = ?, outcome = ?, deferredFields = ? WHERE n = ?',
      id,
      outcome,
      deferredFields.join() || null,
      n,
    );
  }

  setDeferredFields(n: number, deferredFields: string[]): void {
    this.db.run('UPDATE rows SET deferredFields = ? WHERE n = ?', deferredFields.join() || null, n);
  }

  /** `fields` are those that the org names as being at fault. */
  markFailed(n: number, error: string, fields: string[] = []): void {
    this.db.run(
      "UPDATE rows SET outcome = 'failed', error = ?, errorFields = ? WHERE n = ?",
      error,
      fields.join() || null,
      n,
    );
  }

  /** Salesforce was expected to create the row's record and did not, so the row is inserted. */
  markToInsert(n: number): void {
    this.db.run("UPDATE rows SET action = 'insert', outcome = 'inserted' WHERE n = ?", n);
  }

  /** Automation has created the record of a row that was to be inserted. */
  markCreatedByAutomation(n: number, id: string): void {
    this.db.run("UPDATE rows SET action = 'matchAfterParent', target = ? WHERE n = ?", id, n);
  }

  /** While a set is written: skips the rows that wait for a parent which will not come. */
  skipWaitingChildren(parent: number, { error, failedParent }: SkipCause): Generator<WaitingRow> {
    return this.db.iterate(
      `UPDATE rows SET outcome = 'skipped', error = ?, failedParent = ?, waiting = NULL
       WHERE waiting > 0 AND n IN (SELECT child FROM links WHERE parent = ? AND state IS NULL AND kind <> 'text')
       RETURNING n, tableId, action, target`,
      error,
      failedParent,
      parent,
    );
  }

  /**
   * Before a set is written: takes a parent's children out of the plan, so that the check does not report the parent as
   * missing. Those are the new rows of `written`, and the matched rows of `updated`.
   */
  skipPlannedChildren(
    parent: number,
    { error, failedParent }: SkipCause,
    { written, updated }: { written: Table[]; updated: Table[] },
  ): Generator<{ n: number; target: string | null }> {
    // The plus sign keeps SQLite off the index of tableId, so that it starts from the parent's links.
    return this.db.iterate(
      `UPDATE rows SET outcome = 'skipped', error = ?, failedParent = ?, action = iif(target IS NULL, 'none', 'keep')
       WHERE n IN (SELECT child FROM links WHERE parent = ? AND kind <> 'text') AND error IS NULL AND NOT filtered
         AND (action IN ('insert', 'matchAfterParent') AND +tableId IN (SELECT value FROM json_each(?))
           OR target IS NOT NULL AND +tableId IN (SELECT value FROM json_each(?)))
       RETURNING n, target`,
      error,
      failedParent,
      parent,
      idList(written),
      idList(updated),
    );
  }

  /** Whether a row of the table failed or was skipped for a failure, and so has no record. */
  hasRowKeptOut(table: Table): boolean {
    return this.db.has('SELECT 1 FROM rows WHERE tableId = ? AND target IS NULL AND error IS NOT NULL', table.id);
  }

  /** Whether any row that points at the record, in any set, failed or was skipped for a failure. */
  hasFailedChild(id: string): boolean {
    return this.db.has(
      `SELECT 1 FROM rows p JOIN links ON parent = p.n JOIN rows c ON c.n = child
       WHERE p.target = ? AND c.error IS NOT NULL AND kind <> 'text'`,
      id,
    );
  }

  /** Marks the row's own owner as one that the org refuses. False if this user is not the row's own owner. */
  markOwnerRefused(n: number, ownerId: string): boolean {
    const changed = this.db.run(
      `UPDATE links SET state = 'unusable'
       WHERE child = ? AND field = 'OwnerId' AND state IS NULL AND (SELECT target FROM rows WHERE n = parent) = ?`,
      n,
      ownerId,
    );
    return changed > 0;
  }
}
