import { copyFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { bundle } from '../core/messages.ts';
import type { Draft } from '../csv/publish.ts';
import { findCsv } from '../csv/text.ts';
import { writeCsv } from '../csv/write.ts';
import type { ObjectSet, Plan } from '../plan/plan.ts';
import { sameName } from '../schema/describe.ts';
import type { SourceContext } from '../source/recordSource.ts';
import type { CsvPart } from './csvParts.ts';
import { mergeParts } from './mergeParts.ts';
import type { ExportWorkspace } from './store/workspace.ts';

// Files are written as drafts in the workspace. `csv/publish.ts` then moves them all into place together.

const messages = bundle('exportFolder');

/** The folder that a set's files are written to. */
export type FolderOf = (set: ObjectSet) => string;

export type CsvDraft = Draft & { rows: number };

/** Writes the CSV files, one after the other. */
export class CsvDrafts {
  readonly #context: SourceContext;
  readonly #workspace: ExportWorkspace;
  readonly #folderOf: FolderOf;
  readonly #begun = new Map<CsvPart, Promise<CsvDraft>>();
  readonly #closing = new AbortController();
  #lastWrite: Promise<unknown> = Promise.resolve();

  constructor(context: SourceContext, workspace: ExportWorkspace, folderOf: FolderOf) {
    this.#context = context;
    this.#workspace = workspace;
    this.#folderOf = folderOf;
  }

  /** The parts of each CSV file, by its path. */
  filesOf(parts: CsvPart[]): Map<string, CsvPart[]> {
    const hasUsersFile = ({ set, object }: CsvPart): boolean =>
      this.#context.plan.sets
        .filter(({ folder }) => folder === set.folder)
        .some(({ entries }) => entries.some((entry) => entry.useSourceCsvFile && sameName(entry.object, object)));
    // Children carry their parent's key themselves, so a file of keys can give way to the user's own file.
    const written = parts.filter((part) => part.isLoaded || !hasUsersFile(part));
    return new Map([...Map.groupBy(written, (part) => this.#pathOf(part))].sort(([a], [b]) => (a < b ? -1 : 1)));
  }

  /** Starts on the file of a part that shares it with no other. */
  begin(part: CsvPart): void {
    this.#begun.set(part, this.#writeInTurn(this.#pathOf(part), [part]));
  }

  finish(files: Map<string, CsvPart[]>): Promise<CsvDraft[]> {
    return Promise.all([...files].map(([to, parts]) => this.#begun.get(parts[0]!) ?? this.#writeInTurn(to, parts)));
  }

  /** Stops writing, so that the workspace can be closed. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#lastWrite;
  }

  #pathOf({ set, object }: CsvPart): string {
    const folder = this.#folderOf(set);
    return findCsv(folder, object) ?? join(folder, `${object}.csv`);
  }

  #writeInTurn(to: string, parts: CsvPart[]): Promise<CsvDraft> {
    const draft = this.#lastWrite.then(() => this.#write(to, parts));
    this.#lastWrite = draft.catch(() => {});
    return draft;
  }

  async #write(to: string, parts: CsvPart[]): Promise<CsvDraft> {
    const { plan, progress } = this.#context;
    const report = (rows: number): void => {
      this.#closing.signal.throwIfAborted();
      progress.detail(messages.getMessage('progress.written', [relative(plan.dir, to), rows]));
    };
    this.#closing.signal.throwIfAborted();
    const from = this.#workspace.newDraft();
    return { from, to, rows: await writeCsv(from, { place: to, ...mergeParts(parts) }, plan.csv, report) };
  }
}

/** Copies of the files that entries read through `useSourceCSVFile`, for an export into another folder. */
export function draftSourceFiles({ sets }: Plan, workspace: ExportWorkspace, folderOf: FolderOf): Draft[] {
  const drafts = new Map<string, Draft>();
  for (const set of sets) {
    for (const path of usersFilesOf(set)) {
      const draft = { from: workspace.newDraft(), to: join(folderOf(set), basename(path)) };
      copyFileSync(path, draft.from);
      drafts.set(draft.to, draft);
    }
  }
  return [...drafts.values()];
}

/** The files that a set's entries read through `useSourceCSVFile`. */
export const usersFilesOf = ({ folder, entries }: ObjectSet): string[] =>
  entries.filter((entry) => entry.useSourceCsvFile).flatMap(({ object }) => findCsv(folder, object) ?? []);
