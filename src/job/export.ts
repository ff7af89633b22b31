import { join, relative } from 'node:path';
import { SfError } from '@salesforce/core/sfError';
import { bundle } from '../core/messages.ts';
import { State } from '../core/state.ts';
import { draftExportDay } from '../csv/exportDay.ts';
import { publish, recoverInterruptedExport } from '../csv/publish.ts';
import { changedRows, type ExportChanges } from '../export/changedRows.ts';
import { checkEntriesShareFile, dropBinaryColumns } from '../export/checks.ts';
import { filesOfExcludedObjects, noteTransforms } from '../export/earlierExport.ts';
import { reportsFromBeforeMasks } from '../export/earlierReports.ts';
import { FileExport } from '../export/files.ts';
import { OverwriteGuard } from '../export/overwriteGuard.ts';
import { ExportPrivacy } from '../export/privacy.ts';
import { readSets } from '../export/read.ts';
import { ExportWorkspace } from '../export/store/workspace.ts';
import { CsvDrafts, draftSourceFiles, type FolderOf } from '../export/write.ts';
import type { Context } from '../org/context.ts';
import { isInterruption } from '../org/faults.ts';
import { exportJobOf, selectionFingerprint } from '../plan/selectionFingerprint.ts';
import type { PrivacySummary } from '../privacy/summary.ts';
import { bindSets } from '../select/plan/bindSet.ts';
import { uncoveredOf, type SetSelection, type Uncovered } from '../select/report/result.ts';
import type { Narrowing } from '../select/selectSets.ts';
import type { CsvSource } from '../source/csvSource.ts';
import type { RecordSource } from '../source/recordSource.ts';
import { hasMasks } from '../transform/mask/plan.ts';
import { prepareExportTransform } from '../transform/transforms.ts';
import { refuseExportOverSource, withRecordSource } from './recordSource.ts';

const messages = bundle('subset.export');

export type ExportResult = {
  sets: SetSelection[];
  uncovered?: Uncovered[];
  /** The CSV files written, relative to the working directory. */
  files: Array<{ path: string; rows: number }>;
  /** How the rows differ from those of the files that were replaced. Unset if there were none. */
  changes?: ExportChanges;
  /** For a plan with masks or a privacy block, and with `alwaysSummarizePrivacy`. */
  privacy?: PrivacySummary;
  apiCalls: number;
};

export type ExportOptions = Narrowing & {
  restart?: boolean;
  /** The folders and zips to read in place of the org. */
  sourceFolders?: string[];
  /** Another root for the files than the working directory. Ids are then always written. */
  into?: string;
  alwaysSummarizePrivacy?: boolean;
};

export const EXPORT_STAGES = [
  messages.getMessage('stage.check'),
  messages.getMessage('stage.read'),
  messages.getMessage('stage.write'),
] as const;

/** After a refusal that is no interruption, the user may change the org's data, and the next run must see that. */
const mayResumeAfter = (error: unknown): boolean => !(error instanceof SfError) || isInterruption(error);

/** What `sf subset export` runs. An import from an org or a folder calls `exportSubset` with the state that it holds. */
export async function exportToFolder(context: Context, options: ExportOptions): Promise<ExportResult> {
  refuseExportOverSource(context.plan, options.sourceFolders);
  const state = new State(context.plan.dir);
  return exportSubset(context, state, options).finally(state.close);
}

/** Reads every set into the workspace, writes its files there, and only then puts them all in place. */
export function exportSubset(
  context: Context,
  state: State,
  { sourceFolders, ...options }: ExportOptions,
): Promise<ExportResult> {
  return withRecordSource(context, sourceFolders, (source, sourceFolder) =>
    exportFrom({ ...context, source, sourceFolder }, state, options),
  );
}

