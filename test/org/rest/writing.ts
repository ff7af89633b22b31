import type { Decoded } from '../dml/decode.ts';
import { type Operation, write, type WriteOptions } from '../dml/write.ts';
import { ApiError } from '../errors.ts';
import type { Call } from '../http/call.ts';
import type { SObject } from '../schema/schema.ts';

/** Writes as the call's headers ask, and counts the rows. */
export function writeFor(call: Call, operation: Operation, records: Decoded[], options: WriteOptions = {}) {
  const results = write(call.org.data, operation, records, {
    autoAssign: !/^false$/i.test(call.headers['sforce-auto-assign']),
    allowDuplicates:
      /allowSave\s*=\s*true/i.test(call.headers['sforce-duplicate-rule-header']) && Number(call.version) >= 52,
    ...options,
    ...call.writing,
  });
  countWritten(call, results.filter((result) => !result.error).length);
  return results;
}

function countWritten({ org, log }: Call, rows: number) {
  log.rowsWritten += rows;
  org.writes += rows;
}

/** Runs several writes as one transaction, which stands only if `keep` says so. */
export function transaction<T>(call: Call, work: () => T, keep: (result: T) => boolean) {
  const before = call.log.rowsWritten;
  const result = call.org.data.store.atomically(work, keep);
  if (!keep(result)) countWritten(call, before - call.log.rowsWritten);
  return result;
}

export function upsertKey(object: SObject, name: string) {
  const key = object.field(name);
  if (!key?.idLookup)
    throw new ApiError('NOT_FOUND', `Provided external ID field does not exist or is not accessible: ${name}`, 404);
  return key;
}
