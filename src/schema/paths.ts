import { cascades, type Edge } from './rank.ts';
import { atOrAbove, narrowed, rankedEdges, type Relationship } from './relationships.ts';
import { isEnteredByUsers } from './structure.ts';

/** Nearly everything points at these, so their children have nothing to do with each other. */
export const isHub = (object: string): boolean => object === 'User' || object === 'Group' || object === 'RecordType';

/** The relationships to follow from parent to child when the plan names none: at most one into each object. */
export function defaultPath(relationships: Relationship[], starts: string[]): Relationship[] {
  const owning = rankedEdges(relationships, cascades).flatMap(
    ({ relationship, parent }) => narrowed(relationship, (name) => name === parent.name) ?? [],
  );
  const owners = atOrAbove(owning, starts);
  const usable = relationships.flatMap(
    (relationship) => narrowed(relationship, (parent) => !isHub(parent) || starts.includes(parent)) ?? [],
  );
  const edges = rankedEdges(usable, (edge) => isEnteredByUsers(edge.field) && !owners.has(edge.child.name));
  const path: Relationship[] = [];
  for (let reached = new Set(starts); ;) {
    const level = firstForEachChild(
      edges.filter(({ child, parent }) => reached.has(parent.name) && !reached.has(child.name)),
    );
    path.push(...level);
    const next =
      level.length > 0 ? reached.union(new Set(level.map(({ child }) => child))) : atOrAbove(relationships, reached);
    if (next.size === reached.size) return path;
    reached = next;
  }
}

/** The default path and, for each object that it does not enter, the closest relationship to an owner. */
export function defaultMajors(relationships: Relationship[], starts: string[]): Relationship[] {
  const path = defaultPath(relationships, starts);
  const entered = new Set(path.map(({ child }) => child));
  const toOwners = rankedEdges(
    relationships,
    (edge) => cascades(edge) && edge.child !== edge.parent && !entered.has(edge.child.name),
  );
  return [...path, ...firstForEachChild(toOwners)];
}

const firstForEachChild = (edges: Array<{ relationship: Relationship }>): Relationship[] =>
  [...Map.groupBy(edges, ({ relationship }) => relationship.child).values()].flatMap(
    ([first]) => first?.relationship ?? [],
  );

/** The shortest routes, in either direction, from the first object to each of the others. Undefined if one has none. */
export function routesBetween(relationships: Relationship[], [first = '', ...others]: string[]): Edge[] | undefined {
  const edges = rankedEdges(relationships, () => true);
  const routes = new Map<string, Edge[]>([[first, []]]);
  for (const [object, route] of routes) {
    for (const edge of edges) {
      const other = otherEnd(edge, object);
      // A polymorphic lookup points at one parent at a time, so it cannot join two of them.
      if (other && !routes.has(other) && route.at(-1)?.field !== edge.field) routes.set(other, [...route, edge]);
    }
  }
  if (!others.every((object) => routes.has(object))) return undefined;
  return [...new Set(others.flatMap((object) => routes.get(object) ?? []))];
}

/** Undefined if the edge does not touch the object. */
export function otherEnd({ child, parent }: Edge, object: string): string | undefined {
  if (child.name === object) return parent.name;
  return parent.name === object ? child.name : undefined;
}
