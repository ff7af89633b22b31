// Another pipeline may load the same files as the same user. Its records equal ours, but their relatives give them away:
// a load goes on to add children, which a request that got no response never does.
import type { Row } from '../../../core/row.ts';
import { isRefusal } from '../../../org/faults.ts';
import { fieldOf, type FieldDescribe } from '../../../schema/describe.ts';
import type { CheckContext } from '../context.ts';
import type { ChildSample, SentRow } from '../../store/journal/pendingWrites.ts';
import { filledFields, holdsText } from './values.ts';

const PARENTS_SAMPLED = 20;
const LONGEST_SAMPLED_TEXT = 255;

/** For the staged rows with these numbers, notes one child of each kind that the job is going to insert. */
export function sampleChildren({ stage }: CheckContext, rowNumbers: number[]): ChildSample[] {
  return stage.childSamples.firstOfEachLookup(rowNumbers.slice(0, PARENTS_SAMPLED)).flatMap(({ child, lookup }) => {
    const row = stage.staged.get(child);
    const { describe, fields } = stage.tableOf(row);
    const isName = (field: FieldDescribe): boolean =>
      holdsText(field) && field.length <= LONGEST_SAMPLED_TEXT && fields.includes(field);
    const field = filledFields(describe, row.data).find(isName);
    if (!field || !fieldOf(describe, lookup)) return [];
    return { object: describe.name, lookup, field: field.name, value: row.data[field.name]! };
  });
}

/** Whether the records have every sampled child already, although our job has not loaded those. */
export async function haveSampledChildren(
  context: CheckContext,
  samples: ChildSample[],
  records: Row[],
): Promise<boolean> {
  if (samples.length === 0 || records.length === 0) return false;
  const found = await Promise.all(
    samples.map(async ({ object, lookup, field, value }) => {
      const children = await readChildren(context, object, lookup, records, [field]);
      return children.some((child) => child[field] === value);
    }),
  );
  return found.every(Boolean);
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
 * creates, so it has fewer than our own record wherever our job has loaded some.
 */
export async function haveLoadedChildren(
  context: CheckContext,
  samples: ChildSample[],
  pairs: Array<{ ours: Row; suspect: Row }>,
): Promise<boolean> {
  const records = pairs.flatMap(({ ours, suspect }) => [ours, suspect]);
  const byLookup = samples.map(async ({ object, lookup }) => {
    const children = Map.groupBy(await readChildren(context, object, lookup, records), (child) => child[lookup]);
    const childrenOf = ({ Id }: Row): Row[] => children.get(Id) ?? [];
    const loaded = pairs.filter(({ ours }) => childrenOf(ours).some(({ Id }) => context.journal.accountsFor(Id!)));
    return (
      loaded.length > 0 && loaded.every(({ ours, suspect }) => childrenOf(suspect).length >= childrenOf(ours).length)
    );
  });
  return (await Promise.all(byLookup)).includes(true);
}

async function readChildren(
  { org }: CheckContext,
  object: string,
  lookup: string,
  parents: Row[],
  fields: string[] = [],
): Promise<Row[]> {
  const byId = new Map<string, Row>();
  const parentIds = parents.map(({ Id }) => Id!);
  try {
    await org.read.byValues({ object, fields: ['Id', lookup, ...fields] }, lookup, parentIds, (children) => {
      for (const child of children) byId.set(child.Id!, child);
    });
  } catch (error) {
    // Some lookups cannot be filtered by. Their children then prove nothing.
    if (!isRefusal(error)) throw error;
  }
  return [...byId.values()];
}
