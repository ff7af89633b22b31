// What a plan entry's keys say about the records that it deletes.
import { allOf } from '../../org/soql.ts';
import { deletesByQuery, deletesFromTarget, type Entry } from '../../plan/plan.ts';
import { sameName, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { byRank, cascades, restricts, type Edge } from '../../schema/rank.ts';
import type { DeleteReason } from '../model/deletes.ts';

export type DescribedEntry = { entry: Entry; describe: ObjectDescribe };

/** A plan entry that deletes from the target, and the reason that its records are listed under. */
export type DeleteEntry = DescribedEntry & { reason: DeleteReason };

export function deleteQueryOf({ deleteQuery, query, deleteMissing, sourceRecordsFilter }: Entry): Entry['query'] {
  if (deleteQuery) return deleteQuery;
  // Export leaves out the rows that fail this filter, and their records are not to count as missing from the file.
  return deleteMissing ? { ...query, where: allOf(query.where, sourceRecordsFilter) } : query;
}

/** Whether the entry has `"master": false`, and so deletes only the children of records that are being deleted. */
export const deletesOnlyChildren = (entry: Entry): boolean => entry.master === false && deletesFromTarget(entry);

/** Whether the entry deletes the records that match its file's rows, and not those of a query. */
export const deletesByFile = (entry: Entry): boolean => entry.operation === 'DeleteHierarchy' && !deletesByQuery(entry);

/** Whether neither a file nor the entry's query narrows what it deletes. */
export function isUnfiltered(entry: Entry): boolean {
  const { where, limit, offset } = deleteQueryOf(entry);
  return !deletesByFile(entry) && !entry.deleteMissing && !where && limit === undefined && !offset;
}

/** The lookups that make the records of a `"master": false` entry children of `parent`. */
export function lookupsToParent(
  child: DeleteEntry,
  parent: ObjectDescribe,
  entriesOfStep: DeleteEntry[],
): FieldDescribe[] {
  const edges = edgesBetween(child.describe, parent);
  const isParentListed = entriesOfStep.some(({ describe }) => describe === parent);
  const plain = isParentListed ? plainLookupsToFollow(child, parent, edges) : [];
  return edges.filter((edge) => cascades(edge) || restricts(edge) || plain.includes(edge)).map(({ field }) => field);
}

/**
 * The lookups that the entry's query names, or else the closest one. Where two objects point at each other, only the
 * closer direction counts: an account with a lookup to its primary contact is no child of that contact.
 */
function plainLookupsToFollow({ describe, entry }: DeleteEntry, parent: ObjectDescribe, edges: Edge[]): Edge[] {
  const named = edges.filter(({ field }) => entry.query.fields.some(({ name }) => sameName(name, field.name)));
  if (describe === parent) return named;
  const [reverse] = edgesBetween(parent, describe);
  const candidates = named.length > 0 ? named : edges.slice(0, 1);
  return candidates.filter((edge) => !reverse || byRank(edge, reverse) < 0);
}

/** The closest comes first. */
const edgesBetween = (child: ObjectDescribe, parent: ObjectDescribe): Edge[] =>
  child.fields
    .filter((field) => field.createable && field.referenceTo.includes(parent.name))
    .map((field) => ({ child, field, parent }))
    .sort(byRank);
