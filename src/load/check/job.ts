import type { ExportNote } from '../../csv/publish.ts';
import { checkFiles } from '../files/load.ts';
import { storageBytes } from '../../schema/rules.ts';
import { bundle } from '../../core/messages.ts';
import { assertAllowance } from '../../org/allowance.ts';
import type { Deletion } from '../delete/deletion.ts';
import { selectDoomed } from '../delete/select.ts';
import { stageSet } from '../read/index.ts';
import { prepareSet, type PreparedSet } from '../loadSet.ts';
import { findFallbackOwner } from '../match/owners.ts';
import type { Run } from '../run.ts';
import { idsOf } from '../store/stage.ts';
import type { Step } from '../steps.ts';
import { type Table } from '../model/table.ts';
import { bulkSizes } from '../target/api.ts';
import { restSize } from '../target/deliver.ts';

const messages = bundle('load.check');

const MB = 1024 * 1024;
const ROWS_A_READ = 2000;
const CALLS_A_BULK_BATCH = 8;

/** Each step as it will be if the steps before it do what is foreseen. */
export type CheckedJob = { loads: Map<Step, PreparedSet>; deletions: Map<Step, Deletion> };

/** Reads every file and checks every step, changing nothing. What it finds wrong goes to the diagnostics. */
export async function checkJob(
  run: Run,
  steps: Step[],
  options: { note?: ExportNote; resumedStep?: number },
): Promise<CheckedJob> {
  const { stage, org } = run;
  // The sets that an interrupted run finished are read too, since later ones point at their rows.
  for (const set of run.plan.sets) {
    await stageSet(run, set, options.note);
    if (steps.some((step) => step.kind === 'load' && step.set === set)) continue;
    const tables = idsOf(stage.tablesOf(set));
    stage.db.run(`UPDATE rows SET outcome = iif(filtered, 'skipped', 'unchanged') WHERE tableId IN ${tables}`);
  }
  run.diagnostics.muteIfRefused();
  const job: CheckedJob = { loads: new Map(), deletions: new Map() };
  const checkSteps = async (): Promise<number> => {
    const earlier: Table[] = [];
    const { userId } = await org.identity();
    let [bytes, peak] = [0, 0];
    for (const step of steps) {
      if (step.kind === 'load') {
        const prepared = await prepareSet(run, step, { tables: earlier, userId });
        job.loads.set(step, prepared);
        earlier.push(...prepared.tables);
        peak = Math.max(peak, (bytes += prepared.bytes + (await checkFiles(run, step.set))));
      } else {
        const deletion = await selectDoomed(run, step, { resumed: step.number === options.resumedStep, earlier });
        job.deletions.set(step, deletion);
        for (const { object, rows } of deletion.list.counts()) bytes -= rows * storageBytes(object, {});
      }
    }
    return peak;
  };
  const [peak] = await Promise.all([checkSteps(), findFallbackOwner(run)]);
  const free = (await org.limits()).DataStorageMB?.Remaining;
  if (free !== undefined && peak > 0 && peak > free * MB) {
    run.diagnostics.error(messages.createError('error.tooLittleStorage', [(peak / MB).toFixed(2), free]));
  }
  return job;
}

/** Refuses a job that would run out of API calls half way. */
export async function checkAllowance({ stage, org, plan }: Run): Promise<void> {
  const calls = (rows: number, api = plan.api): number => {
    const bulk = bulkSizes(rows, api, plan.allOrNone);
    const writes = bulk ? Math.ceil(rows / bulk.most) * CALLS_A_BULK_BATCH : Math.ceil(rows / restSize(api));
    return writes + Math.ceil(rows / ROWS_A_READ);
  };
  const loads = stage.tables.map((table) =>
    calls(stage.count(table, "r.action IN ('insert', 'update')"), table.entry?.api),
  );
  const deletes = calls(stage.deletes.namedCount);
  await assertAllowance(
    org,
    loads.reduce((sum, count) => sum + count, deletes),
  );
}
