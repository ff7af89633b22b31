/**
 * Replaces the files of a working directory all at once. The earlier files wait in `.subset/earlier/` until the new ones
 * are all in place, and `.subset/swap.json` lists the moves, so that the next run can take them back after a kill.
 */
import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { parse as parseJson } from 'jsonc-parser';
import { z } from 'zod';
import { moveFile, writeFileAtomically } from '../core/atomicFile.ts';
import { bundle } from '../core/messages.ts';
import type { State } from '../core/state.ts';

const messages = bundle('exportFolder');

/** The transforms that a file's rows have been through, with hashes of the file's bytes and of its Ids at the time. */
export type Applied = { fingerprints: string[]; content: string; records: string };

export const NO_ORG = 'none';

/** Who wrote a file, and its size and time then, by which a later edit shows. */
export type ExportedFile = {
  /** `NO_ORG` for rows from a source folder that does not say where they came from. */
  orgId: string;
  /** The further orgs, for rows from the folders of several. */
  otherOrgIds?: string[];
  job: string;
  /** Stands for the criteria that chose the rows. */
  selection?: string;
  /** The file's signature. The key is stored in users' folders. */
  seal: string;
  applied?: Applied;
  /** What release 0.1.0 noted in place of `applied`: the source filters of all the plan's entries. */
  filters?: string[];
};

/** What exports have written. `stamp` is new for each export; `files` is keyed by absolute path. */
export type ExportNote = { stamp: string; files: Record<string, ExportedFile> };

/** A finished file, or folder of files, and the place where it belongs. */
export type Draft = { from: string; to: string; applied?: Applied };

/** `to` is relative to the working directory, which may be moved between runs. */
const swapShape = z.object({ stamp: z.string(), moves: z.array(z.object({ to: z.string(), existed: z.boolean() })) });
type Swap = z.infer<typeof swapShape>;

const noteShape = z.object({ stamp: z.string(), files: z.record(z.string(), z.looseObject({ orgId: z.string() })) });

const NOTE = 'exported.json';
/** Where the note lies in a working directory. */
export const NOTE_PATH = `.subset/${NOTE}`;
const SWAP = 'swap.json';
const EARLIER = 'earlier';
/** Lies beside the files, so that a copy of the folder without its state is still known to be a mix. */
export const MARKER = 'export-unfinished.txt';

const rootOf = (state: State): string => dirname(state.dir);
const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

function fileSignature(path: string): string | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats && `${stats.size} ${stats.mtimeMs}`;
}

function save(state: State, name: string, content: object): void {
  writeFileAtomically(state.path(name), JSON.stringify(content), 0o600);
}

const withPaths = (files: ExportNote['files'], key: (path: string) => string): ExportNote['files'] =>
  Object.fromEntries(Object.entries(files).map(([path, origin]) => [key(path), origin]));

/** Puts the earlier files back if an export died while replacing them, and returns what exports have written. */
export function recoverInterruptedExport(state: State): ExportNote | undefined {
  const root = rootOf(state);
  const note = state.readJson(NOTE, noteShape) as ExportNote | undefined;
  const swap = state.readJson(SWAP, swapShape);
  if (swap) {
    if (swap.stamp !== note?.stamp) rollBack(state, swap);
    rmSync(join(root, MARKER), { force: true });
    rmSync(state.path(SWAP));
  } else if (existsSync(join(root, MARKER))) {
    if (existsSync(join(state.dir, SWAP))) throw messages.createError('error.exportNotRolledBack', [root]);
    throw messages.createError('error.unfinishedExport', [root], [join(root, MARKER)]);
  }
  rmSync(state.path(EARLIER), { recursive: true, force: true });
  return note && { stamp: note.stamp, files: withPaths(note.files, (path) => resolve(root, path)) };
}

function rollBack(state: State, { moves }: Swap): void {
  moves.forEach(({ to, existed }, index) => {
    const path = resolve(rootOf(state), to);
    const earlier = state.path(EARLIER, String(index));
    if (existed && !exists(earlier)) return;
    if (exists(path)) rmSync(path, { recursive: true });
    if (existed) moveFile(earlier, path);
  });
}

/** The orgs that the rows of some exported files came from. */
export function originsOf(files: Array<Pick<ExportedFile, 'orgId' | 'otherOrgIds'>>): string[] {
  const orgIds = files.flatMap(({ orgId, otherOrgIds = [] }) => [orgId, ...otherOrgIds]);
  return [...new Set(orgIds)].filter((orgId) => orgId !== NO_ORG);
}

/** The orgs that a working directory's files came from, by the text of its `NOTE_PATH`. What imports have fetched does not count. */
export function originsInNote(text: string): string[] {
  const files = Object.entries(noteShape.safeParse(parseJson(text)).data?.files ?? {});
  return originsOf(files.flatMap(([path, file]) => (path.startsWith('.subset') ? [] : [file])));
}

/** Whether `job` wrote the file and nobody has changed it since. */
export const isUntouched = (note: ExportNote | undefined, job: string, path: string): boolean =>
  note?.files[path]?.job === job && note.files[path].seal === fileSignature(path);

/** Moves all the drafts into place and removes the `obsolete` files, or else changes nothing. */
export function publish(
  state: State,
  drafts: Draft[],
  obsolete: string[],
  origin: Pick<ExportedFile, 'orgId' | 'otherOrgIds' | 'job' | 'selection'>,
): void {
  const root = rootOf(state);
  const files = recoverInterruptedExport(state)?.files ?? {};
  const moves: Array<Partial<Draft> & { to: string }> = [...drafts, ...obsolete.map((to) => ({ to }))];
  const stamp = randomUUID();
  try {
    mkdirSync(state.path(EARLIER));
    for (const { to } of drafts) mkdirSync(dirname(to), { recursive: true });
    save(state, SWAP, { stamp, moves: moves.map(({ to }) => ({ to: relative(root, to), existed: exists(to) })) });
    // A dry run publishes into its temporary folder, so the working directory is never a mix.
    if (!state.isThrowaway) writeFileSync(join(root, MARKER), `${messages.getMessage('unfinishedMarker')}\n`);
    moves.forEach(({ from, to, applied }, index) => {
      if (exists(to)) moveFile(to, state.path(EARLIER, String(index)));
      delete files[to];
      if (!from) return;
      moveFile(from, to);
      files[to] = { ...origin, applied, seal: fileSignature(to) ?? '' };
    });
    // The swap counts as done from the moment that the note carries its stamp.
    save(state, NOTE, { stamp, files: withPaths(files, (path) => relative(root, path)) });
  } finally {
    recoverInterruptedExport(state);
  }
}
