// Turns the SELECT list of a plan's entry, with its keywords, into the object's fields.
import { fieldAt, fieldOf, sameName, type FieldDescribe, type ObjectDescribe } from './describe.ts';
import { ruleOf } from './rules.ts';

/** The parts of a plan's entry that choose its fields. `only` is the `Account` of `WhatId$Account`. */
type FieldChoice = {
  query: { fields: Array<{ name: string; only?: string }>; keywords: string[] };
  excludedFields: string[];
  externalId?: string[];
  idFields?: Record<string, string>;
};

const isCompound = ({ type }: FieldDescribe): boolean => type === 'address' || type === 'location';

/** What the keywords `readonly_true`, `custom_false` and so on test. */
const TRAITS: Record<string, (field: FieldDescribe) => boolean> = {
  readonly: (field) => !field.createable || field.calculated || field.autoNumber,
  custom: (field) => field.custom,
  standard: (field) => !field.custom,
  updateable: (field) => field.updateable,
  createable: (field) => field.createable,
  lookup: (field) => field.type === 'reference',
  person: ({ name, custom }) => name.endsWith('__pc') || (!custom && name.startsWith('Person')),
};

const TYPES =
  `address anytype base64 boolean combobox complexvalue currency datacategorygroupreference date datetime double
  email encryptedstring floatarray id int json location long multipicklist percent phone picklist reference string textarea
  textarray time url`.split(/\s+/);

export const KEYWORDS = [
  'all',
  ...Object.keys(TRAITS).flatMap((trait) => [`${trait}_true`, `${trait}_false`]),
  ...TYPES.map((type) => `type_${type}`),
];

/** Whether a word in a SELECT list is a field keyword, such as `all` or `readonly_false`. */
export const isKeyword = (word: string): boolean => KEYWORDS.includes(word.toLowerCase());

function meets(field: FieldDescribe, keyword: string): boolean {
  const [trait = '', value] = keyword.split('_');
  return trait === 'type' ? sameName(field.type, value ?? '') : TRAITS[trait]?.(field) === (value === 'true');
}

/**
 * The fields that an entry's query selects, without `Id`, and the names in it that the object lacks.
 * Keywords are ANDed, `all` beats the rest, and a compound field stands for its parts.
 */
export function selectedFields(
  { query, excludedFields, idFields = {} }: FieldChoice,
  object: ObjectDescribe,
): { fields: FieldDescribe[]; unknown: string[] } {
  const named = query.fields.filter(({ name }) => !name.includes('.')).map(({ name }) => name);
  const partsOf = (name: string): FieldDescribe[] => {
    const field = fieldOf(object, name);
    if (!field) return [];
    return isCompound(field)
      ? object.fields.filter((part) => part !== field && part.compoundFieldName === field.name)
      : [field];
  };
  const byKeyword = object.fields.filter(
    (field) =>
      query.keywords.length > 0 &&
      !isCompound(field) &&
      field.type !== 'base64' &&
      field.name !== 'MasterRecordId' &&
      (query.keywords.includes('all') || query.keywords.every((keyword) => meets(field, keyword))),
  );
  const { selectedWith = {} } = ruleOf(object.name);
  const byName = [...named, ...Object.keys(idFields)].flatMap(partsOf);
  const implied = byName.flatMap(({ name }) => selectedWith[name] ?? []).flatMap(partsOf);
  const excluded = new Set(excludedFields.flatMap(partsOf));
  return {
    fields: [...new Set([...byName, ...implied, ...byKeyword])].filter(
      (field) => field.name !== 'Id' && !excluded.has(field),
    ),
    unknown: named.filter((name) => !fieldOf(object, name)),
  };
}

/** Whether an insert fails without a value for the field. */
export const isRequired = (object: ObjectDescribe, field: FieldDescribe): boolean =>
  field.createable &&
  field.type !== 'boolean' &&
  ((!field.nillable && !field.defaultedOnCreate) || (ruleOf(object.name).requires?.includes(field.name) ?? false));

/** The query's paths whose lookup is not selected: `SELECT Account.Name FROM Contact` alone links no contact to its account. */
export function idlePaths(entry: FieldChoice, object: ObjectDescribe): Array<{ path: string; lookup: string }> {
  const paths = entry.query.fields.map(({ name }) => name).filter((name) => name.includes('.'));
  if (paths.length === 0) return [];
  const linked = [
    ...selectedFields(entry, object).fields,
    ...[...(entry.externalId ?? []), ...entry.excludedFields].map((part) => fieldAt(object, part)),
  ];
  return paths.flatMap((path) => {
    const field = fieldAt(object, path);
    return field?.createable && !linked.includes(field) && !isRequired(object, field)
      ? { path, lookup: field.name }
      : [];
  });
}

/** The objects that a lookup may point at, once `Field$Object` and the excluded objects are applied. */
export function parentsOf(field: FieldDescribe, entry: FieldChoice, excludedObjects: string[]): string[] {
  const only = entry.query.fields.filter(({ name }) => sameName(name, field.name)).flatMap(({ only }) => only ?? []);
  return field.referenceTo.filter(
    (parent) =>
      (only.length === 0 || only.some((name) => sameName(name, parent))) &&
      !excludedObjects.some((name) => sameName(name, parent)),
  );
}
