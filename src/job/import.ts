import { SfError } from '@salesforce/core';
import { originOfFolders, recoverInterruptedExport, type ExportNote } from '../csv/publish.ts';
import { deleteUnneededCopies } from '../load/files/replacedFiles.ts';
import { reportChanges, type ChangeReport } from '../load/changes/reportChanges.ts';
import { noteChangedSelection } from '../load/check/changedSelection.ts';
import { isSameOrg, refusalForOrg, reportRefusal } from '../load/check/guards.ts';
import type { Deletion } from '../load/delete/deletion.ts';
import type { DeleteCount, LookupCount } from '../load/model/deletes.ts';
import {
  disownLateDuplicates,
  findLateDuplicates,
  refuseLateDuplicates,
} from '../load/target/recover/lateDuplicates.ts';
import { lateDuplicatesError } from '../load/target/recover/errors.ts';
import type { WriteContext } from '../load/target/context.ts';
import { withTargetContext } from './targetContext.ts';
import { noteChangesInPlace, withRestores } from '../load/target/temporaryChanges.ts';
import {
  deletedItsSource,
  discardTransfer,
  openTransfer,
  withTransferCleanUp,
  type Transfer,
  type TransferSource,
} from './transfer.ts';
import { importSteps, type StepOptions } from './importSteps.ts';
import { EmailCheck } from '../load/check/email.ts';
import { checkAllowance } from '../load/check/limits.ts';
import { refuseUnacceptedWarnings } from '../load/check/strict.ts';
import { copiedRecords, type CopiedRecord } from '../load/results/copiedRecords.ts';
import { shiftDaysOf } from '../load/read/dateShift.ts';
import { setResult, type SetResult } from '../load/results/counts.ts';
import { writeFailedRows } from '../load/results/failedRowsFile.ts';
import { failuresOf, type Failure } from '../load/results/failures.ts';
import { checkSteps } from '../load/steps/checkSteps.ts';
import { jobScopeOf } from '../load/steps/jobScope.ts';
import { PauseAutomation, type AutomationResult } from '../load/steps/pauseAutomation.ts';
import { jobFingerprint, resumeOrBegin } from '../load/steps/resume.ts';
import { runSteps } from '../load/steps/runSteps.ts';
import { isInterruption } from '../org/faults.ts';
import { switchesAutomation } from '../load/target/orgChanges.ts';
import { noteChildrenOfInterruptedRun, reopenSnapshot, snapshotAfterLoad } from '../load/target/snapshot.ts';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';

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
  privacy?: Transfer['privacy'];
  apiCalls: number;
};

/** The rows about to be deleted from one org. */
export type DeletePreview = { username: string; counts: DeleteCount[]; clearedLookups: LookupCount[] };

