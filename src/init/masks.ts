import { fieldOf, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';

export type MockField = { name: string; pattern: string };

const TEXT = new Set(['string', 'textarea', 'encryptedstring']);

/** Tried in order on a field's name, in lower case and without its namespace, suffix and underscores. */
const TEXT_PATTERNS: Array<[RegExp, string]> = [
  [/(first|middle|given|nick)name$/, 'first_name'],
  [/(last|family|maiden|sur)name$/, 'last_name'],
  [/(full|assistant|supplied|contact|customer|person|from)name$/, 'name'],
  [/^(supplied)?company(name)?$/, 'company_name'],
  [/email(address)?\d?$|^(to|cc|bcc)address$/, 'email'],
  [/(phone|(?<!auto)mobile|fax)(number)?\d?$/, 'phone'],
  [/(street|address)(line)?\d?$/, 'street'],
  [/(?<!capa|velo|ethni|electri|publi|specifi)city$/, 'city'],
  [/(postalcode|postcode|zip|zipcode)$/, 'zip'],
];

/** The standard objects that hold people, and whose names would travel as the keys of an unlisted parent. */
export const PEOPLE = ['Account', 'Contact', 'Individual', 'Lead'];

const bareName = ({ name }: FieldDescribe): string =>
  name
    .replace(/__(c|pc|s)$/, '')
    .replace(/^\w+?__/, '')
    .replaceAll('_', '')
    .toLowerCase();

function patternOf(field: FieldDescribe): string | undefined {
  const name = bareName(field);
  if (field.type === 'email' || field.type === 'phone') return field.type;
  if (field.type === 'date') return /birth|^dob$/.test(name) ? 'date' : undefined;
  if (field.type === 'double') return /(latitude|longitude)$/.exec(name)?.[1];
  return TEXT.has(field.type) ? TEXT_PATTERNS.find(([names]) => names.test(name))?.[1] : undefined;
}

/** Masks for the names, emails, phones, addresses and birth dates that types and field names give away. */
export function proposeMasks(object: ObjectDescribe): MockField[] {
  const masks = object.fields.flatMap((field) => {
    const pattern = patternOf(field);
    return pattern ? [{ name: field.name, pattern }] : [];
  });
  if (!fieldOf(object, 'Name')?.createable) return masks;
  if (object.name === 'Account') return [{ name: 'Name', pattern: 'company_name' }, ...masks];
  // A custom object with an email, a birth date or a first or last name is taken to hold people, named in `Name`.
  const holdsPeople = object.custom && masks.some(({ pattern }) => /^(email|date|first_name|last_name)$/.test(pattern));
  return holdsPeople ? [{ name: 'Name', pattern: 'name' }, ...masks] : masks;
}
