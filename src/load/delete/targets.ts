import { sameName, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { byRank, cascades } from '../../schema/rank.ts';
import { deletesByQuery, deletesFromTarget, type Entry } from '../../plan/plan.ts';
import type { DeleteReason } from '../model/deletes.ts';

/** An entry that deletes, and the reason that its records are listed under. */
export type Target = { reason: DeleteReason; entry: Entry; describe: ObjectDescribe };

export const queryOf = (entry: Entry): Entry['query'] => entry.deleteQuery ?? entry.query;

/** Whether the entry deletes only the children of rows being deleted. */
export const isLimited = ({ entry }: Target): boolean => entry.master === false && deletesFromTarget(entry);

/** Whether the entry deletes the rows of its file, and not those of a query. */
export const isKeyed = (entry: Entry): boolean => entry.operation === 'DeleteHierarchy' && !deletesByQuery(entry);

export function isUnfiltered(entry: Entry): boolean {
  const { where, limit, offset } = queryOf(entry);
  return !isKeyed(entry) && !where && limit === undefined && !offset;
}

/**
 * The lookups that make an entry's rows children of `parent`: those that cascade or block, and, to an object of the
 * same step, those that the query names or else the closest. One that points from an owner to what it owns is none.
 */
export function lookupsDown(
  { describe: child, entry }: Target,
  parent: ObjectDescribe,
  targets: Target[],
): FieldDescribe[] {
  const edgesTo = (from: ObjectDescribe, to: ObjectDescribe): Array<Parameters<typeof cascades>[0]> =>
    from.fields
      .filter((field) => field.createable && field.referenceTo.includes(to.name))
      .map((field) => ({ child: from, field, parent: to }))
      .sort(byRank);
  const edges = edgesTo(child, parent);
  const blocks = (field: FieldDescribe): boolean =>
    parent.childRelationships.some(
      (r) => r.restrictedDelete && r.childSObject === child.name && r.field === field.name,
    );
  const [back] = edgesTo(parent, child);
  const named = edges.filter(({ field }) => entry.query.fields.some(({ name }) => sameName(name, field.name)));
  const downward = (named.length > 0 ? named : child === parent ? [] : edges.slice(0, 1)).filter(
    (edge) =>
      targets.some(({ describe }) => describe === parent) && (child === parent || !back || byRank(edge, back) < 0),
  );
  return edges
    .filter((edge) => cascades(edge) || blocks(edge.field) || downward.includes(edge))
    .map(({ field }) => field);
}
