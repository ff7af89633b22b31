import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Database } from '../../core/database.ts';
import type { Diagnostics } from '../../core/diagnostics.ts';
import { bundle } from '../../core/messages.ts';
import type { State } from '../../core/state.ts';
import { SelectionCache } from '../../select/cache/selectionCache.ts';
import { FileStore } from './fileStore.ts';
import { ParentStore } from './parentStore.ts';

const messages = bundle('exportFolder');

const FOLDER = 'export';
/** The file that says under which terms, and when, the unfinished export began. */
const BEGUN = 'begun';
/** Long enough to outwait the daily API limit. */
const MAX_AGE_MS = 25 * 3_600_000;
/** 64 MB. Each checkpoint waits for the disk, and most subsets are read before the first is due. */
const CHECKPOINT_PAGES = 8000;

type WorkspaceOptions = {
  restart: boolean;
  /**
   * The records may hold personal data that the scan has yet to find. They are then kept in scratch space that vanishes
   * with the process, even after a kill, and so the export cannot be resumed.
   */
  isPrivate: boolean;
};

/** An export's unfinished work, in `.subset/export/`: the records read so far, downloads, and files not yet in place. */
export class ExportWorkspace {
  readonly selection: SelectionCache;
  readonly files: FileStore;
  readonly #db: Database;
  readonly #state: State;
  readonly #isPrivate: boolean;
  #draftCount = 0;

  /** Earlier work is resumed only if it is recent and was done under the same `terms`: plan, org, user and flags. */
  constructor(state: State, terms: unknown, { restart, isPrivate }: WorkspaceOptions, diagnostics: Diagnostics) {
    this.#state = state;
    this.#isPrivate = isPrivate;
    const signature = hash('sha256', JSON.stringify(terms));
    const begunAt = restart || isPrivate ? undefined : this.#resumableSince(signature);
    if (begunAt) diagnostics.warn(messages.getMessage('warning.resumed', [begunAt.toISOString()]));
    else this.#erase();
    rmSync(this.#path('drafts'), { recursive: true, force: true });
    for (const name of ['drafts', 'downloads']) mkdirSync(this.#path(name), { recursive: true, mode: 0o700 });
    if (!begunAt) writeFileSync(this.#path(BEGUN), `${signature} ${Date.now()}`, { mode: 0o600 });

    this.#db = isPrivate ? new Database() : state.open(`${FOLDER}/rows.db`);
    this.#db.exec('PRAGMA page_size = 8192; PRAGMA cache_size = -12000');
    if (!isPrivate)
      this.#db.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
        PRAGMA wal_autocheckpoint = ${CHECKPOINT_PAGES}`);
    this.selection = new SelectionCache(this.#db);
    this.files = new FileStore(this.#db);
  }

  parentsOf(set: number, object: string): ParentStore {
    return new ParentStore(this.#db, set, object);
  }

  /** A path for a file that will be moved into place. */
  newDraft(): string {
    this.#draftCount++;
    return this.#path('drafts', String(this.#draftCount));
  }

  /** The folder that gathers the downloads bound for `destination`. It outlasts an interrupted run. */
  downloadsFor(destination: string): string {
    const folder = this.#path('downloads', hash('sha256', destination));
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  close({ keep }: { keep: boolean }): void {
    const isErased = !keep || this.#isPrivate;
    // Closing waits until the database is on disk, which one that is to be erased does not need.
    if (isErased) {
      rmSync(this.#path(BEGUN), { force: true });
      this.#db.exec('PRAGMA synchronous = OFF');
    }
    this.#db.close();
    if (isErased) this.#erase();
  }

  #resumableSince(signature: string): Date | undefined {
    if (!existsSync(this.#path(BEGUN))) return undefined;
    const [earlierSignature, time] = readFileSync(this.#path(BEGUN), 'utf8').split(' ');
    const age = Date.now() - Number(time);
    return earlierSignature === signature && age >= 0 && age < MAX_AGE_MS ? new Date(Number(time)) : undefined;
  }

  #erase(): void {
    // This file goes first, so that a half-erased workspace is never resumed.
    rmSync(this.#path(BEGUN), { force: true });
    rmSync(this.#path(), { recursive: true, force: true });
  }

  #path(...names: string[]): string {
    return this.#state.path(FOLDER, ...names);
  }
}
