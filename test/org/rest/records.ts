import { decode } from '../dml/decode.ts';
import type { RowResult } from '../dml/write.ts';
import { ApiError, notFound } from '../errors.ts';
import { type Call, json, jsonText } from '../http/call.ts';
import { formParts, isMultipart } from '../http/multipart.ts';
import { fullId } from '../ids.ts';
import { parseExactJson } from '../numbers.ts';
import type { SObject } from '../schema/schema.ts';
import { openScope } from '../soql/queries.ts';
import { Selection } from '../soql/selection.ts';
import { upsertKey, writeFor } from './writing.ts';

const BASE64_BYTES = 37.5 * 2 ** 20;

export function objectNamed(call: Call, name: string): SObject {
  const object = call.org.data.schema.find(name);
  if (!object) throw notFound();
  return object;
}

/** The JSON of each of these records, or `null`. */
export function recordsJson(call: Call, object: SObject, ids: string[], fields?: string[]) {
  const { data } = call.org;
  const names =
    fields?.map((name) => name.trim()) ?? object.fields.filter((field) => !field.hidden).map((field) => field.name);
  if (!names.some((name) => /^id$/i.test(name))) names.push('Id');
  const { scope, query } = openScope(data, `SELECT ${names.join(', ')} FROM ${object.name}`, {
    root: call.root,
    direct: true,
    all: true,
  });
  const selection = new Selection(scope, query);
  const find = data.store.statement(`SELECT rowid AS n FROM ${object.table} WHERE Id = ? AND IsDeleted = 0`);
  const records = ids.map(() => 'null');
  for (const [place, opening] of selection.read(
    ids.map((id) => find.get(fullId(id) ?? '')?.n ?? 0),
    selection.json(),
  )) {
    records[place] = `${opening}}`;
    call.log.rowsRead++;
  }
  return records;
}

function sentRecord(call: Call, object: SObject) {
  if (!isMultipart(call)) {
    const record = decode(object, call.json);
    if (record.values[object.blob?.name]?.length > BASE64_BYTES)
      throw new ApiError(
        'EXCEEDED_MAX_SIZE_REQUEST',
        'Maximum size of request reached. Maximum size of request is 52428800 bytes.',
      );
    return record;
  }
  const [first, ...files] = formParts(call);
  if (!first.isJson || files.some((file) => !file.isFile))
    throw new ApiError(
      'INVALID_MULTIPART_REQUEST',
      'Multipart message must include a non-binary part first, and a filename for each binary part',
    );
  return decode(object, {
    ...parseExactJson(first.bytes.toString()),
    ...Object.fromEntries(files.map((file) => [file.name, file.bytes])),
  });
}

function rowReply(call: Call, object: SObject, { id, created, error }: RowResult, extra?: object) {
  if (error) {
    const isGone = error.statusCode === 'ENTITY_IS_DELETED' && call.method !== 'POST';
    return json([{ message: error.message, errorCode: error.statusCode, fields: error.fields }], isGone ? 404 : 400);
  }
  if (!created && !extra) return { status: 204 };
  return json({ id, success: true, errors: [], ...extra }, created ? 201 : 200, {
    Location: `${call.root}/sobjects/${object.name}/${id}`,
  });
}

export function create(call: Call, name: string) {
  const object = objectNamed(call, name);
  return rowReply(call, object, writeFor(call, 'insert', [sentRecord(call, object)])[0]);
}

export function read(call: Call, name: string, id: string) {
  const [record] = recordsJson(call, objectNamed(call, name), [id], call.parameters.get('fields')?.split(','));
  if (record === 'null') throw notFound();
  return jsonText(record);
}

export function readBlobOrByKey(call: Call, name: string, first: string, second: string) {
  const { data } = call.org;
  const object = objectNamed(call, name);
  if (object.blob && object.field(second) === object.blob) {
    const body = data.row(fullId(first))?.[object.blob.name];
    if (!body) throw notFound();
    return { status: 200, body, headers: { 'Content-Type': 'application/octetstream' } };
  }
  const ids = data.store.idsWhere(object, upsertKey(object, first), second);
  return ids.length > 1
    ? json(
        ids.map((id) => `${call.root}/sobjects/${object.name}/${id}`),
        300,
      )
    : read(call, name, ids[0]);
}

export function update(call: Call, name: string, id: string) {
  const object = objectNamed(call, name);
  const record = sentRecord(call, object);
  if ('Id' in record.values)
    throw new ApiError('INVALID_FIELD', 'The Id field should not be specified in the sobject data.');
  record.values.Id = id;
  return rowReply(call, object, writeFor(call, 'update', [record])[0]);
}

export function upsert(call: Call, name: string, keyName: string, value: string) {
  const object = objectNamed(call, name);
  const key = upsertKey(object, keyName);
  const [result] = writeFor(call, 'upsert', [decode(object, { ...call.json, [key.name]: value })], { key });
  return rowReply(call, object, result, { created: result.created });
}

export function remove(call: Call, name: string, id: string) {
  const object = objectNamed(call, name);
  if (call.org.data.schema.ofId(id) !== object) throw notFound();
  return rowReply(call, object, writeFor(call, 'delete', [{ object, values: { Id: id } }])[0]);
}
