import { chmodSync, closeSync, existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundle } from './messages.ts';
import { Database } from './database.ts';

const messages = bundle('state');

const FORMAT_VERSION = 1;
const SQLITE_BUSY = 5;

/** The working directory's `.subset/`, held by one run at a time. */
export class State {
  readonly dir: string;
  readonly #lock: Database;

  constructor(workingDir: string) {
    this.dir = join(workingDir, '.subset');
    const versionFile = this.path('version');
    const version = existsSync(versionFile) ? readFileSync(versionFile, 'utf8').trim() : '';
    if (version && version !== String(FORMAT_VERSION)) {
      throw messages.createError('error.newerState', [this.dir, version, FORMAT_VERSION]);
    }
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    chmodSync(this.dir, 0o700);
    // The system frees SQLite's file lock when a process dies, so a killed run leaves no stale one.
    this.#lock = this.open('lock');
    try {
      this.#lock.exec('BEGIN EXCLUSIVE');
    } catch (error) {
      this.#lock.close();
      if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error;
      throw messages.createError('error.stateInUse', [this.dir]);
    }
    if (!version) {
      writeFileSync(this.path('.gitignore'), '*\n', { mode: 0o600 });
      writeFileSync(versionFile, `${FORMAT_VERSION}\n`, { mode: 0o600 });
    }
  }

  path(...names: string[]): string {
    return join(this.dir, ...names);
  }

  /** Opens a database of this folder, which only its owner can read. */
  open(name: string): Database {
    // Closing any descriptor of a file drops the process's locks on it, so an existing file is not touched.
    if (!existsSync(this.path(name))) closeSync(openSync(this.path(name), 'a', 0o600));
    return new Database(this.path(name));
  }

  close(): void {
    this.#lock.close();
  }
}