export type ImportOptions = StepOptions & {
  sourceFolder?: TransferSource;
  /** Report the predicted changes of a real run too, as a dry run does. */
  listChanges?: boolean;
  /** Give each cause of failure the first of its rows. */
  listExamples?: boolean;
  /** Gets what is known of a job that throws after it has begun to write. */
  onStop?: (soFar: Partial<ImportResult>) => void;
  strict: boolean;
  restart: boolean;
  resendUnknown: boolean;
  pauseAutomation?: boolean;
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
  const { journal, diagnostics } = context;
  const automation = new PauseAutomation(context, options.pauseAutomation);
  const note = recoverInterruptedExport(context.state);
  const sourceOrgId = (await options.source?.identity())?.id ?? originOfFolders(options.sourceFolder?.folders ?? []);
  journal.idMap.isIgnored = options.restart;
  journal.orgChanges.isPausing = options.pauseAutomation === true || switchesAutomation(context.plan);
  const { job, resumed } = resumeOrBegin(context, transfer?.fingerprint ?? jobFingerprint(context, note?.stamp));
  if (!transfer) noteChangedSelection(context, note);
  if (!options.restart) await recoverEarlierRuns(context, options);

  const steps = await importSteps(context, job, options);
  const shiftDays = shiftDaysOf(context, { asLastImport: resumed });
  const checked = await checkSteps(context, steps, { note, shiftDays, skipStorageCheck: options.skipStorageCheck });
  await automation.check(jobScopeOf(context, checked));
  const target = await context.org.identity();
  const intoSource = originsOfChanges(context, sourceOrgId, note).some((orgId) => isSameOrg(orgId, target.id));
  reportRefusal(diagnostics, refusalForOrg(target, options.allowedOrgs, intoSource), options);
  if (options.strict) refuseUnacceptedWarnings(context);
  diagnostics.refuseIfAny();
  await checkAllowance(context);
  const forecasts = checked.map(({ forecast }) => forecast);
  const changes = options.dryRun || options.listChanges ? await reportChanges(context, forecasts) : undefined;
  const email = new EmailCheck(context, automation.items);
  await email.warn(options);
  if (options.dryRun) {
    diagnostics.info(messages.getMessage('note.dryRun'));
    return { ...resultOf(context, options, resumed, automation), ...changes };
  }

  const confirm = (deletions: Deletion[]): Promise<void> => confirmDeletes(deletions, options);
  await confirm(forecasts.flatMap(({ deletion }) => deletion ?? []));
  await email.confirm(options.confirmEmail);
  for (const { step } of checked) await step.assertPermitted?.(context);
  let hasBegun = false;
  let result: ImportResult | undefined;
  try {
    const { leftWorkUndone } = await automation.run(context, async () => {
      // A sender that was to be paused may have turned out to be locked.
      await email.warn(options);
      await email.confirm(options.confirmEmail);
      if (shiftDays !== undefined) journal.noteDateShift(context.plan, shiftDays);
      journal.begin({ ...job, intoSource: job.intoSource || intoSource, transferFolder: transfer?.folderName });
      hasBegun = true;
      return withSnapshot(context, () => runSteps(context, checked, confirm));
    });

    const failedRowsFile = await writeFailedRows(context);
    result = { ...resultOf(context, options, resumed, automation), ...changes, failedRowsFile };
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
  const result = await work().catch(async (error: unknown) => {
    // The user may undo a stopped job instead of resuming it. The error that stopped the job is the one to report.
    const isOrgReachable = error instanceof SfError && !isInterruption(error);
    if (isOrgReachable) await snapshotAfterLoad(context, { hasFinished: false }).catch(() => {});
    throw error;
  });
  await snapshotAfterLoad(context, { hasFinished: true });
  return result;
}

function resultOf(
  context: WriteContext,
  { dryRun, source, sourceFolder, listExamples }: ImportOptions,
  resumed: boolean,
  automation: PauseAutomation,
): ImportResult {
  return {
    sets: context.plan.sets.map((set) => setResult(context, set, !dryRun)),
    dryRun,
    resumed,
    failures: failuresOf(context, { listExamples }),
    automation: automation.result,
    records: copiedRecords(context),
    apiCalls: context.org.apiCalls + ((source ?? sourceFolder?.org)?.apiCalls ?? 0),
  };
}

async function endJob(context: WriteContext, hasFailedRows: boolean, transfer?: Transfer): Promise<void> {
  const { journal } = context;
  // The failed rows exist only in the transfer folder, so the next run must resume with it, and not export again.
  if (hasFailedRows && transfer && deletedItsSource(journal.job!)) return;
  journal.transaction(() => {
    journal.update({ ended: true, hasFailedRows });
    journal.finalizeUndoLog();
  });
  if (transfer && !hasFailedRows) discardTransfer(context, transfer);
  await deleteUnneededCopies(context);
}

/** Finds out what became of the inserts that earlier runs got no response to, and what automation added to them. */
async function recoverEarlierRuns(context: WriteContext, { resendUnknown, dryRun }: ImportOptions): Promise<void> {
  await context.writer.reconcileEarlierRuns({ resendUnknown });
  if (resendUnknown) await disownLateDuplicates(context);
  if (context.journal.job?.ended === false) await noteChildrenOfInterruptedRun(context);
  const duplicates = dryRun ? await findLateDuplicates(context) : [];
  if (duplicates.length > 0)
    context.diagnostics.warn(messages.getMessage('warning.lateDuplicates', [lateDuplicatesError(duplicates).message]));
}

/** The ids of the orgs that the job's rows came from. None if the job only updates, which is safe in any of them. */
function originsOfChanges(
  { stage, state }: WriteContext,
  sourceOrgId: string | undefined,
  note?: ExportNote,
): string[] {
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
