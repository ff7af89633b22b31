import { setTimeout as sleep } from 'node:timers/promises';
import type { ObjectDescribe } from '../../../schema/describe.ts';
import { bundle } from '../../../core/messages.ts';
import { LONGEST_CALL_MS, quietTime } from '../../../org/patience.ts';
import { quote } from '../../../org/soql.ts';
import type { Row } from '../../../core/row.ts';
import { MAX_REST_ROWS } from '../../../org/writer.ts';
import type { Batch, Sent } from '../../store/journal.ts';
import type { Run } from '../../run.ts';
import { deliver } from '../deliver.ts';
import { Pairing } from './pair.ts';
import { doubtedIds, fieldsOf, noteStrays, strayRows, unknownRows } from './strays.ts';

const messages = bundle('load.recover');

/** Deletes the doubles that an unanswered request made after its rows had gone again. Throws for rows that may be such. */
export async function sweepDoubles(run: Run, { wait }: { wait: boolean }): Promise<void> {
  const watched = run.journal.batches({ resent: true });
  if (watched.length > 0 && wait) await sleep(quietTime());
  for (const [object, batches] of Map.groupBy(watched, (batch) => batch.object)) {
    const describe = await run.org.catalog.describe(object);
    if (describe) await sweepObject(run, describe, batches);
  }
}

async function sweepObject(run: Run, describe: ObjectDescribe, batches: Batch[]): Promise<void> {
  const object = describe.name;
  const sent = batches.flatMap(({ rows }) => rows);
  const fields = fieldsOf(describe, sent);
  const strays = new Set(await strayRows(run, object, fields));
  if (strays.size === 0) return;
  const pairing = new Pairing(describe);
  const stored = await storedRows(run, object, sent, fields);
  const doubted = doubtedIds(run, object);
  const waiting: Sent[] = [];
  const before = strays.size;
  for (const batch of batches) {
    const candidates = [...strays].filter(({ Id }) => !doubted.has(Id!));
    const doubles = pairing.doublesOf(batch.rows, stored, candidates);
    if (doubles.length === 0) {
      waiting.push(...batch.rows);
      continue;
    }
    await deleteDoubles(run, object, doubles);
    for (const row of doubles) strays.delete(row);
    run.journal.closeBatch(batch, []);
  }
  if (strays.size < before)
    run.diagnostics.info(messages.getMessage('warning.doublesRemoved', [before - strays.size, object]));
  const mayBeDouble = (row: Sent, found: Row): boolean => pairing.couldDouble(row, stored.get(row), found);
  const suspects = [...strays].filter((found) => waiting.some((row) => mayBeDouble(row, found)));
  if (suspects.length === 0) return;
  const ids = suspects.map(({ Id }) => Id!);
  noteStrays(run, object, ids, 'doubted');
  const doubtful = waiting.filter((row) => suspects.some((found) => mayBeDouble(row, found)));
  throw unknownRows(describe, doubtful, ids);
}

/** What became of each row when it went again, which shows what the org's triggers make of it. */
async function storedRows(run: Run, object: string, sent: Sent[], fields: string[]): Promise<Map<Sent, Row>> {
  const byId = Map.groupBy(sent, ({ identity }) => run.journal.mapped(object, identity)?.target);
  const ids = [...byId.keys()].flatMap((id) => (id ? quote(id) : []));
  const stored = new Map<Sent, Row>();
  await run.org.read.eachIn({ object, fields: ['Id', ...fields] }, 'Id', ids, (found) => {
    for (const row of found) for (const one of byId.get(row.Id!)!) stored.set(one, row);
  });
  return stored;
}

async function deleteDoubles({ org }: Run, object: string, doubles: Row[]): Promise<void> {
  const refused: string[] = [];
  await deliver<string>(
    {
      size: MAX_REST_ROWS,
      send: (ids) => org.write.delete(ids),
      done: (results) =>
        refused.push(...results.flatMap(([id, { error }]) => (error && error.code !== 'ENTITY_IS_DELETED' ? id : []))),
    },
    doubles.map(({ Id }) => Id!),
  );
  if (refused.length > 0) throw messages.createError('error.doublesRemain', [object, refused.join(', ')]);
}

/** After a job's last sweep, its resent rows are watched only for as long as the request could still be running. */
export function forgetOldResends({ journal }: Run): void {
  if (journal.job?.ended)
    journal.db.run('DELETE FROM batches WHERE resent AND sentAt < ?', Date.now() - LONGEST_CALL_MS);
}
