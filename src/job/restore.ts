import { deleteListFile, fileOfOtherOrgWarning, findListFiles } from '../automation/listFile.ts';
import type { AutomationKind } from '../plan/plan.ts';
import { describeFailures, restoreFromFile } from '../automation/restore.ts';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';
import { isInterruption } from '../org/faults.ts';
import { SetupApi } from '../org/setup/setupApi.ts';

const messages = bundle('subset.restore');

export type RestoreResult = {
  /** The automation that was switched back on, and the bypasses that were taken back. */
  restored: Array<{ kind: AutomationKind | 'permissionSet' | 'setting'; name: string }>;
  apiCalls: number;
};

export const RESTORE_STAGES = [messages.getMessage('stage.restore')] as const;

/** Takes back the pauses that the org's list Files tell of. It needs nothing from the machine that paused. */
export async function restoreAutomation({ org, diagnostics, progress }: Omit<Context, 'plan'>): Promise<RestoreResult> {
  progress.stage(RESTORE_STAGES[0]);
  const api = new SetupApi(org);
  const orgId = (await org.identity()).id;
  const restored: RestoreResult['restored'] = [];
  const problems: string[] = [];
  for (const file of await findListFiles(api)) {
    if (file.orgId !== orgId) {
      diagnostics.info(fileOfOtherOrgWarning(file));
      continue;
    }
    try {
      const restoration = await restoreFromFile(api, file);
      restored.push(...restoration.restored.map(({ kind, name }) => ({ kind, name })));
      problems.push(...describeFailures(restoration.failures));
      if (restoration.failures.length === 0) await deleteListFile(api, file.documentId);
    } catch (error) {
      // A File that is no list must not keep the others from being restored.
      if (isInterruption(error)) throw error;
      problems.push((error as Error).message);
    }
  }
  const result = { restored, apiCalls: org.apiCalls };
  if (problems.length === 0) return result;
  const lines = problems.map((problem) => `- ${problem}`).join('\n');
  throw messages.createError('error.notRestored', [org.username, lines]).setData(result);
}
