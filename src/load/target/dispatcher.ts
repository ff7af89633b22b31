import { setImmediate } from 'node:timers/promises';
import type { WriteQueue } from '../store/writeQueue.ts';
import {
  AT_ONCE,
  BATCH_BYTES,
  batchesAtOnce,
  BYTES_AT_ONCE,
  FEW_IDLE_CONNECTIONS,
  FEWEST_SPREAD_ROWS,
  FULL_ENOUGH,
  type BulkSizes,
} from './batchSizes.ts';
import type { WriteContext } from './context.ts';
import { pickBatch, type PickedBatch } from './pickBatch.ts';

/** Writes of one kind, such as the inserts of one table, and the way to send a batch of them. */
export type Lane = {
  readonly queue: WriteQueue;
  /** The rows of a REST batch. It may change while the lane runs. */
  restSize(): number;
  /** Absent if the lane uses REST alone. */
  readonly bulkSizes?: BulkSizes;
  /** Whether a batch that is not full should wait, because more writes are about to join the queue. */
  expectsMoreWrites?(): boolean;
  /**
   * Starts what must happen before these writes are sent, if anything must. Until then the lane starts no batch, so its
   * writes lock nothing, and more writes can join them.
   */
  prepareFor?(numbers: number[]): Promise<void> | undefined;
  send(numbers: number[], bulk: boolean): Promise<void>;
};

/** When smaller batches are worth their API calls. By default they never are. */
type Sizing = {
  /** Whether a batch that is far from full may go while connections are idle. */
  usesIdleConnections?: boolean;
  /** While this says so, rows that are too few to fill every connection are spread over smaller batches. */
  spreadsRows?: () => boolean;
};

type Batch = PickedBatch & { bulk: boolean };
type RunningBatch<L> = {
  lane: L;
  bulk: boolean;
  rows: number;
  bytes: number;
  parents: Set<string>;
  done: Promise<void>;
};

/**
 * Sends the batches of several lanes in parallel. No two running batches lock the same record, whatever their objects,
 * and together they stay within a number of bytes. A batch that is not full waits while it may still fill, to save calls.
 */
export class Dispatcher<L extends Lane = Lane> {
  readonly #mostAtOnce: number;
  readonly #sizing: Sizing;
  readonly #running = new Set<RunningBatch<L>>();
  /** What the lanes wait for before their next batch, by the lane's queue. */
  readonly #preparing = new Map<WriteQueue, Promise<void>>();
  /** The ids of the records that the running batches lock. */
  readonly #locked = new Set<string>();
  /** While batches are being started: the ids of the records that an earlier lane is waiting to lock. */
  readonly #reserved = new Set<string>();
  readonly #errors: unknown[] = [];
  /** Each batch is prepared in a turn of its own, so that the first request is on its way before the last is ready. */
  #latestTurn = Promise.resolve();

  constructor(mostAtOnce: number, sizing: Sizing = {}) {
    this.#mostAtOnce = mostAtOnce;
    this.#sizing = sizing;
  }

