import { setTimeout as sleep } from 'node:timers/promises';
import { fieldOf, type ObjectDescribe } from '../../graph/describe.ts';
import { ruleOf } from '../../graph/rules.ts';
import { bundle } from '../../messages.ts';
import { quietTime } from '../../org/patience.ts';
import type { Row } from '../../org/values.ts';
import { MAX_REST_ROWS } from '../../org/writer.ts';
import type { Batch, Sent } from '../../stage/journal.ts';
import type { Run } from '../run.ts';
import { deliver, ignoreUnanswered } from '../write/deliver.ts';
import { doubtedIds, noteStrays, strayRows } from './baseline.ts';
import { Pairing } from './pair.ts';

const messages = bundle('load');

/** Salesforce ends a call after ten minutes, so nothing lands later than that. */
const LONGEST_CALL_MS = 10 * 60_000;
const MAX_LOOKS = 10;
const ROWS_NAMED = 20;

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
    const sent = batches.flatMap(({ rows }) => rows);
    const pairs = describe ? await lookFor(run, describe, sent, resendUnknown) : new Map<Sent, Row>();
    journal.db.transaction(() => {
      for (const batch of batches)
        close(
          batch,
          batch.rows.map((row) => pairs.get(row)?.Id ?? undefined),
        );
      const absent = sent.filter((row) => !pairs.has(row));
      if (absent.length > 0) journal.openBatch(object, absent, { resent: true });
    });
  }
  return landed;
}

function fieldsOf(describe: ObjectDescribe, sent: Sent[]): string[] {
  const names = new Set([...sent.flatMap(({ record }) => Object.keys(record)), ...(ruleOf(describe.name).carry ?? [])]);
  return [...names].filter((name) => (fieldOf(describe, name)?.type ?? 'base64') !== 'base64');
}

const resentRows = ({ journal }: Run, object: string): Sent[] =>
  journal.batches({ resent: true }).flatMap((batch) => (batch.object === object ? batch.rows : []));

/** Looks until every row is there or the org has been quiet, since the request may still be running. */
async function lookFor(
  run: Run,
  describe: ObjectDescribe,
  sent: Sent[],
  resendUnknown: boolean,
): Promise<Map<Sent, Row>> {
  const pairing = new Pairing(describe);
  const resent = resentRows(run, describe.name);
  // A row that was in doubt stays so when its rival is deleted: the user may have deleted ours.
  const doubted = doubtedIds(run, describe.name);
  for (let looks = 1, seen = -1; ; looks++) {
    const strays = await strayRows(run, describe.name, fieldsOf(describe, [...sent, ...resent]));
    const pairs = pairing.pair(
      sent,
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
    const inDoubt = (row: Sent, found: Row): boolean =>
      pairs.has(row) ? pairing.isCopy(row, found) : pairing.couldBe(row, found);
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

function unknownRows({ name }: ObjectDescribe, sent: Sent[], ids: string[]): Error {
  const some = (items: string[]): string =>
    items.slice(0, ROWS_NAMED).join(', ') + (items.length > ROWS_NAMED ? ', ...' : '');
  const rows = sent.map(({ identity, line, record }) => ({
    line,
    identity,
    name: record.Name ?? record.LastName ?? record.Subject,
  }));
  const labels = rows.map((row) => messages.getMessage('rowLabel', [row.line, row.name ?? row.identity]));
  return messages
    .createError('error.unknownRows', [sent.length, name, some(labels), some(ids)])
    .setData({ object: name, rows, ids });
}

/** Deletes the doubles that an unanswered request made after its rows had gone again. */
export async function sweepDoubles(run: Run, { wait }: { wait: boolean }): Promise<void> {
  const { journal, org, findings } = run;
  const batches = journal.batches({ resent: true });
  if (batches.length > 0 && wait) await sleep(quietTime());
  for (const object of new Set(batches.map((batch) => batch.object))) {
    const describe = await org.catalog.describe(object);
    if (!describe) continue;
    const sent = resentRows(run, object);
    const pairs = new Pairing(describe).pair(sent, await strayRows(run, object, fieldsOf(describe, sent)));
    const failures: string[] = [];
    await deliver<string>(
      {
        size: MAX_REST_ROWS,
        send: (ids) => org.write.delete(ids),
        done: (results) =>
          failures.push(
            ...results.flatMap(([id, { error }]) => (error && error.code !== 'ENTITY_IS_DELETED' ? id : [])),
          ),
      },
      [...pairs.values()].map(({ Id }) => Id!),
    );
    if (failures.length > 0) throw messages.createError('error.doublesRemain', [object, failures.join(', ')]);
    if (pairs.size > 0) findings.warn(messages.getMessage('warning.doublesRemoved', [pairs.size, object]));
    journal.db.transaction(() => {
      for (const batch of batches.filter((other) => other.object === object)) {
        const doubled = new Set([...pairs.keys()].map(({ identity }) => identity));
        const rows = batch.rows.filter(({ identity }) => !doubled.has(identity));
        journal.db.run('UPDATE batches SET rows = ? WHERE id = ?', JSON.stringify(rows), batch.id);
      }
      journal.db.run("DELETE FROM batches WHERE rows = '[]'");
    });
  }
}

/** After a job's last sweep, its resent rows are watched only for as long as the request could still be running. */
export function forgetOldResends({ journal }: Run): void {
  if (journal.job?.ended)
    journal.db.run('DELETE FROM batches WHERE resent AND sentAt < ?', Date.now() - LONGEST_CALL_MS);
}
