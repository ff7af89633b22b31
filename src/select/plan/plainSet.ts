import type { Entry } from '../../plan/plan.ts';
import { sameName } from '../../schema/describe.ts';
import { isHub } from '../../schema/paths.ts';
import { withoutSelf, withParents, type Relationship } from '../../schema/relationships.ts';
import type { BoundSet, SourceObject } from './boundSet.ts';
import { reachableDown, TraversalPlan } from './traversalPlan.ts';

// A set without a `subset` block means what it means to SFDMU: each query's own records, and for an entry with
// `"master": false` only the records that are related to those.

export function planPlainSet(bound: BoundSet): TraversalPlan {
  const plan = new TraversalPlan(bound);
  const relatedOnly = new Map(bound.objects.map((object) => [object.name, relatedOnlyEntries(bound, object)]));
  const pass = plan.newPhase();
  const started = plan.addEntries(pass, (entry, { name }) => !relatedOnly.get(name)?.includes(entry));
  const followed = withParents(withoutSelf(bound.relationships), (parent) => !isHub(parent)).filter((relationship) =>
    relatedOnly.get(relationship.child)?.some((entry) => follows(entry, relationship)),
  );
  const down = reachableDown(followed, started);
  const up = withParents(bound.relationships, (parent) => Boolean(relatedOnly.get(parent)?.length));
  plan.addPhase({ pass, started, down, up });
  return plan;
}

/** The object's entries that take only related records. An object with no relatives in the set is read whole. */
export function relatedOnlyEntries({ relationships }: BoundSet, { name, entries }: SourceObject): Entry[] {
  const hasRelatives = withoutSelf(relationships).some(({ child, parents }) => [child, ...parents].includes(name));
  return hasRelatives ? entries.filter(({ master }) => master === false) : [];
}

/** The most records that an object of related records may give, and which come first. Undefined if it has no LIMIT. */
export function relatedLimit(bound: BoundSet, object: SourceObject): { limit: number; orderBy?: string } | undefined {
  const [first] = bound.block ? [] : relatedOnlyEntries(bound, object);
  const limit = object.entries.reduce((sum, { query }) => sum + (query.limit ?? Infinity), 0);
  return first && limit < Infinity ? { limit, orderBy: first.query.orderBy } : undefined;
}

function follows({ followLookups: { only, except } }: Entry, { field }: Relationship): boolean {
  const isThisLookup = (name: string): boolean => sameName(name, field.name);
  return (only.length === 0 || only.some(isThisLookup)) && !except.some(isThisLookup);
}
