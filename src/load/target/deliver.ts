import { chunks } from '../../core/chunks.ts';
import { bundle } from '../../core/messages.ts';
import { RequestFailedError, UnansweredError } from '../../org/errors.ts';
import { pauseBefore } from '../../org/patience.ts';
import { MAX_REST_ROWS, type RowError, type WriteResult } from '../../org/writer.ts';
import type { ApiSettings } from '../../plan/plan.ts';
import { isLockError, type WriteLimiter } from './writeLimiter.ts';

const messages = bundle('load.write');

const MAX_ATTEMPTS = 6;
/** From this attempt on a batch runs alone, so that no row fails for a lock that the job itself holds. */
const FIRST_ATTEMPT_ALONE = 3;

const AUTOMATION_FAILED = new Set(['CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY', 'CANNOT_EXECUTE_FLOW_TRIGGER']);
/** Salesforce's own wording. A trigger's name or message may also hold the word, as in "Credit limit exceeded". */
const GOVERNOR_LIMIT = /LimitException|\bLimit Exceeded|LIMIT_EXCEEDED|Too many \w+[\w ]*: \d|CPU time limit|heap size/;

/** One such value fails the whole call. */
const UNREADABLE_VALUE = 'JSON_PARSER_ERROR';

const needsSmallerBatch = ({ code, message }: RowError): boolean =>
  code === UNREADABLE_VALUE || (AUTOMATION_FAILED.has(code) && GOVERNOR_LIMIT.test(message));

const passesWithTime = (error: RowError): boolean => isLockError(error) || error.code === 'TOO_MANY_APEX_REQUESTS';

export const wasRolledBack = ({ code }: RowError): boolean => code === 'ALL_OR_NONE_OPERATION_ROLLED_BACK';

/** One kind of write to one object. */
export type Courier<T> = {
  /** Rows a REST call. It shrinks when the org's automation cannot take so many. */
  size: number;
  /** The most rows that have passed the org's automation in one call. */
  largestPassed?: number;
  /** Needed where batches are sent in parallel. */
  limiter?: WriteLimiter;
  send(items: T[]): Promise<WriteResult[]>;
  /** Gets the rows whose result is final. */
  done(results: Array<[T, WriteResult]>): void;
};

export const restSize = ({ restBatchSize = MAX_REST_ROWS }: ApiSettings): number =>
  Math.min(MAX_REST_ROWS, restBatchSize);

/** Sends rows over REST until each has a final result, resending only those that the org certainly did not save. */
export async function deliver<T>(courier: Courier<T>, items: T[]): Promise<void> {
  let start = 0;
  while (start < items.length) {
    const batch = items.slice(start, start + courier.size);
    start += batch.length;
    await sendInHalves(courier, await sendWithRetry(courier, batch));
  }
}

/** Whether any row of a batch failed as `needsSmallerBatch` says, and the rows to send again. A row that was alone is not. */
type Rejected<T> = { any: boolean; items: T[] };

/**
 * Resends rows in ever smaller batches. Later batches get smaller only on evidence that size was the cause, and not
 * one heavy row: both halves pass, and no batch as large as the failed one ever has.
 */
async function sendInHalves<T>(courier: Courier<T>, { items }: Rejected<T>): Promise<void> {
  if (items.length === 0) return;
  const half = Math.ceil(items.length / 2);
  if (courier.size < half) return deliver(courier, items);
  const halves: Array<Rejected<T>> = [];
  for (const part of chunks(items, half)) halves.push(await sendWithRetry(courier, part));
  const { largestPassed = 0 } = courier;
  const bothPassed = halves.every(({ any }) => !any);
  if (bothPassed && largestPassed > 0 && largestPassed < items.length)
    courier.size = Math.min(courier.size, largestPassed);
  for (const rejected of halves) await sendInHalves(courier, rejected);
}

/** Sends one batch, and its locked rows again after a pause. */
async function sendWithRetry<T>(courier: Courier<T>, batch: T[], attempt = 1): Promise<Rejected<T>> {
  const results = await sendOnce(courier, batch, attempt);
  const errors = results.flatMap(({ error }) => error ?? []);
  const rejected: Rejected<T> = { any: errors.some(needsSmallerBatch), items: [] };
  const splits = rejected.any && batch.length > 1;
  const retries = attempt < MAX_ATTEMPTS && errors.some(passesWithTime);
  const final: Array<[T, WriteResult]> = [];
  const locked: T[] = [];
  for (const [index, item] of batch.entries()) {
    const { error } = results[index]!;
    if (error && splits && (needsSmallerBatch(error) || wasRolledBack(error))) rejected.items.push(item);
    else if (error && retries && (passesWithTime(error) || wasRolledBack(error))) locked.push(item);
    else final.push([item, results[index]!]);
  }
  if (errors.length < batch.length) notePassed(courier, final.length);
  finish(courier, final);
  if (locked.length === 0) return rejected;
  await pauseBefore(attempt);
  const later = await sendWithRetry(courier, locked, attempt + 1);
  return { any: rejected.any || later.any, items: [...rejected.items, ...later.items] };
}

/** A batch that was under way when the size shrank may show that the org takes more after all. */
function notePassed<T>(courier: Courier<T>, rows: number): void {
  courier.largestPassed = Math.max(courier.largestPassed ?? 0, rows);
  courier.size = Math.max(courier.size, rows);
}

async function sendOnce<T>(courier: Courier<T>, batch: T[], attempt: number): Promise<WriteResult[]> {
  const send = (): Promise<WriteResult[]> => courier.send(batch);
  try {
    return await (courier.limiter?.run(send, { alone: attempt >= FIRST_ATTEMPT_ALONE }) ?? send());
  } catch (error) {
    if (!(error instanceof RequestFailedError && error.errorCode === UNREADABLE_VALUE)) throw error;
    return batch.map(() => ({ error: { code: error.errorCode, message: error.detail, fields: [] } }));
  }
}

/** Takes a Bulk batch's results. What REST may yet save goes there, so that the API never changes the outcome. */
export async function takeBulkResults<T>(
  courier: Courier<T>,
  items: T[],
  results: Array<WriteResult | undefined>,
): Promise<void> {
  const isFinal = (result?: WriteResult): result is WriteResult =>
    result !== undefined &&
    !(
      result.error &&
      (passesWithTime(result.error) || needsSmallerBatch(result.error) || result.error.code === 'DUPLICATES_DETECTED')
    );
  finish(
    courier,
    items.flatMap((item, index) => (isFinal(results[index]) ? [[item, results[index]] as [T, WriteResult]] : [])),
  );
  await deliver(
    courier,
    items.filter((_, index) => !isFinal(results[index])),
  );
}

function finish<T>(courier: Courier<T>, results: Array<[T, WriteResult]>): void {
  const isFull = ([, { error }]: [T, WriteResult]): boolean => error?.code === 'STORAGE_LIMIT_EXCEEDED';
  courier.done(results.filter((result) => !isFull(result)));
  if (results.some(isFull)) throw messages.createError('error.storageFull');
}

/** A Bulk job says what became of its batch, whether or not the upload was answered. */
export function ignoreUnanswered(error: unknown): undefined {
  if (!(error instanceof UnansweredError)) throw error;
}
