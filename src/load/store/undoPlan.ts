import { ScratchStore } from '../../core/database.ts';
import type { Row } from '../../core/row.ts';
import type { KeptBecause } from '../model/undo.ts';

const SCHEMA = `
  CREATE TABLE restores (n INTEGER PRIMARY KEY, object TEXT, id TEXT UNIQUE, record TEXT, state TEXT DEFAULT 'pending', error TEXT);
  CREATE TABLE kept (n INTEGER PRIMARY KEY, id TEXT UNIQUE, object TEXT, cause TEXT, dependents TEXT);
  CREATE TABLE fingerprintChecks (id TEXT PRIMARY KEY, isUnchanged INT) WITHOUT ROWID;`;

/** The old values to write back to a record. A file that only gets its old bytes back has none. */
export type Restore = { object: string; id: string; values: Row };
export type KeptRecord = { object: string; id: string; cause: KeptBecause };
/** The children that stay, and that keep a record from being deleted, counted by object. */
export type Dependents = Array<{ object: string; records: number }>;
export type UndoFailure = { object: string; id: string; error: string };

/** What one undo restores and what it leaves alone. What it deletes is in the stage's pending deletes. */
export class UndoPlan extends ScratchStore {
  static override readonly schema = SCHEMA;

  // Values to restore.

  /** Replaces the record's earlier restore, if it has one. */
  setRestore({ object, id, values }: Restore): void {
    this.db.run(
      'INSERT INTO restores (object, id, record) VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET record = ?3',
      object,
      id,
      values,
    );
  }

  dropRestore(id: string): void {
    this.db.run('DELETE FROM restores WHERE id = ?', id);
  }

  hasRestore(id: string): boolean {
    return this.db.has('SELECT 1 FROM restores WHERE id = ?', id);
  }

  restoresField(id: string, field: string): boolean {
    return this.db.has('SELECT 1 FROM restores WHERE id = ? AND json_type(record, ?) IS NOT NULL', id, `$."${field}"`);
  }

  /** Each batch holds restores of one object. They may be changed meanwhile. */
  *restores(): Generator<{ object: string; restores: Restore[] }> {
    const pages = this.db.pages<{ n: number; object: string; id: string; record: string }>('SELECT * FROM restores');
    for (const page of pages) {
      for (const [object, stored] of Map.groupBy(page, (restore) => restore.object)) {
        yield { object, restores: stored.map(({ id, record }) => ({ object, id, values: JSON.parse(record) as Row })) };
      }
    }
  }

  markRestored(id: string): void {
    this.db.run("UPDATE restores SET state = 'restored' WHERE id = ? AND state = 'pending'", id);
  }

  markRestoreFailed(id: string, error: string): void {
    this.db.run("UPDATE restores SET state = 'failed', error = ? WHERE id = ?", error, id);
  }

  failures(most: number): UndoFailure[] {
    return this.db.all("SELECT object, id, error FROM restores WHERE state = 'failed' LIMIT ?", most);
  }

  // Records that stay, in whole or in part.

  /** The first cause counts. */
  keep({ object, id, cause }: KeptRecord, dependents: Dependents = []): void {
    this.db.run('INSERT OR IGNORE INTO kept VALUES (NULL, ?, ?, ?, ?)', id, object, cause, dependents);
  }

  dependentsOf(id: string): Dependents {
    return JSON.parse(this.db.value('SELECT dependents FROM kept WHERE id = ?', id)!) as Dependents;
  }

  isKept(id: string): boolean {
    return this.db.has('SELECT 1 FROM kept WHERE id = ?', id);
  }

  kept(most: number): KeptRecord[] {
    return this.db.all('SELECT object, id, cause FROM kept ORDER BY 1, 2 LIMIT ?', most);
  }

  keptByObject(): Array<{ object: string; ids: IteratorObject<string> }> {
    return this.db.column('SELECT DISTINCT object FROM kept').map((object) => ({
      object,
      ids: this.db.pagedIds('SELECT n, id FROM kept WHERE object = ?', object),
    }));
  }

  /** Whether a later undo has something left to do for the record, other than a delete that failed. */
  isUnfinished(id: string): boolean {
    return this.isKept(id) || this.db.has("SELECT 1 FROM restores WHERE id = ? AND state <> 'restored'", id);
  }

  // Records that someone may have edited.

  noteFingerprintCheck(id: string, isUnchanged: boolean): void {
    this.db.run('INSERT OR REPLACE INTO fingerprintChecks VALUES (?, ?)', id, isUnchanged);
  }

  /** `unknown`: the record has no saved fingerprint, or has been deleted. */
  fingerprintCheck(id: string): 'unchanged' | 'changed' | 'unknown' {
    const check = this.db.get<{ isUnchanged: number }>('SELECT isUnchanged FROM fingerprintChecks WHERE id = ?', id);
    if (!check) return 'unknown';
    return check.isUnchanged ? 'unchanged' : 'changed';
  }

  totalsByObject(): Array<{ object: string; toRestore: number; restored: number; failed: number; kept: number }> {
    return this.db.all(
      `SELECT object, total(state <> 'kept') AS toRestore, total(state = 'restored') AS restored,
         total(state = 'failed') AS failed, total(state = 'kept') AS kept
       FROM (SELECT object, state FROM restores UNION ALL SELECT object, 'kept' FROM kept) GROUP BY object`,
    );
  }
}
