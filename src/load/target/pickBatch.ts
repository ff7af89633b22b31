import type { QueuedWrite, WriteQueue } from '../store/writeQueue.ts';

export type BatchLimits = { rows: number; bytes: number };

export type PickedBatch = {
  writes: QueuedWrite[];
  bytes: number;
  /** Whether the batch ended at one of its limits, and not at the end of the queue. */
  full: boolean;
  /** Whether writes were passed over because another batch holds one of their locks. */
  passedOverLocked: boolean;
};

/** What the running batches hold. */
export type Held = {
  /** The ids of the records that they lock. */
  locks: Pick<ReadonlySet<string>, 'has'>;
  /** The parents by which those from the same queue were grouped. Even where no lookup locks, a roll-up trigger may. */
  parents: ReadonlySet<string>;
};

const WRITES_A_READ = 250;
/** Bounds the search for free writes where nearly all are locked. It starts again when a batch ends. */
const MOST_PASSED_OVER = 20_000;

/**
 * Chooses the queue's next batch from the writes that need nothing that is held. It does not change the queue.
 * One write that is larger than the limit has a batch to itself.
 */
export function pickBatch(queue: WriteQueue, limits: BatchLimits, held: Held): PickedBatch {
  const parentIsHeld = ({ parent, locks }: QueuedWrite): boolean =>
    parent !== null && (held.parents.has(parent) || (held.locks.has(parent) && locks.includes(parent)));
  const batch: PickedBatch = { writes: [], bytes: 0, full: false, passedOverLocked: false };
  let passedOver = 0;
  let page = queue.after(undefined, WRITES_A_READ);
  while (page.length > 0 && passedOver < MOST_PASSED_OVER) {
    for (const write of page) {
      if (parentIsHeld(write) || write.locks.some((id) => held.locks.has(id))) {
        batch.passedOverLocked = true;
        passedOver++;
      } else if (hasRoom(batch, write, limits)) {
        batch.writes.push(write);
        batch.bytes += write.bytes;
      } else {
        return { ...batch, writes: endingBetweenParents(batch.writes, write), full: true };
      }
    }
    // A locked parent may have a million children here, so they are passed over unread.
    const last = page.at(-1)!;
    page = queue.after(parentIsHeld(last) ? { parent: last.parent, n: Infinity } : last, WRITES_A_READ);
  }
  return batch;
}

const hasRoom = ({ writes, bytes }: PickedBatch, write: QueuedWrite, limits: BatchLimits): boolean =>
  writes.length === 0 || (writes.length < limits.rows && bytes + write.bytes <= limits.bytes);

/** Leaves out the siblings of the first write that did not fit, unless they are half of the batch. */
function endingBetweenParents(writes: QueuedWrite[], next: QueuedWrite): QueuedWrite[] {
  const firstSibling = next.parent === null ? -1 : writes.findIndex(({ parent }) => parent === next.parent);
  return firstSibling > writes.length / 2 ? writes.slice(0, firstSibling) : writes;
}