async function exportFrom(
  given: Context & { source: RecordSource; sourceFolder?: CsvSource },
  state: State,
  { restart = false, into, alwaysSummarizePrivacy = false, ...narrowing }: ExportOptions,
): Promise<ExportResult> {
  const plan = into ? { ...given.plan, csv: { ...given.plan.csv, excludeIds: false } } : given.plan;
  const context = { ...given, plan };
  const { org, diagnostics, progress, sourceFolder } = context;
  const root = into ?? plan.dir;
  const folderOf: FolderOf = (set) => join(root, relative(plan.dir, set.folder));
  const job = exportJobOf(plan, root);

  progress.stage(EXPORT_STAGES[0]);
  const note = recoverInterruptedExport(state);
  const guard = new OverwriteGuard(context, note, job);
  const fileExport = new FileExport(context, folderOf);
  const [identity, boundSets, transform] = await Promise.all([
    org.identity(),
    bindSets(context),
    prepareExportTransform({
      plan,
      catalog: context.source.catalog,
      diagnostics,
      state,
      earlierMasks: sourceFolder && ((object) => sourceFolder.maskedCells(object)),
    }),
    ...plan.sets.map((set) => fileExport.bind(set)),
  ]);
  for (const object of boundSets.flatMap(({ objects }) => objects)) {
    dropBinaryColumns(object, diagnostics);
    checkEntriesShareFile(object, diagnostics);
  }
  const privacy = new ExportPrivacy(context, transform);
  await privacy.checkPlan(boundSets);
  diagnostics.refuseIfAny();

  const terms = [job, plan.fingerprint, identity, org.apiVersion, narrowing, transform.fingerprint];
  if (sourceFolder) terms.push(sourceFolder.signature);
  const workspace = new ExportWorkspace(state, terms, { restart, isPrivate: plan.privacy !== undefined }, diagnostics);
  const csvDrafts = new CsvDrafts(context, workspace, folderOf);
  let keep = false;
  try {
    progress.stage(EXPORT_STAGES[1]);
    const run = { workspace, transform: privacy.transform, fileExport, privacy, drafts: csvDrafts };
    const { parts, summaries } = await readSets(context, run, boundSets, narrowing);
    const files = csvDrafts.filesOf(parts);
    for (const [path, partsOfFile] of files) guard.checkCsv(path, partsOfFile);
    diagnostics.refuseIfAny();
    const hasSummary = alwaysSummarizePrivacy || hasMasks(context);
    const privacySummary = hasSummary
      ? await privacy.scanAndSummarize(boundSets, [...files.values()].flat())
      : undefined;

    progress.stage(EXPORT_STAGES[2]);
    const downloads = await fileExport.download(workspace);
    for (const { to } of downloads) await guard.checkDownloadFolder(to);
    diagnostics.refuseIfAny();
    const written = await csvDrafts.finish(files);
    const drafts = [...written, ...downloads, ...(into ? draftSourceFiles(plan, workspace, folderOf) : [])];
    if (plan.shiftDates) drafts.push(draftExportDay(workspace.newDraft(), root, await sourceFolder?.exportDay()));
    for (const draft of written) noteTransforms(context, draft, files.get(draft.to) ?? [], note);
    const paths = drafts.map(({ to }) => to);
    const obsolete = guard.obsoleteFiles(paths);
    if (!into) obsolete.push(...filesOfExcludedObjects(context, [...paths, ...obsolete], note));
    const changes = into ? undefined : changedRows(plan, written, obsolete);
    const reports = into ? [] : reportsFromBeforeMasks(context, job, note);
    publish(state, drafts, [...obsolete, ...reports], {
      ...(sourceFolder ? await sourceFolder.origin() : { orgId: identity.id }),
      job,
      selection: selectionFingerprint(plan),
    });
    return {
      sets: summaries,
      uncovered: uncoveredOf(summaries),
      files: written.map(({ to, rows }) => ({ path: relative(root, to), rows })),
      changes,
      privacy: privacySummary,
      apiCalls: org.apiCalls,
    };
  } catch (error) {
    keep = mayResumeAfter(error);
    if (keep && plan.privacy) diagnostics.info(bundle('privacyScan').getMessage('note.startsOver'));
    throw error;
  } finally {
    await csvDrafts.close();
    privacy.close();
    workspace.close({ keep });
  }
}
