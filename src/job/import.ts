import { settleExport, type ExportNote } from '../csv/publish.ts';
import { forgetReplaced } from '../load/files/replaced.ts';
import { sameOrg, wrongOrg } from '../load/check/guards.ts';
import { checkAllowance, checkJob, type CheckedJob } from '../load/check/job.ts';
import type { Deletion } from '../load/delete/deletion.ts';
import type { DeleteCount, LookupCount } from '../load/model/deletes.ts';
import { checkSourceDeletion, deleteFromSource } from '../load/delete/source.ts';
import { disownLateDuplicates, findLateDuplicates, refuseLateDuplicates } from '../load/lateDuplicates.ts';
import { lateDuplicatesError } from '../load/target/recover/errors.ts';
import { failuresOf, resultOf, writeFailedRows, type Failure, type SetResult } from '../load/results.ts';
import { fingerprintOf, resumeOrBegin } from '../load/resume.ts';
import { withRun, type Run } from '../load/run.ts';
import { checkHardDelete, runSteps } from '../load/runSteps.ts';
import { noteChangesInPlace, withRestores } from '../load/target/temporaryChanges.ts';
import { deletedItsSource, discardTransfer, openTransfer, withTransferCleanUp, type Transfer } from './transfer.ts';
import { reopenSnapshot, snapshotAfterLoad } from '../load/target/snapshot.ts';
import { bundle } from '../core/messages.ts';
import type { OrgClient } from '../org/client.ts';
import type { Context } from '../org/context.ts';

const messages = bundle('load');

export type ImportResult = {
  sets: SetResult[];
  /** The counts are those foreseen, and nothing was changed. */
  dryRun: boolean;
  /** This run went on from an interrupted one, and counts what that one wrote as unchanged. */
  resumed: boolean;
  /** The commonest causes of failed rows. */
  failures: Failure[];
  failedRowsFile?: string;
  apiCalls: number;
};

/** The rows about to be deleted from one org. */
export type DeletePreview = { username: string; counts: DeleteCount[]; clearedLookups: LookupCount[] };

export type ImportOptions = {
  source?: OrgClient;
  dryRun: boolean;
  strict: boolean;
  restart: boolean;
  resendUnknown: boolean;
  deleteSource: boolean;
  allowedOrgs: string[];
  /** Throws unless the user agrees. */
  confirm: (previews: DeletePreview[]) => Promise<void>;
};

export const IMPORT_STAGES = [messages.getMessage('stage.check'), messages.getMessage('stage.load')] as const;

const ORG_STILL_ANSWERS = /^(StorageFull|UnknownRows|ConfirmationNeeded|Declined)Error$/;

/** Checks the whole job, then runs what is left of it. */
export function importSubset(context: Context, options: ImportOptions): Promise<ImportResult> {
  context.progress.stage(IMPORT_STAGES[0]);
  const dryRun = options.dryRun || context.plan.simulationMode || context.plan.validateFilesOnly;
  return withRun(context, { throwaway: dryRun }, (run) => {
    const { source, restart } = options;
    const job = async (): Promise<ImportResult> => {
      const transfer = source && (await openTransfer(run, source, restart));
      return importFiles(transfer?.run ?? run, { ...options, dryRun }, transfer);
    };
    if (!dryRun) return withRestores(run, source ? [source, run.org] : [run.org], () => withTransferCleanUp(run, job));
    noteChangesInPlace(run);
    return job();
  });
}

