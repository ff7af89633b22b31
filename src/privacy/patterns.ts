/** Chooses the mask that suits a field's type and what it holds. */
import { isNumeric } from '../core/numbers.ts';
import { fieldOf, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { codeFieldOf } from '../schema/rules.ts';
import { holdsTypedText, personalKindOf, wordsOf, type PersonalKind } from './personalFields.ts';

/** A kind that is not here keeps its shape: letters for letters, and digits for digits. */
const TEXT_PATTERNS: Partial<Record<PersonalKind, string>> = {
  firstName: 'first_name',
  lastName: 'last_name',
  fullName: 'name',
  nameSuffix: 'name_suffix',
  username: 'username',
  jobTitle: 'job_title',
  company: 'company_name',
  email: 'email',
  phone: 'phone',
  street: 'street',
  city: 'city',
  postalCode: 'zip',
  latitude: 'latitude',
  longitude: 'longitude',
  ipAddress: 'ip',
  birthDate: 'date',
  nationalId: 'national_id',
  passport: 'passport',
  iban: 'iban',
  bankAccount: 'bank_account',
  card: 'card_number',
  sensitive: 'free_text',
  freeText: 'free_text',
};

/** In a field too short for a pattern's values, such as `Card_Last_4__c`, the shape is kept instead. */
const LENGTH_NEEDED: Partial<Record<PersonalKind, number>> = {
  email: 31,
  phone: 14,
  birthDate: 10,
  iban: 15,
  card: 13,
};

/** The email of the row's own person, as against an assistant's. Its masked value follows the masked name. */
const OWN_EMAIL = /^((person|supplied|primary|work|personal) )?e ?mail( address)?$/;

const NUMBER_RANGES: Partial<Record<PersonalKind, [number, number]>> = {
  birthYear: [1940, 2005],
  birthDay: [1, 12],
  age: [18, 90],
  income: [20_000, 150_000],
  phone: [5_550_000_000, 5_559_999_999],
};

export function patternFor(object: ObjectDescribe, field: FieldDescribe, kind?: PersonalKind): string {
  if (isNumeric(field.type)) return numberPattern(field, kind);
  if (!holdsTypedText(field)) return patternByType(field);
  // With state and country picklists, the org accepts no other name than those of its list.
  if (hasCodeField(object, field)) return 'c_set_value(null)';
  if (field.type === 'email')
    return OWN_EMAIL.test(wordsOf(field.name)) && hasPersonName(object) ? 'person_email' : 'email';
  if (field.type === 'url') return 'url';
  if (!kind) return field.type === 'textarea' ? 'free_text' : 'same_shape';
  const fits = !field.length || field.length >= (LENGTH_NEEDED[kind] ?? 0);
  return (fits && TEXT_PATTERNS[kind]) || 'same_shape';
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
  const range = kind && NUMBER_RANGES[kind];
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
