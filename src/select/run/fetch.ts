import { idsIn } from '../../core/row.ts';
import { REST_PAGE_RECORDS } from '../../org/callCost.ts';
import type { OnRows } from '../../org/reader.ts';
import { ruleOf } from '../../schema/rules.ts';
import { type QuerySpec } from '../../source/recordSource.ts';
import type { ChildLinks } from '../cache/childLinks.ts';
import { ancestorPaths } from '../plan/ancestorPaths.ts';
import { companionKey, type BoundSet, type SourceObject } from '../plan/boundSet.ts';
import { relatedLimit } from '../plan/plainSet.ts';
import { anyRecord, childRecords, inOrder, ownRecords, withCondition } from '../plan/queries.ts';
import type { TraversalStep } from '../plan/traversalPlan.ts';
import { appendFirstAmong } from './idLists.ts';
import type { SetReader } from './setReader.ts';

// The reads that a traversal starts: children by their parents, and queued records by their ids.

/** `key` holds the fields that link a child to its parent, the lookup first. `cap` is the most children of one parent. */
type ChildQuery = { object: SourceObject; query: QuerySpec; key: string[]; cap?: number };

function childQueryOf(bound: BoundSet, { relationship, into }: TraversalStep): ChildQuery {
  const object = into[0]!;
  if (!relationship) {
    const query = withCondition(anyRecord(object), { where: ruleOf(object.name).companion?.where });
    return { object, query, key: companionKey(object) };
  }
  const { field, cap } = relationship;
  return { object, query: childRecords(bound, relationship), key: [field.name], cap: cap?.limit };
}

/** Steps that ask the same of the source share their links. A step up a lookup has none: the child names its parent. */
export function childLinksOf({ bound, cache }: SetReader, step: TraversalStep): ChildLinks | undefined {
  if (step.direction === 'up' && step.relationship) return undefined;
  const { query, key, cap } = childQueryOf(bound, step);
  return cache.queries.childLinks(query, key.join(), cap);
}

/** Finds the children of some parents. It reads their whole records too, unless some of them may be rejected. */
export async function fetchChildren(
  reader: SetReader,
  step: TraversalStep,
  links: ChildLinks,
  parents: string[],
): Promise<void> {
  const { object, query, key, cap } = childQueryOf(reader.bound, step);
  await reader.context.source.assertCallsLeft(Math.floor(parents.length / REST_PAGE_RECORDS));
  const within = { field: key[0]!, values: parents };
  // The children that a cover needs take their places under a cap first.
  for (const { lookup, parent, child } of [...reader.covers.values()].flatMap(({ children }) => children))
    if (lookup === step.relationship?.field && parents.includes(parent)) links.add(parent, child);
  // An excluded child takes no place under a cap.
  const fitsCap = (parent: string, child: string): boolean =>
    cap === undefined || (reader.cache.rejections.reasonFor(child) !== 'excluded' && links.countChildren(parent) < cap);
  const addLinks: OnRows = (children) => {
    for (const child of children) {
      const parent = key.map((field) => child[field]).join('');
      if (fitsCap(parent, child.Id!)) links.add(parent, child.Id!);
    }
  };

  const takesAll = cap === undefined && !reader.hasExclusions(object) && !relatedLimit(reader.bound, object);
  if (takesAll) {
    await reader.readRecords(object, { query, within, cause: step.name, onPage: addLinks });
  } else {
    if (cap !== undefined) await reader.rejectExcluded(object, { query: anyRecord(object), within });
    await reader.readFields({ query, fields: ['Id', ...key], within }, addLinks);
  }
  links.markAsked(parents);
}

/**
 * Reads records by their ids, and rejects those that are excluded or do not come. The ancestors that the records name are
 * then fetched together, and not one level after the other.
 */
export async function fetchByIds(
  reader: SetReader,
  object: SourceObject,
  ids: string[],
  step?: TraversalStep,
): Promise<void> {
  const { bound, cache } = reader;
  let wanted = ids;
  if (reader.hasExclusions(object)) {
    await reader.rejectExcludedAmong(object, ids);
    wanted = ids.filter((id) => !cache.rejections.reasonFor(id));
  }
  const absent = new Set(wanted);
  // For more records, the joins would take longer than the requests that they save.
  const paths = wanted.length <= REST_PAGE_RECORDS ? ancestorPaths(bound, object) : [];
  await reader.readRecords(object, {
    // In a subset a parent comes whatever its entry's WHERE says. In a plain set the WHERE holds, as in SFDMU.
    query: bound.block ? anyRecord(object) : ownRecords(bound, object),
    within: { field: 'Id', values: wanted },
    optionalFields: paths.map(({ path }) => path),
    cause: step?.name,
    onPage(records) {
      for (const id of idsIn(records)) absent.delete(id);
      for (const { path, ancestor } of paths) cache.selection.fetchAhead(ancestor, idsIn(records, path), step);
    },
  });
  cache.rejections.add([...absent], 'absent');
}

/** Reads as many of an object's queued records as its LIMIT has room for, and rejects the rest. */
export async function fetchWithinLimit(reader: SetReader, object: SourceObject): Promise<void> {
  const { bound, cache } = reader;
  const { limit = 0, orderBy } = relatedLimit(bound, object) ?? {};
  const candidates = cache.queries.scratchList();
  cache.selection.listQueued(candidates, object);
  const chosen = cache.queries.scratchList();
  const room = limit - cache.records.countStored(object);
  const query = inOrder(ownRecords(bound, object), { place: object.entries[0].place, orderBy });
  if (room > 0) await appendFirstAmong(reader, chosen, { ...query, limit: room }, candidates);
  await reader.readRecords(object, { query: anyRecord(object), within: { field: 'Id', values: chosen } });
  cache.rejections.addOverLimit(object, candidates);
}
