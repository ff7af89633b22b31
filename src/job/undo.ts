import { planContentRestores, restoreContents } from '../load/files/replaced.ts';
import { openFileTables } from '../load/files/tables.ts';
import { settleWatches } from '../load/files/watch.ts';
import { wrongOrg } from '../load/check/guards.ts';
import { execute } from '../load/delete/execute.ts';
import { settleBatches } from '../load/target/recover/settle.ts';
import { forgetOldResends, sweepDoubles } from '../load/target/recover/sweep.ts';
import { withRun, type Run } from '../load/run.ts';
import { clearTransfer } from './transfer.ts';
import { forgetUndone, restoreValues, waiveChecks } from '../undo/apply.ts';
import { planUndo, type KeptBecause } from '../undo/plan.ts';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';

const messages = bundle('subset.undo');

export type UndoCounts = { name: string; deleted: number; restored: number; leftAlone: number; failed: number };

export type UndoResult = {
  objects: UndoCounts[];
  /** The first thousand rows that stay, in whole or in part, and why. */
  leftAlone: Array<{ object: string; id: string; cause: KeptBecause }>;
  failures: Array<{ object: string; id: string; error: string }>;
  apiCalls: number;
};

export type UndoOptions = {
  allowedOrgs: string[];
  /** Throws unless the user agrees. */
  confirm: (counts: UndoCounts[]) => Promise<void>;
};

export const UNDO_STAGES = [messages.getMessage('stage.check'), messages.getMessage('stage.undo')] as const;

/** Takes back the last import into the org, as far as nobody has built on it since. */
export function undoImport(context: Context, options: UndoOptions): Promise<UndoResult> {
  context.progress.stage(UNDO_STAGES[0]);
  return withRun(context, async (run) => {
    const { org, journal, stage, diagnostics, plan } = run;
    if (!journal.job) throw messages.createError('error.noImport', [org.username, plan.dir]);
    const guard = async (): Promise<void> => {
      const refusal = wrongOrg(await org.identity(), options.allowedOrgs, journal.job?.intoSource);
      if (refusal) throw refusal;
    };
    await guard();
    forgetOldResends(run);
    await settleBatches(run);
    // A double would pass for someone else's row, and keep its parents from going.
    await sweepDoubles(run, { wait: true });
    openFileTables(run);
    await settleWatches(run);
    // The job that is undone may turn out to be the one before.
    journal.finalizeUndoLog();
    await guard();
    const deletion = await planUndo(run);
    await planContentRestores(run);
    diagnostics.info(messages.getMessage('note.deletesStay'));
    const foreseen = countsOf(run, 'true');
    if (foreseen.some(({ deleted, restored }) => deleted + restored > 0)) await options.confirm(foreseen);

    run.progress.stage(UNDO_STAGES[1]);
    journal.update({ ended: true });
    await clearTransfer(run);
    waiveChecks(run);
    await restoreValues(run);
    await restoreContents(run);
    // A row that still points at one of the import's would be deleted with it.
    if (!stage.db.get('SELECT 1 FROM restores WHERE NOT done')) await execute(deletion, () => ({ api: plan.api }));
    forgetUndone(run);
    return {
      objects: countsOf(run, 'done'),
      leftAlone: stage.db.all('SELECT object, id, cause FROM kept ORDER BY 1, 2 LIMIT 1000'),
      failures: [
        ...stage.db.all<UndoResult['failures'][number]>(
          'SELECT object, id, error FROM restores WHERE error IS NOT NULL LIMIT 1000',
        ),
        ...stage.deletes
          .failures()
          .take(1000)
          .map(({ object, id, error }) => ({ object, id, error })),
      ].slice(0, 1000),
      apiCalls: org.apiCalls,
    };
  });
}

const countsOf = ({ stage }: Run, counted: string): UndoCounts[] =>
  stage.db.all(
    `SELECT object AS name, sum(deleted) AS deleted, sum(restored) AS restored, sum(leftAlone) AS leftAlone, sum(failed) AS failed FROM (
       SELECT value ->> 'object' AS object, value ->> '${counted === 'done' ? 'deleted' : 'selected'}' AS deleted, 0 AS restored,
         0 AS leftAlone, value ->> 'failed' AS failed FROM json_each(?)
       UNION ALL SELECT object, 0, ${counted} IS 1, 0, error IS NOT NULL FROM restores
       UNION ALL SELECT object, 0, 0, 1, 0 FROM kept
     ) GROUP BY object`,
    JSON.stringify(stage.deletes.totalsByObject([stage.deletes.only().step], 'named')),
  );
