import { bundle } from '../core/messages.ts';
import { refusalForOrg, reportRefusal } from '../load/check/guards.ts';
import { plannedSteps } from '../load/model/plannedSteps.ts';
import type { CheckContext } from '../load/target/context.ts';
import { DeleteRecords } from '../load/steps/deleteRecords.ts';
import { DeleteSource } from '../load/steps/deleteSource.ts';
import { LoadFiles } from '../load/steps/loadFiles.ts';
import { LoadRows } from '../load/steps/loadRows.ts';
import { remainingSteps } from '../load/steps/resume.ts';
import type { Step } from '../load/steps/step.ts';
import type { Job } from '../load/store/journal/jobStore.ts';
import type { OrgClient } from '../org/client.ts';
import { copiesFiles } from '../plan/files.ts';

const messages = bundle('load');

export type StepOptions = {
  source?: OrgClient;
  deleteSource: boolean;
  dryRun: boolean;
  allowedOrgs: string[];
  skipStorageCheck: boolean;
};

/** The steps that this run of the job has to take, in order. */
export async function importSteps(context: CheckContext, job: Job, options: StepOptions): Promise<Step[]> {
  const steps: Step[] = [];
  for (const planned of plannedSteps(context.plan)) {
    if (planned.phase === 'load') {
      steps.push(new LoadRows(planned));
      if (copiesFiles(planned.set)) steps.push(new LoadFiles(planned.set, options.skipStorageCheck));
    } else {
      steps.push(new DeleteRecords(planned, job.deleting?.step));
    }
  }
  const source = await sourceToDeleteFrom(context, options);
  if (source) steps.push(new DeleteSource(source));
  return remainingSteps(steps, job);
}

async function sourceToDeleteFrom(
  { plan, diagnostics }: CheckContext,
  options: StepOptions,
): Promise<OrgClient | undefined> {
  const entry = plan.sets.flatMap(({ entries }) => entries).find(({ operation }) => operation === 'DeleteSource');
  if (!entry) return undefined;
  if (!options.source || !options.deleteSource) {
    diagnostics.error(messages.createError('error.deleteSourceNotAsked', [entry.place]));
    return undefined;
  }
  const refusal = refusalForOrg(await options.source.identity(), options.allowedOrgs);
  reportRefusal(diagnostics, refusal, options);
  return options.source;
}
