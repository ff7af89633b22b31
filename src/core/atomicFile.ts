// Writes and moves files so that a reader never sees half of one.
import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { bundle } from './messages.ts';

const messages = bundle('fileAccess');

/** What Windows says while a virus scanner or Excel has the file open. */
const IN_USE = new Set(['EPERM', 'EBUSY', 'EACCES']);
const RETRY_DELAYS_MS = [20, 50, 100, 200, 400, 800, 1200, 1600];

/** Renames a file or folder, and retries for some seconds while another program has it open. */
export function moveFile(from: string, to: string): void {
  for (let attempt = 0; ; attempt++) {
    try {
      return renameSync(from, to);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (!code || !IN_USE.has(code)) throw error;
      const delay = RETRY_DELAYS_MS[attempt];
      if (delay === undefined) throw messages.createError('error.fileInUse', [from, to, code]);
      // The wait blocks, so that Ctrl-C is never handled between two renames that belong together.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delay);
    }
  }
}

/** A hidden file beside `path`, to be written and then moved into its place. */
function draftFor(path: string): { path: string; discard: () => void } {
  const draft = join(dirname(path), `.${basename(path)}.${randomUUID()}.tmp`);
  mkdirSync(dirname(path), { recursive: true });
  return { path: draft, discard: () => rmSync(draft, { force: true }) };
}

/** Writes a file whole or not at all: after a failure or a kill, the earlier file is still there. */
export function writeFileAtomically(path: string, text: string, mode?: number): void {
  const draft = draftFor(path);
  try {
    writeFileSync(draft.path, text, { mode, flush: true });
    moveFile(draft.path, path);
  } finally {
    draft.discard();
  }
}

/** The same as `writeFileAtomically`, for content that `write` streams to the path that it is given. */
export async function streamFileAtomically(path: string, write: (draft: string) => Promise<void>): Promise<void> {
  const draft = draftFor(path);
  // Ctrl-C ends the process without running `finally`.
  process.once('exit', draft.discard);
  try {
    await write(draft.path);
    moveFile(draft.path, path);
  } finally {
    process.off('exit', draft.discard);
    draft.discard();
  }
}
