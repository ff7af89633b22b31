import { relative } from 'node:path';
import type { Database } from '../../core/database.ts';
import type { State } from '../../core/state.ts';
import type { OrgIdentity } from '../../org/client.ts';
import type { Plan } from '../../plan/plan.ts';
import { IdMap } from './journal/idMap.ts';
import { JobStore, type Job } from './journal/jobStore.ts';
import { openJournalFile } from './journal/journalFile.ts';
import { migrateFromFormat1 } from './journal/migration.ts';
import { OrgChanges } from './journal/orgChanges.ts';
import { PendingWrites, type PendingInsert, type SentRow } from './journal/pendingWrites.ts';
import { RefusedOwnerLog } from './journal/refusedOwnerLog.ts';
import { SavedDeletes } from './journal/savedDeletes.ts';
import { TemporaryChangeLog } from './journal/temporaryChangeLog.ts';
import { UndoLog } from './journal/undoLog.ts';

/** Exclusive locking spares SQLite a shared-memory file, which on a full disk fails with an error that does not say so. */
const SETTINGS = `PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
  PRAGMA cache_size = -8000`;

/** What `.subset/` remembers of one target org. Its own methods are the changes that span several of its stores. */
export class Journal {
  readonly idMap: IdMap;
  readonly orgChanges: OrgChanges;
  readonly undoLog: UndoLog;
  readonly pendingWrites: PendingWrites;
  readonly savedDeletes: SavedDeletes;
  readonly temporaryChanges: TemporaryChangeLog;
  readonly refusedOwners: RefusedOwnerLog;
  /** Whether the org has been recreated under the same id since this journal was written. */
  readonly wasStale: boolean;
  readonly #db: Database;
  readonly #jobs: JobStore;

  static open(state: State, org: OrgIdentity): Journal {
    return openJournalFile(state, org.id, (db) => new Journal(db, org));
  }

  private constructor(db: Database, org: OrgIdentity) {
    this.#db = db;
    db.exec(SETTINGS);
    this.#jobs = new JobStore(db);
    this.idMap = new IdMap(db);
    this.orgChanges = new OrgChanges(db);
    this.undoLog = new UndoLog(db);
    this.pendingWrites = new PendingWrites(db);
    this.savedDeletes = new SavedDeletes(db);
    this.temporaryChanges = new TemporaryChangeLog(db);
    this.refusedOwners = new RefusedOwnerLog(db);
    migrateFromFormat1(db, this.#jobs, this.pendingWrites);

    const orgCreated = this.#jobs.get('orgCreated');
    this.wasStale = orgCreated !== undefined && orgCreated !== org.createdDate;
    if (this.wasStale) this.#eraseAll(org.id);
    if (orgCreated !== org.createdDate) this.#jobs.set('orgCreated', org.createdDate);
  }

  /** Makes many changes at once, which is also faster. */
  transaction<Result>(work: () => Result): Result {
    return this.#db.transaction(work);
  }

  get job(): Job | undefined {
    return this.#jobs.get('job');
  }

  /** Whether the import that undo would take back has deleted records. Releases before 0.3.0 did not note it, and may have. */
  get mayHaveDeleted(): boolean {
    return this.job !== undefined && this.job.hasDeleted !== false;
  }

  /**
   * Starts or resumes a job. The last job's changes stay in the undo log, so that undo takes them back too, if that job
   * was interrupted, or if this one is a retry of its failed rows.
   */
  begin(job: Job, { isRetry }: { isRetry: boolean }): void {
    const last = this.job;
    const isRestart = this.idMap.isIgnored;
    const isNewImport = isRestart || (last?.ended && !isRetry);
    this.transaction(() => {
      if (isRestart) {
        this.idMap.erase();
        this.orgChanges.erase();
        this.pendingWrites.erase();
      }
      if (isNewImport && this.undoLog.startImport()) {
        this.#jobs.set('earlierIntoSource', last?.intoSource ?? false);
        this.#jobs.set('earlierHasDeleted', this.mayHaveDeleted);
      }
      if (isRestart || last?.ended) {
        this.undoLog.automationChildren.markSearched();
        this.pendingWrites.forgetLogPositions();
      }
      this.pendingWrites.forgetUnusedBaselines();
      const intoSource = job.intoSource || (isRetry && last?.intoSource);
      this.#jobs.set('job', { ...job, intoSource, hasDeleted: !isNewImport && this.mayHaveDeleted });
    });
    this.idMap.isIgnored = false;
  }

  /** Notes how far the job that has begun has come. */
  update(progress: Partial<Job>): void {
    this.#jobs.set('job', { ...this.job!, ...progress });
  }

  /** The days by which the plan's imports have moved dates, the latest last. */
  dateShiftsOf({ dir, path }: Plan): number[] {
    return this.#jobs.get('dateShifts')?.[relative(dir, path)] ?? [];
  }

  noteDateShift(plan: Plan, days: number): void {
    const shifts = [...this.dateShiftsOf(plan).filter((earlier) => earlier !== days), days];
    this.#jobs.set('dateShifts', { ...this.#jobs.get('dateShifts'), [relative(plan.dir, plan.path)]: shifts });
  }

  /** A digest of the object's records that had left the plan's files when an import last told of them. */
  leftRecordsOf({ dir, path }: Plan, object: string): string | undefined {
    return this.#jobs.get('leftRecords')?.[`${relative(dir, path)} ${object}`];
  }

  noteLeftRecords({ dir, path }: Plan, object: string, digest: string | undefined): void {
    this.#jobs.set('leftRecords', { ...this.#jobs.get('leftRecords'), [`${relative(dir, path)} ${object}`]: digest });
  }

  /** A job that has changed nothing leaves the import before it as the one to undo. */
  finalizeUndoLog(): void {
    this.transaction(() => {
      if (!this.undoLog.finalize()) return;
      const hasDeleted = this.mayHaveDeleted || this.#jobs.get('earlierHasDeleted');
      this.update({ intoSource: this.#jobs.get('earlierIntoSource'), hasDeleted });
    });
  }

  /** Whether a response named the record, or a row was matched to it. */
  accountsFor(id: string): boolean {
    return this.undoLog.has(id) || this.idMap.hasRecord(id);
  }

  noteInserted(object: string, { identity, record, deferredFields }: SentRow, id: string): void {
    this.transaction(() => {
      this.idMap.set(object, identity, id, deferredFields);
      this.undoLog.noteInsert(object, id, record);
    });
  }

  /** `ids` holds, in the request's order, the id of each row that was saved. */
  closeInsert(request: PendingInsert, ids: Array<string | undefined>): void {
    this.transaction(() => {
      for (const [index, row] of request.rows.entries()) {
        if (ids[index]) this.noteInserted(request.object, row, ids[index]);
      }
      this.pendingWrites.remove(request);
    });
  }

  /** The id map forgets any deleted record that these rows had, so that it shows which of them have been sent again. */
  watchInsert(request: PendingInsert, rows: SentRow[]): void {
    this.transaction(() => {
      for (const { identity } of rows) this.idMap.forget(request.object, identity);
      this.pendingWrites.add('watched', { ...request, bulkJob: null, rows });
    });
  }

  close(): void {
    this.#db.close();
  }

  #eraseAll(orgId: string): void {
    this.transaction(() => {
      for (const store of [this.#jobs, this.idMap, this.undoLog, this.pendingWrites, this.savedDeletes]) store.erase();
      this.temporaryChanges.erase(orgId);
      this.refusedOwners.erase();
      this.orgChanges.erase();
    });
  }
}
