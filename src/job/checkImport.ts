import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { originsOf, recoverInterruptedExport, type ExportNote } from '../csv/publish.ts';
import { reportChanges, type ChangeReport } from '../load/changes/reportChanges.ts';
import { noteChangedSelection } from '../load/check/changedSelection.ts';
import { isSameOrg, refusalForOrg, reportRefusal } from '../load/check/guards.ts';
import { disownLateDuplicates, findLateDuplicates } from '../load/target/recover/lateDuplicates.ts';
import { lateDuplicatesError } from '../load/target/recover/errors.ts';
import type { WriteContext } from '../load/target/context.ts';
import type { Transfer, TransferSource } from './transfer.ts';
import { importSteps, type StepOptions } from './importSteps.ts';
import { EmailCheck } from '../load/check/email.ts';
import { checkAllowance } from '../load/check/limits.ts';
import { refuseUnacceptedWarnings } from '../load/check/strict.ts';
import { shiftDaysOf } from '../load/read/dateShift.ts';
import { checkSteps, type CheckedStep } from '../load/steps/checkSteps.ts';
import { jobScopeOf } from '../load/steps/jobScope.ts';
import { PauseAutomation } from '../load/steps/pauseAutomation.ts';
import { jobFingerprint, resumeOrBegin } from '../load/steps/resume.ts';
import { switchesAutomation } from '../load/target/orgChanges.ts';
import { noteChildrenOfInterruptedRun } from '../load/target/snapshot.ts';
import { bundle } from '../core/messages.ts';
import type { Job } from '../load/store/journal/jobStore.ts';

const messages = bundle('load');

export type CheckOptions = StepOptions & {
  sourceFolder?: TransferSource;
  /** Report the predicted changes of a real run too, as a dry run does. */
  listChanges?: boolean;
  strict: boolean;
  restart: boolean;
  resendUnknown: boolean;
  pauseAutomation?: boolean;
};

/** An import that has passed its check, and has changed nothing yet. */
export type CheckedImport = {
  job: Job;
  resumed: boolean;
  steps: CheckedStep[];
  automation: PauseAutomation;
  email: EmailCheck;
  /** The days by which dates are moved, if the plan shifts them. */
  shiftDays?: number;
  changes?: ChangeReport;
};

/** Checks all that is left of the job, and throws if anything refuses it. */
export async function checkImport(
  context: WriteContext,
  options: CheckOptions,
  transfer?: Transfer,
): Promise<CheckedImport> {
  const { journal, diagnostics } = context;
  const automation = new PauseAutomation(context, options.pauseAutomation);
  const note = recoverInterruptedExport(context.state);
  const sourceOrgIds = options.source ? [(await options.source.identity()).id] : originsOfTransfer(transfer, note);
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
  const intoSource = originsOfChanges(context, sourceOrgIds, note).some((orgId) => isSameOrg(orgId, target.id));
  reportRefusal(diagnostics, refusalForOrg(target, options.allowedOrgs, intoSource), options);
  if (options.strict) refuseUnacceptedWarnings(context);
  diagnostics.refuseIfAny();
  await checkAllowance(context);

  const forecasts = checked.map(({ forecast }) => forecast);
  const changes = options.dryRun || options.listChanges ? await reportChanges(context, forecasts) : undefined;
  const email = new EmailCheck(context, automation.items);
  await email.warn(options);
  const nextJob = { ...job, intoSource: job.intoSource || intoSource, transferFolder: transfer?.folderName };
  return { job: nextJob, resumed, steps: checked, automation, email, shiftDays, changes };
}

/** Finds out what became of the inserts that earlier runs got no response to, and what automation added to them. */
async function recoverEarlierRuns(context: WriteContext, { resendUnknown, dryRun }: CheckOptions): Promise<void> {
  await context.writer.reconcileEarlierRuns({ resendUnknown });
  if (resendUnknown) await disownLateDuplicates(context);
  if (context.journal.job?.ended === false) await noteChildrenOfInterruptedRun(context);
  const duplicates = dryRun ? await findLateDuplicates(context) : [];
  if (duplicates.length > 0)
    context.diagnostics.warn(messages.getMessage('warning.lateDuplicates', [lateDuplicatesError(duplicates).message]));
}

/** The ids of the orgs that the job's rows came from. None if the job only updates, which is safe in any of them. */
function originsOfChanges({ stage, state }: WriteContext, sourceOrgIds: string[], note?: ExportNote): string[] {
  const deletes = stage.deletes.namedCount > 0;
  const inserting = stage.tables.filter((table) => stage.totals.withAction(table, 'insert') > 0);
  if (!deletes && inserting.length === 0) return [];
  if (sourceOrgIds.length > 0) return sourceOrgIds;
  const isInvolved = (path: string): boolean =>
    deletes ? !path.startsWith(state.dir) : inserting.some((table) => table.path === path);
  return originsOfFiles(note, isInvolved);
}

/** The export from a source folder has noted which orgs that folder's rows came from. */
function originsOfTransfer(transfer?: Transfer, note?: ExportNote): string[] {
  const folders = transfer?.plan.sets.map(({ folder }) => folder) ?? [];
  return originsOfFiles(note, (path) => folders.includes(dirname(path)) && existsSync(path));
}

const originsOfFiles = (note: ExportNote | undefined, isWanted: (path: string) => boolean): string[] =>
  originsOf(Object.entries(note?.files ?? {}).flatMap(([path, file]) => (isWanted(path) ? [file] : [])));
