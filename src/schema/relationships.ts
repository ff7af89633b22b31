// The relationships among a set's objects, and the ways to filter and follow them.
import type { FieldDescribe, ObjectDescribe } from './describe.ts';
import { byRank, cascades, type Edge } from './rank.ts';

/** A lookup, with the objects that it may point at. */
export type SourceLookup = { field: FieldDescribe; parents: string[] };

/** A lookup between two objects of one set. A polymorphic one has an edge for each parent, the closest first. */
export type Relationship = {
  /** `Child.Field`, or `Child.Field$Parent` where the plan narrows it. */
  name: string;
  child: string;
  field: FieldDescribe;
  parents: string[];
  edges: Edge[];
  /** The most children that one parent gives. */
  cap?: { limit: number; orderBy?: string };
};

/** The relationships among the objects, in an order that does not depend on theirs. */
export function relationshipsAmong(
  objects: Array<{ describe: ObjectDescribe; lookups: SourceLookup[] }>,
): Relationship[] {
  const byName = new Map(objects.map(({ describe }) => [describe.name, describe]));
  return objects
    .flatMap(({ describe: child, lookups }) =>
      lookups.flatMap(({ field, parents }) => {
        const edges = parents
          .flatMap((name) => byName.get(name) ?? [])
          .map((parent) => ({ child, field, parent }))
          .sort(byRank);
        if (edges.length === 0) return [];
        const parentNames = edges.map(({ parent }) => parent.name);
        return { name: `${child.name}.${field.name}`, child: child.name, field, parents: parentNames, edges };
      }),
    )
    .sort((a, b) => a.name.localeCompare(b.name, 'en'));
}

/** The relationship with only some of its parents. Undefined if none is left. */
export function narrowed(relationship: Relationship, keep: (parent: string) => boolean): Relationship | undefined {
  const edges = relationship.edges.filter(({ parent }) => keep(parent.name));
  return edges.length > 0 ? { ...relationship, edges, parents: edges.map(({ parent }) => parent.name) } : undefined;
}

/** The relationships with only the parents that `keep` accepts. Those that have none left are dropped. */
export const withParents = (relationships: Relationship[], keep: (parent: string) => boolean): Relationship[] =>
  relationships.flatMap((relationship) => narrowed(relationship, keep) ?? []);

/** One relationship for each parent, named like `Task.WhatId$Account`. */
export const splitByParent = (relationship: Relationship): Relationship[] =>
  relationship.edges.map((edge) => {
    const parent = edge.parent.name;
    return { ...relationship, name: `${relationship.name}$${parent}`, parents: [parent], edges: [edge] };
  });

/** The edges that pass a test, the best-ranked first, each with its relationship. */
export const rankedEdges = (
  relationships: Relationship[],
  test: (edge: Edge) => boolean,
): Array<Edge & { relationship: Relationship }> =>
  relationships
    .flatMap((relationship) => relationship.edges.filter(test).map((edge) => ({ ...edge, relationship })))
    .sort(byRank);

/** A Set's iterator also visits what is added meanwhile, so this follows `next` to any depth. */
export function closure<T>(objects: Iterable<T>, next: (object: T) => T[]): Set<T> {
  const found = new Set(objects);
  for (const object of found) for (const other of next(object)) found.add(other);
  return found;
}

/** The objects, their parents, their parents' parents and so on. */
export const atOrAbove = (relationships: Relationship[], objects: Iterable<string>): Set<string> =>
  closure(objects, (object) => relationships.flatMap(({ child, parents }) => (child === object ? parents : [])));

/** The objects, their children, their children's children and so on. */
export const atOrBelow = (relationships: Relationship[], objects: Iterable<string>): Set<string> =>
  closure(objects, (object) => relationships.flatMap(({ child, parents }) => (parents.includes(object) ? child : [])));

/** The relationships that delete the child with its parent, each narrowed to one parent. */
export const owningRelationships = (relationships: Relationship[]): Relationship[] =>
  relationships.flatMap(splitByParent).filter(({ edges }) => edges.every(cascades));

/** The relationships without the lookups from an object to itself. */
export const withoutSelf = (relationships: Relationship[]): Relationship[] =>
  relationships.flatMap((relationship) => narrowed(relationship, (parent) => parent !== relationship.child) ?? []);

/** The relationships that lie on a cycle of two or more objects. */
export function onCycles(relationships: Relationship[]): Relationship[] {
  const between = withoutSelf(relationships);
  return between.filter(({ child, parents }) => atOrAbove(between, parents).has(child));
}