async function importFiles(run: Run, options: ImportOptions, transfer?: Transfer): Promise<ImportResult> {
  const { plan, journal, diagnostics, org } = run;
  const { source, dryRun } = options;
  const note = settleExport(run.state);
  const origin = source ? (await source.identity()).id : note?.stamp;
  journal.ignoreMap = options.restart;
  const { job, steps, resumed } = resumeOrBegin(run, fingerprintOf(run, origin));
  if (!options.restart) await recoverEarlierRuns(run, options);

  const checked = await checkJob(run, steps, { note, resumedStep: job.deleting?.step });
  const fromSource = await checkSourceDeletes(run, options);
  if (await guard(run, checked, options, note)) job.intoSource = true;
  if (options.strict && diagnostics.hasLosses)
    diagnostics.error(messages.createError('error.strict', [diagnostics.warnings.join('\n')]));
  diagnostics.refuseIfAny();
  if (dryRun) diagnostics.info(messages.getMessage('note.dryRun'));
  await checkAllowance(run);
  const result = (ran: boolean): ImportResult => ({
    sets: plan.sets.map((set) => resultOf(run, set, ran)),
    ...{ dryRun, resumed, failures: failuresOf(run), apiCalls: org.apiCalls + (source?.apiCalls ?? 0) },
  });
  if (dryRun) return result(false);

  const confirm = (deletions: Deletion[]): Promise<void> => confirmDeletes(deletions, options);
  await confirm([...checked.deletions.values(), ...(fromSource ? [fromSource] : [])]);
  await checkHardDelete(run, steps);
  journal.begin({ ...job, transferFolder: transfer?.folderName });
  await reopenSnapshot(run);
  const { stoppedEarly } = await runSteps(run, steps, checked, confirm).catch(async (error: unknown) => {
    // The user may undo the job in place of resuming it.
    if (ORG_STILL_ANSWERS.test((error as Error).name)) await snapshotAfterLoad(run).catch(() => {});
    throw error;
  });
  await snapshotAfterLoad(run);
  if (fromSource && failuresOf(run).length === 0) await deleteFromSource(run, fromSource.context.org, confirm);
  const failedRowsFile = await writeFailedRows(run);
  const final = { ...result(true), failedRowsFile };
  if (stoppedEarly)
    throw messages.createError('error.deleteFailed', [final.failures[0]?.error], [failedRowsFile]).setData(final);
  await refuseLateDuplicates(run);
  await endJob(run, final.failures.length > 0, transfer);
  return final;
}

async function endJob(run: Run, hasFailedRows: boolean, transfer?: Transfer): Promise<void> {
  const { journal } = run;
  // The failed rows exist only in the transfer folder, so the next run must resume with it, and not export again.
  if (hasFailedRows && transfer && deletedItsSource(journal.job!)) return;
  journal.db.transaction(() => {
    journal.update({ ended: true, hasFailedRows });
    journal.finalizeUndoLog();
  });
  if (transfer && !hasFailedRows) discardTransfer(transfer);
  await forgetReplaced(run);
}

/** Finds out what became of the inserts that earlier runs got no response to. */
async function recoverEarlierRuns(run: Run, { resendUnknown, dryRun }: ImportOptions): Promise<void> {
  await run.writer.reconcileEarlierRuns({ resendUnknown });
  if (resendUnknown) await disownLateDuplicates(run);
  const duplicates = dryRun ? await findLateDuplicates(run) : [];
  if (duplicates.length > 0) run.diagnostics.warn(lateDuplicatesError(duplicates).message);
}

async function checkSourceDeletes(
  run: Run,
  { source, deleteSource, allowedOrgs }: ImportOptions,
): Promise<Deletion | undefined> {
  const entry = run.plan.sets.flatMap(({ entries }) => entries).find(({ operation }) => operation === 'DeleteSource');
  if (!entry) return undefined;
  if (!source || !deleteSource)
    return void run.diagnostics.error(messages.createError('error.deleteSourceNotAsked', [entry.place]));
  const refusal = wrongOrg(await source.identity(), allowedOrgs);
  if (refusal) run.diagnostics.error(refusal);
  return checkSourceDeletion(run, source);
}

/** Refuses the wrong org, and says whether the target is the org that the job's rows came from. */
async function guard(run: Run, { deletions }: CheckedJob, options: ImportOptions, note?: ExportNote): Promise<boolean> {
  const { stage, diagnostics, state } = run;
  const deletes = [...deletions.values()].some((deletion) => deletion.list.size > 0);
  const inserting = stage.tables.filter((table) => stage.count(table, "r.action = 'insert'") > 0);
  const exported = Object.keys(note?.files ?? {}).filter((path) => !path.startsWith(state.dir));
  const paths = deletes ? exported : inserting.map(({ path }) => path ?? '');
  const origins = options.source
    ? [(await options.source.identity()).id]
    : paths.flatMap((path) => note?.files[path]?.orgId ?? []);
  const target = await run.org.identity();
  const isSource = (deletes || inserting.length > 0) && origins.some((id) => sameOrg(id, target.id));
  const refusal = wrongOrg(target, options.allowedOrgs, isSource);
  if (refusal) diagnostics.error(refusal);
  return isSource;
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
