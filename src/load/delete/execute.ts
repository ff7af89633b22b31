import pMap from 'p-map';
import { cutCycles, depths, type Digraph } from '../../schema/cycles.ts';
import { fieldOf, type ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import { bundle } from '../../core/messages.ts';
import { chunks } from '../../core/chunks.ts';
import type { Row } from '../../core/row.ts';
import type { WriteResult } from '../../org/writer.ts';
import type { ApiSettings } from '../../plan/plan.ts';
import { draftStatuses } from '../read/holds.ts';
import { AT_ONCE, bulkSizes } from '../target/api.ts';
import { deliver, repeatableBulk, restSize, takeBulkResults, type Courier } from '../target/deliver.ts';
import type { Deletion } from './deletion.ts';

const messages = bundle('load.delete');

/** How an entry's rows are deleted. */
export type Manner = { api: ApiSettings; hard?: boolean; oneByOne?: boolean };

/** Deletes lock whole trees of rows, so fewer run at once than inserts do. */
const DELETES_AT_ONCE = 5;

/** Deletes the step's rows, children before parents. Returns how many the org refused. */
export async function execute(deletion: Deletion, mannerOf: (entry: number | null) => Manner): Promise<number> {
  for (const object of await deletion.objects('active')) await deactivate(deletion, object);
  for (const object of await deletion.objects()) await stopSyncing(deletion, object);
  const failures = await deleteWaves(deletion, mannerOf);
  noteCascades(deletion, failures);
  return failures;
}

async function deleteWaves(deletion: Deletion, mannerOf: (entry: number | null) => Manner): Promise<number> {
  const { db, step } = deletion;
  const lastWave = arrangeWaves(deletion);
  const failures = (): number => db.number('SELECT count(*) FROM doomed WHERE step = ? AND error IS NOT NULL', step);
  for (let wave = 0; wave <= lastWave; wave++) {
    // A trigger may want an order that no lookup shows, so refused rows are tried while that helps.
    for (
      let before = Infinity, left;
      (left = await deleteWave(deletion, wave, mannerOf).then(failures)) > 0;
      before = left
    ) {
      if (left >= before) return left;
    }
  }
  return 0;
}

/** Marks as done the rows that went along with deleted ones. */
function noteCascades({ db, step }: Deletion, failures: number): void {
  const gone = `WITH RECURSIVE gone (id) AS (SELECT id FROM doomed WHERE step = ?1 AND done
    UNION SELECT child FROM gone JOIN doomedLinks ON parent = gone.id WHERE +step = ?1 AND kind = 'cascade') SELECT id FROM gone`;
  db.run(
    `UPDATE doomed SET done = 1 WHERE step = ?1 AND entry IS NULL AND ${failures > 0 ? `id IN (${gone})` : 'true'}`,
    step,
  );
}

async function deactivate({ context, db, step }: Deletion, object: ObjectDescribe): Promise<void> {
  const [Status = null] = await draftStatuses(context, ruleOf(object.name).activation?.statuses ?? '');
  const send = (ids: string[]): Promise<WriteResult[]> =>
    context.org.write.update(
      object,
      ids.map((Id) => ({ Id, Status })),
      context.plan,
    );
  for (const page of db.pages<{ n: number; id: string }>(
    'SELECT n, id FROM doomed WHERE step = ? AND object = ? AND active',
    step,
    object.name,
  )) {
    // A row that stays active fails its delete, and is reported then.
    await deliver(
      { size: restSize({}), send, done: () => {} },
      page.map(({ id }) => id),
    );
  }
}

/** While a row is synced, the org makes its lines anew as those of its quote go. */
async function stopSyncing(deletion: Deletion, object: ObjectDescribe): Promise<void> {
  const { org, plan } = deletion.context;
  const field = fieldOf(object, ruleOf(object.name).syncedBy ?? '')?.name;
  if (!field) return;
  const synced: Row[] = [];
  const read = { object: object.name, fields: ['Id'], where: `${field} != null` };
  await deletion.read(read, 'Id', { object: object.name }, (row) => synced.push({ ...row, [field]: null }));
  await deliver({ size: restSize({}), send: (rows) => org.write.update(object, rows, plan), done: () => {} }, synced);
}

/** Gives a wave to each row that must be sent: the named ones, and those that would block a parent before their cascade came. */
function arrangeWaves({ db, step }: Deletion): number {
  const graph: Digraph = { size: db.number('SELECT max(n) + 1 FROM doomed'), from: [], to: [] };
  const weakness: number[] = [];
  const links = db.iterate<{ child: number; parent: number; kind: string; object: string; field: string }>(
    `SELECT c.n AS child, p.n AS parent, l.kind, c.object, l.field FROM doomedLinks l JOIN doomed c ON c.id = l.child JOIN doomed p ON p.id = l.parent
     WHERE l.step = ?1 AND c.step = ?1 AND p.step = ?1`,
    step,
  );
  for (const { child, parent, kind, object, field } of links) {
    const parentFirst = ruleOf(object).goesWith === field;
    graph.from.push(parentFirst ? parent : child);
    graph.to.push(parentFirst ? child : parent);
    weakness.push(['restrict', 'cascade', 'lookup'].indexOf(kind));
  }
  const cut = new Set(cutCycles(graph, (edge) => weakness[edge]!).cut);
  const depth = depths(
    graph,
    [...graph.from.keys()].filter((edge) => !cut.has(edge)),
  );
  const sent = `SELECT n FROM doomed WHERE step = ?1
    AND (entry IS NOT NULL OR EXISTS (SELECT 1 FROM doomedLinks WHERE step = ?1 AND child = id AND kind = 'restrict'))`;
  for (const page of db.pages<{ n: number }>(sent, step)) {
    db.transaction(() => page.forEach(({ n }) => db.run('UPDATE doomed SET wave = ? WHERE n = ?', depth[n]!, n)));
  }
  return db.number('SELECT max(wave) FROM doomed WHERE step = ?', step);
}

async function deleteWave(deletion: Deletion, wave: number, mannerOf: (entry: number | null) => Manner): Promise<void> {
  const { context, db, step } = deletion;
  const inWave = 'FROM doomed WHERE step = ? AND wave = ? AND done IS NULL';
  const groups = db.all<{ object: string; entry: number | null; total: number }>(
    `SELECT object, entry, count(*) AS total ${inWave} GROUP BY 1, 2`,
    step,
    wave,
  );
  for (const { object, entry, total } of groups) {
    const { api, hard, oneByOne } = mannerOf(entry);
    const describe = (await context.org.catalog.describe(object))!;
    const courier = courierFor(deletion, object, oneByOne ? 1 : restSize(api));
    const sizes = oneByOne && !hard ? undefined : bulkSizes(total, hard ? { ...api, writeApi: 'bulk' } : api);
    const sql = `SELECT n, id ${inWave} AND object = ? AND entry IS ?`;
    const all = db
      .pages<{ n: number; id: string }>(sql, step, wave, object, entry)
      .flatMap((page) => page.map(({ id }) => id));
    const send = async (ids: string[]): Promise<void> => {
      if (!sizes || ids.length < sizes.least) return deliver(courier, ids);
      const results = await repeatableBulk(
        context,
        hard ? 'hardDelete' : 'delete',
        describe,
        ids.map((Id) => ({ Id })),
        api,
      );
      // REST would only move them to the recycle bin.
      if (hard) courier.done(ids.map((id, index) => [id, results[index] ?? NOT_PROCESSED]));
      else await takeBulkResults(courier, ids, results);
    };
    await pMap(chunks(all, sizes?.most ?? courier.size), send, {
      concurrency: oneByOne || api.serial ? 1 : sizes ? AT_ONCE.bulk : DELETES_AT_ONCE,
    });
  }
}

const NOT_PROCESSED: WriteResult = {
  error: { code: 'NOT_PROCESSED', message: messages.getMessage('notProcessed'), fields: [] },
};

function courierFor({ context, db }: Deletion, object: string, size: number): Courier<string> {
  let deleted = 0;
  return {
    size,
    send: (ids) => context.org.write.delete(ids),
    done(results) {
      db.transaction(() => {
        for (const [id, { error }] of results) {
          const failure = error && error.code !== 'ENTITY_IS_DELETED' ? `${error.code}: ${error.message}` : null;
          db.run('UPDATE doomed SET done = ?, error = ? WHERE id = ?', failure ? null : 1, failure, id);
        }
      });
      context.progress.detail(messages.getMessage('progress.deleted', [object, (deleted += results.length)]));
    },
  };
}
