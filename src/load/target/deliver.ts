import type { ObjectDescribe } from '../../schema/describe.ts';
import { bundle } from '../../core/messages.ts';
import { RequestFailedError, UnansweredError } from '../../org/errors.ts';
import { pauseBefore } from '../../org/patience.ts';
import { MAX_REST_ROWS, type RowError, type WriteResult } from '../../org/writer.ts';
import type { ApiSettings } from '../../plan/plan.ts';
import type { Context } from '../../org/context.ts';
import type { Row } from '../../core/row.ts';

const messages = bundle('load.write');

const MAX_ATTEMPTS = 6;
const PASSING = new Set(['UNABLE_TO_LOCK_ROW', 'TOO_MANY_APEX_REQUESTS']);
const ROLLED_BACK = 'ALL_OR_NONE_OPERATION_ROLLED_BACK';

const hitApexLimit = ({ code, message }: RowError): boolean =>
  code === 'CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY' && /limit|too many/i.test(message);

/** One kind of write to one object. */
export type Courier<T> = {
  /** Rows a REST call. It shrinks when the org's Apex cannot take so many. */
  size: number;
  send(items: T[]): Promise<WriteResult[]>;
  /** Gets the rows whose result is final. */
  done(results: Array<[T, WriteResult]>): void;
};

export const restSize = ({ restBatchSize = MAX_REST_ROWS }: ApiSettings): number =>
  Math.min(MAX_REST_ROWS, restBatchSize);

/** Sends rows over REST until each has a final result, resending only those that the org certainly did not save. */
export async function deliver<T>(courier: Courier<T>, items: T[], attempt = 1): Promise<void> {
  for (let start = 0; start < items.length;) {
    const batch = items.slice(start, (start += courier.size));
    let results: WriteResult[];
    try {
      results = await courier.send(batch);
    } catch (error) {
      if (!(error instanceof RequestFailedError && error.errorCode === 'JSON_PARSER_ERROR')) throw error;
      // One unreadable value fails the whole call, so halve the batch until the row stands alone.
      if (batch.length === 1)
        courier.done([[batch[0]!, { error: { code: error.errorCode, message: error.detail, fields: [] } }]]);
      else
        for (const half of [batch.slice(0, batch.length >> 1), batch.slice(batch.length >> 1)])
          await deliver(courier, half, attempt);
      continue;
    }
    await sortOut(courier, batch, results, attempt);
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
      (PASSING.has(result.error.code) || hitApexLimit(result.error) || result.error.code === 'DUPLICATES_DETECTED')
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

async function sortOut<T>(courier: Courier<T>, batch: T[], results: WriteResult[], attempt: number): Promise<void> {
  const errors = results.flatMap(({ error }) => error ?? []);
  const tooMany = batch.length > 1 && errors.some(hitApexLimit);
  const locked = attempt < MAX_ATTEMPTS && errors.some(({ code }) => PASSING.has(code));
  const again = ({ error }: WriteResult): boolean =>
    error !== undefined &&
    ((tooMany && hitApexLimit(error)) ||
      (locked && PASSING.has(error.code)) ||
      ((tooMany || locked) && error.code === ROLLED_BACK));
  finish(
    courier,
    batch.map((item, index): [T, WriteResult] => [item, results[index]!]).filter(([, result]) => !again(result)),
  );
  if (tooMany) courier.size = Math.min(courier.size, Math.ceil(batch.length / 2));
  if (locked) await pauseBefore(attempt);
  await deliver(
    courier,
    batch.filter((_, index) => again(results[index]!)),
    locked ? attempt + 1 : attempt,
  );
}

function finish<T>(courier: Courier<T>, results: Array<[T, WriteResult]>): void {
  const isFull = ([, { error }]: [T, WriteResult]): boolean => error?.code === 'STORAGE_LIMIT_EXCEEDED';
  courier.done(results.filter((result) => !isFull(result)));
  if (results.some(isFull)) throw messages.createError('error.storageFull');
}

/** Runs a Bulk batch whose repeat is harmless, so that a lost answer needs no journal. */
export async function repeatableBulk(
  { org }: Pick<Context, 'org'>,
  operation: 'update' | 'delete' | 'hardDelete',
  object: ObjectDescribe,
  records: Row[],
  api: ApiSettings,
): Promise<Array<WriteResult | undefined>> {
  const job = await org.bulkWrite.open(operation, object, api);
  await org.bulkWrite.submit(job, object, records, api).catch(ignoreUnanswered);
  return (await org.bulkWrite.collect(job, records.length, api).catch(ignoreUnanswered)) ?? [];
}

/** A Bulk job says what became of its batch, whether or not the upload was answered. */
export function ignoreUnanswered(error: unknown): void {
  if (!(error instanceof UnansweredError)) throw error;
}