  /** The lane of each running batch. */
  get runningLanes(): L[] {
    return [...this.#running].map(({ lane }) => lane);
  }

  /**
   * Sends batches until the lanes are empty. `openLanes` is asked again whenever a batch ends, and earlier lanes go first.
   * If a batch throws, no more start, and its error is thrown when the others have ended.
   */
  async sendAll(openLanes: () => L[]): Promise<void> {
    this.#startBatches(openLanes());
    while (this.#isBusy) {
      await Promise.race([...this.#running.values().map(({ done }) => done), ...this.#preparing.values()]);
      if (this.#errors.length === 0) this.#startBatches(openLanes());
    }
    if (this.#errors.length > 0) throw this.#errors[0];
  }

  get #isBusy(): boolean {
    return this.#running.size > 0 || this.#preparing.size > 0;
  }

  #startBatches(lanes: L[]): void {
    const mostRows = this.#sizing.spreadsRows?.() ? this.#rowsForEachConnection(lanes) : Infinity;
    for (const lane of lanes) {
      while (this.#startBatch(lane, mostRows, lane.expectsMoreWrites?.() ?? false));
      this.#reserveLocksOfLastBatch(lane);
    }
    this.#reserved.clear();
    // With nothing running, no more writes can come to fill a batch.
    const firstWaiting = lanes.find(({ queue }) => queue.length > 0);
    if (!this.#isBusy && firstWaiting) this.#startBatch(firstWaiting, mostRows, false);
  }

  /**
   * A lane's last rows wait until all of their locks are free, so that they take one call. Later lanes must leave those
   * locks alone, or a few contacts would wait, with all of their children, until the last case of any account is written.
   */
  #reserveLocksOfLastBatch(lane: L): void {
    const { queue } = lane;
    if (queue.length === 0 || queue.length > lane.restSize() || lane.expectsMoreWrites?.()) return;
    for (const { locks } of queue.after(undefined, queue.length)) for (const id of locks) this.#reserved.add(id);
  }

  #rowsForEachConnection(lanes: L[]): number {
    const ready = lanes.reduce((sum, { queue }) => sum + queue.length, 0);
    const running = [...this.#running].reduce((sum, { rows }) => sum + rows, 0);
    return Math.max(FEWEST_SPREAD_ROWS, Math.ceil((ready + running) / this.#mostAtOnce));
  }

  /** Starts the lane's next batch if one may go now, and says whether it did. */
  #startBatch(lane: L, mostRows: number, expectsMoreWrites: boolean): boolean {
    const batch = this.#hasRoomFor(lane) ? this.#nextBatch(lane, mostRows, expectsMoreWrites) : undefined;
    if (!batch) return false;
    const { writes, bulk, bytes } = batch;
    const numbers = writes.map(({ n }) => n);
    const preparation = lane.prepareFor?.(numbers);
    if (preparation) {
      const prepared = this.#keepingError(preparation).finally(() => this.#preparing.delete(lane.queue));
      this.#preparing.set(lane.queue, prepared);
      return false;
    }
    lane.queue.remove(writes);
    const locks = writes.flatMap((write) => write.locks);
    for (const id of locks) this.#locked.add(id);
    this.#latestTurn = this.#latestTurn.then(() => setImmediate());
    const done = this.#keepingError(this.#latestTurn.then(() => lane.send(numbers, bulk))).finally(() => {
      for (const id of locks) this.#locked.delete(id);
      this.#running.delete(running);
    });
    const parents = new Set(writes.flatMap(({ parent }) => parent ?? []));
    const running = { lane, bulk, rows: writes.length, bytes, parents, done };
    this.#running.add(running);
    return true;
  }

  #keepingError(work: Promise<void>): Promise<void> {
    return work.catch((error: unknown) => void this.#errors.push(error));
  }

  #hasRoomFor({ queue, bulkSizes }: L): boolean {
    if (this.#preparing.has(queue)) return false;
    const running = [...this.#running];
    const bytes = running.reduce((sum, batch) => sum + batch.bytes, 0);
    const maxBytes = bulkSizes ? BYTES_AT_ONCE.bulk : BYTES_AT_ONCE.rest;
    if (queue.length === 0 || running.length >= this.#mostAtOnce || bytes >= maxBytes) return false;
    return !bulkSizes || running.filter(({ bulk }) => bulk).length < AT_ONCE.bulk;
  }

  #nextBatch(lane: L, mostRows: number, expectsMoreWrites: boolean): Batch | undefined {
    const { queue, bulkSizes } = lane;
    const restSize = Math.min(lane.restSize(), mostRows);
    const enoughForRest = restSize * this.#fullEnough();
    const enoughForBulk = bulkSizes && bulkSizes.most * FULL_ENOUGH.usually;
    const isDue = ({ writes, full, passedOverLocked }: PickedBatch, enoughRows: number): boolean =>
      full || writes.length >= enoughRows || !(passedOverLocked || expectsMoreWrites);
    if (expectsMoreWrites && queue.length < (enoughForBulk ?? enoughForRest)) return undefined;
    const sameQueue = [...this.#running].filter((running) => running.lane.queue === queue);
    const locks = { has: (id: string) => this.#locked.has(id) || this.#reserved.has(id) };
    const held = { locks, parents: new Set(sameQueue.flatMap(({ parents }) => [...parents])) };
    if (bulkSizes && queue.length >= bulkSizes.least) {
      const batch = pickBatch(queue, { rows: bulkSizes.most, bytes: BATCH_BYTES.bulk }, held);
      if (!isDue(batch, enoughForBulk!)) return undefined;
      if (batch.writes.length >= bulkSizes.least) return { ...batch, bulk: true };
    }
    const batch = pickBatch(queue, { rows: restSize, bytes: BATCH_BYTES.rest }, held);
    return isDue(batch, enoughForRest) ? { ...batch, bulk: false } : undefined;
  }

  #fullEnough(): number {
    const hasIdleConnections = this.#mostAtOnce - this.#running.size > FEW_IDLE_CONNECTIONS;
    return hasIdleConnections && this.#sizing.usesIdleConnections
      ? FULL_ENOUGH.withIdleConnections
      : FULL_ENOUGH.usually;
  }
}

/** Under `allOrNone` a batch is what fails together, so its size must not depend on how fast the org is. */
export const rowDispatcher = <L extends Lane>({ plan, writer }: WriteContext): Dispatcher<L> =>
  new Dispatcher<L>(
    batchesAtOnce(plan.api),
    plan.allOrNone ? {} : { usesIdleConnections: true, spreadsRows: () => writer.pace.isSlow },
  );
