// Which values of a sent row help to recognise its record in the org.
import type { Row } from '../../../core/row.ts';
import type { FieldDescribe, ObjectDescribe } from '../../../schema/describe.ts';
import { LINK, VERSION } from '../../../plan/files.ts';
import { ruleOf } from '../../../schema/rules.ts';

export const isLookup = ({ type }: FieldDescribe): boolean => type === 'reference';

/** A lookup to a parent record. Every record has an owner and a record type, so those two tell nothing. */
export const isParentLookup = (field: FieldDescribe): boolean =>
  isLookup(field) && field.createable && !['OwnerId', 'RecordTypeId'].includes(field.name);

/** The fields in which the record has a value that a query can return. */
export const filledFields = ({ fields }: ObjectDescribe, record: Row): FieldDescribe[] =>
  fields.filter(({ name, type }) => record[name] && type !== 'base64');

/** The fields that the org keeps unique together, such as a price's product and price book. */
const uniqueTogether = ({ name }: ObjectDescribe): string[] =>
  name === LINK.object ? [LINK.parent, LINK.name] : (ruleOf(name).unique ?? []);

/** The record's keys, each a list of fields, for which the org refuses a second record. */
export function uniqueKeysOf(describe: ObjectDescribe, record: Row): FieldDescribe[][] {
  const filled = filledFields(describe, record);
  const keys = filled.filter(({ unique }) => unique).map((field) => [field]);
  const keyOfRule = filled.filter(({ name }) => uniqueTogether(describe).includes(name));
  return keyOfRule.length > 0 ? [...keys, keyOfRule] : keys;
}

export function hasUniqueKey(describe: ObjectDescribe, { record }: { record: Row }): boolean {
  const together = uniqueTogether(describe);
  return describe.fields.some(({ name, unique }) => (unique || together.includes(name)) && Boolean(record[name]));
}

export function parentIdsOf(describe: ObjectDescribe, records: Row[]): string[] {
  const lookups = describe.fields.filter(isParentLookup);
  return [...new Set(records.flatMap((record) => lookups.flatMap(({ name }) => record[name] ?? [])))];
}

/** The record that a user would open and delete. For a file's version, that is its document. */
export const asUserSees = (object: string, record: Row): { object: string; id: string } =>
  object === VERSION.object
    ? { object: VERSION.fileObject, id: record.ContentDocumentId! }
    : { object, id: record.Id! };
