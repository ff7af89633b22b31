import { bundle } from '../../core/messages.ts';
import type { CheckContext } from '../target/context.ts';
import type { Job } from '../store/journal/jobStore.ts';
import type { Step } from './step.ts';

const messages = bundle('load');

/** Two runs are the same job if they have the same plan and the same `origin`: one export, or one source org. */
export const jobFingerprint = ({ plan }: Pick<CheckContext, 'plan'>, origin: string | undefined): string =>
  `${plan.fingerprint} ${origin}`;

/** The interrupted job, if it has this fingerprint, or else a new one. */
export function resumeOrBegin(
  { journal, diagnostics }: CheckContext,
  fingerprint: string,
): { job: Job; resumed: boolean } {
  const interrupted = journal.idMap.isIgnored || journal.job?.ended ? undefined : journal.job;
  if (interrupted?.fingerprint === fingerprint) {
    diagnostics.info(messages.getMessage('note.resuming'));
    return { job: interrupted, resumed: true };
  }
  if (interrupted) diagnostics.info(messages.getMessage('note.notResuming'));
  return { job: { fingerprint, ended: false, createdByCpq: journal.job?.createdByCpq }, resumed: false };
}

/** A finished delete is never repeated. The loads after it simply run again: the id map makes them send only what is missing. */
export function remainingSteps(steps: Step[], { deleting }: Job): Step[] {
  if (!deleting) return steps;
  const index = steps.findIndex(({ id }) => id === deleting.step);
  return steps.slice(deleting.finished ? index + 1 : index);
}
