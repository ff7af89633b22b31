import type { ApiSettings } from '../../plan/plan.ts';

/** Below this, parallel REST calls finish before a Bulk job has started, and cost few API calls. */
const BULK_FROM = 50_000;
/** A smaller remainder is not worth a job's wait. */
const WORTH_A_JOB = 2000;
const MAX_BULK_ROWS = 10_000;
/** Several batches are in memory at once. */
const BULK_ROWS = 5000;

/** How `total` rows of one kind travel: the size of a Bulk batch, if Bulk is used, and the least that goes in one. */
export function bulkSizes(
  total: number,
  api: ApiSettings,
  allOrNone = false,
): { most: number; least: number } | undefined {
  const threshold = api.writeApi === 'bulk' ? 1 : (api.bulkWriteThreshold ?? BULK_FROM);
  if (allOrNone || api.writeApi === 'rest' || total < threshold) return undefined;
  const most = Math.min(MAX_BULK_ROWS, api.bulkBatchSize ?? BULK_ROWS);
  return { most, least: Math.min(threshold, WORTH_A_JOB, most) };
}

/** Batches of one job that may be in flight at once. Each Bulk batch holds thousands of rows in memory. */
export const AT_ONCE = { rest: 20, bulk: 6 };
