import { bundle } from '../core/messages.ts';
import type { Job } from './store/journal.ts';
import type { Run } from './run.ts';
import { stepsOf, type Step } from './steps.ts';

const messages = bundle('load');

/** Stands for a job: the plan, and the export or the source org that its rows come from. */
export const fingerprintOf = ({ plan }: Run, origin: string | undefined): string => `${plan.fingerprint} ${origin}`;

export const isUnfinished = ({ journal: { job } }: Run, fingerprint: string): boolean =>
  job?.fingerprint === fingerprint && !job.ended;

/** The job to run and its steps: what is left of an interrupted one, if this is the same plan on the same export. */
export function resumeOrBegin(run: Run, fingerprint: string): { job: Job; steps: Step[]; resumed: boolean } {
  const { journal, plan, diagnostics } = run;
  const last = journal.ignoreMap ? undefined : journal.job;
  const resumed = last !== undefined && isUnfinished(run, fingerprint);
  if (last && !last.ended) diagnostics.info(messages.getMessage(resumed ? 'note.resuming' : 'note.notResuming'));
  const job = resumed ? last : { fingerprint, ended: false };
  // Loads since the last delete simply run again: the id map makes them send only what is missing.
  const first = job.deleting ? job.deleting.step + Number(job.deleting.finished) : 0;
  return { job, resumed, steps: stepsOf(plan).filter(({ number }) => number >= first) };
}
