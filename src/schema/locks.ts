import type { FieldDescribe, ObjectDescribe } from './describe.ts';

/** Salesforce does not lock these for a record that points at them. */
const NEVER_LOCKED = new Set(['User', 'Group', 'RecordType']);

/** Standard lookups that may be empty, and still lock the parent that they name. */
const OPTIONAL_LOCKING_LOOKUPS: Record<string, string[]> = {
  Case: ['AccountId'],
  Contact: ['AccountId'],
  Opportunity: ['AccountId'],
  Order: ['AccountId'],
};

/**
 * The lookups whose parent Salesforce locks while it inserts, updates or deletes a record of the object: master-detail
 * fields, required lookups, custom lookups that forbid deleting the parent, and the standard ones above.
 *
 * The describe decides for price book entries. An opportunity line's `PricebookEntryId` is optional there and locks
 * nothing, while an order line's is required.
 */
export function lockingLookups(object: ObjectDescribe): FieldDescribe[] {
  const locksParent = (field: FieldDescribe): boolean =>
    !field.nillable ||
    (field.custom && (field.cascadeDelete || field.restrictedDelete === true)) ||
    (OPTIONAL_LOCKING_LOOKUPS[object.name]?.includes(field.name) ?? false);
  return object.fields.filter(
    (field) => field.createable && field.referenceTo.some((parent) => !NEVER_LOCKED.has(parent)) && locksParent(field),
  );
}
