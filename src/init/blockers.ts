import type { ObjectDescribe } from '../schema/describe.ts';
import type { Edge } from '../schema/rank.ts';
import type { OrgClient } from '../org/client.ts';
import { isCopyable } from './kinds.ts';
import { childEdges } from './objects.ts';

/**
 * The objects whose rows could block the deletion of `wiped`, and those through which a cascade reaches the blocked rows.
 * It goes by the schema, since the rows that will be in the way are the target's.
 */
export async function blockersOf(org: OrgClient, wiped: ObjectDescribe[]): Promise<string[]> {
  const deletable = new Set(
    (await org.catalog.objects()).filter((object) => object.deletable && isCopyable(object)).map(({ name }) => name),
  );
  const listed = new Set(wiped.map(({ name }) => name));
  const reachedFrom = new Map<string, string>();
  const blockers = new Set<string>();

  for (let level = wiped; level.length > 0;) {
    const edges = level.map((parent) =>
      childEdges(org, parent, (r) => (r.cascadeDelete || r.restrictedDelete) && deletable.has(r.childSObject)),
    );
    level = [];
    for (const edge of (await Promise.all(edges)).flat()) {
      const { child, parent } = edge;
      if (listed.has(child.name)) continue;
      if (restricts(edge)) blockers.add(child.name).add(parent.name);
      if (reachedFrom.has(child.name)) continue;
      reachedFrom.set(child.name, parent.name);
      level.push(child);
    }
  }
  for (const name of blockers) blockers.add(reachedFrom.get(name) ?? name);
  return [...blockers].filter((name) => !listed.has(name)).sort();
}

const restricts = ({ child, field, parent }: Edge): boolean =>
  parent.childRelationships.some((r) => r.restrictedDelete && r.childSObject === child.name && r.field === field.name);
