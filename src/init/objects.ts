import { fieldOf, type ChildRelationship, type ObjectDescribe } from '../schema/describe.ts';
import { isRequired } from '../schema/fields.ts';
import { byRank, cascades, type Edge } from '../schema/rank.ts';
import { ruleOf } from '../schema/rules.ts';
import type { OrgClient } from '../org/client.ts';
import { isCopyable } from './kinds.ts';
import { describeAll, inUse } from './survey.ts';

/** Why an object is in the plan. */
export type Role = 'start' | 'named' | 'child' | 'parent';
/** `via` is the relationship, or the object, that brought it in. */
export type Choice = { object: ObjectDescribe; role: Role; via?: string };

const ACTIVITIES = new Set(['Task', 'Event']);

const nameOf = ({ child, field }: Edge): string => `${child.name}.${field.name}`;

/** The start, the named objects or else the owned children that have rows, and all that their rows need. */
export async function chooseObjects(
  org: OrgClient,
  start: ObjectDescribe,
  named?: ObjectDescribe[],
): Promise<Choice[]> {
  const copyable = new Set((await org.catalog.objects()).filter(isCopyable).map(({ name }) => name));
  const chosen = new Map<string, Choice>();
  const isCandidate = (name: string): boolean => copyable.has(name) && !chosen.has(name);
  const add = (choices: Choice[]): ObjectDescribe[] =>
    choices
      .filter((choice) => !chosen.has(choice.object.name) && chosen.set(choice.object.name, choice))
      .map(({ object }) => object);

  let level = add([{ object: start, role: 'start' }]);
  if (named) add(named.map((object) => ({ object, role: 'named' })));
  while (!named && level.length > 0) {
    const owned = await Promise.all(level.map((parent) => ownedChildren(org, parent, isCandidate)));
    const used = await inUse(org, owned.flat().sort(byRank));
    level = add(used.map((edge) => ({ object: edge.child, role: 'child', via: nameOf(edge) })));
  }

  level = [...chosen.values()].map(({ object }) => object);
  while (level.length > 0) {
    level = add((await Promise.all(level.map((child) => neededBy(org, child, isCandidate)))).flat());
  }
  return [...chosen.values()];
}

async function ownedChildren(
  org: OrgClient,
  parent: ObjectDescribe,
  isCandidate: (name: string) => boolean,
): Promise<Edge[]> {
  const owned = childEdges(
    org,
    parent,
    ({ cascadeDelete, childSObject }) => cascadeDelete && isCandidate(childSObject),
  );
  // Standard objects that can hang on any record, such as topics and subscriptions, are features and not data.
  return (await owned).filter(
    ({ child, field }) =>
      field.createable && (field.referenceTo.length === 1 || child.custom || ACTIVITIES.has(child.name)),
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

/** The parents of required lookups, the owners that rows have, and what a standard object's rule loads first. */
async function neededBy(
  org: OrgClient,
  child: ObjectDescribe,
  isCandidate: (name: string) => boolean,
): Promise<Choice[]> {
  const lookups = child.fields.filter(
    (field) => field.createable && (field.referenceTo.length === 1 || isRequired(child, field)),
  );
  const edgesByLookup = lookups.map(async (field) =>
    (await describeAll(org, field.referenceTo.filter(isCandidate))).map((parent) => ({ child, field, parent })),
  );
  const edges = (await Promise.all(edgesByLookup)).flat().filter((e) => isRequired(child, e.field) || cascades(e));
  const isCertain = ({ field }: Edge): boolean => isRequired(child, field) && field.referenceTo.length === 1;
  const first = ruleOf(child.name).after?.object;
  const [used, loadedFirst] = await Promise.all([
    inUse(
      org,
      edges.filter((edge) => !isCertain(edge)),
    ),
    describeAll(org, first && isCandidate(first) ? [first] : []),
  ]);
  return [
    ...[...edges.filter(isCertain), ...used].map((edge): Choice => ({
      object: edge.parent,
      role: 'parent',
      via: nameOf(edge),
    })),
    ...loadedFirst.map((object): Choice => ({ object, role: 'parent', via: child.name })),
  ];
}

/** The objects that no chain of lookups within `objects` joins to the first of them. */
export function unlinked(objects: ObjectDescribe[]): ObjectDescribe[] {
  const pointsAt = (child: ObjectDescribe, parent: ObjectDescribe): boolean =>
    child.fields.some(({ referenceTo }) => referenceTo.includes(parent.name));
  const reached = new Set(objects.slice(0, 1));
  for (const near of reached) {
    for (const other of objects) if (pointsAt(near, other) || pointsAt(other, near)) reached.add(other);
  }
  return objects.filter((object) => !reached.has(object));
}
