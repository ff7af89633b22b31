// How a run relates to the one before it: it resumes an interrupted job, retries failed rows, or begins anew.
import { bundle } from '../../core/messages.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { isWritten } from '../model/table.ts';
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

/**
 * Whether the checked job only makes up for the rows that failed in its last run, so that undo takes back both runs as
 * one. A job that loads more is an import of its own: otherwise, one row that fails every night would make undo take
 * back every night.
 */
export function retriesFailedRows({ stage, journal }: CheckContext, { fingerprint, transferFolder }: Job): boolean {
  const last = journal.job;
  if (!last?.hasFailedRows || last.fingerprint !== fingerprint || journal.idMap.isIgnored) return false;
  // In the same files, other values are the user's corrections. From a source that is read again, they are new data.
  const isCorrection = ({ target, deferredFields }: StagedRow): boolean =>
    target !== null && journal.undoLog.has(target) && (!transferFolder || deferredFields.length > 0);
  let newRows = 0;
  for (const table of stage.tables.filter(isWritten)) {
    for (const row of stage.actions.rowsWith(table, ['insert', 'update'])) if (!isCorrection(row)) newRows++;
  }
  return newRows <= (last.rowsNotLoaded ?? 0);
}

/** A finished delete is never repeated. The loads after it simply run again: the id map makes them send only what is missing. */
export function remainingSteps(steps: Step[], { deleting }: Job): Step[] {
  if (!deleting) return steps;
  const index = steps.findIndex(({ id }) => id === deleting.step);
  return steps.slice(deleting.finished ? index + 1 : index);
}
