import { deleteListFile, fileOfOtherOrgWarning, findListFiles, type ListFile } from '../automation/listFile.ts';
import { nameOf } from '../automation/pauseList.ts';
import { describeFailures, restoreFromFile, restorePause, type Restoration } from '../automation/restore.ts';
import { bundle } from '../core/messages.ts';
import { State } from '../core/state.ts';
import { Journal } from '../load/store/journal.ts';
import { hasJournalFile } from '../load/store/journal/journalFile.ts';
import type { Context } from '../org/context.ts';
import { isInterruption } from '../org/faults.ts';
import { LONGEST_CALL_MS } from '../org/retryTiming.ts';
import { SetupApi } from '../org/setup/setupApi.ts';
import type { AutomationKind } from '../plan/plan.ts';

const messages = bundle('subset.restore');

export type RestoreResult = {
  /** The automation that was switched back on, and the bypasses that were taken back. */
  restored: Array<{ kind: AutomationKind | 'permissionSet' | 'setting'; name: string }>;
  apiCalls: number;
};

export const RESTORE_STAGES = [messages.getMessage('stage.restore')] as const;

/** Takes back the pauses that the org's list Files tell of. It needs nothing in `dir`, the working directory. */
export async function restoreAutomation(context: Omit<Context, 'plan'>, dir: string): Promise<RestoreResult> {
  const { org, diagnostics, progress } = context;
  progress.stage(RESTORE_STAGES[0]);
  const api = new SetupApi(org);
  const orgId = (await org.identity()).id;
  const restored: RestoreResult['restored'] = [];
  const problems: string[] = [];
  const note = (restoration: Restoration): void => {
    restored.push(...restoration.restored.map(({ kind, name }) => ({ kind, name })));
    problems.push(...describeFailures(restoration.failures));
  };
  // A File that is no list must not keep the others from being restored.
  const noteError = (error: Error): void => {
    if (isInterruption(error)) throw error;
    problems.push(error.message);
  };
  const restoreFile = async (file: ListFile): Promise<void> => {
    const restoration = await restoreFromFile(api, file);
    note(restoration);
    if (restoration.failures.length === 0) await deleteListFile(api, file.documentId);
  };

  for (const file of await findListFiles(api)) {
    if (file.orgId === orgId) await restoreFile(file).catch(noteError);
    else diagnostics.info(fileOfOtherOrgWarning(file));
  }
  if (hasJournalFile(dir, orgId)) await restoreLateSwitches(context, dir, note).catch(noteError);
  const result = { restored, apiCalls: org.apiCalls };
  if (problems.length === 0) return result;
  const lines = problems.map((problem) => `- ${problem}`).join('\n');
  throw messages.createError('error.notRestored', [org.name, lines]).setData(result);
}

/**
 * A request to pause that got no response can take effect after its job has ended and has deleted its File. Only the
 * job's journal knows of such a request.
 */
async function restoreLateSwitches(
  { org, diagnostics }: Omit<Context, 'plan'>,
  dir: string,
  onRestoration: (restoration: Restoration) => void,
): Promise<void> {
  const state = new State(dir);
  let journal: Journal | undefined;
  try {
    journal = Journal.open(state, await org.identity());
    const log = journal.temporaryChanges;
    for (const { n, change, unconfirmedSince } of log.all()) {
      if (change.kind !== 'automation' || change.pause.documentId) continue;
      const mayStillTakeEffect = Date.now() < (unconfirmedSince ?? 0) + LONGEST_CALL_MS;
      const record = change.pause;
      const restoration = await restorePause({ api: new SetupApi(org), record, save: () => log.update(n, change) });
      onRestoration(restoration);
      if (restoration.failures.length > 0) continue;
      const inDoubt = record.inDoubt.map(nameOf).join(', ');
      if (inDoubt && mayStillTakeEffect) diagnostics.info(bundle('automation').getMessage('note.inDoubt', [inDoubt]));
      else log.remove(n);
    }
  } finally {
    journal?.close();
    state.close();
  }
}
