import type { PauseRecord } from '../../../automation/pause.ts';
import { Store } from '../../../core/database.ts';

/** One field of one record has another value for a while, as an activated order is a draft while it is deleted. */
export type FieldValueChange = {
  kind: 'fieldValue';
  object: string;
  id: string;
  field: string;
  original: string | null;
  temporary: string | null;
};

/** Automation is switched off, or the running user has a bypass. */
export type AutomationChange = { kind: 'automation'; pause: PauseRecord };

/** A change to an org that must be taken back. Another kind is a member here, and a handler in temporaryChanges.ts. */
export type TemporaryChange = FieldValueChange | AutomationChange;

export type LoggedChange = {
  n: number;
  orgId: string;
  change: TemporaryChange;
  /** When the change was sent, for as long as the org has not responded. Such a change may still take effect. */
  unconfirmedSince: number | null;
  /** Why the last attempt to restore failed. */
  error: string | null;
};

const SCHEMA = `CREATE TABLE IF NOT EXISTS temporaryChanges (n INTEGER PRIMARY KEY AUTOINCREMENT, orgId TEXT, change TEXT,
  unconfirmedSince INT, error TEXT, UNIQUE (orgId, change))`;

type StoredChange = Omit<LoggedChange, 'change'> & { change: string };

const revive = (stored: StoredChange): LoggedChange => ({
  ...stored,
  change: JSON.parse(stored.change) as TemporaryChange,
});

/** The temporary changes that have not been taken back. `orgId` is the target's or, for DeleteSource, the source's. */
export class TemporaryChangeLog extends Store {
  static override readonly schema = SCHEMA;

  /** Call before making the changes. Returns their numbers once they are on the disk, where they outlast a power cut. */
  add(orgId: string, changes: TemporaryChange[]): number[] {
    return this.db.durableTransaction(() =>
      changes.map((change) =>
        this.db.number(
          'INSERT OR REPLACE INTO temporaryChanges (orgId, change, unconfirmedSince) VALUES (?, ?, ?) RETURNING n',
          orgId,
          change,
          Date.now(),
        ),
      ),
    );
  }

  /** For a change that takes several requests: call before each. */
  update(n: number, change: TemporaryChange): void {
    this.db.durableTransaction(() => this.db.run('UPDATE temporaryChanges SET change = ? WHERE n = ?', change, n));
  }

  markConfirmed(n: number): void {
    this.db.run('UPDATE temporaryChanges SET unconfirmedSince = NULL WHERE n = ?', n);
  }

  setError(n: number, error: string | null): void {
    this.db.run('UPDATE temporaryChanges SET error = ? WHERE n = ?', error, n);
  }

  remove(n: number): void {
    this.db.run('DELETE FROM temporaryChanges WHERE n = ?', n);
  }

  get count(): number {
    return this.db.number('SELECT count(*) FROM temporaryChanges');
  }

  /** Every change that is added later has a higher number. */
  get lastNumber(): number {
    return this.db.number('SELECT max(n) FROM temporaryChanges');
  }

  pagesOf(orgId: string, kind: string, after: number): IteratorObject<LoggedChange[]> {
    return this.db
      .pages<StoredChange>('SELECT * FROM temporaryChanges WHERE +orgId = ? AND n > ?', orgId, after)
      .map((page) => page.map(revive).filter(({ change }) => change.kind === kind));
  }

  all(): IteratorObject<LoggedChange> {
    return this.db.pagedRows<StoredChange>('SELECT * FROM temporaryChanges').map(revive);
  }

  /** For an org that has been recreated under the same id. */
  erase(orgId: string): void {
    this.db.run('DELETE FROM temporaryChanges WHERE orgId = ?', orgId);
  }
}
