// Another pipeline may load the same files as the same user. Its records equal ours, but their relatives give them away:
// a load goes on to add children, which a request that got no response never does.
import { idsIn, type Row } from '../../../core/row.ts';
import { ignoreRefusal } from '../../../org/faults.ts';
import { fieldOf, type FieldDescribe } from '../../../schema/describe.ts';
import { holdsText } from '../../model/storedValues.ts';
import type { CheckContext } from '../context.ts';
import type { ChildSample, SentRow } from '../../store/journal/pendingWrites.ts';
import { filledFields } from './values.ts';

const PARENTS_CONSIDERED = 20;
const PARENTS_SAMPLED = 3;
const LONGEST_SAMPLED_TEXT = 255;

/**
 * For the staged rows with these numbers, notes the text of a few children that the job is going to insert. A trigger
 * adds children to a lost request's records too, so text that a trigger may have written is left out: what several
 * parents' children share, such as "Welcome", and what repeats the parent's name.
 */
export function sampleChildren({ stage }: CheckContext, rows: Array<{ n: number }>): ChildSample[] {
  const children = stage.childSamples.lastOfEachLookup(rows.slice(0, PARENTS_CONSIDERED).map(({ n }) => n));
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

/** Whether the records' children have all the sampled text already, although our job has not loaded those. */
export async function haveSampledChildren(
  context: CheckContext,
  samples: ChildSample[],
  records: Row[],
): Promise<boolean> {
  if (samples.length === 0 || records.length === 0) return false;
  const found = byLookup(samples).map(async (ofLookup) => {
    const { object, lookup } = ofLookup[0]!;
    const fields = ofLookup.map(({ field }) => field);
    const children = await readChildren(context, object, lookup, records, fields);
    // A trigger may have added to the text, or changed its letter case.
    return ofLookup.every(({ field, value }) =>
      children.some((child) => child[field]?.toLowerCase().includes(value.trim().toLowerCase())),
    );
  });
  return (await Promise.all(found)).every(Boolean);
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
  pairs: Array<{ ours: Row; suspect: Row }>,
): Promise<boolean> {
  const records = pairs.flatMap(({ ours, suspect }) => [ours, suspect]);
  const suspects = pairs.map(({ suspect }) => suspect);
  const found = byLookup(samples).map(async (ofLookup) => {
    const { object, lookup } = ofLookup[0]!;
    const children = Map.groupBy(await readChildren(context, object, lookup, records), (child) => child[lookup]);
    const childrenOf = ({ Id }: Row): Row[] => children.get(Id) ?? [];
    const loaded = pairs.filter(({ ours }) => childrenOf(ours).some(({ Id }) => context.journal.accountsFor(Id!)));
    const haveAsMany = loaded.every(({ ours, suspect }) => childrenOf(suspect).length >= childrenOf(ours).length);
    return loaded.length > 0 && haveAsMany && haveSampledChildren(context, ofLookup, suspects);
  });
  return (await Promise.all(found)).includes(true);
}

async function readChildren(
  { org }: CheckContext,
  object: string,
  lookup: string,
  parents: Row[],
  fields: string[] = [],
): Promise<Row[]> {
  const read = { object, fields: ['Id', lookup, ...fields] };
  // Some lookups cannot be filtered by. Their children then prove nothing.
  const children = await org.read.allByValues(read, lookup, idsIn(parents)).catch(ignoreRefusal);
  return [...(children?.values() ?? [])];
}
