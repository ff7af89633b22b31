import { SfError } from '@salesforce/core/sfError';
import { deleteUnneededCopies } from '../load/files/replacedFiles.ts';
import type { ChangeReport } from '../load/changes/reportChanges.ts';
import type { Deletion } from '../load/delete/deletion.ts';
import type { DeleteCount, LookupCount } from '../load/model/deletes.ts';
import { earliestOrgTime } from '../load/target/recover/baseline.ts';
import { refuseLateDuplicates } from '../load/target/recover/lateDuplicates.ts';
import type { WriteContext } from '../load/target/context.ts';
import { withTargetContext } from './targetContext.ts';
import { noteChangesInPlace, withRestores } from '../load/target/temporaryChanges.ts';
import { deletedItsSource, discardTransfer, openTransfer, withTransferCleanUp, type Transfer } from './transfer.ts';
import { copiedRecords, type CopiedRecord } from '../load/results/copiedRecords.ts';
import { setResult, type SetResult } from '../load/results/counts.ts';
import { writeFailedRows } from '../load/results/failedRowsFile.ts';
import { failuresOf, type Failure } from '../load/results/failures.ts';
import type { AutomationResult } from '../load/steps/pauseAutomation.ts';
import { retriesFailedRows } from '../load/steps/resume.ts';
import { runSteps } from '../load/steps/runSteps.ts';
import { isInterruption } from '../org/faults.ts';
import { reopenSnapshot, snapshotAfterLoad } from '../load/target/snapshot.ts';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';
import type { PrivacySummary } from '../privacy/summary.ts';
import { checkImport, type CheckedImport, type CheckOptions } from './checkImport.ts';

const messages = bundle('load');

/** The `ChangeReport` is there after a dry run, and with `listChanges`. */
export type ImportResult = Partial<ChangeReport> & {
  sets: SetResult[];
  /** The counts are predicted, and nothing was changed. */
  dryRun: boolean;
  /** This run resumed an interrupted one, and counts what that one wrote as unchanged. */
  resumed: boolean;
  /** The most common causes of failed rows. */
  failures: Failure[];
  failedRowsFile?: string;
  /** What is active on the objects that the job writes or deletes. */
  automation: AutomationResult[];
  /** Set for `sf subset copy`. */
  records?: CopiedRecord[];
  /** Set if this run read a source org under masks. A resumed run reads nothing from it. */
  privacy?: PrivacySummary;
  apiCalls: number;
};

/** The rows about to be deleted from one org. */
export type DeletePreview = { org: string; counts: DeleteCount[]; clearedLookups: LookupCount[] };

export type ImportOptions = CheckOptions & {
  /** Give each cause of failure the first of its rows. */
  listExamples?: boolean;
  /** Gets what is known of a job that throws after it has begun to write. */
  onStop?: (soFar: Partial<ImportResult>) => void;
  /** Throws unless the user agrees. */
  confirm: (previews: DeletePreview[]) => Promise<void>;
  /** The same, for a load that can email real people. */
  confirmEmail: (risk: string) => Promise<void>;
};

export const IMPORT_STAGES = [messages.getMessage('stage.check'), messages.getMessage('stage.load')] as const;

/** Checks the whole job, then runs what is left of it. */
export function importSubset(context: Context, options: ImportOptions): Promise<ImportResult> {
  context.progress.stage(IMPORT_STAGES[0]);
  const dryRun = options.dryRun || context.plan.simulationMode || context.plan.validateFilesOnly;
  return withTargetContext(context, { throwaway: dryRun }, (context) => {
    const { source, restart } = options;
    const job = async (): Promise<ImportResult> => {
      const origin = source ? { org: source } : options.sourceFolder;
      const transfer = origin && (await openTransfer(context, origin, restart));
      const result = await importFiles(
        { ...context, plan: transfer?.plan ?? context.plan },
        { ...options, dryRun },
        transfer,
      );
      return { ...result, privacy: transfer?.privacy };
    };
    if (!dryRun)
      return withRestores(context, source ? [source, context.org] : [context.org], () =>
        withTransferCleanUp(context, job),
      );
    noteChangesInPlace(context);
    return job();
  });
}

