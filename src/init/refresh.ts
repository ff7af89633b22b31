/** Which objects a plan from `--refresh` empties before it loads. */
import type { OrgClient } from '../org/client.ts';
import { namesOf, type ChildRelationship, type ObjectDescribe } from '../schema/describe.ts';
import { restricts, type Edge } from '../schema/rank.ts';
import { atOrAbove, atOrBelow, owningRelationships } from '../schema/relationships.ts';
import { mayBeProposed } from './eligibleObjects.ts';
import { childEdges } from './objects.ts';
import type { Layout } from './proposal.ts';

/** What the first set of a plan from `--refresh` deletes. */
export type Refresh = {
  /** The objects that lose every record. */
  wiped: string[];
  /** The objects that lose only the children of deleted records, which would block the delete. */
  blockers: string[];
  /** The objects that are not wiped, because that would delete reference data or be blocked by it. */
  spared: Array<{ object: string; referenceData: string }>;
};

/** This goes by the schema alone, since the records that will be in the way are the target's. */
export async function planRefresh(org: OrgClient, layout: Layout, referenceData: Set<string>): Promise<Refresh> {
  const kept = referenceData.union(new Set(namesOf(layout.scope.whole)));
  const candidates = objectsToReplace(layout).filter(({ name }) => !kept.has(name));
  const edges = await deleteEdgesBelow(org, candidates);
  const spared = candidates.flatMap(({ name }) => {
    const reached = [...firstParents(edges, [name]).keys()].find((object) => kept.has(object));
    return reached ? { object: name, referenceData: reached } : [];
  });
  const wiped = candidates.map(({ name }) => name).filter((name) => !spared.some(({ object }) => object === name));

  const reachedFrom = firstParents(edges, wiped);
  const isReached = (object: string): boolean => wiped.includes(object) || reachedFrom.has(object);
  const blocking = edges.filter(
    (edge) => restricts(edge) && isReached(edge.parent.name) && !wiped.includes(edge.child.name),
  );
  const blockers = new Set(blocking.flatMap(({ child, parent }) => [child.name, parent.name]));
  // An entry finds its records under those of another entry, so the objects in between are listed too.
  for (const name of blockers) blockers.add(reachedFrom.get(name) ?? name);
  return { wiped, spared, blockers: [...blockers].filter((name) => !wiped.includes(name)).sort() };
}

/** A parent that only a lookup reaches, such as a campaign member's lead, is nothing that the user asked to replace. */
function objectsToReplace({ scope, choices, relationships, children }: Layout): ObjectDescribe[] {
  const starts = namesOf(scope.starts);
  const replaced = atOrBelow(children, starts).union(atOrAbove(owningRelationships(relationships), starts));
  return choices
    .filter(({ role, object }) => role === 'named' || replaced.has(object.name))
    .map(({ object }) => object);
}

/** The relationships, at any depth below the objects, that cascade a delete or block one. */
async function deleteEdgesBelow(org: OrgClient, objects: ObjectDescribe[]): Promise<Edge[]> {
  const deletable = new Set(namesOf((await org.catalog.objects()).filter(mayBeProposed)));
  const affectsDelete = ({ cascadeDelete, restrictedDelete, childSObject }: ChildRelationship): boolean =>
    (cascadeDelete || restrictedDelete) && deletable.has(childSObject);
  const edges: Edge[] = [];
  let seen = new Set(objects);
  let level = seen;
  while (level.size > 0) {
    const found = (await Promise.all([...level].map((parent) => childEdges(org, parent, affectsDelete)))).flat();
    edges.push(...found);
    level = new Set(found.map(({ child }) => child)).difference(seen);
    seen = seen.union(level);
  }
  return edges;
}

/** Each object below the roots, with the parent on its shortest way there. */
function firstParents(edges: Edge[], roots: string[]): Map<string, string> {
  const parents = new Map<string, string>();
  const reached = new Set(roots);
  for (const object of reached) {
    for (const { child, parent } of edges) {
      if (parent.name !== object || reached.has(child.name)) continue;
      reached.add(child.name);
      parents.set(child.name, object);
    }
  }
  return parents;
}
