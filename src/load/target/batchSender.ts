import { chunks } from '../../core/chunks.ts';
import { bundle } from '../../core/messages.ts';
import { RequestFailedError } from '../../org/errors.ts';
import { pauseBefore } from '../../org/retryTiming.ts';
import { rowErrorOf, type WriteResult } from '../../org/writer.ts';
import { mayPassOverRest, needsPause, needsSmallerBatch, UNREADABLE_VALUE, wasRolledBack } from './rowErrors.ts';
import type { WriteLimiter } from './writeLimiter.ts';

const messages = bundle('load.write');

const MAX_ATTEMPTS = 6;
/** From this attempt on a batch runs alone, so that no row fails for a lock that the job itself holds. */
const FIRST_ATTEMPT_ALONE = 3;

/** Gets the items whose result is final, some at a time. */
export type OnResults<Item> = (results: Array<[Item, WriteResult]>) => void;

/** One kind of write to one object. A Bulk job gives no result for an item that it certainly did not save. */
export type BatchRequests<Item> = {
  overRest: (items: Item[]) => Promise<WriteResult[]>;
  overBulk: (items: Item[]) => Promise<Array<WriteResult | undefined>>;
  onResults: OnResults<Item>;
};

/** `toSplit` is empty, although the batch broke a limit, if the batch was a single row. */
type SentBatch<Item> = { brokeLimit: boolean; toSplit: Item[] };

/** Sends items until each has a final result. It resends only those that the org certainly did not save. */
export class BatchSender<Item> {
  readonly #requests: BatchRequests<Item>;
  readonly #limiter: WriteLimiter;
  #restSize: number;
  /** The most rows that have passed the org's automation in one call. */
  #largestPassed = 0;

  constructor(requests: BatchRequests<Item>, restSize: number, limiter: WriteLimiter) {
    this.#requests = requests;
    this.#restSize = restSize;
    this.#limiter = limiter;
  }

  /** The most items in one REST call. It shrinks when the org's automation cannot take so many. */
  get restSize(): number {
    return this.#restSize;
  }

  async sendOverRest(items: Item[]): Promise<void> {
    let start = 0;
    while (start < items.length) {
      const batch = items.slice(start, start + this.#restSize);
      start += batch.length;
      const { toSplit } = await this.#sendWithRetry(batch);
      await this.#sendInHalves(toSplit);
    }
  }

  /** Sends one Bulk batch. What REST may yet save goes there afterwards, so that the API never changes the outcome. */
  async sendOverBulk(batch: Item[]): Promise<void> {
    const results = await this.#limiter.run(() => this.#requests.overBulk(batch));
    const final: Array<[Item, WriteResult]> = [];
    const forRest: Item[] = [];
    for (const [index, item] of batch.entries()) {
      const result = results[index];
      if (!result || (result.error && mayPassOverRest(result.error))) forRest.push(item);
      else final.push([item, result]);
    }
    this.#report(final);
    await this.sendOverRest(forRest);
  }

  /**
   * Resends rows in ever smaller batches. Later batches get smaller only on evidence that size was the cause, and not
   * one heavy row: both halves pass, and no batch as large as the failed one ever has.
   */
  async #sendInHalves(items: Item[]): Promise<void> {
    if (items.length === 0) return;
    const half = Math.ceil(items.length / 2);
    if (this.#restSize < half) return this.sendOverRest(items);
    const halves: Array<SentBatch<Item>> = [];
    for (const part of chunks(items, half)) halves.push(await this.#sendWithRetry(part));
    const bothPassed = this.#largestPassed > 0 && halves.every(({ brokeLimit }) => !brokeLimit);
    if (bothPassed && this.#largestPassed < items.length) this.#restSize = this.#largestPassed;
    for (const { toSplit } of halves) await this.#sendInHalves(toSplit);
  }

  /** Sends one REST batch, and its locked rows again after a pause. */
  async #sendWithRetry(batch: Item[], attempt = 1): Promise<SentBatch<Item>> {
    const results = await this.#sendOnce(batch, attempt);
    const errors = results.flatMap(({ error }) => error ?? []);
    const brokeLimit = errors.some(needsSmallerBatch);
    const splits = brokeLimit && batch.length > 1;
    const retries = attempt < MAX_ATTEMPTS && errors.some(needsPause);
    const final: Array<[Item, WriteResult]> = [];
    const toSplit: Item[] = [];
    const toRetry: Item[] = [];
    for (const [index, item] of batch.entries()) {
      const result = results[index]!;
      const { error } = result;
      if (error && splits && (needsSmallerBatch(error) || wasRolledBack(error))) toSplit.push(item);
      else if (error && retries && (needsPause(error) || wasRolledBack(error))) toRetry.push(item);
      else final.push([item, result]);
    }
    if (errors.length < batch.length) {
      this.#largestPassed = Math.max(this.#largestPassed, final.length);
      // A batch that was under way when the size shrank may show that the org takes more after all.
      this.#restSize = Math.max(this.#restSize, final.length);
    }
    this.#report(final);
    if (toRetry.length === 0) return { brokeLimit, toSplit };
    await pauseBefore(attempt);
    const retried = await this.#sendWithRetry(toRetry, attempt + 1);
    return { brokeLimit: brokeLimit || retried.brokeLimit, toSplit: [...toSplit, ...retried.toSplit] };
  }

  async #sendOnce(batch: Item[], attempt: number): Promise<WriteResult[]> {
    try {
      return await this.#limiter.run(() => this.#requests.overRest(batch), { alone: attempt >= FIRST_ATTEMPT_ALONE });
    } catch (error) {
      if (!(error instanceof RequestFailedError && error.errorCode === UNREADABLE_VALUE)) throw error;
      return batch.map(() => ({ error: rowErrorOf(error) }));
    }
  }

  /** Full storage stops the run. Its rows get no result, so that a resumed run sends them. */
  #report(results: Array<[Item, WriteResult]>): void {
    const final = results.filter(([, { error }]) => error?.code !== 'STORAGE_LIMIT_EXCEEDED');
    this.#requests.onResults(final);
    if (final.length < results.length) throw messages.createError('error.storageFull');
  }
}
