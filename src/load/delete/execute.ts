// Sends the deletes of a list in waves, so that children go before their parents.
import { errorText } from '../../org/writer.ts';
import { cutCycles, depths, type Digraph } from '../../schema/cycles.ts';
import type { ObjectDescribe } from '../../schema/describe.ts';
import { lockingLookups } from '../../schema/locks.ts';
import { ruleOf } from '../../schema/rules.ts';
import { bundle } from '../../core/messages.ts';
import type { ApiSettings } from '../../plan/plan.ts';
import { AT_ONCE, bulkSizes, type BulkSizes } from '../target/batchSizes.ts';
import type { DeleteReason } from '../model/deletes.ts';
import type { DeleteGroup, DeleteWaves } from '../store/deletes/deleteWaves.ts';
import type { WriteQueue } from '../store/writeQueue.ts';
import { Dispatcher } from '../target/dispatcher.ts';
import type { OnResults } from '../target/batchSender.ts';
import type { TargetWriter } from '../target/writer.ts';
import type { Deletion } from './deletion.ts';
import { changesToPrepare } from './prepare.ts';

const messages = bundle('load.delete');

/** How an entry's records are deleted. `hard` skips the Recycle Bin, and `oneByOne` keeps the order of the entry's query. */
export type DeleteOptions = { api: ApiSettings; hard?: boolean; oneByOne?: boolean };
type OptionsFor = (reason: DeleteReason) => DeleteOptions;

/** Where the links form a cycle, the last of these kinds is the first to be ignored. */
const STRONGEST_LINK_FIRST = ['restrict', 'cascade', 'companion', 'lookup'];

/** Deletes lock whole trees of records, so fewer run at once than inserts do. */
const DELETES_AT_ONCE = 5;

/** Deletes the list's records, children before parents. Returns how many the org refused. */
export async function executeDeletion(
  deletion: Deletion,
  writer: TargetWriter,
  optionsFor: OptionsFor = () => ({ api: deletion.context.plan.api }),
): Promise<number> {
  await writer.temporarily(await changesToPrepare(deletion), () => deleteWaves(deletion, writer, optionsFor));
  deletion.list.waves.markCascadesDeleted();
  return deletion.list.waves.failedCount;
}

/** Stops after the first wave that has a record which the org keeps refusing. */
async function deleteWaves(deletion: Deletion, writer: TargetWriter, optionsFor: OptionsFor): Promise<void> {
  const { waves } = deletion.list;
  arrangeWaves(waves);
  const lastWave = waves.last;
  for (let wave = 0; wave <= lastWave && waves.failedCount === 0; wave++) {
    // A trigger may want an order that no lookup shows, so refused records are retried for as long as that helps.
    let failedBefore: number;
    let failed = Infinity;
    do {
      failedBefore = failed;
      for (const group of waves.groupsOf(wave)) await deleteGroup(deletion, writer, group, optionsFor(group.reason));
      failed = waves.failedCount;
    } while (failed > 0 && failed < failedBefore);
  }
}

/** A record's wave is later than those of all its children. */
function arrangeWaves(waves: DeleteWaves): void {
  const { size, linkCount, links } = waves.graph();
  // A million records have millions of links, which take several times the memory in plain arrays.
  const graph: Digraph<Int32Array> = { size, from: new Int32Array(linkCount), to: new Int32Array(linkCount) };
  const weakness = new Uint8Array(linkCount);
  links.forEach(({ child, parent, kind, object, field }, edge) => {
    // A campaign's statuses cannot be deleted before the campaign, so they are left to its cascade.
    const parentFirst = ruleOf(object).deletedWith === field;
    graph.from[edge] = parentFirst ? parent : child;
    graph.to[edge] = parentFirst ? child : parent;
    weakness[edge] = STRONGEST_LINK_FIRST.indexOf(kind);
  });
  const { cut } = cutCycles(graph, (edge) => weakness[edge]!);
  const depth = depths(graph, new Set(cut));
  waves.assign((record) => depth[record]!);
}

async function deleteGroup(
  deletion: Deletion,
  writer: TargetWriter,
  group: DeleteGroup,
  options: DeleteOptions,
): Promise<void> {
  const { context, list } = deletion;
  const { api, hard, oneByOne } = options;
  const describe = (await context.org.catalog.describe(group.object))!;
  const settings = { ...api, hard, ...(oneByOne && { restBatchSize: 1 }) };
  const deleter = writer.deleter(describe, settings, resultsRecorder(deletion, group.object));
  const sizes = bulkSizesFor(group, options);
  const isSerial = Boolean(oneByOne || api.serial);
  const parallel = !isSerial && group.total > Math.min(deleter.restSize(), sizes?.most ?? Infinity);
  const lane = {
    queue: await queueGroup(deletion, group, describe, { parallel }),
    restSize: () => deleter.restSize(),
    bulkSizes: sizes,
    send: (numbers: number[], bulk: boolean) => deleter.send(list.waves.idsByNumber(numbers), { bulk }),
  };
  const atOnce = sizes ? AT_ONCE.bulk : DELETES_AT_ONCE;
  await new Dispatcher(isSerial ? 1 : atOnce).sendAll(() => [lane]);
}

/**
 * Queues a group's records. For batches that run in `parallel`, it first reads the parents that each delete locks, so
 * that no two batches wait for the same parent. Otherwise the records keep the order in which they were selected.
 */
async function queueGroup(
  deletion: Deletion,
  group: DeleteGroup,
  describe: ObjectDescribe,
  { parallel }: { parallel: boolean },
): Promise<WriteQueue> {
  const { context, list } = deletion;
  const lookups = parallel ? lockingLookups(describe).map(({ name }) => name) : [];
  if (lookups.length > 0) {
    const ids = list.waves.recordsOf(group).map(({ id }) => id);
    const query = { object: group.object, fields: lookups };
    await deletion.readUnder(query, 'Id', ids, ({ Id, ...parents }) => list.waves.setLockedParents(Id!, parents));
  }
  const groupBy = lookups.length > 0 ? list.waves.mostSharedLookup(group) : undefined;
  const queue = context.stage.writeQueues.create();
  for (const { n, id, lockedParents } of list.waves.recordsOf(group)) {
    const parents = Object.values(lockedParents).filter((parent) => parent !== null);
    const parent = (groupBy && lockedParents[groupBy]) ?? parents[0] ?? null;
    queue.add({ n, parent, locks: [id, ...parents], bytes: 0 });
  }
  return queue;
}

function bulkSizesFor({ total }: DeleteGroup, { api, hard, oneByOne }: DeleteOptions): BulkSizes | undefined {
  // Only the Bulk API can hard-delete.
  if (hard) return bulkSizes(total, { ...api, writeApi: 'bulk' });
  return oneByOne ? undefined : bulkSizes(total, api);
}

function resultsRecorder({ context, list }: Deletion, object: string): OnResults<string> {
  let deleted = 0;
  return (results) => {
    list.transaction(() => {
      for (const [id, { error }] of results) {
        if (error) list.waves.markFailed(id, errorText(error));
        else list.waves.markDeleted(id);
      }
    });
    deleted += results.length;
    context.progress.detail(messages.getMessage('progress.deleted', [object, deleted]));
  };
}
