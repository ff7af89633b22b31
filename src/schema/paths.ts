import { cascades, type Edge } from './rank.ts';
import { atOrAbove, owningRelationships, rankedEdges, withParents, type Relationship } from './relationships.ts';
import { isEnteredByUsers } from './structure.ts';

// Which relationships a subset follows when its plan names none. docs/selection.md has the rules, with examples.

/** Nearly everything points at these, so their children have nothing to do with each other. */
export const isHub = (object: string): boolean => object === 'User' || object === 'Group' || object === 'RecordType';

/** The relationships to follow from parent to child: at most one into each object, the best-ranked on its level. */
export function defaultPath(relationships: Relationship[], starts: string[]): Relationship[] {
  // From line items, going down into Opportunity would bring every other opportunity of the account.
  const cascadingParents = atOrAbove(owningRelationships(relationships), starts);
  const usable = withParents(relationships, (parent) => !isHub(parent) || starts.includes(parent));
  const edges = rankedEdges(usable, ({ field, child }) => isEnteredByUsers(field) && !cascadingParents.has(child.name));
  const path: Relationship[] = [];
  let reached = new Set(starts);
  let sizeBefore;
  do {
    sizeBefore = reached.size;
    const level = firstForEachChild(
      edges.filter(({ child, parent }) => reached.has(parent.name) && !reached.has(child.name)),
    );
    path.push(...level);
    for (const { child } of level) reached.add(child);
    // When nothing more lies below, all ancestors count as reached, and the descent goes on from them.
    if (level.length === 0) reached = atOrAbove(relationships, reached);
  } while (reached.size > sizeBefore);
  return path;
}

/** The default path and, for each object that it does not enter, its best-ranked cascade-delete relationship. */
export function defaultMajors(relationships: Relationship[], starts: string[]): Relationship[] {
  const path = defaultPath(relationships, starts);
  const entered = new Set(path.map(({ child }) => child));
  const cascading = rankedEdges(
    relationships,
    (edge) => cascades(edge) && edge.child !== edge.parent && !entered.has(edge.child.name),
  );
  return [...path, ...firstForEachChild(cascading)];
}

const firstForEachChild = (edges: Array<{ relationship: Relationship }>): Relationship[] =>
  [...Map.groupBy(edges, ({ relationship }) => relationship.child).values()].flatMap(
    ([first]) => first?.relationship ?? [],
  );

/** The shortest routes, in either direction, from the first object to each of the others. Undefined if one has none. */
export function routesBetween(relationships: Relationship[], objects: string[]): Edge[] | undefined {
  const edges = rankedEdges(relationships, () => true);
  const routes = new Map<string, Edge[]>([[objects[0]!, []]]);
  for (const [object, route] of routes) {
    for (const edge of edges) {
      const other = otherEnd(edge, object);
      // A polymorphic lookup points at one parent at a time, so it cannot join two of them.
      if (other && !routes.has(other) && route.at(-1)?.field !== edge.field) routes.set(other, [...route, edge]);
    }
  }
  if (!objects.every((object) => routes.has(object))) return undefined;
  return [...new Set(objects.flatMap((object) => routes.get(object) ?? []))];
}

/** Undefined if the edge does not touch the object. */
export function otherEnd({ child, parent }: Edge, object: string): string | undefined {
  if (child.name === object) return parent.name;
  return parent.name === object ? child.name : undefined;
}
