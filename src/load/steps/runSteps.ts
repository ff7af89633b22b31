import type { SfError } from '@salesforce/core/sfError';
import { bundle } from '../../core/messages.ts';
import { isWritten } from '../model/table.ts';
import { writeFailedRows } from '../results/failedRowsFile.ts';
import type { WriteContext } from '../target/context.ts';
import type { CheckedStep } from './checkSteps.ts';
import { cleanUpAndStop, finishEarlierCleanUp } from './cpqCleanUp.ts';
import type { Runner, Step } from './step.ts';

const messages = bundle('load');

/** Runs the steps in order until one says to stop. `leftWorkUndone`: a delete failed, and steps with work came after it. */
export async function runSteps(
  context: WriteContext,
  checked: CheckedStep[],
  confirm: Runner['confirm'],
): Promise<{ leftWorkUndone: boolean }> {
  const { stage, progress } = context;
  stage.deletes.markConfirmed();
  let isForecastStale = await finishEarlierCleanUp(context, confirm);
  for (const [index, { step }] of checked.entries()) {
    progress.stage(messages.getMessage('stage.load'));
    const runner = { isForecastStale, confirm, stopIfRefused: () => stopIfRefused(context, step) };
    const { changedOrg, stop } = await step
      .run(context, runner)
      .catch((error) => cleanUpAndStop(context, confirm, error));
    isForecastStale ||= changedOrg;
    if (!stop) continue;

    // The later steps count on this delete. Without it they would duplicate, or clash with, the records still there.
    const notReached = checked.slice(index + 1).map(({ forecast }) => forecast);
    for (const table of notReached.flatMap(({ tables = [] }) => tables)) stage.outcomes.markNotReached(table);
    const hadWork = notReached.some(({ deletion, tables }) => deletion !== undefined || tables?.some(isWritten));
    return { leftWorkUndone: stop === 'deleteFailed' && hadWork };
  }
  return { leftWorkUndone: false };
}

/** A refusal normally means that nothing has changed. In the middle of a job, the error must say that something has. */
async function stopIfRefused(context: WriteContext, step: Step): Promise<void> {
  try {
    context.diagnostics.refuseIfAny();
  } catch (caught) {
    const error = caught as SfError;
    const failedRowsFile = await writeFailedRows(context);
    error.actions = [...(error.actions ?? []), messages.getMessage('stoppedAtSet', [step.set?.number])];
    if (failedRowsFile) error.actions.push(messages.getMessage('failedBefore', [failedRowsFile]));
    throw error;
  }
}
