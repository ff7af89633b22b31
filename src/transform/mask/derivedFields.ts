/** The fields that the org fills from other fields, and that would give a masked value away. */
import type { FieldDescribe, ObjectDescribe } from '../../schema/describe.ts';
import { kindOf } from './pattern.ts';
import type { FieldMask } from './rules.ts';

const ofPerson = (contact: string, lead = contact): string[] => [`Contact.${contact}`, `Lead.${lead}`];
const ADDRESS = ['Street', 'City', 'State', 'PostalCode', 'Country'];
const PERSON = [
  'Name',
  'Salutation',
  'FirstName',
  'LastName',
  'Title',
  'Email',
  'Phone',
  'Fax',
  'MobilePhone',
  'Description',
];

/** Standard fields that show a parent's field, with the path that each shows. */
const COPIES: Record<string, Record<string, string>> = {
  Case: {
    ContactEmail: 'Contact.Email',
    ContactPhone: 'Contact.Phone',
    ContactMobile: 'Contact.MobilePhone',
    ContactFax: 'Contact.Fax',
  },
  PricebookEntry: { Name: 'Product2.Name', ProductCode: 'Product2.ProductCode' },
  OpportunityLineItem: { ProductCode: 'Product2.ProductCode' },
};

/** Standard fields that the org builds from others. */
const BLENDS: Record<string, Record<string, string[]>> = {
  OpportunityLineItem: { Name: ['Opportunity.Name', 'Product2.Name'] },
  CampaignMember: {
    CompanyOrAccount: ['Contact.Account.Name', 'Lead.Company'],
    ...Object.fromEntries(PERSON.map((name) => [name, ofPerson(name)])),
    ...Object.fromEntries(ADDRESS.map((name) => [name, ofPerson(`Mailing${name}`, name)])),
  },
};

/** The path whose value the field repeats exactly. */
export const copiedPath = (object: ObjectDescribe, field: FieldDescribe): string | undefined =>
  COPIES[object.name]?.[field.name];

/** The fields and paths that the field may give away, without being a copy of one. */
export function sourcePaths(object: ObjectDescribe, field: FieldDescribe): string[] {
  if (field.calculatedFormula) {
    // Words that are no field, such as functions and quoted text, resolve to nothing. `Owner:User.Email` names a type.
    return field.calculatedFormula.replace(/:\w+(?=\.)/g, '').match(/[A-Za-z]\w*(?:\.\w+)*/g) ?? [];
  }
  // An address is also spelt out by its codes and its coordinates.
  const [, start, part] = /^(\w*?)(StateCode|CountryCode|Latitude|Longitude)(?:__s)?$/.exec(field.name) ?? [];
  if (part) {
    const suffix = field.name.endsWith('__s') ? '__s' : '';
    return [`${start}${part.endsWith('Code') ? part.slice(0, -4) : 'Street'}${suffix}`];
  }
  return BLENDS[object.name]?.[field.name] ?? [];
}

/** Whether the org computes the field but does not say how, as for a roll-up or a managed package's formula. */
export const hidesItsFormula = (field: FieldDescribe): boolean =>
  field.calculated && !field.calculatedFormula && field.type !== 'boolean';

/** The masks whose fields such a field may read: its row's, its parents' and, as a roll-up, its details'. */
export function masksInReach(
  object: ObjectDescribe,
  field: FieldDescribe,
  masksOf: (object: string) => FieldMask[],
): FieldMask[] {
  const kind = kindOf(field);
  const near = [object.name, ...object.fields.flatMap(({ referenceTo }) => referenceTo)].flatMap(masksOf);
  const details = object.childRelationships.flatMap((child) =>
    child.cascadeDelete ? masksOf(child.childSObject) : [],
  );
  return [
    // A number gives no text away, but it may be an age.
    ...near.filter((mask) => kind !== 'number' || kindOf(mask.field)),
    ...details.filter((mask) => kind && kind === kindOf(mask.field)),
  ];
}
