// Finds out what the inserts that got no response did. The same code serves within a run and after a kill.
import { setTimeout as sleep } from 'node:timers/promises';
import { bundle } from '../../../core/messages.ts';
import type { Row } from '../../../core/row.ts';
import type { BulkWriter } from '../../../org/bulkWriter.ts';
import { quietTime } from '../../../org/patience.ts';
import type { ObjectDescribe } from '../../../schema/describe.ts';
import { ruleOf } from '../../../schema/rules.ts';
import type { TargetContext } from '../context.ts';
import type { PendingInsert, SentRow } from '../../store/journal/pendingWrites.ts';
import { ignoreUnanswered } from '../deliver.ts';
import { unknownOutcomeError } from './errors.ts';
import { hasAnotherLoadsParent, haveSampledChildren } from './otherLoads.ts';
import { Pairing } from './pairing.ts';
import { allCandidates, searchFor } from './unaccounted.ts';
import { isParentLookup, uniqueKeysOf } from './values.ts';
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

/**
 * Puts the rows that were saved into the id map and the undo log, and returns their ids by object and identity. The
 * other rows are safe to send again. Throws `UnknownRowsError` if the org has records that may or may not be ours.
 */
export async function reconcilePendingInserts(
  context: TargetContext,
  bulk: BulkWriter,
  options: ReconcileOptions = {},
): Promise<Map<string, string>> {
  const { journal, org, plan, progress } = context;
  const saved = new Map<string, string>();
  const close = (request: PendingInsert, ids: Array<string | undefined>): void => {
    journal.closeInsert(request, ids);
    for (const [index, { identity }] of request.rows.entries()) {
      if (ids[index]) saved.set(`${request.object} ${identity}`, ids[index]);
    }
  };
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
    if (results)
      close(
        request,
        results.map((result) => (result?.error ? undefined : result?.id)),
      );
    else toSearch.push(request);
  }

  for (const [object, requests] of Map.groupBy(toSearch, (request) => request.object)) {
    const describe = await org.catalog.describe(object);
    const searchedAt = org.http.orgTime();
    const pairs = describe ? await findRecords(context, describe, requests, options) : new Map<SentRow, Row>();
    journal.db.transaction(() => {
      for (const request of requests) {
        close(
          request,
          request.rows.map((row) => pairs.get(row)?.Id ?? undefined),
        );
        const absent = request.rows.filter((row) => !pairs.has(row));
        if (absent.length > 0 && searchedAt <= request.deadline) journal.watchInsert(request, absent);
      }
    });
  }
  return saved;
}

/**
 * For watched rows that have no record yet, adopts the records that their first request has created by now. Returns
 * their ids by identity. This is how a row that goes again and is refused as a duplicate gets its record.
 */
export async function adoptLateRecords(context: TargetContext, watched: PendingInsert[]): Promise<Map<string, string>> {
  const { journal, org } = context;
  const adopted = new Map<string, string>();
  for (const [object, requests] of Map.groupBy(watched, (request) => request.object)) {
    const describe = await org.catalog.describe(object);
    if (!describe) continue;
    for (const request of requests) {
      const lacksRecord = ({ identity }: SentRow): boolean => !journal.mapped(object, identity);
      const waiting = { ...request, rows: request.rows.filter(lacksRecord) };
      if (waiting.rows.length === 0) continue;
      const pairing = new Pairing(describe, await searchFor(context, describe, [waiting]), mayAdopt(context));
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
const mayAdopt =
  ({ journal }: TargetContext) =>
  ({ Id }: Row): boolean =>
    journal.pendingWrites.verdictOn(Id!) !== 'uncertain';

async function findRecords(
  context: TargetContext,
  describe: ObjectDescribe,
  requests: PendingInsert[],
  { resuming, resendUnknown }: ReconcileOptions,
): Promise<Map<SentRow, Row>> {
  const pairing = await waitAndPair(context, describe, requests);
  const { pairs } = pairing;
  const rowsInDoubt = new Set<SentRow>();
  const recordsInDoubt = new Set<Row>();
  const doubt = (row: SentRow): void => {
    // A row with a unique key is safe to send again whatever happened, since the org refuses a second record.
    if (!hasUniqueKey(describe, row)) {
      rowsInDoubt.add(row);
      if (pairs.has(row)) recordsInDoubt.add(pairs.get(row)!);
    }
    pairs.delete(row);
  };

  const absent = pairing.unpairedRows().filter((row) => !hasUniqueKey(describe, row));
  const isAutoCreated = (row: Row): boolean =>
    ruleOf(describe.name).madeByOrg?.when({ row, parent: () => undefined }) ?? false;
  const unexplained = pairing.leftovers(absent).filter((record) => !isAutoCreated(record));
  const rivals = pairing.rivals();
  const ofAnotherLoad = resuming ? await rowsOfAnotherLoad(context, describe, requests, pairing) : [];
  for (const record of [...unexplained, ...[...new Set(rivals.values())].flat()]) recordsInDoubt.add(record);
  [...(unexplained.length > 0 ? absent : []), ...rivals.keys(), ...ofAnotherLoad].forEach(doubt);
  if (rowsInDoubt.size === 0) return pairs;

  const ids = [...recordsInDoubt].map(({ Id }) => Id!);
  context.journal.pendingWrites.noteVerdict(resendUnknown ? 'notOurs' : 'uncertain', ids);
  if (!resendUnknown) throw unknownOutcomeError(describe.name, [...rowsInDoubt], ids);
  return pairs;
}

/** Looks again and again while a request may still be running. Rows with a unique key need no wait. */
async function waitAndPair(
  context: TargetContext,
  describe: ObjectDescribe,
  requests: PendingInsert[],
): Promise<Pairing> {
  let seenBefore: number | undefined;
  let extraLooks = 0;
  for (;;) {
    const wait = remainingWait(context, requests);
    const searches = await searchFor(context, describe, requests);
    const pairing = new Pairing(describe, searches, mayAdopt(context));
    if (pairing.unpairedRows().every((row) => hasUniqueKey(describe, row))) return pairing;
    const seen = allCandidates(searches).length;
    if (wait === 0 && (seen === seenBefore || extraLooks++ === MAX_EXTRA_LOOKS)) return pairing;
    seenBefore = seen;
    await sleep(Math.max(quietTime(), wait / 2));
  }
}

/** The paired rows whose records look like those of another pipeline that loaded the same files. */
async function rowsOfAnotherLoad(
  context: TargetContext,
  describe: ObjectDescribe,
  requests: PendingInsert[],
  { pairs }: Pairing,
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

const hasUniqueKey = (describe: ObjectDescribe, { record }: SentRow): boolean =>
  uniqueKeysOf(describe, record).length > 0;
