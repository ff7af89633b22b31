import { bundle } from '../../core/messages.ts';
import type { OrgIdentity } from '../../org/client.ts';
import type { Row } from '../../core/row.ts';
import type { Database } from '../../core/database.ts';
import type { State } from '../../core/state.ts';
import { SavedDeletes } from './journal/savedDeletes.ts';
import { TemporaryChangeLog } from './journal/temporaryChangeLog.ts';
import { UndoLog } from './undoLog.ts';

const messages = bundle('state');

/** SQLite's codes for a corrupt file, and for one that is no database. */
const SQLITE_DAMAGED = [11, 26];

/** How far the last import into this org came. */
export type Job = {
  /** Stands for the plan and the export that it loads. */
  fingerprint: string;
  ended: boolean;
  /** The last delete step that began. The steps before it are finished, and are never run again. */
  deleting?: { step: number; finished: boolean };
  /** The job's rows came from this same org. */
  intoSource?: boolean;
  /** For an org-to-org job: the folder in `.subset/` that holds the exported rows. */
  transferFolder?: string;
  /** The job ended with rows that the org rejected. */
  hasFailedRows?: boolean;
};

/** A row as it was sent for insert. `later` are the fields that it still lacks. */
export type Sent = { identity: string; line: number; record: Row; later: string[] };

/** An insert whose answer has not been recorded. `resent`: its rows were not found and went again, so they may yet double. */
export type Batch = {
  id: number;
  object: string;
  bulkJob: string | null;
  resent: boolean;
  sentAt: number;
  rows: Sent[];
};

/** Exclusive locking spares SQLite a shared-memory file, which on a full disk fails with an error that does not say so. */
const SCHEMA = `
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL;
  CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT);
  CREATE TABLE IF NOT EXISTS map (object TEXT, identity TEXT, target TEXT, later TEXT, PRIMARY KEY (object, identity)) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS batches (id INTEGER PRIMARY KEY AUTOINCREMENT, object TEXT, bulkJob TEXT, resent INT, sentAt INT, rows TEXT);
  CREATE TABLE IF NOT EXISTS baselines (object TEXT PRIMARY KEY, condition TEXT);
  CREATE TABLE IF NOT EXISTS strays (id TEXT PRIMARY KEY, object TEXT, kind TEXT);`;

/** What `.subset/` remembers of one target org: the id map, the job in hand, and what the last import changed. */
export class Journal {
  readonly db: Database;
  readonly undoLog: UndoLog;
  readonly savedDeletes: SavedDeletes;
  readonly temporaryChanges: TemporaryChangeLog;
  /** Set when the map must not be trusted. It is erased only when a job begins, so that a refusal changes nothing. */
  ignoreMap = false;
  /** Whether the org has been recreated under the same id since this journal was written. */
  readonly wasStale: boolean;

  constructor(state: State, org: OrgIdentity) {
    const name = `target-${org.id}.db`;
    this.db = state.open(name);
    try {
      this.db.exec(SCHEMA);
      this.undoLog = new UndoLog(this.db);
      this.savedDeletes = new SavedDeletes(this.db);
      this.temporaryChanges = new TemporaryChangeLog(this.db);
      const created = this.#get<string>('orgCreated');
      this.wasStale = created !== undefined && created !== org.createdDate;
      if (this.wasStale) {
        this.undoLog.erase();
        this.savedDeletes.erase();
        this.temporaryChanges.erase(org.id);
        this.#erase('meta', 'map', 'batches', 'baselines', 'strays');
      }
      if (created !== org.createdDate) this.#set('orgCreated', org.createdDate);
    } catch (error) {
      this.db.close();
      const isDamaged = SQLITE_DAMAGED.includes((error as { errcode?: number }).errcode ?? 0);
      throw isDamaged ? messages.createError('error.journalDamaged', [state.path(name)]) : error;
    }
  }

  get job(): Job | undefined {
    return this.#get<Job>('job');
  }

  /** Starts or resumes a job. An interrupted job's changes stay in the log, so that undo takes them back too. */
  begin(job: Job): void {
    this.db.transaction(() => {
      if (this.ignoreMap) this.#erase('map', 'batches');
      const isNewImport = this.ignoreMap || this.job?.ended;
      if (isNewImport && this.undoLog.startImport()) this.#set('earlierIntoSource', this.job?.intoSource ?? false);
      this.db.run('DELETE FROM baselines WHERE object NOT IN (SELECT object FROM batches)');
      this.db.run('DELETE FROM strays WHERE object NOT IN (SELECT object FROM baselines)');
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

  /** Call before sending. */
  openBatch(object: string, rows: Sent[], { bulkJob = null as string | null, resent = false } = {}): number {
    const insert = 'INSERT INTO batches (object, bulkJob, resent, sentAt, rows) VALUES (?, ?, ?, ?, ?) RETURNING id';
    // Only this must outlast a power cut: a lost answer is found again in the org, a lost intent is not.
    const durable = !this.db.sqlite.isTransaction;
    if (durable) this.db.exec('PRAGMA synchronous = FULL');
    const id = this.db.number(insert, object, bulkJob, Number(resent), Date.now(), JSON.stringify(rows));
    if (durable) this.db.exec('PRAGMA synchronous = NORMAL');
    return id;
  }

  /** `ids` holds, in the batch's order, the id of each row that landed. */
  closeBatch({ id, object, rows }: Pick<Batch, 'id' | 'object' | 'rows'>, ids: Array<string | undefined>): void {
    this.db.transaction(() => {
      rows.forEach(({ identity, record, later }, index) => {
        if (!ids[index]) return;
        this.remember(object, identity, ids[index], later);
        this.undoLog.noteInsert(object, ids[index], record);
      });
      this.db.run('DELETE FROM batches WHERE id = ?', id);
    });
  }

  batches({ resent }: { resent: boolean }): Batch[] {
    return this.db
      .all<Omit<Batch, 'rows'> & { rows: string }>('SELECT * FROM batches WHERE resent = ? ORDER BY id', Number(resent))
      .map((batch) => ({ ...batch, resent, rows: JSON.parse(batch.rows) as Sent[] }));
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
