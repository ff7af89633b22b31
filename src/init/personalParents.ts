/**
 * A contact's `Office__c` and its `Address__c` are both optional parents that belong to no account. But one is a lookup
 * table, and the other holds the contact's own data. This tells the two kinds apart for `--mask`.
 */
import { cached } from '../core/cached.ts';
import type { OrgClient } from '../org/client.ts';
import { isListOfPeople } from '../privacy/classify.ts';
import { traitsOf, type PersonalKind } from '../privacy/kinds.ts';
import { CATALOGUE_OBJECTS, PEOPLE, personalKindOf } from '../privacy/personalFields.ts';
import { judgeSample, type SampleVerdict, type Vocabulary } from '../privacy/sampledValues.ts';
import { namesLookupTable, namesPersonalTable, namesSensitiveTable } from '../privacy/tableNames.ts';
import { namesOf, type ObjectDescribe } from '../schema/describe.ts';
import { isRequired } from '../schema/fields.ts';
import { cascades, type Edge } from '../schema/rank.ts';
import type { Relationship } from '../schema/relationships.ts';
import { isEnteredByUsers } from '../schema/structure.ts';
import { customersOfEachParent, sampleValues } from './survey.ts';

/** The objects of a plan. `ofNoCustomer` are those that the schema alone shows as reference data. */
export type PlannedObjects = {
  objects: ObjectDescribe[];
  relationships: Relationship[];
  ofNoCustomer: Set<string>;
  whole: Set<string>;
};

/** A table is masked as customer data, or stays readable but for the fields of these kinds. */
type Verdict = 'personal' | { alsoMasked: PersonalKind[] };

/** More than a household has. */
const CUSTOMERS_OF_A_SHARED_RECORD = 5;
/** In a small org, a few records of a lookup table can have one customer each by chance. */
const MANY_RECORDS = 10;

const NOT_LINKED: Verdict = { alsoMasked: [] };
/** The diagnosis of a category is that of each contact in it. */
const LOOKUP_TABLE: Verdict = { alsoMasked: ['sensitive'] };
const IN_DOUBT: Verdict = { alsoMasked: ['sensitive', 'freeText'] };

/** The tables that stay readable, each with the kinds of field that are masked in it and not in a product. */
export async function findReadableTables(
  org: OrgClient,
  { objects, relationships, ofNoCustomer, whole }: PlannedObjects,
  vocabulary: Vocabulary,
): Promise<Map<string, PersonalKind[]>> {
  const catalogue = namesOf(objects).filter((name) => CATALOGUE_OBJECTS.has(name));
  const readable = new Map<string, PersonalKind[]>([...ofNoCustomer, ...catalogue].map((name) => [name, []]));
  const tables = objects.filter(({ name }) => ofNoCustomer.has(name) && !CATALOGUE_OBJECTS.has(name));
  const edges = relationships
    .flatMap((relationship) => relationship.edges)
    .filter((edge) => edge.child !== edge.parent);
  const names = await sampleNames(org, objects, vocabulary);
  const people = new Set(namesOf(objects.filter((object) => isListOfPeople(object, names.get(object)))));
  // People, and the tables that turn out to be about them.
  const personal = new Set(people);
  const customerCounts = new Map<Edge, Promise<number[]>>();
  const customersBy = (edge: Edge): Promise<number[]> =>
    cached(customerCounts, edge, () => customersOfEachParent(org, edge, customerLookupsOf(edge.child, edges)));

  /** The strongest sign comes first. */
  async function judge(table: ObjectDescribe): Promise<Verdict> {
    const isCustomerData = ({ name }: ObjectDescribe): boolean => personal.has(name) || !readable.has(name);
    const lookups = edges.filter(({ child, parent }) => parent === table && isCustomerData(child));
    const isLinkedToPeople = lookups.some(({ child }) => personal.has(child.name));
    if (namesPersonalTable(table.name) || (isLinkedToPeople && namesSensitiveTable(table.name))) return 'personal';
    if (namesLookupTable(table.name)) return lookups.length > 0 ? LOOKUP_TABLE : NOT_LINKED;
    if (edges.some((edge) => edge.child === table && personal.has(edge.parent.name) && isOwned(edge)))
      return 'personal';
    if (lookups.length === 0) return NOT_LINKED;
    if (lookups.some(({ field }) => namesPersonalTable(field.name))) return 'personal';
    if (lookups.every(({ field }) => namesLookupTable(field.name))) return LOOKUP_TABLE;

    const counts = (await Promise.all(lookups.map(customersBy))).flat();
    const shared = counts.filter((customers) => customers >= CUSTOMERS_OF_A_SHARED_RECORD);
    if (shared.length > 0 && shared.length * 2 >= counts.length) return LOOKUP_TABLE;
    if (hasFieldOfAPerson(table)) return 'personal';
    if (whole.has(table.name)) return LOOKUP_TABLE;
    const isNumbered = table.fields.some((field) => field.nameField && field.autoNumber) || names.get(table)?.areCodes;
    return isLinkedToPeople && (isNumbered || counts.length >= MANY_RECORDS) ? 'personal' : IN_DOUBT;
  }

  // A personal table can make its parents and children personal too, as a household does its address.
  for (let known = -1; known < personal.size;) {
    known = personal.size;
    const open = tables.filter(({ name }) => !personal.has(name));
    const verdicts = await Promise.all(open.map(async (table) => [table.name, await judge(table)] as const));
    for (const [name, verdict] of verdicts) {
      if (verdict === 'personal') {
        personal.add(name);
        readable.delete(name);
      } else readable.set(name, verdict.alsoMasked);
    }
  }
  return readable;
}

const isOwned = (edge: Edge): boolean => cascades(edge) || isRequired(edge.child, edge.field);

const hasFieldOfAPerson = (table: ObjectDescribe): boolean =>
  table.fields.some((field) => isEnteredByUsers(field) && traitsOf(personalKindOf(table, field)).marksPersonalTable);

/** The lookups that say whose a record is: those to people, and then those to its owners. A person needs none. */
function customerLookupsOf(object: ObjectDescribe, edges: Edge[]): string[] {
  if (PEOPLE.includes(object.name)) return [];
  const own = edges.filter(({ child }) => child === object);
  const lookups = [...own.filter(({ parent }) => PEOPLE.includes(parent.name)), ...own.filter(cascades)];
  return [...new Set(lookups.map(({ field }) => field.name))];
}

/** What the record names of each custom object look like. */
async function sampleNames(
  org: OrgClient,
  objects: ObjectDescribe[],
  vocabulary: Vocabulary,
): Promise<Map<ObjectDescribe, SampleVerdict | undefined>> {
  const samples = objects.map(async (object) => {
    const fields = object.fields.filter((field) => object.custom && field.nameField && isEnteredByUsers(field));
    const verdicts = await sampleValues(org, object.name, fields, (values) => judgeSample(values, vocabulary));
    return [object, verdicts.get('Name')] as const;
  });
  return new Map(await Promise.all(samples));
}
