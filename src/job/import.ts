import { SfError } from '@salesforce/core';
import { recoverInterruptedExport, type ExportNote } from '../csv/publish.ts';
import { deleteUnneededCopies } from '../load/files/replacedFiles.ts';
import { sameOrg, wrongOrg } from '../load/check/guards.ts';
import type { Deletion } from '../load/delete/deletion.ts';
import type { DeleteCount, LookupCount } from '../load/model/deletes.ts';
import {
  disownLateDuplicates,
  findLateDuplicates,
  refuseLateDuplicates,
} from '../load/target/recover/lateDuplicates.ts';
import { lateDuplicatesError } from '../load/target/recover/errors.ts';
import { withRun, type Run } from '../load/run.ts';
import { noteChangesInPlace, withRestores } from '../load/target/temporaryChanges.ts';
import { deletedItsSource, discardTransfer, openTransfer, withTransferCleanUp, type Transfer } from './transfer.ts';
import { importSteps, type StepOptions } from './importSteps.ts';
import { checkAllowance } from '../load/check/limits.ts';
import { setResult, type SetResult } from '../load/results/counts.ts';
import { failuresOf, writeFailedRows, type Failure } from '../load/results/failures.ts';
import { checkSteps } from '../load/steps/checkSteps.ts';
import { jobFingerprint, resumeOrBegin } from '../load/steps/resume.ts';
import { runSteps } from '../load/steps/runSteps.ts';
import { isInterruption } from '../org/faults.ts';
import { reopenSnapshot, snapshotAfterLoad } from '../load/target/snapshot.ts';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';

const messages = bundle('load');

export type ImportResult = {
  sets: SetResult[];
  /** The counts are predicted, and nothing was changed. */
  dryRun: boolean;
  /** This run resumed an interrupted one, and counts what that one wrote as unchanged. */
  resumed: boolean;
  /** The most common causes of failed rows. */
  failures: Failure[];
  failedRowsFile?: string;
  apiCalls: number;
};

/** The rows about to be deleted from one org. */
export type DeletePreview = { username: string; counts: DeleteCount[]; clearedLookups: LookupCount[] };

export type ImportOptions = StepOptions & {
  dryRun: boolean;
  strict: boolean;
  restart: boolean;
  resendUnknown: boolean;
  /** Throws unless the user agrees. */
  confirm: (previews: DeletePreview[]) => Promise<void>;
};

export const IMPORT_STAGES = [messages.getMessage('stage.check'), messages.getMessage('stage.load')] as const;

/** Checks the whole job, then runs what is left of it. */
export function importSubset(context: Context, options: ImportOptions): Promise<ImportResult> {
  context.progress.stage(IMPORT_STAGES[0]);
  const dryRun = options.dryRun || context.plan.simulationMode || context.plan.validateFilesOnly;
  return withRun(context, { throwaway: dryRun }, (run) => {
    const { source, restart } = options;
    const job = async (): Promise<ImportResult> => {
      const transfer = source && (await openTransfer(run, source, restart));
      return importFiles({ ...run, plan: transfer?.plan ?? run.plan }, { ...options, dryRun }, transfer);
    };
    if (!dryRun) return withRestores(run, source ? [source, run.org] : [run.org], () => withTransferCleanUp(run, job));
    noteChangesInPlace(run);
    return job();
  });
}

