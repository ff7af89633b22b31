// Finds out what the inserts that got no response did. The same code serves within a run and after a kill.
import { setTimeout as sleep } from 'node:timers/promises';
import { bundle } from '../../../core/messages.ts';
import type { BulkWriter } from '../../../org/bulkWriter.ts';
import { quietTime } from '../../../org/retryTiming.ts';
import type { WriteResult } from '../../../org/writer.ts';
import { isAutoCreated } from '../../../schema/rules.ts';
import type { CheckContext } from '../context.ts';
import type { PendingInsert, SentRow } from '../../store/journal/pendingWrites.ts';
import { ignoreUnanswered } from '../../../org/errors.ts';
import { unknownOutcomeError } from './errors.ts';
import { rowsOfAnotherLoad, rowsWithTooNewRecords } from './otherLoads.ts';
import { RequestPairing } from './pairing.ts';
import { UnaccountedRecords } from './unaccounted.ts';
import { asUserSees, hasUniqueKey } from './values.ts';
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
    await adoptLateRecords(context, journal.pendingWrites.inserts('watched'), options);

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
    const pairs = describe && (await findRecords(new UnaccountedRecords(context, describe, requests), options));
    journal.transaction(() => {
      for (const request of requests) {
        const ids = request.rows.map((row) => pairs?.get(row));
        journal.closeInsert(request, ids);
        const absent = request.rows.filter((row) => !pairs?.has(row));
        if (absent.length > 0 && searchedAt <= request.deadline) journal.watchInsert(request, absent);
      }
    });
  }
}

/**
 * For watched rows that have no record yet, adopts the records that their first request has created by now. Returns
 * their ids by identity. This is how a row that goes again and is refused as a duplicate gets its record.
 */
export async function adoptLateRecords(
  context: CheckContext,
  watched: PendingInsert[],
  options: ReconcileOptions = {},
): Promise<Map<string, string>> {
  const { journal, org } = context;
  const adopted = new Map<string, string>();
  for (const request of watched) {
    const { object } = request;
    const describe = await org.catalog.describe(object);
    const lacksRecord = ({ identity }: SentRow): boolean => !journal.idMap.get(object, identity);
    const rows = request.rows.filter(lacksRecord);
    if (!describe || rows.length === 0) continue;
    const records = new UnaccountedRecords(context, describe, [{ ...request, rows }]);
    await records.search();
    const pairing = new RequestPairing(records);
    const { pairs } = pairing;
    for (const row of [...pairing.rivals().keys(), ...(await rowsOfAnotherLoad(records, pairs))]) pairs.delete(row);
    if (options.resuming) refuseTooNewRecords(records, pairs, options);
    for (const [row, id] of pairs) {
      // Another batch of this run may have adopted the record while this search was under way.
      if (lacksRecord(row)) journal.noteInserted(object, row, id);
      adopted.set(row.identity, id);
    }
  }
  return adopted;
}

/** Returns the id of each saved row's record. */
async function findRecords(
  records: UnaccountedRecords,
  { resuming, resendUnknown }: ReconcileOptions,
): Promise<Map<SentRow, string>> {
  const { context, describe, index } = records;
  const pairing = await waitAndPair(records);
  const { pairs } = pairing;
  const rivals = pairing.rivals();
  const contested = [...rivals.keys(), ...(resuming ? await rowsOfAnotherLoad(records, pairs) : [])];

  // A row with a unique key is safe to send again, since the org refuses a second record.
  const lacksKey = (row: SentRow): boolean => !hasUniqueKey(describe, row);
  const absent = pairing.unpairedRows().filter(lacksKey);
  const unexplained = pairing.leftovers(absent).filter((id) => !isAutoCreated(describe, index.get(id)));
  const rowsInDoubt = new Set([...contested.filter(lacksKey), ...(unexplained.length > 0 ? absent : [])]);
  const recordsInDoubt = new Set([
    ...unexplained,
    ...new Set(rivals.values()).values().flatMap((ids) => ids),
    ...[...rowsInDoubt].flatMap((row) => pairs.get(row) ?? []),
  ]);
  for (const row of contested) pairs.delete(row);
  if (rowsInDoubt.size > 0) {
    const ids = idsAsUserSees(records, [...recordsInDoubt]);
    context.journal.pendingWrites.noteVerdict(resendUnknown ? 'notOurs' : 'uncertain', ids);
    if (!resendUnknown) throw unknownOutcomeError(describe.name, [...rowsInDoubt], ids);
  }
  if (resuming) refuseTooNewRecords(records, pairs, { resendUnknown });
  return pairs;
}

/**
 * To adopt such a record could make undo delete another pipeline's, and to pass over it could duplicate our own. So the
 * run stops, until the user has deleted the records or has said that they are someone else's. They then leave `pairs`.
 */
function refuseTooNewRecords(
  records: UnaccountedRecords,
  pairs: Map<SentRow, string>,
  { resendUnknown }: ReconcileOptions,
): void {
  const rows = rowsWithTooNewRecords(records, pairs);
  if (rows.length === 0) return;
  const ids = idsAsUserSees(
    records,
    rows.map((row) => pairs.get(row)!),
  );
  if (!resendUnknown) throw unknownOutcomeError(records.describe.name, rows, ids);
  records.context.journal.pendingWrites.noteVerdict('notOurs', ids);
  for (const row of rows) pairs.delete(row);
}

const idsAsUserSees = ({ describe, index }: UnaccountedRecords, ids: string[]): string[] =>
  ids.map((id) => asUserSees(describe.name, index.get(id)).id);

/** Looks again and again while a request may still be running. Rows with a unique key need no wait. */
async function waitAndPair(records: UnaccountedRecords): Promise<RequestPairing> {
  let seenBefore: number | undefined;
  let extraLooks = 0;
  for (;;) {
    const wait = remainingWait(records.context, records.requests);
    await records.search();
    const pairing = new RequestPairing(records);
    if (pairing.unpairedRows().every((row) => hasUniqueKey(records.describe, row))) return pairing;
    const seen = records.candidatesOf().size;
    if (wait === 0 && (seen === seenBefore || extraLooks === MAX_EXTRA_LOOKS)) return pairing;
    if (wait === 0) extraLooks++;
    seenBefore = seen;
    await sleep(Math.max(quietTime(), wait / 2));
  }
}
