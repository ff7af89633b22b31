// Finds out what the inserts that got no response did. The same code serves within a run and after a kill.
import { setTimeout as sleep } from 'node:timers/promises';
import { bundle } from '../../../core/messages.ts';
import type { Row } from '../../../core/row.ts';
import type { BulkWriter } from '../../../org/bulkWriter.ts';
import { quietTime } from '../../../org/retryTiming.ts';
import type { WriteResult } from '../../../org/writer.ts';
import type { ObjectDescribe } from '../../../schema/describe.ts';
import { isAutoCreated } from '../../../schema/rules.ts';
import type { CheckContext } from '../context.ts';
import type { PendingInsert, SentRow } from '../../store/journal/pendingWrites.ts';
import { ignoreUnanswered } from '../../../org/errors.ts';
import { unknownOutcomeError } from './errors.ts';
import { hasAnotherLoadsParent, haveSampledChildren } from './otherLoads.ts';
import { RequestPairing } from './pairing.ts';
import { allCandidates, searchFor, verdictOn, type RequestSearch } from './unaccounted.ts';
import { asUserSees, isParentLookup, hasUniqueKey } from './values.ts';
import { remainingWait } from './wait.ts';

const messages = bundle('load.recover');

/** Once the wait is over, the search goes on while new records keep appearing, at most this often. */
const MAX_EXTRA_LOOKS = 10;

export type ReconcileOptions = {
  /** The requests are those of an earlier run, so another pipeline may have loaded the same files since. */
  resuming?: boolean;
  /** The user says that the records in doubt are someone else's. */
  resendUnknown?: boolean;
};

/** For each result, the new record's id if the org saved the row. */
export const savedIds = (results: Array<WriteResult | undefined>): Array<string | undefined> =>
  results.map((result) => (result?.error ? undefined : result?.id));

/**
 * Puts the rows that were saved into the id map and the undo log. The other rows are safe to send again.
 * Throws `UnknownRowsError` if the org has records that may or may not be ours.
 */
export async function reconcilePendingInserts(
  context: CheckContext,
  bulk: BulkWriter,
  options: ReconcileOptions = {},
): Promise<void> {
  const { journal, org, plan, progress } = context;
  if (options.resendUnknown) journal.pendingWrites.disownUncertainRecords();
  if (options.resuming && !journal.job?.ended)
    await adoptLateRecords(context, journal.pendingWrites.inserts('watched'));

  const toSearch: PendingInsert[] = [];
  for (const request of journal.pendingWrites.inserts('open')) {
    progress.detail(messages.getMessage('progress.reconciling'));
    // A Bulk job says exactly what it did, until its results expire after a week.
    const results = request.bulkJob
      ? await bulk.collect(request.bulkJob, request.rows.length, plan.api).catch(ignoreUnanswered)
      : undefined;
    if (results) journal.closeInsert(request, savedIds(results));
    else toSearch.push(request);
  }

  for (const [object, requests] of Map.groupBy(toSearch, (request) => request.object)) {
    const describe = await org.catalog.describe(object);
    const searchedAt = org.http.orgTime();
    const pairs = describe ? await findRecords(context, describe, requests, options) : new Map<SentRow, Row>();
    journal.transaction(() => {
      for (const request of requests) {
        const ids = request.rows.map((row) => pairs.get(row)?.Id ?? undefined);
        journal.closeInsert(request, ids);
        const absent = request.rows.filter((row) => !pairs.has(row));
        if (absent.length > 0 && searchedAt <= request.deadline) journal.watchInsert(request, absent);
      }
    });
  }
}

/**
 * For watched rows that have no record yet, adopts the records that their first request has created by now. Returns
 * their ids by identity. This is how a row that goes again and is refused as a duplicate gets its record.
 */
