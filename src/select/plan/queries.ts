import type { Entry } from '../../plan/plan.ts';
import { fieldOf } from '../../schema/describe.ts';
import type { Relationship } from '../../schema/relationships.ts';
import { ruleOf } from '../../schema/rules.ts';
import { soqlCondition, type QueryCondition, type QuerySpec } from '../../source/recordSource.ts';
import { objectNamed, type BoundCriterion, type BoundSet, type SourceObject } from './boundSet.ts';
import { relatedOnlyEntries } from './plainSet.ts';

// The queries that a plan's entries and criteria stand for.

/** Any record of the object, whatever its entry's WHERE says. A parent is read with this. */
export const anyRecord = ({ name, entries }: SourceObject): QuerySpec => ({
  object: name,
  where: [],
  includeDeleted: entries.some(({ useQueryAll }) => useQueryAll),
  api: entries[0].api,
});

export const withCondition = (query: QuerySpec, { place, where }: { place?: string; where?: string }): QuerySpec => ({
  ...query,
  where: [...query.where, ...soqlCondition(where, place)],
});

export const inOrder = (query: QuerySpec, { place, orderBy }: { place: string; orderBy?: string }): QuerySpec => ({
  ...query,
  order: { place, soql: orderBy },
});

/** The records that meet the object's own WHERE, or either one if it is listed twice. Children are read with this. */
export function ownRecords(bound: BoundSet, object: SourceObject): QuerySpec {
  const entries = bound.block ? object.entries : relatedOnlyEntries(bound, object);
  const alternatives = entries.map(conditionsOf);
  const where = withoutCopies(object);
  if (alternatives.length === 1) where.push(...alternatives.flat());
  if (alternatives.length > 1 && alternatives.every(({ length }) => length > 0))
    where.push({ kind: 'anyOf', alternatives });
  return { ...anyRecord(object), where };
}

/** The children that a relationship gives. Under a cap they are in the order that says which it keeps. */
export function childRecords(bound: BoundSet, { child, cap, name }: Relationship): QuerySpec {
  const query = ownRecords(bound, objectNamed(bound, child));
  return cap ? inOrder(query, { place: `${bound.block?.place}.children (${name})`, orderBy: cap.orderBy }) : query;
}

/** All records of an entry's query. */
export function entryRecords(object: SourceObject, entry: Entry): QuerySpec {
  const { limit, offset, orderBy } = entry.query;
  const where = [...conditionsOf(entry), ...withoutCopies(object)];
  const query = { object: object.name, where, includeDeleted: entry.useQueryAll, api: entry.api, limit, offset };
  return limit === undefined && !offset ? query : inOrder(query, { place: entry.place, orderBy });
}

/** The records that a criterion selects by itself, its hierarchy aside. */
export const criterionRecords = (bound: BoundSet, criterion: BoundCriterion): QuerySpec => ({
  ...withCondition(ownRecords(bound, criterion.object), criterion),
  limit: criterion.limit,
});

const conditionsOf = ({ place, query, sourceRecordsFilter }: Entry): QueryCondition[] =>
  [query.where, sourceRecordsFilter].flatMap((soql) => soqlCondition(soql, place));

/** Leaves out Salesforce's own copies of a record, such as each invitee's copy of an event. */
function withoutCopies({ describe }: SourceObject): QueryCondition[] {
  const { isCopyIf } = ruleOf(describe.name);
  return isCopyIf && fieldOf(describe, isCopyIf) ? [{ kind: 'checkbox', field: isCopyIf, value: false }] : [];
}
