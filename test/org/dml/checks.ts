import type { OrgData } from '../data.ts';
import { reject } from '../errors.ts';
import { fullId } from '../ids.ts';
import { decimal } from '../numbers.ts';
import { MASTER_RECORD_TYPE } from '../schema/describe.ts';
import type { Field } from '../schema/field.ts';
import type { SObject } from '../schema/schema.ts';

export function checkWritable(object: SObject, values: object, flag: 'createable' | 'updateable') {
  const refused = Object.keys(values).filter((name) => !object.field(name, true)[flag]);
  if (refused.length)
    reject(
      'INVALID_FIELD_FOR_INSERT_UPDATE',
      `Unable to create/update fields: ${refused.join(', ')}. Please check the security settings of this field and verify that it is read/write for your profile or permission set.`,
      ...refused,
    );
}

function checkedPicklist(field: Field, value: string) {
  const entries = field.type === 'multipicklist' ? value.split(';').map((entry) => entry.trim()) : [value];
  return entries
    .map((entry) => {
      const known = field.values?.find((candidate) => candidate.toLowerCase() === entry.toLowerCase());
      if (known === undefined && field.restricted)
        reject(
          'INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST',
          `${field.label}: bad value for restricted picklist field: ${entry}`,
          field.name,
        );
      return known ?? entry;
    })
    .join(';');
}

function checkedText(field: Field, value: string) {
  if (field.length && value.length > field.length)
    reject(
      'STRING_TOO_LONG',
      `${field.label}: data value too large: ${value.slice(0, 300)} (max length=${field.length})`,
      field.name,
    );
  if (field.type.endsWith('picklist')) return checkedPicklist(field, value);
  if (field.type !== 'email') return value;
  if (!/^[^\s@]+@[^\s@]+\.[^\s@.]+$/.test(value))
    reject('INVALID_EMAIL_ADDRESS', `${field.label}: invalid email address: ${value}`, field.name);
  return value.toLowerCase();
}

function checkedLookup(data: OrgData, field: Field, value: string) {
  const id = fullId(value);
  if (id === MASTER_RECORD_TYPE && field.name === 'RecordTypeId') return null;
  const parent = id && data.schema.ofId(id);
  if (!parent || !field.to.includes(parent.name))
    reject(
      parent ? 'FIELD_INTEGRITY_EXCEPTION' : 'MALFORMED_ID',
      `${field.label}: id value of incorrect type: ${value}`,
      field.name,
    );
  const state = data.store.state(parent, id);
  if (state === 'deleted') reject('ENTITY_IS_DELETED', 'entity is deleted');
  if (!state) reject('INVALID_CROSS_REFERENCE_KEY', 'invalid cross reference id', field.name);
  return id;
}

/** The value as the org will hold it. */
export function checkedValue(data: OrgData, field: Field, value) {
  if (value === null) return null;
  if (field.kind === 'text') return checkedText(field, value);
  if (field.type === 'reference') return checkedLookup(data, field, value);
  if (field.kind === 'number') {
    const digits = field.isDecimal ? field.precision - field.scale || 18 : field.type === 'int' ? 9 : 18;
    if (/^-?0*(\d*)/.exec(decimal(value))[1].length > digits)
      reject(
        'NUMBER_OUTSIDE_VALID_RANGE',
        `${field.label}: value outside of valid range on numeric field: ${value}`,
        field.name,
      );
  }
  return value;
}

/** A recording can say that a field has a default without saying which; such a field may stay empty. */
const needsValue = (field: Field) =>
  field.required && field.createable && (field.default !== undefined || !field.recorded?.defaultedOnCreate);

export function checkRequired(object: SObject, row) {
  const missing = object.stored
    .filter((field) => needsValue(field) && (row[field.name] ?? null) === null)
    .map((field) => field.name);
  if (missing.length)
    reject('REQUIRED_FIELD_MISSING', `Required fields are missing: [${missing.join(', ')}]`, ...missing);
}

export function checkUnique(data: OrgData, object: SObject, row, old) {
  for (const field of object.stored) {
    if (!field.unique || (row[field.name] ?? null) === null || row[field.name] === old?.[field.name]) continue;
    const other = data.store.idsWhere(object, field, row[field.name]).find((id) => id !== row.Id);
    if (other)
      reject(
        'DUPLICATE_VALUE',
        `duplicate value found: ${field.name} duplicates value on record with id: ${other.slice(0, 15)}`,
      );
  }
}

/** The row that an update or a delete names. */
export function existingRow(data: OrgData, object: SObject | undefined, given: unknown) {
  const id = fullId(given);
  if (!id || !object || data.schema.ofId(id) !== object)
    reject('MALFORMED_ID', `Record ID: id value of incorrect type: ${given}`, 'Id');
  const row = data.row(id);
  if (row) return row;
  if (data.store.state(object, id)) reject('ENTITY_IS_DELETED', 'entity is deleted');
  reject('INVALID_CROSS_REFERENCE_KEY', 'invalid cross reference id');
}
