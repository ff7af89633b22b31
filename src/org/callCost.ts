// How many API calls a piece of work takes, and whether the org has that many left today.
import type { OrgClient } from './client.ts';
import { unavailable } from './errors.ts';

/** The most records in one page of a REST query, and so the most ids that one query asks about. */
export const REST_PAGE_RECORDS = 2000;
/** Salesforce cuts a page to this when a query selects two or more custom long text fields. */
export const LONG_TEXT_PAGE_RECORDS = 200;
/** A Bulk job takes many seconds to start, so REST is quicker up to this many pages, and cheap enough in calls. */
export const MAX_REST_PAGES = 25;
/** More calls than reading ten million records takes. */
export const AMPLE_CALLS = 5000;

const BULK_PAGE_RECORDS = 50_000;
/** To create a job, wait for it and list its results. */
const CALLS_PER_BULK_QUERY = 6;
const CALLS_PER_BULK_BATCH = 8;

export function callsToQuery(records: number, { mayUseBulk = false, pageRecords = REST_PAGE_RECORDS } = {}): number {
  const pages = Math.ceil(records / pageRecords);
  return mayUseBulk && pages > MAX_REST_PAGES ? CALLS_PER_BULK_QUERY + Math.ceil(records / BULK_PAGE_RECORDS) : pages;
}

export const callsToWrite = (records: number, batchSize: number, { bulk }: { bulk: boolean }): number =>
  Math.ceil(records / batchSize) * (bulk ? CALLS_PER_BULK_BATCH : 1);

/** Refuses a run that would use up the org's daily API calls. An early `org.limits()` spares it a round trip. */
export async function assertAllowance(org: OrgClient, callsNeeded: number): Promise<void> {
  const { DailyApiRequests: daily } = await org.limits();
  // The header is fresher than the limits, and comes even to a user who may not see those.
  const remaining = Math.min(daily?.Remaining ?? Infinity, org.http.callsLeftToday);
  if (callsNeeded < remaining || callsNeeded === 0) return;
  const tokens = [Math.ceil(callsNeeded), org.username, Math.max(0, remaining)];
  throw unavailable('error.notEnoughApiCalls', tokens);
}
