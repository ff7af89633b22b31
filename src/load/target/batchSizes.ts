// How many rows go in a batch, and how many batches at once.
import { MAX_REST_ROWS } from '../../org/writer.ts';
import type { ApiSettings } from '../../plan/plan.ts';

/** Below this, parallel REST calls finish before a Bulk job has started, and cost few API calls. */
const BULK_FROM = 50_000;
/** A smaller remainder is not worth a job's wait. */
const WORTH_A_JOB = 2000;
const MAX_BULK_ROWS = 10_000;
/** Several batches are in memory at once. */
const BULK_ROWS = 5000;

export const restSize = ({ restBatchSize = MAX_REST_ROWS }: ApiSettings): number =>
  Math.min(MAX_REST_ROWS, restBatchSize);

/**
 * How full a batch must be to go, although more rows could join it later. Waiting for the last tenth costs more time than
 * the saved calls are worth. While connections are idle, so does waiting for the last four tenths.
 */
export const FULL_ENOUGH = { usually: 0.9, withIdleConnections: 0.6 };
/** More than this many unused connections count as idle. A few are always between two batches. */
export const FEW_IDLE_CONNECTIONS = 5;

/** In a slow org, idle connections get smaller batches. This size at most doubles the API calls for those rows. */
export const FEWEST_SPREAD_ROWS = MAX_REST_ROWS / 2;

/** The most rows of a Bulk batch, and the fewest that are worth one. */
export type BulkSizes = { most: number; least: number };

/** How `total` rows of one kind go through Bulk. Undefined if they go through REST. */
export function bulkSizes(total: number, api: ApiSettings, allOrNone = false): BulkSizes | undefined {
  const threshold = api.writeApi === 'bulk' ? 1 : (api.bulkWriteThreshold ?? BULK_FROM);
  if (allOrNone || api.writeApi === 'rest' || total < threshold) return undefined;
  const most = Math.min(MAX_BULK_ROWS, api.bulkBatchSize ?? BULK_ROWS);
  return { most, least: Math.min(threshold, WORTH_A_JOB, most) };
}

/** Batches of one job that may be in flight at once. Each Bulk batch holds thousands of rows in memory. */
export const AT_ONCE = { rest: 20, bulk: 6 };

export const batchesAtOnce = ({ serial }: ApiSettings): number => (serial ? 1 : AT_ONCE.rest);

/** A request takes several times its rows' bytes in memory, so wide rows make smaller batches, and fewer at once. */
export const BATCH_BYTES = { rest: 2_000_000, bulk: 4_000_000 };
export const BYTES_AT_ONCE = { rest: 8_000_000, bulk: 16_000_000 };
