import { join, relative } from 'node:path';
import { SfError } from '@salesforce/core';
import { publish, settleExport } from '../csv/publish.ts';
import { filesOfExcludedObjects, noteTransforms } from '../export/earlierExport.ts';
import { checkKeysTellParentsApart } from '../export/keyCheck.ts';
import { Overwrites } from '../export/overwrites.ts';
import { bindForExport, readSets } from '../export/read.ts';
import { sheetsOf, type SetRows, type Sheet } from '../export/sheets.ts';
import { WorkArea } from '../export/workArea.ts';
import { draftCsvFiles, draftSourceFiles, placeSheets, type FolderOf } from '../export/write.ts';
import { FileExport } from '../export/files.ts';
import { bundle } from '../core/messages.ts';
import { isInterruption } from '../org/faults.ts';
import type { SetSelection } from '../select/result.ts';
import type { Narrowing } from '../select/walk.ts';
import type { State } from '../core/state.ts';
import { exportMasker } from '../transform/mask/export.ts';
import type { Context } from '../org/context.ts';

const messages = bundle('subset.export');

export type ExportResult = {
  sets: SetSelection[];
  /** The CSV files written, relative to the working directory. */
  files: Array<{ path: string; rows: number }>;
  apiCalls: number;
};

export type ExportOptions = Narrowing & {
  restart?: boolean;
  /** Another root for the files than the working directory. Ids are then always written. */
  into?: string;
};

export const EXPORT_STAGES = [
  messages.getMessage('stage.check'),
  messages.getMessage('stage.read'),
  messages.getMessage('stage.write'),
] as const;

/** After any other refusal the user may change the org's data, and the next run must see that. */
const mayResumeAfter = (error: unknown): boolean => !(error instanceof SfError) || isInterruption(error);

/** Reads every set into the stage, writes its files aside, and only then puts them all in place. */
export async function exportSubset(
  given: Context,
  state: State,
  { restart = false, into, ...narrowing }: ExportOptions,
): Promise<ExportResult> {
  const plan = into ? { ...given.plan, csv: { ...given.plan.csv, excludeIds: false } } : given.plan;
  const context = { ...given, plan };
  const { org, diagnostics, progress } = context;
  const root = into ?? plan.dir;
  const folderOf: FolderOf = (set) => join(root, relative(plan.dir, set.folder));
  const job = `${relative(plan.dir, plan.path)} > ${relative(plan.dir, root)}`;

  progress.stage(EXPORT_STAGES[0]);
  const note = settleExport(state);
  const overwrites = new Overwrites(context, note, job);
  const fileExport = new FileExport(context);
  const [identity, bound, masker] = await Promise.all([
    org.identity(),
    Promise.all(plan.sets.map((set) => bindForExport(context, set))),
    exportMasker(context, state),
    ...plan.sets.map((set) => fileExport.check(set)),
  ]);
  diagnostics.refuseIfAny();

  const terms = [job, plan.fingerprint, identity, org.apiVersion, narrowing, masker.fingerprint];
  const area = new WorkArea(state, terms, restart, diagnostics);
  let keep = false;
  try {
    progress.stage(EXPORT_STAGES[1]);
    const { sets, selections } = await readSets(context, area.db, bound, masker, narrowing);
    const sheets = await Promise.all(sets.map((set) => completeSet(context, set, fileExport)));
    const files = placeSheets(plan, sheets.flat(), folderOf, overwrites);
    diagnostics.refuseIfAny();

    progress.stage(EXPORT_STAGES[2]);
    const contents = await fileExport.download(area, folderOf);
    for (const { to } of contents) await overwrites.checkContents(to);
    diagnostics.refuseIfAny();
    const written = await draftCsvFiles(context, area, files);
    const drafts = [...written, ...contents, ...(into ? draftSourceFiles(plan, area, folderOf) : [])];
    for (const draft of written) noteTransforms(context, draft, files.get(draft.to) ?? [], note);
    const paths = drafts.map(({ to }) => to);
    const obsolete = overwrites.obsolete(paths);
    if (!into) obsolete.push(...filesOfExcludedObjects(context, [...paths, ...obsolete], note));
    publish(state, drafts, obsolete, { orgId: identity.id, job });
    return {
      sets: selections,
      files: written.map(({ to, rows }) => ({ path: relative(root, to), rows })),
      apiCalls: org.apiCalls,
    };
  } catch (error) {
    keep = mayResumeAfter(error);
    throw error;
  } finally {
    area.close({ keep });
  }
}

/** Adds what a set's rows point at, and their files. */
async function completeSet({ plan, diagnostics }: Context, set: SetRows, fileExport: FileExport): Promise<Sheet[]> {
  const [ofFiles] = await Promise.all([fileExport.list(set.store), set.parents.fetch()]);
  if (plan.csv.excludeIds) checkKeysTellParentsApart(set, diagnostics);
  const sheets = await sheetsOf(set, plan.csv.excludeIds);
  return [...sheets.filter(({ object }) => !ofFiles.some((sheet) => sheet.object === object)), ...ofFiles];
}
