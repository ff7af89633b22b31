import type { ObjectDescribe } from '../../schema/describe.ts';
import { lockingLookups } from '../../schema/locks.ts';
import type { DeleteGroup } from '../store/deletes/deleteWaves.ts';
import type { WriteQueue } from '../store/writeQueue.ts';
import type { Deletion } from './deletion.ts';

/**
 * Queues a group's records. For batches that run in `parallel`, it first reads the parents that each delete locks, so
 * that no two batches wait for the same parent. Otherwise the records keep the order in which they were selected.
 */
export async function queueGroup(
  { context, list }: Deletion,
  group: DeleteGroup,
  describe: ObjectDescribe,
  { parallel }: { parallel: boolean },
): Promise<WriteQueue> {
  const lookups = parallel ? lockingLookups(describe).map(({ name }) => name) : [];
  if (lookups.length > 0) {
    const ids = list.waves.recordsOf(group).map(({ id }) => id);
    await context.org.read.byIds({ object: group.object, fields: ['Id', ...lookups] }, ids, (records) =>
      list.transaction(() => records.forEach(({ Id, ...parents }) => list.waves.setLockedParents(Id!, parents))),
    );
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
