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

/** The parts of each CSV file, by its path. */
export function partsByPath({ sets }: Plan, parts: CsvPart[], folderOf: FolderOf): Map<string, CsvPart[]> {
  const pathOf = ({ set, object }: CsvPart): string =>
    findCsv(folderOf(set), object) ?? join(folderOf(set), `${object}.csv`);
  const hasUsersFile = ({ set, object }: CsvPart): boolean =>
    sets
      .filter(({ folder }) => folder === set.folder)
      .some(({ entries }) => entries.some((entry) => entry.useSourceCsvFile && sameName(entry.object, object)));
  // Children carry their parent's key themselves, so a file of keys can give way to the user's own file.
  const written = parts.filter((part) => part.isLoaded || !hasUsersFile(part));
  return new Map([...Map.groupBy(written, pathOf)].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export async function draftCsvFiles(
  { plan, progress }: SourceContext,
  workspace: ExportWorkspace,
  files: Map<string, CsvPart[]>,
): Promise<Array<Draft & { rows: number }>> {
  const drafts = [];
  for (const [to, parts] of files) {
    const from = workspace.newDraft();
    const report = (rows: number): void =>
      progress.detail(messages.getMessage('progress.written', [relative(plan.dir, to), rows]));
    drafts.push({ from, to, rows: await writeCsv(from, { place: to, ...mergeParts(parts) }, plan.csv, report) });
  }
  return drafts;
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
