import { Database, Store } from '../../../core/database.ts';
import type { DeleteReason, DeleteTotals } from '../../model/deletes.ts';
import type { RecordId } from '../../model/recordId.ts';
import { DeleteList, reasonText } from './deleteList.ts';

// A column with no type holds a `RecordId`: text for a real id, and a number for a record that is yet to be inserted.
const SCHEMA = `
  CREATE TABLE pendingDeletes (n INTEGER PRIMARY KEY, id UNIQUE, object TEXT, step INT,
    reason TEXT, named INT, search TEXT DEFAULT 'waiting',
    undeletable INT, byProduct INT, blocksParent INT, wave INT, lockedParents TEXT DEFAULT '{}',
    state TEXT DEFAULT 'pending', error TEXT);
  CREATE INDEX deletesByObject ON pendingDeletes (step, object);
  CREATE INDEX deletesByWave ON pendingDeletes (step, wave) WHERE wave IS NOT NULL;
  CREATE TABLE deleteLinks (step INT, child, object TEXT, field TEXT, parent, kind TEXT,
    PRIMARY KEY (step, child, field)) WITHOUT ROWID;
  CREATE INDEX deleteLinksByParent ON deleteLinks (parent);
  CREATE TABLE clearedLookups (step INT, child, object TEXT, field TEXT, parent,
    PRIMARY KEY (step, child, field)) WITHOUT ROWID;
  CREATE TABLE notToDelete (id PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE keptDeletes (step INT, reason TEXT);
  CREATE TABLE confirmedDeletes (id PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE confirmedLookups (child, field TEXT, PRIMARY KEY (child, field)) WITHOUT ROWID;`;

/** A record that the org refused to delete. */
export type FailedDelete = { step: number; set: number | null; object: string; id: string; error: string };

/**
 * The records that a run will delete from one org, step by step. Each org has its own store, because a sandbox shares
 * record ids with its source.
 */
export class PendingDeletes extends Store {
  static override readonly schema = SCHEMA;

  /** The target's store is in the stage's database, where matching joins it. */
  constructor(db = new Database()) {
    super(db);
  }

  ofStep(step: number): DeleteList {
    return new DeleteList(this.db, step);
  }

  /** The list of a job that deletes from this org only once: undo, or DeleteSource. */
  only(): DeleteList {
    return this.ofStep(1);
  }

  /** Forgets what this step and the later ones would delete, to work it out again or because they will not run. */
  forgetFrom(step: number): void {
    this.db.run('DELETE FROM pendingDeletes WHERE step >= ?', step);
    this.db.run('DELETE FROM deleteLinks WHERE step >= ?', step);
    this.db.run('DELETE FROM clearedLookups WHERE step >= ?', step);
    this.db.run('DELETE FROM keptDeletes WHERE step >= ?', step);
    this.db.run('DELETE FROM notToDelete');
  }

  /** Notes that the user has agreed to all that is in the store. */
  markConfirmed(): void {
    this.db.run('INSERT OR IGNORE INTO confirmedDeletes SELECT id FROM pendingDeletes');
    this.db.run('INSERT OR IGNORE INTO confirmedLookups SELECT child, field FROM clearedLookups');
  }

  /** The user agreed to delete rows that were not inserted yet. That holds for the records that they have become. */
  confirmInsertedRows(): void {
    this.db.run('INSERT OR IGNORE INTO confirmedDeletes SELECT target FROM rows WHERE +n IN confirmedDeletes');
    this.db.run(
      `INSERT OR IGNORE INTO confirmedLookups SELECT target, field FROM confirmedLookups CROSS JOIN rows ON n = child
       WHERE typeof(child) <> 'text' AND target IS NOT NULL`,
    );
  }

  isConfirmed(id: string): boolean {
    return this.db.has('SELECT 1 FROM confirmedDeletes WHERE id = ?', id);
  }

  has(id: string): boolean {
    return this.db.has('SELECT 1 FROM pendingDeletes WHERE id = ?', id);
  }

  isDeletedBefore(id: RecordId, step: number): boolean {
    return this.db.has('SELECT 1 FROM pendingDeletes WHERE id = ? AND step < ?', id, step);
  }

  deletesObjectBefore(object: string, step: number): boolean {
    return this.db.has('SELECT 1 FROM pendingDeletes WHERE step < ? AND object = ?', step, object);
  }

  /**
   * The staged rows of these source records that have, or will have, a target record which no step deletes. A row that
   * is not matched belongs to a set that an interrupted run had finished.
   */
  rowsThatStay(sourceIds: string[]): Array<{ tableId: number; sourceId: string; isMatched: number }> {
    return this.db.all(
      `SELECT tableId, sourceId, action IS NOT NULL AS isMatched FROM rows
       WHERE sourceId IN (SELECT value FROM json_each(?)) AND NOT filtered AND outcome IN ('inserted', 'updated', 'unchanged')
         AND coalesce(target, placeholder, n) NOT IN (SELECT id FROM pendingDeletes)`,
      sourceIds,
    );
  }

  /** The table's rows whose records have lookups that the steps before `step` empty. */
  rowsWithClearedLookups(tableId: number, step: number): Array<{ n: number; cleared: string[] }> {
    const rows = this.db.all<{ n: number; fields: string }>(
      `SELECT r.n, json_group_array(l.field) AS fields FROM clearedLookups l CROSS JOIN rows r ON r.target = l.child
       WHERE l.step < ? AND +r.tableId = ? AND NOT r.filtered GROUP BY r.n`,
      step,
      tableId,
    );
    return rows.map(({ n, fields }) => ({ n, cleared: JSON.parse(fields) as string[] }));
  }

  idsOf(object: string): Iterable<string> {
    return this.db.pagedIds('SELECT n, id FROM pendingDeletes WHERE object = ?', object);
  }

  get namedCount(): number {
    return this.db.number('SELECT count(*) FROM pendingDeletes WHERE named');
  }

  /** Counts the records that go for this reason, of any object or of one. */
  totals(reason: DeleteReason, object?: string): DeleteTotals {
    return this.db.get<DeleteTotals>(
      `SELECT count(*) AS selected, total(state = 'deleted') AS deleted, total(state = 'failed') AS failed
       FROM pendingDeletes WHERE reason = ?1 AND (?2 IS NULL OR object = ?2)`,
      reasonText(reason),
      object,
    )!;
  }

  /** Counts the records that were named for this reason, and then taken off the list. */
  keptCount(reason: DeleteReason): number {
    return this.db.number('SELECT count(*) FROM keptDeletes WHERE reason = ?', reasonText(reason));
  }

  /** Counts, for each object, the records of these steps. */
  totalsByObject(steps: number[], scope: 'all' | 'cascaded'): Array<DeleteTotals & { object: string }> {
    return this.db.all(
      `SELECT object, count(*) AS selected, total(state = 'deleted') AS deleted, total(state = 'failed') AS failed
       FROM pendingDeletes WHERE step IN (SELECT value FROM json_each(?)) AND (? = 'all' OR NOT named) GROUP BY 1`,
      steps,
      scope,
    );
  }

  /** For a store that has a database of its own. */
  close(): void {
    this.db.close();
  }

  failures(): Generator<FailedDelete> {
    return this.db.iterate(
      "SELECT step, reason ->> 'set' AS 'set', object, id, error FROM pendingDeletes WHERE state = 'failed'",
    );
  }
}
