import type { OrgData } from '../data.ts';
import { reject } from '../errors.ts';
import { runRules } from '../rules/table.ts';
import type { Field } from '../schema/field.ts';
import type { SObject } from '../schema/schema.ts';
import { parseValue } from '../values.ts';
import { checkedValue, checkRequired, checkUnique, checkWritable, existingRow } from './checks.ts';
import type { Decoded } from './decode.ts';

/** What a request's headers ask of a save. */
export type SaveOptions = { autoAssign?: boolean; allowDuplicates?: boolean };

const MB = 1024 * 1024;

function parentByKey(data: OrgData, { lookup, type, name, value }: Decoded['keys'][number]) {
  const parent = data.schema.find(type ?? (lookup.to.length === 1 ? lookup.to[0] : 'User'));
  const key = parent?.field(name);
  if (!key?.idLookup)
    reject('INVALID_FIELD', `Field name provided, ${name} is not an External ID or indexed field for ${parent?.name}`);
  const ids = data.store.idsWhere(parent, key, value);
  if (!ids.length)
    reject(
      'INVALID_FIELD',
      `Foreign key external ID: ${value} not found for field ${key.name} in entity ${parent.name}`,
    );
  if (ids.length > 1)
    reject('INVALID_FIELD', `More than 1 record found for ${key.name} = ${value} in entity ${parent.name}`);
  return ids[0];
}

function sentValues(data: OrgData, { object, values, keys = [] }: Decoded, flag: 'createable' | 'updateable') {
  if (!object[flag])
    reject(
      'CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY',
      `entity type cannot be ${flag === 'createable' ? 'inserted' : 'updated'}: ${object.label}`,
    );
  const { Id, ...sent } = values;
  for (const key of keys) sent[key.lookup.name] = parentByKey(data, key);
  checkWritable(object, sent, flag);
  if (sent.OwnerId === null) reject('INVALID_CROSS_REFERENCE_KEY', 'Owner ID: owner cannot be blank', 'OwnerId');
  for (const name in sent) sent[name] = checkedValue(data, object.byName[name], sent[name]);
  return sent;
}

function runAutomation(data: OrgData, object: SObject, row, context) {
  const { triggers, validations } = data.automation;
  data.setup.beforeSave(row, context);
  for (const trigger of triggers) {
    if (trigger.object !== object) continue;
    trigger.run(row, context);
    for (const field of object.stored) row[field.name] = parseValue(field, row[field.name] ?? null);
  }
  data.compute(object, row);
  checkRequired(object, row);
  for (const validation of validations) {
    const message = validation.object === object && validation.run(row, context);
    if (message) reject('FIELD_CUSTOM_VALIDATION_EXCEPTION', message);
  }
  data.setup.validate(row, context);
}

function save(data: OrgData, object: SObject, row, context) {
  runRules('before', row, context);
  runAutomation(data, object, row, context);
  runRules('check', row, context);
  checkUnique(data, object, row, context.old);
  const before = { ...data.store.used };
  if (context.old) {
    const changes = {};
    for (const name in row) if (row[name] !== context.old[name]) changes[name] = row[name];
    data.store.update(object, row.Id, changes);
    data.store.account(object, context.old, -1);
    data.store.account(object, row, 1);
  } else data.store.insert(object, row);
  runRules('after', row, context);
  data.setup.afterSave(row, context);
  const { used } = data.store;
  if (
    used.data > Math.max(before.data, data.limits.dataStorageMB * MB) ||
    used.files > Math.max(before.files, data.limits.fileStorageMB * MB)
  )
    reject('STORAGE_LIMIT_EXCEEDED', 'storage limit exceeded');
}

export function insertRow(data: OrgData, record: Decoded, options: SaveOptions) {
  const { object } = record;
  if (record.values.Id) reject('INVALID_FIELD_FOR_INSERT_UPDATE', 'cannot specify Id in an insert call', 'Id');
  const sent = sentValues(data, record, 'createable');
  const row = { ...sent };
  data.applyDefaults(object, row);
  save(data, object, row, { ...options, operation: 'insert', object, data, sent });
  return { id: row.Id, created: true };
}

export function updateRow(data: OrgData, record: Decoded, options: SaveOptions) {
  const { object } = record;
  if (!record.values.Id) reject('MISSING_ARGUMENT', 'Id not specified in an update call');
  const old = existingRow(data, object, record.values.Id);
  const sent = sentValues(data, record, 'updateable');
  const row = {
    ...old,
    ...sent,
    LastModifiedDate: data.now(),
    SystemModstamp: data.now(),
    LastModifiedById: data.userId,
  };
  save(data, object, row, { ...options, operation: 'update', object, data, sent, old });
  return { id: row.Id, created: false };
}

export function upsertRow(data: OrgData, record: Decoded, options: SaveOptions, key: Field) {
  const value = record.values[key.name] ?? null;
  if (key.name === 'Id') return (value ? updateRow : insertRow)(data, record, options);
  if (value === null) reject('MISSING_ARGUMENT', `${key.name} not specified`);
  const ids = data.store.idsWhere(record.object, key, value);
  if (ids.length > 1)
    reject(
      'DUPLICATE_EXTERNAL_ID',
      `${key.label}: more than one record found for external id field: [${ids.join(', ')}]`,
      key.name,
    );
  if (!ids.length) return insertRow(data, record, options);
  const values = { ...record.values, Id: ids[0] };
  if (!key.updateable) delete values[key.name];
  return updateRow(data, { ...record, values }, options);
}
