import { Store } from '../../../core/database.ts';
import type { Row } from '../../../core/row.ts';

/** A row as it was sent for insert. `deferredFields` are the fields that it still lacks. */
export type SentRow = { identity: string; line: number; record: Row; deferredFields: string[] };

/** Tells the records of an object that are new since some moment: they meet `condition` and are not in `olderIds`. */
export type Baseline = {
  condition?: string;
  olderIds: string[];
  /** False if the object has no CreatedDate, or if the job writes that field. */
  trustsCreatedDate: boolean;
  /** By this machine's clock. */
  takenAt: number;
};

/** `logPosition` is how far the undo log had come when the baseline was taken, or null for an earlier import's baseline. */
export type SavedBaseline = Baseline & { id: number; logPosition: number | null };

/** A child that the job is going to load under one of a request's rows: a record of `object` whose `field` has `value`. */
export type ChildSample = { object: string; lookup: string; field: string; value: string };

/** An insert request for which the journal holds no response. */
export type PendingInsert = {
  id: number;
  object: string;
  bulkJob: string | null;
  baselineId: number;
  /** By this machine's clock: when the request was sent or, once it is watched, when its records were last looked for. */
  waitingSince: number;
  /** By the org's clock: the request cannot create a record after this. */
  deadline: number;
  children: ChildSample[];
  rows: SentRow[];
};

/**
 * `open`: nobody knows yet what the request did. `watched`: its records were not in the org, so its rows go again, and
 * the request may still create them a second time.
 */
export type PendingState = 'open' | 'watched';

/** `uncertain`: the user has been asked to look at the record. `notOurs`: no request of ours created it. */
export type Verdict = 'uncertain' | 'notOurs';

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS pendingWrites (id INTEGER PRIMARY KEY AUTOINCREMENT, object TEXT, state TEXT, bulkJob TEXT,
    baselineId INT, waitingSince INT, deadline INT, children TEXT, rows TEXT);
  CREATE TABLE IF NOT EXISTS insertBaselines (id INTEGER PRIMARY KEY AUTOINCREMENT, object TEXT, logPosition INT, baseline TEXT);
  CREATE TABLE IF NOT EXISTS verdicts (id TEXT PRIMARY KEY, verdict TEXT) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS writeTimes (object TEXT PRIMARY KEY, milliseconds INT) WITHOUT ROWID;`;

/** With each write, the slowest earlier one counts for this much less, so that one slow write does not count for ever. */
const FADING = 0.95;

type StoredInsert = Omit<PendingInsert, 'children' | 'rows'> & { children: string; rows: string };

/** The inserts that have no recorded response, and what it takes to find out from the org what they did. */
export class PendingWrites extends Store {
  static override readonly schema = SCHEMA;

  /** Call before sending. */
  open(request: Omit<PendingInsert, 'id' | 'waitingSince'>): PendingInsert {
    // Only this must outlast a power cut: a lost response is found again in the org, but a forgotten request is not.
    return this.db.durableTransaction(() => this.add('open', request));
  }

  add(state: PendingState, request: Omit<PendingInsert, 'id' | 'waitingSince'>): PendingInsert {
    const waitingSince = Date.now();
    const id = this.db.number(
      `INSERT INTO pendingWrites (object, state, bulkJob, baselineId, waitingSince, deadline, children, rows)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
      request.object,
      state,
      request.bulkJob,
      request.baselineId,
      waitingSince,
      request.deadline,
      request.children,
      request.rows,
    );
    return { ...request, id, waitingSince };
  }

  extendDeadline({ id }: PendingInsert, deadline: number): void {
    this.db.run('UPDATE pendingWrites SET deadline = max(deadline, ?) WHERE id = ?', deadline, id);
  }

  remove({ id }: Pick<PendingInsert, 'id'>): void {
    this.db.run('DELETE FROM pendingWrites WHERE id = ?', id);
  }

  /** Ends the watch on the requests whose deadline is before this time of the org. */
  forgetWatched(before: number): void {
    this.db.run("DELETE FROM pendingWrites WHERE state = 'watched' AND deadline < ?", before);
  }

  /** Oldest first. */
  inserts(state: PendingState): PendingInsert[] {
    return this.db
      .all<StoredInsert>('SELECT * FROM pendingWrites WHERE state = ? ORDER BY id', state)
      .map((stored) => ({
        ...stored,
        children: JSON.parse(stored.children) as ChildSample[],
        rows: JSON.parse(stored.rows) as SentRow[],
      }));
  }

  logPosition(): number {
    return this.db.number('SELECT max(n) FROM changes');
  }

  /** Whether the job wrote any of these records after the baseline was taken. */
  wroteSince({ logPosition }: SavedBaseline, ids: string[]): boolean {
    return this.db.has(
      'SELECT 1 FROM json_each(?) wanted CROSS JOIN changes c ON c.id = wanted.value WHERE c.n > ?',
      ids,
      logPosition,
    );
  }

  /** Returns the baseline's id. */
  saveBaseline(object: string, baseline: Baseline, logPosition = this.logPosition()): number {
    return this.db.number(
      'INSERT INTO insertBaselines (object, logPosition, baseline) VALUES (?, ?, ?) RETURNING id',
      object,
      logPosition,
      baseline,
    );
  }

  baseline(id: number): SavedBaseline {
    const stored = this.db.get<{ logPosition: number | null; baseline: string }>(
      'SELECT logPosition, baseline FROM insertBaselines WHERE id = ?',
      id,
    )!;
    return { ...(JSON.parse(stored.baseline) as Baseline), id, logPosition: stored.logPosition };
  }

  latestBaseline(object: string): SavedBaseline | undefined {
    const id = this.db.number(
      'SELECT max(id) FROM insertBaselines WHERE object = ? AND logPosition IS NOT NULL',
      object,
    );
    return id > 0 ? this.baseline(id) : undefined;
  }

  verdictOn(id: string): Verdict | undefined {
    return this.db.value<Verdict>('SELECT verdict FROM verdicts WHERE id = ?', id);
  }

  noteVerdict(verdict: Verdict, ids: string[]): void {
    if (ids.length === 0) return;
    this.db.run('INSERT OR REPLACE INTO verdicts SELECT value, ? FROM json_each(?)', verdict, ids);
  }

  /** The user has looked at the uncertain records, and says that those which remain are someone else's. */
  disownUncertainRecords(): void {
    this.db.run("UPDATE verdicts SET verdict = 'notOurs'");
  }

  noteWriteTime(object: string, milliseconds: number): void {
    this.db.run(
      'INSERT INTO writeTimes VALUES (?1, ?2) ON CONFLICT DO UPDATE SET milliseconds = max(?2, milliseconds * ?3)',
      object,
      milliseconds,
      FADING,
    );
  }

  /** How long the slowest recent insert request of the object took, in milliseconds. */
  writeTime(object: string): number {
    return this.db.number('SELECT milliseconds FROM writeTimes WHERE object = ?', object);
  }

  /** Call when the undo log starts anew. */
  forgetLogPositions(): void {
    this.db.run('UPDATE insertBaselines SET logPosition = NULL');
  }

  forgetUnusedBaselines(): void {
    this.db.run('DELETE FROM insertBaselines WHERE id NOT IN (SELECT baselineId FROM pendingWrites)');
  }

  erase(): void {
    this.db.run('DELETE FROM pendingWrites');
    this.forgetUnusedBaselines();
  }
}
