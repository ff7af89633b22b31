// An import from an org or a source folder exports into a transfer folder in `.subset/`, and loads those files. If the job deletes from the
// org that it read, the folder is the only copy of those records, and is removed only when they are all back in the org.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { writeFileAtomically } from '../core/atomicFile.ts';
import { bundle } from '../core/messages.ts';
import { jobFingerprint } from '../load/steps/resume.ts';
import type { Job } from '../load/store/journal/jobStore.ts';
import type { CheckContext } from '../load/target/context.ts';
import type { OrgClient } from '../org/client.ts';
import type { Plan } from '../plan/plan.ts';
import { exportSubset, type ExportResult } from './export.ts';

const messages = bundle('transfer');

/** Holds the fingerprint of the job that the folder was exported for. It is written last, and removed first. */
const LABEL = 'job';
/** What the export said of each field's treatment, for the result of a resumed job. */
const PRIVACY_SUMMARY = 'privacy.json';
/** Marks a folder as the only copy. Its text tells the user so. */
const ONLY_COPY_MARK = 'only-copy.txt';

/** The plan with its sets pointed at the exported files, and the name of their folder. */
export type Transfer = { plan: Plan; folderName: string; fingerprint: string; privacy?: ExportResult['privacy'] };

/** With `folders`, the records come from those, and the org gives only its describes. */
export type TransferSource = { org: OrgClient; folders?: string[] };

/** Whether the job has deleted from the org that its rows were exported from. */
export const deletedItsSource = (job: Job): boolean => job.intoSource === true && job.deleting !== undefined;

/** An interrupted job resumes with the files that it began with, whatever has become of the source since. */
export async function openTransfer(context: CheckContext, source: TransferSource, restart: boolean): Promise<Transfer> {
  const { plan, state, journal, diagnostics } = context;
  const orgId = (await context.org.identity()).id;
  const fingerprint = jobFingerprint(context, source.folders?.join() ?? (await source.org.identity()).id);
  const unfinished = restart || journal.job?.ended ? undefined : journal.job;
  const transferIn = (folderName: string, root: string): Transfer => ({
    plan: withFilesIn(root, plan),
    folderName,
    fingerprint,
  });
  if (unfinished) {
    const name = folderNameOf(unfinished, orgId);
    const folder = join(state.dir, name);
    const isComplete = labelOf(folder) === unfinished.fingerprint;
    if (isComplete && unfinished.fingerprint === fingerprint)
      return { ...transferIn(name, folder), privacy: privacyOf(folder) };
    const hadTransferFolder = isComplete || unfinished.transferFolder !== undefined;
    if (hadTransferFolder && deletedItsSource(unfinished)) {
      // A new export would find the records gone, and the job would succeed with none of them.
      const refusal = messages.createError(isComplete ? 'error.onlyCopy' : 'error.onlyCopyMissing', [folder]);
      if (!state.isThrowaway) throw refusal;
      diagnostics.warn(messages.getMessage('warning.wouldBeRefused', [refusal.message]));
    }
  }
  const name = freeFolderName(context, orgId);
  const { privacy } = await exportInto(context, source, state.path(name), restart);
  if (privacy) writeFileAtomically(state.path(name, PRIVACY_SUMMARY), JSON.stringify(privacy));
  writeFileAtomically(state.path(name, LABEL), fingerprint);
  return { ...transferIn(name, state.path(name)), privacy };
}

/**
 * For verify: exports the source as it is today, and returns the plan pointed at those files. Verify's state is a
 * throwaway copy, so the files go when it ends.
 */
export async function exportForComparison(context: CheckContext, source: TransferSource): Promise<Plan> {
  const folder = context.state.path('comparison');
  await exportInto(context, source, folder, true);
  return withFilesIn(folder, context.plan);
}

function withFilesIn(root: string, plan: Plan): Plan {
  return { ...plan, sets: plan.sets.map((set) => ({ ...set, folder: join(root, relative(plan.dir, set.folder)) })) };
}

/** Runs an import or an undo, and then removes the transfer folders that are needed no more. */
export async function withTransferCleanUp<T>(context: CheckContext, work: () => Promise<T>): Promise<T> {
  const orgId = (await context.org.identity()).id;
  const { job } = context.journal;
  // The mark outlasts the job, which `work` may replace.
  if (job && !job.ended && deletedItsSource(job)) {
    const folder = context.state.path(folderNameOf(job, orgId));
    if (labelOf(folder) === job.fingerprint)
      writeFileAtomically(join(folder, ONLY_COPY_MARK), `${messages.getMessage('onlyCopyMark')}\n`);
  }
  try {
    return await work();
  } finally {
    cleanUp(context, orgId);
  }
}

/** Call when the job has loaded every row of its transfer folder. */
export function discardTransfer({ state }: CheckContext, { folderName }: Transfer): void {
  remove(state.path(folderName));
}

function cleanUp({ state, journal, diagnostics }: CheckContext, orgId: string): void {
  const { job } = journal;
  for (const name of readdirSync(state.path()).filter((candidate) => candidate.startsWith(`transfer-${orgId}`))) {
    const folder = state.path(name);
    const belongsToJob = job && name === folderNameOf(job, orgId) && labelOf(folder) === job.fingerprint;
    if (belongsToJob && (!job.ended || job.hasFailedRows)) continue;
    if (existsSync(join(folder, ONLY_COPY_MARK))) diagnostics.info(messages.getMessage('note.onlyCopyKept', [folder]));
    else remove(folder);
  }
}

async function exportInto(
  context: CheckContext,
  source: TransferSource,
  into: string,
  restart: boolean,
): Promise<ExportResult> {
  const showDetail = (text: string): void => context.progress.detail(text);
  remove(into);
  const ofSource = { ...context, org: source.org, progress: { stage: showDetail, detail: showDetail } };
  const result = await exportSubset(ofSource, context.state, { into, restart, sourceFolders: source.folders });
  mkdirSync(into, { recursive: true });
  return result;
}

/** A new export replaces no finished one: the run may yet be refused, and the earlier job resumed. */
function freeFolderName({ state }: CheckContext, orgId: string): string {
  let name = `transfer-${orgId}`;
  for (let number = 2; existsSync(state.path(name, LABEL)); number++) name = `transfer-${orgId}-${number}`;
  return name;
}

/** A job of release 0.1.0 does not name its folder. */
const folderNameOf = (job: Job, orgId: string): string => job.transferFolder ?? `transfer-${orgId}`;

const labelOf = (folder: string): string | undefined =>
  existsSync(join(folder, LABEL)) ? readFileSync(join(folder, LABEL), 'utf8') : undefined;

function privacyOf(folder: string): Transfer['privacy'] {
  const path = join(folder, PRIVACY_SUMMARY);
  return existsSync(path) ? (JSON.parse(readFileSync(path, 'utf8')) as Transfer['privacy']) : undefined;
}

function remove(folder: string): void {
  for (const name of [ONLY_COPY_MARK, LABEL]) rmSync(join(folder, name), { force: true });
  rmSync(folder, { recursive: true, force: true });
}
