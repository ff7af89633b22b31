/** Chooses the mask that suits a field's type and what it holds. */
import { isNumeric } from '../core/numbers.ts';
import { fieldOf, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { codeFieldOf } from '../schema/rules.ts';
import { traitsOf, type PersonalKind } from './kinds.ts';
import { holdsTypedText, personalKindOf, wordsOf } from './personalFields.ts';

/** The email of the row's own person, as against an assistant's. Its masked value follows the masked name. */
const OWN_EMAIL = /^((person|supplied|primary|work|personal) )?e ?mail( address)?$/;

export function patternFor(object: ObjectDescribe, field: FieldDescribe, kind?: PersonalKind): string {
  if (isNumeric(field.type)) return numberPattern(field, kind);
  if (!holdsTypedText(field)) return patternByType(field);
  // With state and country picklists, the org accepts no other name than those of its list.
  if (hasCodeField(object, field)) return 'c_set_value(null)';
  if (field.type === 'email')
    return OWN_EMAIL.test(wordsOf(field.name)) && hasPersonName(object) ? 'person_email' : 'email';
  if (field.type === 'url') return 'url';
  if (!kind) return field.type === 'textarea' ? 'free_text' : 'same_shape';
  const { pattern = 'same_shape', lengthNeeded = 0 } = traitsOf(kind);
  return !field.length || field.length >= lengthNeeded ? pattern : 'same_shape';
}

/** True for `BillingState` in an org that has `BillingStateCode`. */
export function hasCodeField(object: ObjectDescribe, field: FieldDescribe): boolean {
  const codeField = codeFieldOf(field.name);
  return codeField !== undefined && fieldOf(object, codeField) !== undefined;
}

const hasPersonName = (object: ObjectDescribe): boolean =>
  object.fields.some((field) => /^(last|full)Name$/.test(personalKindOf(object, field) ?? ''));

function numberPattern(field: FieldDescribe, kind?: PersonalKind): string {
  if (kind === 'latitude' || kind === 'longitude') return kind;
  if (kind === 'nationalId') return 'national_id';
  if (field.type === 'percent') return 'integer(0, 99)';
  const { range } = traitsOf(kind);
  const fits = range && range[1] < 10 ** (field.precision - field.scale);
  return fits ? `integer(${range[0]}, ${range[1]})` : 'same_shape';
}

/** A picklist or checkbox has so few values that a mask which kept them apart would be easy to undo. */
function patternByType({ type, nillable, picklistValues }: FieldDescribe): string {
  if (type === 'date' || type === 'datetime') return 'date';
  if (type === 'time') return 'time';
  if (type === 'boolean') return 'c_set_value(false)';
  const active = picklistValues.filter((choice) => choice.active);
  const choice = active.find(({ defaultValue }) => defaultValue) ?? active[0];
  if (nillable || !choice) return 'c_set_value(null)';
  return `c_set_value('${choice.value.replace(/['\\]/g, '\\$&')}')`;
}