async function importFiles(run: Run, options: ImportOptions, transfer?: Transfer): Promise<ImportResult> {
  const { journal, diagnostics } = run;
  const note = recoverInterruptedExport(run.state);
  const sourceOrgId = (await options.source?.identity())?.id;
  journal.idMap.isIgnored = options.restart;
  const { job, resumed } = resumeOrBegin(run, jobFingerprint(run, sourceOrgId ?? note?.stamp));
  if (!options.restart) await recoverEarlierRuns(run, options);

  const steps = await importSteps(run, job, options);
  const checked = await checkSteps(run, steps, { note, skipStorageCheck: options.skipStorageCheck });
  const target = await run.org.identity();
  const intoSource = originsOfChanges(run, sourceOrgId, note).some((orgId) => sameOrg(orgId, target.id));
  const refusal = wrongOrg(target, options.allowedOrgs, intoSource);
  if (refusal) diagnostics.error(refusal);
  if (options.strict && diagnostics.hasLosses) {
    diagnostics.error(messages.createError('error.strict', [diagnostics.warnings.join('\n')]));
  }
  diagnostics.refuseIfAny();
  await checkAllowance(run);
  if (options.dryRun) {
    diagnostics.info(messages.getMessage('note.dryRun'));
    return resultOf(run, options, resumed);
  }

  const confirm = (deletions: Deletion[]): Promise<void> => confirmDeletes(deletions, options);
  await confirm(checked.flatMap(({ forecast }) => forecast.deletion ?? []));
  for (const { step } of checked) await step.assertPermitted?.(run);
  journal.begin({ ...job, intoSource: job.intoSource || intoSource, transferFolder: transfer?.folderName });
  const { leftWorkUndone } = await withSnapshot(run, () => runSteps(run, checked, confirm));

  const failedRowsFile = await writeFailedRows(run);
  const result = { ...resultOf(run, options, resumed), failedRowsFile };
  if (leftWorkUndone) {
    throw messages.createError('error.deleteFailed', [result.failures[0]?.error], [failedRowsFile]).setData(result);
  }
  await refuseLateDuplicates(run);
  await endJob(run, result.failures.length > 0, transfer);
  return result;
}

/** Reads the written records back after `work`, so that undo can tell later changes from the import's own. */
async function withSnapshot<T>(run: Run, work: () => Promise<T>): Promise<T> {
  await reopenSnapshot(run);
  const result = await work().catch(async (error: unknown) => {
    // The user may undo a stopped job instead of resuming it. The error that stopped the job is the one to report.
    const isOrgReachable = error instanceof SfError && !isInterruption(error);
    if (isOrgReachable) await snapshotAfterLoad(run).catch(() => {});
    throw error;
  });
  await snapshotAfterLoad(run);
  return result;
}

function resultOf(run: Run, { dryRun, source }: ImportOptions, resumed: boolean): ImportResult {
  return {
    sets: run.plan.sets.map((set) => setResult(run, set, !dryRun)),
    dryRun,
    resumed,
    failures: failuresOf(run),
    apiCalls: run.org.apiCalls + (source?.apiCalls ?? 0),
  };
}

async function endJob(run: Run, hasFailedRows: boolean, transfer?: Transfer): Promise<void> {
  const { journal } = run;
  // The failed rows exist only in the transfer folder, so the next run must resume with it, and not export again.
  if (hasFailedRows && transfer && deletedItsSource(journal.job!)) return;
  journal.transaction(() => {
    journal.update({ ended: true, hasFailedRows });
    journal.finalizeUndoLog();
  });
  if (transfer && !hasFailedRows) discardTransfer(run, transfer);
  await deleteUnneededCopies(run);
}

/** Finds out what became of the inserts that earlier runs got no response to. */
async function recoverEarlierRuns(run: Run, { resendUnknown, dryRun }: ImportOptions): Promise<void> {
  await run.writer.reconcileEarlierRuns({ resendUnknown });
  if (resendUnknown) await disownLateDuplicates(run);
  const duplicates = dryRun ? await findLateDuplicates(run) : [];
  if (duplicates.length > 0) run.diagnostics.warn(lateDuplicatesError(duplicates).message);
}

/** The ids of the orgs that the job's rows came from. None if the job only updates, which is safe in any of them. */
function originsOfChanges({ stage, state }: Run, sourceOrgId: string | undefined, note?: ExportNote): string[] {
  const deletes = stage.deletes.namedCount > 0;
  const inserting = stage.tables.filter((table) => stage.totals.withAction(table, 'insert') > 0);
  if (!deletes && inserting.length === 0) return [];
  if (sourceOrgId) return [sourceOrgId];
  const isInvolved = (path: string): boolean =>
    deletes ? !path.startsWith(state.dir) : inserting.some((table) => table.path === path);
  return Object.entries(note?.files ?? {}).flatMap(([path, { orgId }]) => (isInvolved(path) ? orgId : []));
}

async function confirmDeletes(deletions: Deletion[], { confirm }: ImportOptions): Promise<void> {
  const previews = deletions
    .map(({ context, list }) => ({
      username: context.org.username,
      counts: list.counts(),
      clearedLookups: list.clearedLookups(),
    }))
    .filter(({ counts }) => counts.length > 0);
  if (previews.length > 0) await confirm(previews);
}
