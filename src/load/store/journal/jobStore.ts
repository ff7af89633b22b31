import { Store } from '../../../core/database.ts';
import type { CreatedByCpq } from '../../model/deletes.ts';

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
  /** How many rows failed or were skipped because of a failure, once the job has ended. */
  rowsNotLoaded?: number;
  /** The import that undo would take back has deleted records. Read it through `Journal.mayHaveDeleted`. */
  hasDeleted?: boolean;
  /** Duplicates that are yet to be deleted. A new job takes them over. */
  createdByCpq?: CreatedByCpq;
};

type Values = {
  job: Job;
  /** When the org was created. A sandbox that is refreshed may keep its id, but not this date. */
  orgCreated: string;
  /** `intoSource` of the import before this job, for when that import stays the one to undo. */
  earlierIntoSource: boolean;
  /** The same for `hasDeleted`. */
  earlierHasDeleted: boolean;
  /** For each plan file with `shiftDates`, the days by which its imports have moved dates, the latest last. */
  dateShifts: Record<string, number[]>;
  /** For each plan file and object, a digest of the records that had left the files when an import last told of them. */
  leftRecords: Record<string, string | undefined>;
};

const SCHEMA = 'CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT)';

/** The journal's few single values. */
export class JobStore extends Store {
  static override readonly schema = SCHEMA;

  get<Key extends keyof Values>(key: Key): Values[Key] | undefined {
    const stored = this.db.get<{ value: string }>('SELECT value FROM meta WHERE key = ?', key);
    return stored && (JSON.parse(stored.value) as Values[Key]);
  }

  set<Key extends keyof Values>(key: Key, value: Values[Key]): void {
    this.db.run('INSERT OR REPLACE INTO meta VALUES (?, ?)', key, JSON.stringify(value));
  }

  erase(): void {
    this.db.run('DELETE FROM meta');
  }
}
