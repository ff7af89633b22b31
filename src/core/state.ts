import {
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  accessSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { SfError } from '@salesforce/core/sfError';
import type { z } from 'zod';
import { writeFileAtomically } from './atomicFile.ts';
import { Database } from './database.ts';
import { bundle } from './messages.ts';

const messages = bundle('state');

const FORMAT_VERSION = 2;
const SQLITE_BUSY = 5;
/** SQLite's codes for a corrupt file, and for one that is no database. */
const SQLITE_DAMAGED = [11, 26];
const NOT_WRITABLE = ['EACCES', 'EPERM', 'EROFS'];

/** The small files that a throwaway copy starts with. A journal is copied when it is asked for. */
const COPIED_FILES = ['exported.json', 'mask-secret'];

export const isDamagedDatabase = (error: unknown): boolean => SQLITE_DAMAGED.includes(sqliteCode(error));
const sqliteCode = (error: unknown): number => Number((error as { errcode?: number }).errcode);

/** Refuses a path that exists and is no folder. */
export function assertFolder(path: string): void {
  if (existsSync(path) && !statSync(path).isDirectory()) throw messages.createError('error.notAFolder', [path]);
}

/**
 * The working directory's `.subset/`, which one run at a time may change. A dry run and verify get a throwaway copy in
 * the temporary folder, which they use like the real one.
 */
export class State {
  /** Always the real `.subset/`. Use `path` for a file that the run reads or writes. */
  readonly dir: string;
  readonly isThrowaway: boolean;
  readonly #root: string;
  #lock?: Database;

  constructor(workingDir: string, { throwaway = false } = {}) {
    this.dir = join(workingDir, '.subset');
    this.isThrowaway = throwaway;
    assertFolder(this.dir);
    this.#root = throwaway ? mkdtempSync(join(tmpdir(), 'sf-subset-')) : this.dir;
    // Ctrl-C ends the process without running `finally`.
    process.once('exit', this.close);
    try {
      const version = this.#readVersion();
      if (throwaway) this.#openCopy();
      else this.#openForWriting(version);
    } catch (error) {
      this.close();
      const { code, message } = error as NodeJS.ErrnoException;
      throw NOT_WRITABLE.includes(code!) ? messages.createError('error.stateNotWritable', [this.dir, message]) : error;
    }
  }

  path(...names: string[]): string {
    return join(this.#root, ...names);
  }

  /** Opens a database of this folder, which only its owner can read. */
  open(name: string): Database {
    // Closing any descriptor of a file drops the process's locks on it, so an existing file is not touched.
    if (!existsSync(this.path(name))) closeSync(openSync(this.path(name), 'a', 0o600));
    return new Database(this.path(name));
  }

  /** Whether an earlier run has stored this database. If so, `open` gives its contents. */
  hasDatabase(name: string): boolean {
    if (this.isThrowaway) this.#copy(name, `${name}-wal`);
    return existsSync(this.path(name));
  }

  readJson<T>(name: string, shape: z.ZodType<T>): T | undefined {
    if (!existsSync(this.path(name))) return undefined;
    const text = readFileSync(this.path(name), 'utf8');
    try {
      return shape.parse(JSON.parse(text));
    } catch {
      throw this.damaged(name);
    }
  }

  /** The error for one of the folder's small files. messages/state.md has a remedy under each file's name. */
  damaged(name: string): SfError {
    return messages.createError('error.stateDamaged', [join(this.dir, name)], [messages.getMessage(`remedy.${name}`)]);
  }

  readonly close = (): void => {
    process.off('exit', this.close);
    this.#lock?.close();
    if (this.isThrowaway) rmSync(this.#root, { recursive: true, force: true });
  };

  #readVersion(): number | undefined {
    const path = join(this.dir, 'version');
    if (!existsSync(path)) return undefined;
    const version = readFileSync(path, 'utf8').trim();
    if (!/^[1-9]\d*$/.test(version)) throw this.damaged('version');
    if (Number(version) > FORMAT_VERSION)
      throw messages.createError('error.newerState', [this.dir, version, FORMAT_VERSION]);
    return Number(version);
  }

  #openForWriting(version?: number): void {
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    chmodSync(this.dir, 0o700);
    // SQLite would open a read-only file without complaint, and fail at the first write.
    for (const name of readdirSync(this.dir).filter((file) => file === 'lock' || file.endsWith('.db')))
      accessSync(this.path(name), constants.W_OK);
    this.#takeLock(this.open('lock'), 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    // The version is raised before any journal is migrated, so that an older release never opens a migrated one.
    if (version === FORMAT_VERSION) return;
    writeFileAtomically(this.path('.gitignore'), '*\n', 0o600);
    writeFileAtomically(this.path('version'), `${FORMAT_VERSION}\n`, 0o600);
  }

  #openCopy(): void {
    const lock = join(this.dir, 'lock');
    // A read takes a shared lock, which needs no write access and keeps out the runs that write.
    if (existsSync(lock)) this.#takeLock(new Database(lock), 'BEGIN; SELECT count(*) FROM sqlite_schema');
    this.#copy(...COPIED_FILES);
  }

  /** The system frees SQLite's file lock when a process dies, so a killed run leaves no stale one. */
  #takeLock(lock: Database, sql: string): void {
    this.#lock = lock;
    try {
      lock.exec(sql);
    } catch (error) {
      if (sqliteCode(error) === SQLITE_BUSY) throw messages.createError('error.stateInUse', [this.dir]);
      throw isDamagedDatabase(error) ? this.damaged('lock') : error;
    }
  }

  #copy(...names: string[]): void {
    for (const name of names.filter((candidate) => existsSync(join(this.dir, candidate)))) {
      copyFileSync(join(this.dir, name), this.path(name), constants.COPYFILE_FICLONE);
      chmodSync(this.path(name), 0o600);
    }
  }
}
