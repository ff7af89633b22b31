import { decode } from '../dml/decode.ts';
import type { RowResult } from '../dml/write.ts';
import { ApiError } from '../errors.ts';
import { type Call, json, jsonText } from '../http/call.ts';
import { objectNamed, recordsJson } from './records.ts';
import { upsertKey, writeFor } from './writing.ts';

function checkCount(items: unknown, most: number) {
  if (!Array.isArray(items) || !items.length)
    throw new ApiError('REQUIRED_FIELD_MISSING', 'At least 1 record is required');
  if (items.length > most)
    throw new ApiError(
      'EXCEEDED_ID_LIMIT',
      `record limit reached. cannot submit more than ${most} records into this call`,
    );
}

function sentRecords(call: Call) {
  checkCount(call.json.records, 200);
  const records = call.json.records.map((record) => {
    const type = record.attributes?.type;
    const object = type && call.org.data.schema.find(type);
    if (!object)
      throw new ApiError(
        'INVALID_TYPE',
        type ? `sObject type '${type}' is not supported.` : 'Must send a concrete entity type.',
      );
    return decode(object, record);
  });
  if (records.filter((record, index) => record.object !== records[index - 1]?.object).length > 10)
    throw new ApiError(
      'INVALID_BATCH_OPERATION',
      'Cannot have more than 10 chunks in a single operation. Please rearrange the data to reduce chunking.',
    );
  return records;
}

function reply(results: RowResult[], records, withCreated = false) {
  const body = results.map(({ id, created = false, error }, index) => ({
    id: id ?? records?.[index].values.Id ?? undefined,
    success: !error,
    errors: error ? [error] : [],
    created: withCreated ? created : undefined,
  }));
  return { ...json(body), failed: results.some((result) => result.error) };
}

const allOrNone = (call: Call) => String(call.json.allOrNone) === 'true';

export const create = (call: Call) =>
  reply(writeFor(call, 'insert', sentRecords(call), { allOrNone: allOrNone(call) }), undefined);

export function update(call: Call) {
  const records = sentRecords(call);
  return reply(writeFor(call, 'update', records, { allOrNone: allOrNone(call) }), records);
}

export function upsert(call: Call, name: string, keyName: string) {
  const object = objectNamed(call, name);
  const key = upsertKey(object, keyName);
  const records = sentRecords(call);
  if (records.some((record) => record.object !== object))
    throw new ApiError('INVALID_TYPE', `Every record must be of type ${object.name}`);
  return reply(writeFor(call, 'upsert', records, { key, allOrNone: allOrNone(call) }), records, true);
}

export function remove(call: Call) {
  const ids = call.parameters.get('ids')?.split(',');
  checkCount(ids, 200);
  const records = ids.map((Id) => ({ object: call.org.data.schema.ofId(Id), values: { Id } }));
  return reply(writeFor(call, 'delete', records, { allOrNone: call.parameters.get('allOrNone') === 'true' }), records);
}

export function retrieve(call: Call, name: string) {
  const listed = (key: string) => (call.method === 'GET' ? call.parameters.get(key)?.split(',') : call.json[key]);
  checkCount(listed('ids'), 2000);
  if (!listed('fields')?.length) throw new ApiError('MISSING_ARGUMENT', 'At least 1 field is required');
  return jsonText(`[${recordsJson(call, objectNamed(call, name), listed('ids'), listed('fields')).join()}]`);
}
