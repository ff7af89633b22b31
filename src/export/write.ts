import { copyFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import type { Draft } from '../csv/publish.ts';
import { findCsv } from '../csv/text.ts';
import { writeCsv } from '../csv/write.ts';
import { sameName } from '../schema/describe.ts';
import type { Context } from '../org/context.ts';
import { bundle } from '../core/messages.ts';
import type { ObjectSet, Plan } from '../plan/plan.ts';
import type { Overwrites } from './overwrites.ts';
import type { Sheet } from './sheets.ts';
import { unionOf } from './union.ts';
import type { WorkArea } from './workArea.ts';

const messages = bundle('exportFolder');

export type FolderOf = (set: ObjectSet) => string;

/** The sheets of each CSV file, by its path. Files that must not be replaced become problems. */
export function placeSheets(
  { sets }: Plan,
  sheets: Sheet[],
  folderOf: FolderOf,
  overwrites: Overwrites,
): Map<string, Sheet[]> {
  const pathOf = ({ set, object }: Sheet): string =>
    findCsv(folderOf(set), object) ?? join(folderOf(set), `${object}.csv`);
  const isUsersOwn = ({ set, object }: Sheet): boolean =>
    sets.some(
      ({ folder, entries }) =>
        folder === set.folder && entries.some((e) => e.useSourceCsvFile && sameName(e.object, object)),
    );
  const inSetOrder = sheets.toSorted((a, b) => a.set.number - b.set.number);
  // Children carry their parent's key themselves, so its file can give way.
  const files = Map.groupBy(
    inSetOrder.filter((sheet) => sheet.isLoaded || !isUsersOwn(sheet)),
    pathOf,
  );
  for (const [path, shared] of files) overwrites.checkCsv(path, shared);
  return new Map([...files].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export async function draftCsvFiles(
  { plan, progress }: Context,
  area: WorkArea,
  files: Map<string, Sheet[]>,
): Promise<Array<Draft & { rows: number }>> {
  const drafts = [];
  for (const [to, sheets] of files) {
    const from = area.newDraft();
    const report = (rows: number): void =>
      progress.detail(messages.getMessage('progress.written', [relative(plan.dir, to), rows]));
    drafts.push({ from, to, rows: await writeCsv(from, { place: to, ...unionOf(sheets) }, plan.csv, report) });
  }
  return drafts;
}

/** Copies of the files that entries read through `useSourceCSVFile`, for an export into another folder. */
export function draftSourceFiles({ sets }: Plan, area: WorkArea, folderOf: FolderOf): Draft[] {
  const drafts = new Map<string, Draft>();
  for (const set of sets) {
    for (const { object } of set.entries.filter(({ useSourceCsvFile }) => useSourceCsvFile)) {
      const path = findCsv(set.folder, object);
      if (!path) continue;
      const draft = { from: area.newDraft(), to: join(folderOf(set), basename(path)) };
      copyFileSync(path, draft.from);
      drafts.set(draft.to, draft);
    }
  }
  return [...drafts.values()];
}
