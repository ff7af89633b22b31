import { idsIn } from '../../core/row.ts';
import { otherEnd } from '../../schema/paths.ts';
import type { Edge } from '../../schema/rank.ts';
import { type QuerySpec, type ValueFilter } from '../../source/recordSource.ts';
import type { IdList } from '../cache/idList.ts';
import { idPrefixIn, type SourceObject } from '../plan/boundSet.ts';
import type { SetReader } from './setReader.ts';

/** One object of the join. Its record must meet the query, and be in every list of `among`. */
export type JoinMember = {
  object: SourceObject;
  query: QuerySpec;
  among: IdList[];
  /** Gets the object's starting records. Unset for an object that only lies between two criteria. */
  result?: IdList;
};

/**
 * Finds the starting records of ANDed criteria. For "Energy accounts AND won opportunities" these are the Energy
 * accounts that have a won opportunity, and those opportunities.
 *
 * The routes form a tree. Ids are read outwards from the criterion with the fewest records, each object only for the
 * ids that its neighbour gave. Then the records without a partner are removed, first inwards and then outwards.
 */
export async function joinCriteria(reader: SetReader, members: JoinMember[], routes: Edge[]): Promise<void> {
  const { queries, transaction } = reader.cache;
  const found = new Map(members.map(({ object }) => [object.name, queries.scratchList()]));
  const joins = routes.map((edge) => ({ edge, links: queries.scratchLinks(), parentIds: queries.scratchList() }));
  type Join = (typeof joins)[number];
  const crossed: Array<{ join: Join; near: string; far: string }> = [];

  async function readMember({ object, query, among }: JoinMember, within?: ValueFilter, cameBy?: Join): Promise<void> {
    const asChild = joins.filter(({ edge }) => edge.child.name === object.name);
    const fields = [...new Set(['Id', ...asChild.map(({ edge }) => edge.field.name)])];
    await reader.readFields({ query, fields, within }, (page) => {
      const records = page.filter(({ Id }) => among.every((list) => list.has(Id!)));
      found.get(object.name)!.append(idsIn(records));
      for (const { edge, links, parentIds } of asChild) {
        const lookup = edge.field.name;
        const children = records.filter((record) => record[lookup]?.startsWith(idPrefixIn(edge.field, edge.parent)));
        for (const child of children) links.add(child[lookup]!, child.Id!);
        parentIds.append(idsIn(children, lookup));
      }
    });
    await Promise.all(joins.filter((join) => join !== cameBy).map((join) => cross(object.name, join)));
  }

  async function cross(near: string, join: Join): Promise<void> {
    const far = members.find(({ object }) => object.name === otherEnd(join.edge, near));
    if (!far) return;
    crossed.push({ join, near, far: far.object.name });
    const goesUp = join.edge.child.name === near;
    const within = goesUp
      ? { field: 'Id', values: join.parentIds }
      : { field: join.edge.field.name, values: found.get(near)! };
    await readMember(far, within, join);
  }

  function keepPartnered(object: string, partner: string, { edge, links }: Join): void {
    found.get(object)!.keepLinked(links, edge.child.name === object ? 'child' : 'parent', found.get(partner)!);
  }

  const root = await smallestCriterion(reader, members);
  await readMember(root, root.among[0] && { field: 'Id', values: root.among[0] });
  transaction(() => {
    for (const { join, near, far } of crossed.toReversed()) keepPartnered(near, far, join);
    for (const { join, near, far } of crossed) keepPartnered(far, near, join);
    for (const { object, among, result } of members) {
      result?.clear();
      result?.appendSorted(found.get(object.name)!, among[0]);
      result?.markComplete();
    }
  });
}

/** Starting from the criterion with the fewest records keeps a broad one from being read whole. */
async function smallestCriterion({ context }: SetReader, members: JoinMember[]): Promise<JoinMember> {
  const criteria = members.filter(({ result }) => result);
  if (criteria.length === 1) return criteria[0]!;
  const sizeOf = async ({ query, among }: JoinMember): Promise<number> =>
    among[0]?.length ?? (await context.source.count(query)) ?? Infinity;
  const sizes = await Promise.all(criteria.map(sizeOf));
  return criteria[sizes.indexOf(Math.min(...sizes))]!;
}
