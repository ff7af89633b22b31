import type { SfError } from '@salesforce/core';
import { loadFiles } from './files/load.ts';
import { bundle } from '../core/messages.ts';
import type { CheckedJob } from './check/job.ts';
import type { Deletion } from './delete/deletion.ts';
import { execute, type DeleteOptions } from './delete/execute.ts';
import { selectDoomed } from './delete/select.ts';
import { loadSet, prepareSet } from './loadSet.ts';
import { writeFailedRows } from './results.ts';
import type { Run } from './run.ts';
import { idsOf } from './store/stage.ts';
import type { DeleteStep, Step } from './steps.ts';
import { isWritten } from './model/table.ts';
import { snapshotAfterLoad } from './target/snapshot.ts';

const messages = bundle('load');

export type Confirm = (deletions: Deletion[]) => Promise<void>;

/**
 * Runs the checked steps in order, and says whether a failed delete left some undone. Nothing runs after a failed delete, and no
 * delete after a failed row. A step is worked out again once an earlier one has changed the org.
 */
export async function runSteps(
  run: Run,
  steps: Step[],
  checked: CheckedJob,
  confirm: Confirm,
): Promise<{ stoppedEarly: boolean }> {
  const { stage, progress, diagnostics } = run;
  stage.deletes.markConfirmed();
  let changed = false;
  for (const step of steps) {
    progress.stage(messages.getMessage('stage.load'));
    if (step.kind === 'load') {
      const prepared = changed ? await prepareSet(run, step) : checked.loads.get(step)!;
      await stopIfRefused(run, step);
      changed ||= prepared.tables.some((table) => stage.count(table, "r.action IN ('insert', 'update', 'adopt')") > 0);
      await loadSet(run, prepared);
      if (await loadFiles(run, step.set)) changed = true;
    } else if (stage.db.get('SELECT 1 FROM rows WHERE error IS NOT NULL')) {
      diagnostics.warn(messages.getMessage('warning.deleteSkipped', [step.set.number]));
      stage.deletes.forgetFrom(step.number);
      // What follows counts on this delete, and without it would double or clash with the rows still there.
      skipFrom(run, steps, step);
      break;
    } else {
      const deletion: Deletion = changed ? await reselect(run, step, confirm) : checked.deletions.get(step)!;
      changed ||= deletion.list.size > 0;
      if ((await runDelete(run, step, deletion)) === 0) continue;
      skipFrom(run, steps, step);
      const isWork = (later: Step): boolean => later.kind === 'delete' || stage.tablesOf(later.set).some(isWritten);
      return { stoppedEarly: steps.some((later) => later.number > step.number && isWork(later)) };
    }
  }
  return { stoppedEarly: false };
}

/** A problem that shows only once earlier steps have run, as when their rows failed, must not pass for a refusal that changed nothing. */
async function stopIfRefused(run: Run, { set }: Step): Promise<void> {
  try {
    run.diagnostics.refuseIfAny();
  } catch (caught) {
    const error = caught as SfError;
    await snapshotAfterLoad(run);
    const file = await writeFailedRows(run);
    error.actions = [
      ...(error.actions ?? []),
      messages.getMessage('stoppedAtSet', [set.number]),
      ...(file ? [messages.getMessage('failedBefore', [file])] : []),
    ];
    throw error;
  }
}

function skipFrom({ stage }: Run, steps: Step[], last: Step): void {
  const tables = steps
    .filter(({ kind, number }) => kind === 'load' && number > last.number)
    .flatMap(({ set }) => stage.tablesOf(set));
  stage.db.run(`UPDATE rows SET outcome = 'skipped' WHERE tableId IN ${idsOf(tables)}`);
}

async function reselect(run: Run, step: DeleteStep, confirm: Confirm): Promise<Deletion> {
  const { deletes } = run.stage;
  deletes.forgetFrom(step.number);
  const deletion = await selectDoomed(run, step);
  await stopIfRefused(run, step);
  deletes.confirmInsertedRows();
  if (deletion.list.needsConfirmation) await confirm([deletion]);
  return deletion;
}

async function runDelete({ journal }: Run, step: DeleteStep, deletion: Deletion): Promise<number> {
  journal.db.transaction(() => {
    journal.savedDeletes.replace(deletion.list.namedRecords());
    if (deletion.list.size > 0) journal.undoLog.forgetPreviousImport();
    journal.update({ deleting: { step: step.number, finished: false } });
  });
  const failures = await execute(deletion, (reason) =>
    reason.kind === 'entry' ? optionsOf(step, reason.index) : { api: {} },
  );
  if (failures === 0) journal.update({ deleting: { step: step.number, finished: true } });
  return failures;
}

function optionsOf({ entries }: DeleteStep, index: number): DeleteOptions {
  const { entry } = entries.find((candidate) => candidate.index === index)!;
  return {
    api: entry.api,
    hard: entry.hardDelete || entry.operation === 'HardDelete',
    oneByOne: entry.respectOrderByOnDelete,
  };
}

/** A user who may not hard-delete is refused before anything is changed. */
export async function checkHardDelete({ org, writer }: Run, steps: Step[]): Promise<void> {
  for (const step of steps.filter((candidate) => candidate.kind === 'delete')) {
    const entry = step.entries.find(({ index }) => optionsOf(step, index).hard)?.entry;
    const describe = entry && (await org.catalog.describe(entry.object));
    if (!describe) continue;
    await writer.assertMayHardDelete(describe, entry.api);
    return;
  }
}
