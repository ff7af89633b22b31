/** Chooses the mask that suits a field's type and what it holds. */
import { isNumeric } from '../core/numbers.ts';
import { fieldOf, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { codeFieldOf } from '../schema/rules.ts';
import { holdsTypedText, type PersonalKind } from './personalFields.ts';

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

/** The shortest field that holds a pattern's values whole. In a shorter one, such as `SSN_Last_4__c`, the shape is kept. */
const LENGTH_NEEDED: Partial<Record<PersonalKind, number>> = {
  email: 31,
  phone: 14,
  birthDate: 10,
  nationalId: 11,
  iban: 22,
  card: 16,
};

const NUMBER_RANGES: Partial<Record<PersonalKind, [number, number]>> = {
  birthYear: [1940, 2005],
  birthDay: [1, 12],
  age: [18, 90],
  income: [20_000, 150_000],
  postalCode: [10_000, 99_999],
  secret: [1000, 9999],
  phone: [5_550_000_000, 5_559_999_999],
  nationalId: [900_000_000, 999_999_999],
};

/** A double holds whole numbers of this many digits exactly. */
const MOST_DIGITS = 15;
const IDENTIFIER_DIGITS = 9;

/** `digits` is the length of the real values of a number field, where a sample has shown it. */
export function patternFor(object: ObjectDescribe, field: FieldDescribe, kind?: PersonalKind, digits?: number): string {
  if (isNumeric(field.type)) return numberPattern(field, kind, digits);
  if (!holdsTypedText(field)) return patternByType(field);
  // With state and country picklists, the org accepts no other name than those of its list.
  if (hasCodeField(object, field)) return 'c_set_value(null)';
  if (field.type === 'email') return 'email';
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

function numberPattern(field: FieldDescribe, kind?: PersonalKind, digits?: number): string {
  if (kind === 'latitude' || kind === 'longitude') return kind;
  if (field.type === 'percent') return 'integer(0, 99)';
  const known = kind && NUMBER_RANGES[kind];
  // The describe of an `int` field has no precision, and its values have at most 9 digits.
  const room = Math.min(field.precision ? field.precision - field.scale : IDENTIFIER_DIGITS, MOST_DIGITS);
  if (known && known[1] < 10 ** room) return `integer(${known[0]}, ${known[1]})`;
  const wanted = digits ?? (kind && IDENTIFIER_DIGITS);
  if (!wanted || room === 0) return 'integer';
  const length = Math.min(wanted, room);
  return `integer(${10 ** (length - 1)}, ${10 ** length - 1})`;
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
