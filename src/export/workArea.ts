import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { Diagnostics } from '../core/diagnostics.ts';
import { bundle } from '../core/messages.ts';
import type { Database } from '../core/database.ts';
import type { State } from '../core/state.ts';

const messages = bundle('exportFolder');

const FOLDER = 'export';
/** Long enough to outwait the daily API limit. */
const MAX_AGE_MS = 25 * 3_600_000;

/** An export's unfinished work, in `.subset/export/`: the rows read so far, downloads, and files not yet in place. */
export class WorkArea {
  readonly db: Database;
  readonly #state: State;
  #drafts = 0;

  /** Earlier work is kept only if it is recent and was done under the same `terms`. */
  constructor(state: State, terms: unknown, restart: boolean, diagnostics: Diagnostics) {
    this.#state = state;
    const signature = hash('sha256', JSON.stringify(terms));
    const [earlier, since] = existsSync(this.#path('begun'))
      ? readFileSync(this.#path('begun'), 'utf8').split(' ')
      : [];
    const age = Date.now() - Number(since);
    if (!restart && earlier === signature && age >= 0 && age < MAX_AGE_MS) {
      diagnostics.warn(messages.getMessage('warning.resumed', [new Date(Number(since)).toISOString()]));
    } else {
      this.#erase();
    }
    rmSync(this.#path('drafts'), { recursive: true, force: true });
    for (const name of ['drafts', 'downloads']) mkdirSync(this.#path(name), { recursive: true, mode: 0o700 });
    if (!existsSync(this.#path('begun')))
      writeFileSync(this.#path('begun'), `${signature} ${Date.now()}`, { mode: 0o600 });
    this.db = state.open(`${FOLDER}/rows.db`);
    this.db.exec(`PRAGMA page_size = 8192; PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;
      PRAGMA synchronous = NORMAL; PRAGMA cache_size = -12000`);
  }

  /** A path for a file that will be moved into place. */
  newDraft(): string {
    return this.#path('drafts', String(++this.#drafts));
  }

  /** The folder that gathers the file contents bound for `destination`. It outlasts a killed run. */
  downloadsFor(destination: string): string {
    const folder = this.#path('downloads', hash('sha256', destination));
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  close({ keep }: { keep: boolean }): void {
    this.db.close();
    if (!keep) this.#erase();
  }

  #erase(): void {
    // First of all, so that a half-erased area is never resumed.
    rmSync(this.#path('begun'), { force: true });
    rmSync(this.#path(), { recursive: true, force: true });
  }

  #path(...names: string[]): string {
    return this.#state.path(FOLDER, ...names);
  }
}
