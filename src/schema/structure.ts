import type { FieldDescribe, ObjectDescribe } from './describe.ts';
import { isCreateOnlyStandardField, isReadOnlyStandardField } from './standardFields.ts';

const AUDIT_FIELD =
  /^((Created|LastModified)(Date|ById)|ClosedDate|CompletedDateTime|Converted(Date|(Account|Contact|Opportunity)Id))$/;

/** Salesforce sets these fields itself, unless the user has the permission Set Audit Fields upon Record Creation. */
export const isAuditField = ({ name }: FieldDescribe): boolean => AUDIT_FIELD.test(name);

/** Whether ordinary users fill in the field. False for formulas, system fields and audit fields. */
export const isEnteredByUsers = (field: FieldDescribe): boolean =>
  (field.createable || field.updateable) && !isAuditField(field);

/**
 * A describe's `createable` and `updateable` tell what the running user may do, and are all false for a user who may
 * only read. This gives the describe with those flags worked out from what each field is, so that a source org
 * yields the same plan, records and columns for every user.
 */
export function judgedByStructure(object: ObjectDescribe): ObjectDescribe {
  const fields = object.fields.map((field) => {
    // An audit field is createable only by a permission that someone granted in order to copy that field.
    if (isAuditField(field)) return field;
    const createable = !isComputed(field) && !isReadOnlyStandardField(object, field);
    const isMasterDetail = typeof field.relationshipOrder === 'number';
    // A user who may edit the object and fill in the field shows what the field is: it can be set only once.
    const isSetOnce = object.updateable && field.createable && !field.updateable;
    const updateable = createable && !isMasterDetail && !isSetOnce && !isCreateOnlyStandardField(object, field);
    return { ...field, createable: createable && !UPDATE_ONLY.has(`${object.name}.${field.name}`), updateable };
  });
  return { ...object, fields };
}

const UPDATE_ONLY = new Set([
  'Account.IsCustomerPortal',
  'Account.IsPartner',
  'Contract.ActivatedById',
  'Contract.ActivatedDate',
  'Lead.EmailBouncedDate',
  'Lead.EmailBouncedReason',
  'Order.ActivatedById',
  'Order.ActivatedDate',
]);

/** Formulas and roll-up summaries are both `calculated`. */
const isComputed = ({ calculated, autoNumber, type }: FieldDescribe): boolean =>
  calculated || autoNumber || type === 'id' || type === 'address' || type === 'location';
