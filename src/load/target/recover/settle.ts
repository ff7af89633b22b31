import { setTimeout as sleep } from 'node:timers/promises';
import type { ObjectDescribe } from '../../../schema/describe.ts';
import { bundle } from '../../../core/messages.ts';
import { LONGEST_CALL_MS, quietTime } from '../../../org/patience.ts';
import type { Row } from '../../../core/row.ts';
import type { Batch, Sent } from '../../store/journal.ts';
import type { Run } from '../../run.ts';
import { ignoreUnanswered } from '../deliver.ts';
import { Pairing } from './pair.ts';
import { doubtedIds, fieldsOf, noteStrays, strayRows, unknownRows } from './strays.ts';

const messages = bundle('load.recover');

const MAX_LOOKS = 10;

/**
 * Finds out what became of every insert whose answer the journal lacks. Returns the ids of the rows that landed, by
 * object and identity; the others are safe to send again. Throws if rows cannot be told from someone else's, unless
 * the user has said to `resendUnknown`.
 */
export async function settleBatches(run: Run, { resendUnknown = false } = {}): Promise<Map<string, string>> {
  const { journal, org, plan, progress } = run;
  const landed = new Map<string, string>();
  const close = (batch: Batch, ids: Array<string | undefined>): void => {
    journal.closeBatch(batch, ids);
    batch.rows.forEach(({ identity }, index) => ids[index] && landed.set(`${batch.object} ${identity}`, ids[index]));
  };
  if (resendUnknown) journal.db.run("UPDATE strays SET kind = 'foreign'");
  const open = journal.batches({ resent: false });
  if (open.length > 0) progress.detail(messages.getMessage('progress.settling'));
  for (const batch of open.filter(({ bulkJob }) => bulkJob)) {
    const results = await org.bulkWrite.collect(batch.bulkJob!, batch.rows.length, plan.api).catch(ignoreUnanswered);
    // A job's results expire after a week, and then its rows are looked for like any others.
    if (results)
      close(
        batch,
        results.map((result) => (result?.error ? undefined : result?.id)),
      );
    else batch.bulkJob = null;
  }
  for (const [object, batches] of Map.groupBy(
    open.filter(({ bulkJob }) => !bulkJob),
    (batch) => batch.object,
  )) {
    const describe = await org.catalog.describe(object);
    const pairs = describe ? await lookFor(run, describe, batches, resendUnknown) : new Map<Sent, Row>();
    journal.db.transaction(() => {
      for (const batch of batches) {
        close(
          batch,
          batch.rows.map((row) => pairs.get(row)?.Id ?? undefined),
        );
        const absent = batch.rows.filter((row) => !pairs.has(row));
        const mayYetLand = absent.length > 0 && Date.now() - batch.sentAt < LONGEST_CALL_MS;
        if (mayYetLand) journal.openBatch(object, absent, { resent: true });
      }
    });
  }
  return landed;
}

/** Looks until every row is there or the org has been quiet, since the request may still be running. */
async function lookFor(
  run: Run,
  describe: ObjectDescribe,
  batches: Batch[],
  resendUnknown: boolean,
): Promise<Map<Sent, Row>> {
  const pairing = new Pairing(describe);
  const sent = batches.flatMap(({ rows }) => rows);
  const resent = run.journal.batches({ resent: true }).filter(({ object }) => object === describe.name);
  const fields = fieldsOf(describe, [...sent, ...resent.flatMap(({ rows }) => rows)]);
  // A row that was in doubt stays so when its rival is deleted: the user may have deleted ours.
  const doubted = doubtedIds(run, describe.name);
  for (let looks = 1, seen = -1; ; looks++) {
    const strays = await strayRows(run, describe.name, fields);
    const pairs = pairing.pair(
      batches,
      strays.filter(({ Id }) => !doubted.has(Id!)),
    );
    const absent = sent.filter((row) => !pairs.has(row));
    if (absent.length > 0 && strays.length !== seen && looks < MAX_LOOKS) {
      seen = strays.length;
      await sleep(quietTime());
      continue;
    }
    const others = new Set(strays).difference(new Set(pairs.values()));
    const unexplained = [...others.difference(new Set(pairing.pair(resent, [...others]).values()))];
    const missing = batches.map(({ rows }) => rows.filter((row) => !pairs.has(row)));
    const mayBeRewritten = new Set(missing.filter((rows) => pairing.couldAllBe(rows, unexplained)).flat());
    const inDoubt = (row: Sent, found: Row): boolean =>
      pairs.has(row)
        ? pairing.isCopy(row, found)
        : pairing.couldBe(row, found) &&
          (mayBeRewritten.has(row) || doubted.has(found.Id!) || pairing.sharesText(row, found));
    const doubtful = sent.filter((row) => unexplained.some((found) => inDoubt(row, found)));
    if (doubtful.length === 0) return pairs;
    const rivals = unexplained.filter((found) => doubtful.some((row) => inDoubt(row, found)));
    const ids = [...rivals.map(({ Id }) => Id!), ...doubtful.flatMap((row) => pairs.get(row)?.Id ?? [])];
    // Once the user has looked, the rows are someone else's, and no sweep may take them.
    noteStrays(run, describe.name, ids, resendUnknown ? 'foreign' : 'doubted');
    if (!resendUnknown) throw unknownRows(describe, doubtful, ids);
    return new Map([...pairs].filter(([row]) => !doubtful.includes(row)));
  }
}
