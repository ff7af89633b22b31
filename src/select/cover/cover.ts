// A criterion's `cover` chooses its `limit` records so that the subset has every value of some fields.
//   fields.ts      finds the fields, and the routes to them.
//   candidates.ts  finds out which records have which values, by the walks of walk.ts.
//   choose.ts      chooses among those.
import { bundle } from '../../core/messages.ts';
import { idsIn } from '../../core/row.ts';
import { REST_PAGE_RECORDS } from '../../org/callCost.ts';
import type { Relationship } from '../../schema/relationships.ts';
import type { IdList } from '../cache/idList.ts';
import { objectNamed } from '../plan/boundSet.ts';
import { anyRecord, criterionRecords, inOrder, ownRecords } from '../plan/queries.ts';
import type { CoverPlan } from '../plan/traversalPlan.ts';
import type { Uncovered } from '../report/result.ts';
import { readIds } from '../run/idLists.ts';
import type { SetReader } from '../run/setReader.ts';
import { CoverSearch } from './candidates.ts';
import { chooseCovering, type Candidate, type CappedChild } from './choose.ts';
import type { CoverField } from './fields.ts';
import { valuesIn } from './walk.ts';

const messages = bundle('cover');

const SAMPLE_SIZE = REST_PAGE_RECORDS;
/** A record is huge if it has more children than this, and more than `HUGE_FACTOR` times as many as the median record. */
const NEVER_HUGE = 25;
const HUGE_FACTOR = 10;
/** The median also counts this many records that are not chosen, since the chosen ones may be few and all huge. */
const RECORDS_FOR_MEDIAN = 20;
const MAX_ROUNDS = 5;
const VALUES_SHOWN = 10;

/** What a criterion's `cover` has chosen. The records that bring the values come first, so `--fit` keeps them longest. */
export type Cover = { ids: IdList; children: CappedChild[]; values: Map<CoverField, string[]> };

export async function chooseCover(reader: SetReader, plan: CoverPlan): Promise<Cover> {
  const { criterion, fields } = plan;
  const { limit = Infinity, ...query } = criterionRecords(reader.bound, criterion);
  // Some records are spare, to stand in for the huge ones.
  const needed = Math.max(SAMPLE_SIZE, 2 * limit);
  const request = { object: criterion.object, query: inOrder(query, criterion), caller: `${criterion.place}.cover` };
  const list = await readIds(reader, request, needed);
  const firstIds = list.first(needed);

  const search = new CoverSearch(reader, fields);
  try {
    await search.add(firstIds.slice(0, SAMPLE_SIZE));
    if (firstIds.length >= SAMPLE_SIZE) await search.addWithRareValues(query);
  } finally {
    search.close();
  }
  const { ids, children } = await chooseAvoidingHuge(reader, plan, [...search.candidates.values()], firstIds);
  const values = new Map(fields.map((field) => [field, search.valuesOf(field)]));
  return { ids: reader.cache.queries.scratchList(ids), children, values };
}

/** Counting every candidate's children would cost too much. So this chooses, counts, and chooses again if any was huge. */
async function chooseAvoidingHuge(
  reader: SetReader,
  { criterion: { limit = Infinity }, children: relationships }: CoverPlan,
  candidates: Candidate[],
  firstIds: string[],
): Promise<{ ids: string[]; children: CappedChild[] }> {
  const sizes = new Map<string, number>();
  let huge = new Set<string>();
  let largestOrdinary: number | undefined;
  for (let round = 1; ; round++) {
    const covering = chooseCovering(candidates, limit, huge);
    const others = firstIds.toSorted((a, b) => Number(huge.has(a)) - Number(huge.has(b)));
    const ids = [...new Set([...covering.map(({ id }) => id), ...others])].slice(0, limit);
    const uncounted = ids.filter((id) => !sizes.has(id));
    if (uncounted.length === 0 || round === MAX_ROUNDS)
      return { ids, children: covering.flatMap(({ children }) => children) };

    if (round === 1) uncounted.push(...firstIds.slice(0, RECORDS_FOR_MEDIAN).filter((id) => !ids.includes(id)));
    await countChildren(reader, relationships, uncounted, sizes);
    largestOrdinary ??= Math.max(NEVER_HUGE, HUGE_FACTOR * median([...sizes.values()]));
    huge = new Set(sizes.keys().filter((id) => sizes.get(id)! > largestOrdinary!));
  }
}

async function countChildren(
  reader: SetReader,
  relationships: Relationship[],
  ids: string[],
  sizes: Map<string, number>,
): Promise<void> {
  for (const id of ids) sizes.set(id, 0);
  const reads = relationships.map(({ child, field: { name: lookup } }) => {
    const query = ownRecords(reader.bound, objectNamed(reader.bound, child));
    return reader.readFields({ query, fields: [lookup], within: { field: lookup, values: ids } }, (children) => {
      for (const parent of idsIn(children, lookup)) sizes.set(parent, sizes.get(parent)! + 1);
    });
  });
  await Promise.all(reads);
}

const median = (numbers: number[]): number => numbers.sort((a, b) => a - b)[Math.floor((numbers.length - 1) / 2)]!;

/** Warns of the values that no selected record has, whatever left them out: the limit, `--fit` or another criterion. */
export async function findUncovered(reader: SetReader): Promise<Uncovered[]> {
  const checks = [...reader.covers.values()]
    .flatMap(({ values }) => [...values])
    .map(async ([field, values]) => {
      const object = objectNamed(reader.bound, field.object);
      const missing = new Set(values);
      const within = { field: 'Id', values: reader.cache.records.ids(object) };
      await reader.readFields({ query: anyRecord(object), fields: ['Id', field.path], within }, (records) => {
        for (const value of records.flatMap((record) => valuesIn(record, field))) missing.delete(value);
      });
      return { field: field.name, values: [...missing].sort() };
    });
  const uncovered = (await Promise.all(checks)).filter(({ values }) => values.length > 0);
  for (const { field, values } of uncovered) {
    const shown = values.slice(0, VALUES_SHOWN).join(', ');
    const more = values.length - VALUES_SHOWN;
    const list = more > 0 ? messages.getMessage('andMore', [shown, more]) : shown;
    reader.context.diagnostics.warn(messages.getMessage('warning.uncovered', [values.length, field, list]));
  }
  return uncovered;
}
