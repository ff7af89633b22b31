// Refuses a job that would run out of storage or API calls half way.
import { bundle } from '../../core/messages.ts';
import { assertAllowance, callsToQuery, callsToWrite } from '../../org/callCost.ts';
import type { ApiSettings } from '../../plan/plan.ts';
import type { CheckContext } from '../target/context.ts';
import { bulkSizes, restSize } from '../target/batchSizes.ts';

const messages = bundle('load.check');

const MB = 1024 * 1024;

export async function checkStorage({ org, diagnostics }: CheckContext, neededBytes: number): Promise<void> {
  const free = (await org.limits()).DataStorageMB?.Remaining;
  if (free !== undefined && neededBytes > 0 && neededBytes > free * MB) {
    diagnostics.error(messages.createError('error.tooLittleStorage', [(neededBytes / MB).toFixed(2), free]));
  }
}

export async function checkAllowance({ stage, org, plan }: CheckContext): Promise<void> {
  const callsFor = (rows: number, api: ApiSettings = plan.api): number => {
    const bulk = bulkSizes(rows, api, plan.allOrNone);
    // Each written record is also read back.
    return callsToWrite(rows, bulk?.most ?? restSize(api), { bulk: Boolean(bulk) }) + callsToQuery(rows);
  };
  let calls = callsFor(stage.deletes.namedCount);
  for (const table of stage.tables)
    calls += callsFor(stage.totals.withAction(table, 'insert', 'update'), table.entry?.api);
  await assertAllowance(org, calls);
}
