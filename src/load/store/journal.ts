import type { OrgIdentity } from '../../org/client.ts';
import type { Database } from '../../core/database.ts';
import type { State } from '../../core/state.ts';
import { openJournalFile } from './journal/journalFile.ts';
import { PendingWrites, type PendingInsert, type SentRow } from './journal/pendingWrites.ts';
import { SavedDeletes } from './journal/savedDeletes.ts';
import { TemporaryChangeLog } from './journal/temporaryChangeLog.ts';
import { UndoLog } from './undoLog.ts';

/** How far the last import into this org came. */
export type Job = {
  /** Stands for the plan and the export that it loads. */
  fingerprint: string;
  ended: boolean;
  /** The last delete step that began. The steps before it are finished, and are never run again. */
  deleting?: { step: string; finished: boolean };
  /** The job's rows came from this same org. */
  intoSource?: boolean;
  /** For an org-to-org job: the folder in `.subset/` that holds the exported rows. */
  transferFolder?: string;
  /** The job ended with rows that the org rejected. */
  hasFailedRows?: boolean;
};

/** Exclusive locking spares SQLite a shared-memory file, which on a full disk fails with an error that does not say so. */
const SCHEMA = `
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL;
  CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT);
  CREATE TABLE IF NOT EXISTS map (object TEXT, identity TEXT, target TEXT, later TEXT, PRIMARY KEY (object, identity)) WITHOUT ROWID;`;

/** What `.subset/` remembers of one target org: the id map, the job in hand, and what the last import changed. */
export class Journal {
  readonly db: Database;
  readonly undoLog: UndoLog;
  readonly pendingWrites: PendingWrites;
  readonly savedDeletes: SavedDeletes;
  readonly temporaryChanges: TemporaryChangeLog;
  /** Set when the map must not be trusted. It is erased only when a job begins, so that a refusal changes nothing. */
  ignoreMap = false;
  /** Whether the org has been recreated under the same id since this journal was written. */
  readonly wasStale: boolean;

  static open(state: State, org: OrgIdentity): Journal {
    return openJournalFile(state, org.id, (db) => new Journal(db, org));
  }

  private constructor(db: Database, org: OrgIdentity) {
    this.db = db;
    this.db.exec(SCHEMA);
    this.undoLog = new UndoLog(this.db);
    this.pendingWrites = new PendingWrites(this.db);
    this.savedDeletes = new SavedDeletes(this.db);
    this.temporaryChanges = new TemporaryChangeLog(this.db);
    const created = this.#get<string>('orgCreated');
    this.wasStale = created !== undefined && created !== org.createdDate;
    if (this.wasStale) {
      this.undoLog.erase();
      this.savedDeletes.erase();
      this.temporaryChanges.erase(org.id);
      this.pendingWrites.erase();
      this.#erase('meta', 'map');
    }
    if (created !== org.createdDate) this.#set('orgCreated', org.createdDate);
  }

  get job(): Job | undefined {
    const job = this.#get<Job>('job');
    // Version 1 numbered the steps: three to a set, with the set's clear first and its prune last.
    const number = Number(job?.deleting?.step);
    if (job?.deleting && number) job.deleting.step = `${Math.floor(number / 3)}:${number % 3 ? 'prune' : 'clear'}`;
    return job;
  }

  /** Starts or resumes a job. An interrupted job's changes stay in the log, so that undo takes them back too. */
  begin(job: Job): void {
    this.db.transaction(() => {
      if (this.ignoreMap) {
        this.#erase('map');
        this.pendingWrites.erase();
      }
      const isNewImport = this.ignoreMap || this.job?.ended;
      if (isNewImport && this.undoLog.startImport()) this.#set('earlierIntoSource', this.job?.intoSource ?? false);
      if (isNewImport) this.pendingWrites.forgetLogPositions();
      this.pendingWrites.forgetUnusedBaselines();
      this.#set('job', job);
    });
    this.ignoreMap = false;
  }

  /** A job that has changed nothing leaves the import before it as the one to undo. */
  finalizeUndoLog(): void {
    this.db.transaction(() => {
      if (this.undoLog.finalize()) this.update({ intoSource: this.#get<boolean>('earlierIntoSource') });
    });
  }

  update(progress: Partial<Job>): void {
    this.#set('job', { ...this.job, ...progress });
  }

  /** Whether the map holds any row of the object. */
  knows(object: string): boolean {
    return !this.ignoreMap && this.db.get('SELECT 1 FROM map WHERE object = ? LIMIT 1', object) !== undefined;
  }

  mapped(object: string, identity: string): { target: string; later: string | null } | undefined {
    return this.db.get('SELECT target, later FROM map WHERE object = ? AND identity = ?', object, identity);
  }

  remember(object: string, identity: string, target: string, later: string[]): void {
    this.db.run('INSERT OR REPLACE INTO map VALUES (?, ?, ?, ?)', object, identity, target, later.join() || null);
  }

  /** Whether a response named the record, or a row was matched to it. */
  accountsFor(id: string): boolean {
    // Only recovery needs this index, and every insert would pay for it.
    this.db.run('CREATE INDEX IF NOT EXISTS mapByTarget ON map (target)');
    return this.undoLog.has(id) || this.db.get('SELECT 1 FROM map WHERE target = ?', id) !== undefined;
  }

  noteInserted(object: string, { identity, record, later }: SentRow, id: string): void {
    this.db.transaction(() => {
      this.remember(object, identity, id, later);
      this.undoLog.noteInsert(object, id, record);
    });
  }

  /** `ids` holds, in the request's order, the id of each row that was saved. */
  closeInsert(request: PendingInsert, ids: Array<string | undefined>): void {
    this.db.transaction(() => {
      for (const [index, row] of request.rows.entries()) {
        if (ids[index]) this.noteInserted(request.object, row, ids[index]);
      }
      this.pendingWrites.remove(request);
    });
  }

  /** Keeps watch for these rows of a request. The id map forgets their deleted records, so it shows which rows have gone again. */
  watchInsert(request: PendingInsert, rows: SentRow[]): void {
    this.db.transaction(() => {
      for (const { identity } of rows) {
        this.db.run('DELETE FROM map WHERE object = ? AND identity = ?', request.object, identity);
      }
      this.pendingWrites.watch(request, rows);
    });
  }

  close(): void {
    this.db.close();
  }

  #erase(...tables: string[]): void {
    this.db.transaction(() => tables.forEach((table) => this.db.exec(`DELETE FROM ${table}`)));
  }

  #get<T>(key: string): T | undefined {
    const row = this.db.get<{ value: string }>('SELECT value FROM meta WHERE key = ?', key);
    return row && (JSON.parse(row.value) as T);
  }

  #set(key: string, value: unknown): void {
    this.db.run('INSERT OR REPLACE INTO meta VALUES (?, ?)', key, JSON.stringify(value));
  }
}
