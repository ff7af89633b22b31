// Refuses a job that would run out of storage or API calls half way.
import { bundle } from '../../core/messages.ts';
import { assertAllowance } from '../../org/allowance.ts';
import type { ApiSettings } from '../../plan/plan.ts';
import type { CheckContext } from '../target/context.ts';
import { bulkSizes, restSize } from '../target/batchSizes.ts';

const messages = bundle('load.check');

const MB = 1024 * 1024;
const ROWS_A_READ = 2000;
const CALLS_A_BULK_BATCH = 8;

export async function checkStorage({ org, diagnostics }: CheckContext, neededBytes: number): Promise<void> {
  const free = (await org.limits()).DataStorageMB?.Remaining;
  if (free !== undefined && neededBytes > 0 && neededBytes > free * MB) {
    diagnostics.error(messages.createError('error.tooLittleStorage', [(neededBytes / MB).toFixed(2), free]));
  }
}

export async function checkAllowance({ stage, org, plan }: CheckContext): Promise<void> {
  const callsFor = (rows: number, api: ApiSettings = plan.api): number => {
    const bulk = bulkSizes(rows, api, plan.allOrNone);
    const writes = bulk ? Math.ceil(rows / bulk.most) * CALLS_A_BULK_BATCH : Math.ceil(rows / restSize(api));
    return writes + Math.ceil(rows / ROWS_A_READ);
  };
  let calls = callsFor(stage.deletes.namedCount);
  for (const table of stage.tables)
    calls += callsFor(stage.totals.withAction(table, 'insert', 'update'), table.entry?.api);
  await assertAllowance(org, calls);
}
