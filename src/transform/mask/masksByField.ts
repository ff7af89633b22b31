/** Completes the masks that a plan names with those that they imply, and indexes them by field. */
import type { OrgSchema } from '../../plan/namespaces.ts';
import type { Entry } from '../../plan/plan.ts';
import { fieldOf, NAME_PARTS, sameName, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { knownPattern, type FieldMask } from './rules.ts';

/** A person account shares these with its contact, while a business account has its own. */
const SHARED_IF_PERSON = ['Phone', 'Fax', 'Description'];
const SHARED_WITH_CONTACT = [...NAME_PARTS, 'Salutation', ...SHARED_IF_PERSON];

/** The mask of each field, by `Object.Field`. */
export type MasksByField = Map<string, FieldMask>;

export const qualifiedName = ({ object, field }: Pick<FieldMask, 'object' | 'field'>): string =>
  `${object.name}.${field.name}`;

/** Of two masks for one field the first counts, and either beats one that is only implied. */
export async function masksByField(named: FieldMask[], catalog: OrgSchema): Promise<MasksByField> {
  const withParts = [...named, ...named.flatMap(masksOnNameParts)];
  const onOtherHalves = await Promise.all(withParts.map((own) => maskOnOtherHalf(own, catalog)));
  const masks: MasksByField = new Map();
  for (const mask of [...withParts, ...onOtherHalves]) {
    if (mask && !masks.has(qualifiedName(mask))) masks.set(qualifiedName(mask), { ...mask });
  }
  return masks;
}

export const isPersonName = (object: ObjectDescribe, field: FieldDescribe): boolean =>
  field.name === 'Name' && fieldOf(object, 'LastName') !== undefined;

/** A mask on a person's `Name` would hide nothing while its parts stayed real. */
function masksOnNameParts({ object, field: name, faker, fingerprint, isUniquePerRow, why }: FieldMask): FieldMask[] {
  if (!isPersonName(object, name)) return [];
  return ['FirstName', 'MiddleName', 'LastName'].flatMap((part) => {
    const field = fieldOf(object, part);
    const pattern = knownPattern(part === 'LastName' ? 'last_name' : 'first_name');
    if (!field) return [];
    const sequence = `${object.name}.${part}`;
    const isUnique = isUniquePerRow && part === 'LastName';
    return { object, field, pattern, faker, fingerprint, sequence, why, fillsEmpty: false, isUniquePerRow: isUnique };
  });
}

/** A person account and its contact are one record under two sets of names, so a mask on one holds for the other. */
async function maskOnOtherHalf(mask: FieldMask, catalog: OrgSchema): Promise<FieldMask | undefined> {
  const isOnAccount = mask.object.name === 'Account';
  if (!(isOnAccount || mask.object.name === 'Contact') || !fieldOf(mask.object, 'IsPersonAccount')) return undefined;
  const object = await catalog.describe(isOnAccount ? 'Contact' : 'Account');
  const { name } = mask.field;
  const otherName = isOnAccount ? nameOnContact(name) : nameOnAccount(name);
  const field = object && otherName && fieldOf(object, otherName);
  if (!field) return undefined;
  // The other half's row lacks the fields that a condition on the whole row depends on.
  const included = mask.included?.wholeRow ? undefined : mask.included;
  const excluded = mask.excluded && { ...mask.excluded, wholeRow: false };
  return { ...mask, object, field, included, excluded, personOnly: isOnAccount || SHARED_IF_PERSON.includes(name) };
}

/** `Email` for `PersonEmail`, and `Shoe__c` for `Shoe__pc`. Undefined for a field that only the account has. */
function nameOnContact(name: string): string | undefined {
  if (SHARED_WITH_CONTACT.includes(name)) return name;
  if (name.endsWith('__pc')) return name.replace(/pc$/, 'c');
  return name.startsWith('Person') && !name.endsWith('__c') ? name.slice('Person'.length) : undefined;
}

function nameOnAccount(name: string): string {
  if (SHARED_WITH_CONTACT.includes(name)) return name;
  return name.endsWith('__c') ? name.replace(/c$/, 'pc') : `Person${name}`;
}

/** Whether any of an entry's masks may change the field. A mask of one part of a person's name counts for all parts. */
export function isMaskedBy(masks: Entry['masks'], object: ObjectDescribe, field: FieldDescribe): boolean {
  const isNameOrPart = isPersonName(object, field) || NAME_PARTS.includes(field.name);
  const names = isNameOrPart ? ['Name', ...NAME_PARTS] : [field.name];
  return masks.some(({ name, excludeNames }) =>
    sameName(name, 'all')
      ? field.type !== 'id' && !excludeNames.some((excluded) => sameName(excluded, field.name))
      : names.some((own) => sameName(own, name)),
  );
}
