import type { OrgClient } from '../org/client.ts';
import { PEOPLE } from '../privacy/personalFields.ts';
import { namesOf, type ObjectDescribe } from '../schema/describe.ts';
import { isRequired } from '../schema/fields.ts';
import { cascades, type Edge } from '../schema/rank.ts';
import { atOrBelow, closure, rankedEdges, type Relationship } from '../schema/relationships.ts';
import { isAlwaysSet } from './survey.ts';

/** These are no customer's, even if each product names the account that supplies it. */
const CATALOGUE = new Set(['Product2', 'Pricebook2', 'PricebookEntry']);

/**
 * Products, price books, campaigns and lookup tables. Those that a plan reaches only through a parent are its reference
 * data: a sandbox often has its own, so import adds what is missing and changes nothing.
 */
export async function findObjectsOfNoCustomer(
  org: OrgClient,
  objects: ObjectDescribe[],
  relationships: Relationship[],
): Promise<Set<string>> {
  const customerData = new Set(namesOf(objects.filter(isStandardCustomerData)));
  const mayBeCustomerData = atOrBelow(relationships, customerData);
  const edges = rankedEdges(
    relationships,
    ({ child, parent }) =>
      mayBeCustomerData.has(parent.name) && !customerData.has(child.name) && !CATALOGUE.has(child.name),
  );
  const verdicts = await Promise.all(edges.map((edge) => belongsToParent(org, edge)));
  const belonging = edges.filter((_, index) => verdicts[index]);
  const childrenOf = (object: string): string[] =>
    belonging.filter(({ parent }) => parent.name === object).map(({ child }) => child.name);
  return new Set(namesOf(objects)).difference(closure(customerData, childrenOf));
}

/** Accounts and people, and the objects with a standard lookup to them, such as Opportunity, Case and Task. */
const isStandardCustomerData = ({ name, fields }: ObjectDescribe): boolean =>
  PEOPLE.includes(name) ||
  fields.some(({ custom, referenceTo }) => !custom && referenceTo.some((parent) => PEOPLE.includes(parent)));

/** An optional custom lookup counts if every record has it: a project has its account, a region only may have a head. */
async function belongsToParent(org: OrgClient, edge: Edge): Promise<boolean> {
  const { child, field } = edge;
  return !field.custom || cascades(edge) || isRequired(child, field) || isAlwaysSet(org, child.name, field);
}
