// Tells by external ids and unique fields that a record with a row's name is another record.
import type { FieldDescribe, ObjectDescribe } from '../../schema/describe.ts';
import { asKeyPart, asStored, type Value } from '../model/storedValues.ts';
import { isPlaceholder, type RecordId } from '../model/recordId.ts';
import { isReferenceData, type Table } from '../model/table.ts';

/** The external id and unique fields whose values travel between orgs. Each org computes the others for itself. */
export const identifierFields = (object: ObjectDescribe): FieldDescribe[] =>
  object.fields.filter((field) => {
    const isComputed = field.autoNumber || field.calculated || (object.createable && !field.createable);
    return (field.externalId || field.unique) && !isComputed;
  });

/**
 * The fields that can overrule a match by name. They do so for parents that the plan gives no key for, and for
 * reference data: a product with another external id is another product, whatever it is called.
 */
export function identifiersToCheck(table: Table): FieldDescribe[] {
  const { describe, entry, rule, operation } = table;
  const isParentWithoutKey = operation === 'Readonly' && !entry?.externalId && !rule.readonly;
  return isParentWithoutKey || isReferenceData(table) ? identifierFields(describe) : [];
}

/** Whether the field gives the row and the record different identifiers, so that they cannot be the same thing. */
export function hasOtherIdentifier(field: FieldDescribe, inRow: Value, inRecord: Value, recordId: RecordId): boolean {
  const ours = asStored(field, inRow);
  const theirs = asStored(field, inRecord);
  if (ours === null || theirs === null || field.type === 'reference') return false;
  // Automation often fills an external id with the record's own id, which differs in every org.
  if (!isPlaceholder(recordId) && theirs.includes(recordId.slice(0, 15))) return false;
  return asKeyPart(field, ours) !== asKeyPart(field, theirs);
}
