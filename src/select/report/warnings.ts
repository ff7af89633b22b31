/** Warns of what a set's plan or its selected records lack. */
import type { Diagnostics } from '../../core/diagnostics.ts';
import { count } from '../../core/format.ts';
import { bundle } from '../../core/messages.ts';
import type { Relationship } from '../../schema/relationships.ts';
import { idPrefixIn, objectNamed } from '../plan/boundSet.ts';
import { entryRecords } from '../plan/queries.ts';
import type { TraversalPlan } from '../plan/traversalPlan.ts';
import type { SetReader } from '../run/setReader.ts';
import type { StartingRecords } from '../run/startingRecords.ts';
import type { SetSelection } from './result.ts';

const messages = bundle('select');

/** Warns of the objects that can get no record, and of a LIMIT that has no effect. This needs no record to be read. */
export function warnOfPlan(diagnostics: Diagnostics, plan: TraversalPlan): void {
  const { bound, startingPoints, steps } = plan;
  const reached = new Set([...startingPoints.flatMap(({ objects }) => objects), ...steps.flatMap(({ into }) => into)]);
  for (const object of bound.objects) {
    const key = bound.block ? 'warning.unreached' : 'warning.unrelated';
    if (!reached.has(object)) diagnostics.warn(messages.getMessage(key, [object.entries[0].place, object.name]));
    for (const entry of object.entries) {
      const hasLimit = entry.query.offset || (bound.block && entry.query.limit !== undefined);
      if (hasLimit && !plan.startsFrom(entry))
        diagnostics.warn(messages.getMessage('warning.limitIdle', [entry.place, object.name]));
    }
  }
}

export function warnOfEmptyCriteria({ context, bound, plan }: SetReader, starts: StartingRecords): void {
  for (const point of plan.startingPoints) {
    const isEmpty = starts.lists.filter((list) => list.point === point).every(({ ids }) => ids?.length === 0);
    if (point.kind !== 'criteria' || !isEmpty) continue;
    const { place, object } = point.criteria[0]!;
    const positions = point.criteria.map(({ position }) => position);
    context.diagnostics.warn(
      positions.length > 1
        ? messages.getMessage('warning.emptyAnd', [bound.block?.place, positions.join(' AND '), positions.join(' OR ')])
        : messages.getMessage('warning.emptyCriterion', [place, object.name]),
    );
  }
}

/** Warns of the lookups into the set that point at no selected record, unless `exclude` is the cause. */
export function warnOfMissingParents(reader: SetReader): void {
  const { bound, plan, cache } = reader;
  // A subset has every parent that the source returned.
  if (bound.block && !cache.rejections.hasAbsent) return;
  const readInFull = plan.startingPoints.flatMap((point) => {
    if (bound.block || point.kind !== 'entry') return [];
    const { where, order } = entryRecords(point.object, point.entry);
    return where.length === 0 && !order ? point.object.name : [];
  });
  const countMissing = ({ child, field, edges }: Relationship): number => {
    const object = objectNamed(bound, child);
    const missing = cache.queries.scratchList();
    for (const { parent } of edges.filter((edge) => !readInFull.includes(edge.parent.name)))
      cache.records.listOutsideParents(missing, object, field.name, idPrefixIn(field, parent));
    return missing.length > 0 ? cache.records.countChildren(object, field.name, missing).children : 0;
  };
  const key = bound.block ? 'warning.absentParents' : 'warning.parentsNotExported';
  warnOfCounts(reader, key, bound.relationships, countMissing);
}

/** Warns of what `exclude` took besides the excluded records. Undefined for a set that excludes nothing. */
export function warnOfExclusions(reader: SetReader): SetSelection['excluded'] {
  const { bound, cache } = reader;
  if (!bound.block?.exclusions.length) return undefined;
  return {
    droppedRows: warnOfCounts(reader, 'warning.dropped', bound.objects, (object) =>
      cache.rejections.countDropped(object),
    ),
    emptiedLookups: warnOfCounts(reader, 'warning.emptied', bound.relationships, ({ child, field }) =>
      cache.records.countChildrenOfLeftOut(objectNamed(bound, child), field.name),
    ),
  };
}

/** Warns with the total and a list such as `Case.ContactId: 3, Task.WhoId: 1`, and returns the total. */
function warnOfCounts<T extends { name: string }>(
  { context, bound }: SetReader,
  key: string,
  subjects: T[],
  countOf: (subject: T) => number,
): number {
  const counts = subjects
    .map((subject) => ({ name: subject.name, records: countOf(subject) }))
    .filter(({ records }) => records > 0);
  const total = counts.reduce((sum, { records }) => sum + records, 0);
  const list = counts.map(({ name, records }) => `${name}: ${count(records)}`).join(', ');
  if (total > 0) context.diagnostics.warn(messages.getMessage(key, [bound.set.number, total, list]));
  return total;
}