export async function adoptLateRecords(context: CheckContext, watched: PendingInsert[]): Promise<Map<string, string>> {
  const { journal, org } = context;
  const adopted = new Map<string, string>();
  for (const [object, requests] of Map.groupBy(watched, (request) => request.object)) {
    const describe = await org.catalog.describe(object);
    if (!describe) continue;
    for (const request of requests) {
      const lacksRecord = ({ identity }: SentRow): boolean => !journal.idMap.get(object, identity);
      const waiting = { ...request, rows: request.rows.filter(lacksRecord) };
      if (waiting.rows.length === 0) continue;
      const pairing = pair(context, describe, await searchFor(context, describe, [waiting]));
      const unsure = new Set([
        ...pairing.rivals().keys(),
        ...(await rowsOfAnotherLoad(context, describe, [waiting], pairing)),
      ]);
      for (const [row, { Id }] of pairing.pairs) {
        if (unsure.has(row)) continue;
        // Another batch of this run may have adopted the record while this search was under way.
        if (lacksRecord(row)) journal.noteInserted(object, row, Id!);
        adopted.set(row.identity, Id!);
      }
    }
  }
  return adopted;
}

/** A record that was in doubt stays so when its rival is deleted, because the user may have deleted ours. */
function pair(context: CheckContext, describe: ObjectDescribe, searches: RequestSearch[]): RequestPairing {
  return new RequestPairing(describe, searches, (record) => verdictOn(context, describe, record) !== 'uncertain');
}

async function findRecords(
  context: CheckContext,
  describe: ObjectDescribe,
  requests: PendingInsert[],
  { resuming, resendUnknown }: ReconcileOptions,
): Promise<Map<SentRow, Row>> {
  const pairing = await waitAndPair(context, describe, requests);
  const { pairs } = pairing;
  const rivals = pairing.rivals();
  const contested = [
    ...rivals.keys(),
    ...(resuming ? await rowsOfAnotherLoad(context, describe, requests, pairing) : []),
  ];

  // A row with a unique key is never in doubt. It is safe to send again, since the org refuses a second record.
  const lacksKey = (row: SentRow): boolean => !hasUniqueKey(describe, row);
  const absent = pairing.unpairedRows().filter(lacksKey);
  const unexplained = pairing.leftovers(absent).filter((record) => !isAutoCreated(describe, record));
  const rowsInDoubt = new Set([...contested.filter(lacksKey), ...(unexplained.length > 0 ? absent : [])]);
  const recordsInDoubt = new Set([
    ...unexplained,
    ...new Set(rivals.values()).values().flatMap((records) => records),
    ...rowsInDoubt.values().flatMap((row) => (pairs.has(row) ? [pairs.get(row)!] : [])),
  ]);
  for (const row of contested) pairs.delete(row);
  if (rowsInDoubt.size === 0) return pairs;

  const ids = [...recordsInDoubt].map((record) => asUserSees(describe.name, record).id);
  context.journal.pendingWrites.noteVerdict(resendUnknown ? 'notOurs' : 'uncertain', ids);
  if (!resendUnknown) throw unknownOutcomeError(describe.name, [...rowsInDoubt], ids);
  return pairs;
}

/** Looks again and again while a request may still be running. Rows with a unique key need no wait. */
async function waitAndPair(
  context: CheckContext,
  describe: ObjectDescribe,
  requests: PendingInsert[],
): Promise<RequestPairing> {
  let seenBefore: number | undefined;
  let extraLooks = 0;
  for (;;) {
    const wait = remainingWait(context, requests);
    const searches = await searchFor(context, describe, requests);
    const pairing = pair(context, describe, searches);
    if (pairing.unpairedRows().every((row) => hasUniqueKey(describe, row))) return pairing;
    const seen = allCandidates(searches).length;
    if (wait === 0 && (seen === seenBefore || extraLooks === MAX_EXTRA_LOOKS)) return pairing;
    if (wait === 0) extraLooks++;
    seenBefore = seen;
    await sleep(Math.max(quietTime(), wait / 2));
  }
}

/** The paired rows whose records look like those of another pipeline that loaded the same files. */
async function rowsOfAnotherLoad(
  context: CheckContext,
  describe: ObjectDescribe,
  requests: PendingInsert[],
  { pairs }: RequestPairing,
): Promise<SentRow[]> {
  const lookups = describe.fields.filter(isParentLookup);
  const rowsByRequest = await Promise.all(
    requests.map(async ({ rows, children }) => {
      const paired = rows.filter((row) => pairs.has(row));
      const records = paired.map((row) => pairs.get(row)!);
      const isAnotherLoad =
        paired.some((row) => hasAnotherLoadsParent(context, lookups, row, pairs.get(row)!)) ||
        (await haveSampledChildren(context, children, records));
      return isAnotherLoad ? paired : [];
    }),
  );
  return rowsByRequest.flat();
}
