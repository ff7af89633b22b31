/** Which objects a plan lists. */
import type { OrgClient } from '../org/client.ts';
import {
  fieldOf,
  namesOf,
  type ChildRelationship,
  type FieldDescribe,
  type ObjectDescribe,
} from '../schema/describe.ts';
import { isRequired } from '../schema/fields.ts';
import { byRank, type Edge } from '../schema/rank.ts';
import { partsOf } from '../schema/rules.ts';
import { isEnteredByUsers } from '../schema/structure.ts';
import { fieldsWithIdLookups } from '../schema/textIds.ts';
import { mayBeProposed } from './eligibleObjects.ts';
import type { Scope } from './request.ts';
import { edgesInUse, lookupsInUse, parentsInUse } from './survey.ts';

/** Why an object is in the plan. */
export type Role = 'start' | 'named' | 'whole' | 'child' | 'parent';
/** `via` is the relationship, or the object, that brought it in. */
export type Choice = { object: ObjectDescribe; role: Role; via?: string };

type IsCandidate = (object: string) => boolean;

const ACTIVITIES = new Set(['Task', 'Event']);

/** Children that must come even when their parent is in the plan only as a parent. */
export const NEEDED_CHILDREN = [
  // A member's status must exist in its campaign.
  { child: 'CampaignMemberStatus', field: 'CampaignId', parent: 'Campaign', neededBy: 'CampaignMember' },
  // Syncing a quote that has no lines deletes the opportunity's lines.
  { child: 'QuoteLineItem', field: 'QuoteId', parent: 'Quote', neededBy: 'OpportunityLineItem' },
  // An order with no products cannot be activated.
  { child: 'OrderItem', field: 'OrderId', parent: 'Order', neededBy: 'Order' },
];

/** The objects that the user asks for, their owned children that have records, and every parent that these point at. */
export async function chooseObjects(org: OrgClient, scope: Scope): Promise<Choice[]> {
  const proposable = new Set(namesOf((await org.catalog.objects()).filter(mayBeProposed))).difference(scope.without);
  const chosen = new Map<string, Choice>();
  const isCandidate: IsCandidate = (name) => proposable.has(name) && !chosen.has(name);
  const addNew = (choices: Choice[]): Choice[] => {
    const sizeBefore = chosen.size;
    for (const choice of choices) if (!chosen.has(choice.object.name)) chosen.set(choice.object.name, choice);
    return [...chosen.values()].slice(sizeBefore);
  };

  const addAs = (role: Role, objects: ObjectDescribe[]): Choice[] =>
    addNew(objects.map((object) => ({ object, role })));

  let level = [...addAs('start', scope.starts), ...addAs('named', scope.named)];
  while (scope.takesOwnedChildren && level.length > 0) {
    const owned = await Promise.all(level.map(({ object }) => ownedChildren(org, object, isCandidate)));
    const used = await edgesInUse(org, owned.flat().sort(byRank));
    level = addNew(
      used.map(({ child, field }) => ({ object: child, role: 'child', via: `${child.name}.${field.name}` })),
    );
  }
  addAs('whole', scope.whole);

  level = [...chosen.values()];
  while (level.length > 0) {
    const parents = await Promise.all(level.map((choice) => parentsOf(org, choice, isCandidate)));
    level = addNew(parents.flat());
    if (level.length === 0) level = addNew(await neededChildren(org, chosen, isCandidate));
  }
  return [...chosen.values()];
}

async function ownedChildren(org: OrgClient, parent: ObjectDescribe, isCandidate: IsCandidate): Promise<Edge[]> {
  const owned = await childEdges(org, parent, (child) => child.cascadeDelete && isCandidate(child.childSObject));
  // Standard objects that can hang on any record, such as topics and subscriptions, are features and not data.
  return owned.filter(
    ({ child, field }) =>
      isEnteredByUsers(field) && (field.referenceTo.length === 1 || child.custom || ACTIVITIES.has(child.name)),
  );
}

/** The relationships down from `parent` that `wanted` picks. */
export async function childEdges(
  org: OrgClient,
  parent: ObjectDescribe,
  wanted: (relationship: ChildRelationship) => boolean,
): Promise<Edge[]> {
  const edges = parent.childRelationships.filter(wanted).map(async ({ childSObject, field: name }) => {
    const child = await org.catalog.describe(childSObject);
    const field = child && fieldOf(child, name);
    return field ? [{ child, field, parent }] : [];
  });
  return (await Promise.all(edges)).flat();
}

/** The objects, not chosen yet, that the child's required lookups and its lookups with values point at. */
async function parentsOf(org: OrgClient, choice: Choice, isCandidate: IsCandidate): Promise<Choice[]> {
  const child = choice.object;
  const lookups = fieldsWithIdLookups(child).filter(
    (field) => isEnteredByUsers(field) && field.referenceTo.some(isCandidate),
  );
  const optional = lookups.filter((field) => field.referenceTo.length === 1 && !isRequired(child, field));
  const optionalInUse = lookupsInUse(org, child.name, optional);

  const parentNames = async (lookup: FieldDescribe): Promise<string[]> => {
    if (lookup.referenceTo.length > 1) return parentsInUse(org, child, lookup, activitiesInReach(choice, lookup));
    return !optional.includes(lookup) || (await optionalInUse).includes(lookup) ? lookup.referenceTo : [];
  };
  const choicesOf = async (lookup: FieldDescribe): Promise<Choice[]> => {
    const names = (await parentNames(lookup)).filter(isCandidate).sort();
    const parents = await Promise.all(names.map((name) => org.catalog.describe(name)));
    const via = `${child.name}.${lookup.name}`;
    return parents.flatMap((object) => (object ? { object, role: 'parent', via } : []));
  };
  return (await Promise.all(lookups.map(choicesOf))).flat();
}

/**
 * An activity that comes as a child by WhoId or WhatId leads to a new parent only by the other of the two. Asking about
 * those activities alone keeps Lead out of a plan for accounts, since a lead's activity never has a WhatId.
 */
function activitiesInReach({ object, role }: Choice, lookup: FieldDescribe): string | undefined {
  const other = { WhoId: 'WhatId', WhatId: 'WhoId' }[lookup.name];
  const comesAsChild = role === 'child' || role === 'named';
  return other && comesAsChild && fieldOf(object, other) ? `${other} != null` : undefined;
}

/** The children that the chosen objects cannot be loaded without, if the org has such records. */
async function neededChildren(
  org: OrgClient,
  chosen: Map<string, Choice>,
  isCandidate: IsCandidate,
): Promise<Choice[]> {
  const parts = [...chosen.keys()].flatMap((parent) =>
    partsOf(parent).map((part) => ({ ...part, parent, neededBy: parent })),
  );
  const choices = [...NEEDED_CHILDREN, ...parts].map(async ({ child, field, parent, neededBy }): Promise<Choice[]> => {
    const object = chosen.get(parent)?.object;
    if (!object || !chosen.has(neededBy) || !isCandidate(child)) return [];
    const edges = await childEdges(org, object, (found) => found.childSObject === child && found.field === field);
    return (await edgesInUse(org, edges)).map((edge) => ({ object: edge.child, role: 'parent', via: neededBy }));
  });
  return (await Promise.all(choices)).flat();
}
