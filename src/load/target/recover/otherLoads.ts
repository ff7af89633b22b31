// Another pipeline may load the same files as the same user. Its records equal ours, but they may be too new, or their
// relatives give them away: a load goes on to add children, which a request that got no response never does.
import type { Row } from '../../../core/row.ts';
import { ignoreRefusal } from '../../../org/faults.ts';
import { LONGEST_CALL_MS } from '../../../org/retryTiming.ts';
import { fieldOf, holdsText, type FieldDescribe } from '../../../schema/describe.ts';
import type { CheckContext } from '../context.ts';
import type { ChildSample, SentRow } from '../../store/journal/pendingWrites.ts';
import type { UnaccountedRecords } from './unaccounted.ts';
import { filledFields, isParentLookup } from './values.ts';
import { plausibleDuration } from './wait.ts';

const PARENTS_CONSIDERED = 20;
const PARENTS_SAMPLED = 3;
const LONGEST_SAMPLED_TEXT = 255;

/**
 * For the staged rows with these numbers, notes the text of a few children that the job is going to insert. A trigger
 * adds children to a lost request's records too, so text that a trigger may have written is left out: what several
 * parents' children share, such as "Welcome", and what repeats the parent's name.
 */
export function sampleChildren({ stage }: CheckContext, rows: Array<{ n: number }>): ChildSample[] {
  const children = stage.links.lastNewChildren(rows.slice(0, PARENTS_CONSIDERED).map(({ n }) => n));
  const sameKinds = Map.groupBy(children, ({ tableId, lookup }) => `${tableId} ${lookup}`);
  const sampled = [...sameKinds.values()].flatMap((sameKind) => sameKind.slice(0, PARENTS_SAMPLED));
  const samples = sampled.flatMap(({ parent, child, lookup }) => {
    const row = stage.staged.get(child);
    const { describe, fields } = stage.tableOf(row);
    const { Name: parentName } = stage.staged.get(parent).data;
    const isTelling = (field: FieldDescribe): boolean =>
      holdsText(field) &&
      field.length <= LONGEST_SAMPLED_TEXT &&
      fields.includes(field) &&
      !(parentName && row.data[field.name]!.includes(parentName));
    const telling = fieldOf(describe, lookup) ? filledFields(describe, row.data).filter(isTelling) : [];
    return telling.map(({ name }) => ({ object: describe.name, lookup, field: name, value: row.data[name]! }));
  });
  const repeats = Map.groupBy(samples, (sample) => JSON.stringify(sample));
  return [...repeats.values()].filter(({ length }) => length === 1).flat();
}

const byLookup = (samples: ChildSample[]): ChildSample[][] => [
  ...Map.groupBy(samples, ({ object, lookup }) => `${object}.${lookup}`).values(),
];

/** The paired rows whose records have the relatives of another load. `pairs` has the id of each row's record. */
export async function rowsOfAnotherLoad(records: UnaccountedRecords, pairs: Map<SentRow, string>): Promise<SentRow[]> {
  const { context, describe, index } = records;
  const lookups = describe.fields.filter(isParentLookup);
  const rowsByRequest = records.requests.map(async (request) => {
    const paired = request.rows.filter((row) => pairs.has(row));
    const looksForeign = (row: SentRow): boolean =>
      hasAnotherLoadsParent(context, lookups, row, index.get(pairs.get(row)!));
    const ids = paired.map((row) => pairs.get(row)!);
    return paired.some(looksForeign) || (await haveSampledChildren(context, request.children, ids)) ? paired : [];
  });
  return (await Promise.all(rowsByRequest)).flat();
}

/**
 * The paired rows of each request that has a record from after the request had most likely ended. Either the org was
 * very slow, or another pipeline has loaded the same rows since. Only the user can tell.
 */
export function rowsWithTooNewRecords(records: UnaccountedRecords, pairs: Map<SentRow, string>): SentRow[] {
  const { context, index } = records;
  return records.requests.flatMap(({ object, baselineId, deadline, rows }) => {
    if (!context.journal.pendingWrites.baseline(baselineId).trustsCreatedDate) return [];
    const latestStart = deadline - LONGEST_CALL_MS;
    const likelyEnd = latestStart + plausibleDuration(context, object);
    const paired = rows.filter((row) => pairs.has(row));
    return paired.some((row) => Date.parse(index.get(pairs.get(row)!).CreatedDate!) > likelyEnd) ? paired : [];
  });
}

/** Whether the records' children have all the sampled text already, although our job has not loaded those. */
async function haveSampledChildren(context: CheckContext, samples: ChildSample[], ids: string[]): Promise<boolean> {
  const missing = new Set(samples);
  const searches = byLookup(samples).map((ofLookup) =>
    forEachChild(context, ofLookup, ids, (child) => {
      for (const sample of ofLookup) {
        // A trigger may have added to the text, or changed its letter case.
        if (child[sample.field]?.toLowerCase().includes(sample.value.trim().toLowerCase())) missing.delete(sample);
      }
    }),
  );
  await Promise.all(searches);
  return samples.length > 0 && missing.size === 0;
}

/** Whether the row was sent under a parent that our job loaded, and the record is under one that it does not know. */
export function hasAnotherLoadsParent(
  { journal }: CheckContext,
  lookups: FieldDescribe[],
  row: SentRow,
  record: Row,
): boolean {
  return lookups.some(({ name }) => {
    const sentParent = row.record[name];
    const parent = record[name];
    return sentParent && parent && journal.accountsFor(sentParent) && !journal.accountsFor(parent);
  });
}

/**
 * Whether a load has added children to the suspected duplicates. A true duplicate has only the children that automation
 * creates. So it has fewer than our own record or, where our rows were matched to such children, it lacks their text.
 */
export async function haveLoadedChildren(
  context: CheckContext,
  samples: ChildSample[],
  pairs: Array<{ ours: string; suspect: string }>,
): Promise<boolean> {
  const ids = pairs.flatMap(({ ours, suspect }) => [ours, suspect]);
  const suspects = pairs.map(({ suspect }) => suspect);
  const found = byLookup(samples).map(async (ofLookup) => {
    const { lookup } = ofLookup[0]!;
    const childIds = new Map(ids.map((id) => [id, new Set<string>()]));
    await forEachChild(context, ofLookup, ids, (child) => childIds.get(child[lookup]!)?.add(child.Id!));
    const childrenOf = (id: string): string[] => [...childIds.get(id)!];
    const loaded = pairs.filter(({ ours }) => childrenOf(ours).some((id) => context.journal.accountsFor(id)));
    const haveAsMany = loaded.every(({ ours, suspect }) => childrenOf(suspect).length >= childrenOf(ours).length);
    return loaded.length > 0 && haveAsMany && haveSampledChildren(context, ofLookup, suspects);
  });
  return (await Promise.all(found)).includes(true);
}

/** Reads the sampled fields of the parents' children. The samples are all of one lookup. */
async function forEachChild(
  { org }: CheckContext,
  samples: ChildSample[],
  parentIds: string[],
  onChild: (child: Row) => void,
): Promise<void> {
  const { object, lookup } = samples[0]!;
  const read = { object, fields: ['Id', lookup, ...samples.map(({ field }) => field)] };
  // Some lookups cannot be filtered by. Their children then prove nothing.
  await org.read.byValues(read, lookup, parentIds, (children) => children.forEach(onChild)).catch(ignoreRefusal);
}
