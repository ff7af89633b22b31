import { setTimeout as sleep } from 'node:timers/promises';
import type { OrgData } from './data.ts';
import type { Decoded } from './dml/decode.ts';
import { RowError } from './errors.ts';
import { fullId } from './ids.ts';
import type { Busy } from './options.ts';
import type { Field } from './schema/field.ts';

const NEVER_LOCKED = ['User', 'Group', 'RecordType', 'Profile'];
const LOCK_THEIR_ACCOUNT = ['Contact', 'Opportunity', 'Case'];

const locksParent = (field: Field) =>
  field.type === 'reference' &&
  (field.required || (field.name === 'AccountId' && LOCK_THEIR_ACCOUNT.includes(field.object)));

/** The ids that writing this record locks: its own, and those of its parents before and after the write. */
function idsLockedBy(data: OrgData, { object, values }: Decoded): string[] {
  if (!object) return [];
  const ownId = fullId(values.Id);
  const saved = data.row(ownId) ?? {};
  const parentIds = object.stored.filter(locksParent).flatMap(({ name }) => [saved[name], fullId(values[name])]);
  return [ownId, ...parentIds].filter((id) => id && !NEVER_LOCKED.includes(data.schema.ofId(id)?.name));
}

/** A write that has waited for its locks and run its triggers, and may commit. */
export type Transaction = {
  /** The error for a record that needs a lock which the write did not get. */
  lockError?: (record: Decoded) => RowError | undefined;
  release: () => void;
};

/** The row locks and trigger time of a busy org. */
export class Locks {
  /** Writes that found one of their rows or parents locked. */
  waits = 0;
  /** Rows that failed with UNABLE_TO_LOCK_ROW when the wait ran out. */
  errors = 0;
  #data: OrgData;
  #held = new Set<string>();
  /** Called in order of arrival whenever locks are released. */
  #waiters = new Set<() => void>();

  constructor(data: OrgData) {
    this.#data = data;
  }

  /** Locks those of the ids that are free, as another user's transaction would. Returns a function that releases them. */
  hold(ids: string[]) {
    const taken = new Set(ids.filter((id) => !this.#held.has(id)));
    for (const id of taken) this.#held.add(id);
    return () => {
      for (const id of taken) this.#held.delete(id);
      taken.clear();
      for (const waiter of this.#waiters) waiter();
    };
  }

  async begin(records: Decoded[], { triggerMs = 0, lockWaitMs = 10_000 }: Busy): Promise<Transaction> {
    const idsByRecord = records.map((record) => idsLockedBy(this.#data, record));
    const { blocked, release } = await this.#acquire(idsByRecord.flat(), lockWaitMs);
    const saving = idsByRecord.filter((ids) => !ids.some((id) => blocked.has(id)));
    if (triggerMs > 0) await sleep(saving.length * triggerMs, undefined, { ref: false });
    if (blocked.size === 0) return { release };
    const lockError = (record: Decoded) => {
      const ids = idsLockedBy(this.#data, record).filter((id) => blocked.has(id));
      if (ids.length === 0) return undefined;
      this.errors++;
      return new RowError(
        'UNABLE_TO_LOCK_ROW',
        `unable to obtain exclusive access to this record or ${ids.length} records: ${ids.join()}`,
      );
    };
    return { lockError, release };
  }

  /** Waits until all the ids are free or the time is up, and takes those that are free then. */
  #acquire(ids: string[], waitMs: number) {
    const { promise, resolve } = Promise.withResolvers<{ blocked: Set<string>; release: () => void }>();
    const heldByOthers = () => new Set(ids.filter((id) => this.#held.has(id)));
    const take = () => resolve({ blocked: heldByOthers(), release: this.hold(ids) });
    if (heldByOthers().size === 0) {
      take();
      return promise;
    }
    this.waits++;
    const stopWaiting = () => {
      clearTimeout(timer);
      this.#waiters.delete(waiter);
      take();
    };
    const waiter = () => void (heldByOthers().size === 0 && stopWaiting());
    const timer = setTimeout(stopWaiting, waitMs).unref();
    this.#waiters.add(waiter);
    return promise;
  }
}