async function importFiles(context: WriteContext, options: ImportOptions, transfer?: Transfer): Promise<ImportResult> {
  const checked = await checkImport(context, options, transfer);
  if (!options.dryRun) return runImport(context, options, checked, transfer);
  context.diagnostics.info(messages.getMessage('note.dryRun'));
  return resultOf(context, options, checked);
}

/** Asks the user, runs the steps with the automation paused, and ends the job. */
async function runImport(
  context: WriteContext,
  options: ImportOptions,
  checked: CheckedImport,
  transfer?: Transfer,
): Promise<ImportResult> {
  const { journal } = context;
  const { job, steps, automation, email, shiftDays, changes } = checked;
  const confirm = (deletions: Deletion[]): Promise<void> => confirmDeletes(deletions, options);
  await confirm(steps.flatMap(({ forecast }) => forecast.deletion ?? []));
  await email.confirm(options.confirmEmail);
  for (const { step } of steps) await step.assertPermitted?.(context);

  let hasBegun = false;
  let result: ImportResult | undefined;
  try {
    const { leftWorkUndone } = await automation.run(context, async () => {
      // A sender that was to be paused may have turned out to be locked.
      await email.warn(options);
      await email.confirm(options.confirmEmail);
      if (shiftDays !== undefined) journal.noteDateShift(context.plan, shiftDays);
      journal.begin(job, { isRetry: retriesFailedRows(context, job) });
      hasBegun = true;
      return withSnapshot(context, () => runSteps(context, steps, confirm));
    });

    const failedRowsFile = await writeFailedRows(context);
    result = { ...resultOf(context, options, checked), failedRowsFile };
    if (leftWorkUndone) {
      throw messages.createError('error.deleteFailed', [result.failures[0]?.error], [failedRowsFile]).setData(result);
    }
    await refuseLateDuplicates(context);
    await endJob(context, result.failures.length > 0, transfer);
    return result;
  } catch (error) {
    // Until the steps have run, the counts are partly predicted.
    if (hasBegun)
      options.onStop?.(result ?? { ...changes, failures: failuresOf(context, options), automation: automation.result });
    throw error;
  }
}

/** Reads the written records back after `work`, so that undo can tell later changes from the import's own. */
async function withSnapshot<T>(context: WriteContext, work: () => Promise<T>): Promise<T> {
  await reopenSnapshot(context);
  const startedAt = earliestOrgTime(context.org);
  const result = await work().catch(async (error: unknown) => {
    // The user may undo a stopped job instead of resuming it. The error that stopped the job is the one to report.
    const isOrgReachable = error instanceof SfError && !isInterruption(error);
    if (isOrgReachable) await snapshotAfterLoad(context, { startedAt, hasFinished: false }).catch(() => {});
    throw error;
  });
  await snapshotAfterLoad(context, { startedAt, hasFinished: true });
  return result;
}

function resultOf(
  context: WriteContext,
  { dryRun, source, sourceFolder, listExamples }: ImportOptions,
  { resumed, automation, changes }: CheckedImport,
): ImportResult {
  return {
    sets: context.plan.sets.map((set) => setResult(context, set, !dryRun)),
    dryRun,
    resumed,
    failures: failuresOf(context, { listExamples }),
    automation: automation.result,
    records: copiedRecords(context),
    apiCalls: context.org.apiCalls + ((source ?? sourceFolder?.org)?.apiCalls ?? 0),
    ...changes,
  };
}

async function endJob(context: WriteContext, hasFailedRows: boolean, transfer?: Transfer): Promise<void> {
  const { journal } = context;
  // The failed rows exist only in the transfer folder, so the next run must resume with it, and not export again.
  if (hasFailedRows && transfer && deletedItsSource(journal.job!)) return;
  journal.transaction(() => {
    journal.update({ ended: true, hasFailedRows, rowsNotLoaded: context.stage.totals.notLoaded });
    journal.finalizeUndoLog();
  });
  if (transfer && !hasFailedRows) discardTransfer(context, transfer);
  await deleteUnneededCopies(context);
}

async function confirmDeletes(deletions: Deletion[], { confirm }: ImportOptions): Promise<void> {
  const previews = deletions
    .map(({ context, list }) => ({
      org: context.org.name,
      counts: list.counts(),
      clearedLookups: list.clearedLookups(),
    }))
    .filter(({ counts }) => counts.length > 0);
  if (previews.length > 0) await confirm(previews);
}
