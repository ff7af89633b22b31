import { bundle } from '../core/messages.ts';
import type { SourceContext } from '../source/recordSource.ts';
import type { SelectionCache } from './cache/selectionCache.ts';
import { findUncovered } from './cover/cover.ts';
import type { BoundSet } from './plan/boundSet.ts';
import { planSubset } from './plan/integrity.ts';
import { planPlainSet } from './plan/plainSet.ts';
import type { TraversalPlan } from './plan/traversalPlan.ts';
import type { SetSelection } from './report/result.ts';
import { hierarchyKeys, summarize } from './report/summary.ts';
import { warnOfEmptyCriteria, warnOfExclusions, warnOfMissingParents, warnOfPlan } from './report/warnings.ts';
import { assertEnoughCalls } from './run/allowance.ts';
import { selectRecords } from './run/selectRecords.ts';
import { SetReader, type ExportReading } from './run/setReader.ts';
import { SizeLimiter, type RecordLimit } from './run/sizeLimiter.ts';

// Selection decides which records a set holds, for estimate and export alike.
//   plan/    binds the set to the source's describes, and plans the traversal. It reads no record.
//   cover/   chooses the starting records of a criterion that has `cover`.
//   run/     reads the starting records, and follows the planned steps until no record is new.
//   cache/   keeps what was read, and what is selected, in SQLite.
//   report/  counts the result, and warns of what is missing from it.

const messages = bundle('select');

/** The flags that narrow a run. `fit` is in bytes. Both it and `maxRows` bound all sets together. */
export type Narrowing = { logic?: string; fit?: number; maxRows?: number };

/** A set whose records are in `reader.cache`. */
export type SelectedSet = { plan: TraversalPlan; reader: SetReader; summary: SetSelection };

/** Refuses the run if any set has an error. Then selects the records of each set, and returns the sets in plan order. */
export async function selectSets(
  context: SourceContext,
  cache: SelectionCache,
  boundSets: BoundSet[],
  { logic, fit, maxRows = Infinity }: Narrowing,
  forExport?: ExportReading,
): Promise<SelectedSet[]> {
  const { diagnostics } = context;
  diagnostics.refuseIfAny();
  if ((logic !== undefined || fit !== undefined) && !boundSets.some(({ block }) => block))
    throw messages.createError('error.needsSubset', [logic === undefined ? '--fit' : '--logic']);

  const limit = { max: maxRows, taken: 0 };
  const planned = boundSets.map((bound) => {
    const plan = bound.block ? planSubset(bound, bound.block, diagnostics, logic) : planPlainSet(bound);
    warnOfPlan(diagnostics, plan);
    const limiter = new SizeLimiter(context.progress, limit);
    return { plan, reader: new SetReader(context, bound, cache.forSet(plan), limiter, forExport) };
  });
  await assertEnoughCalls(context.source, planned, { isFitted: fit !== undefined });

  // Only a set with a `subset` block can shrink to fit, so the others take their room first.
  const plainSets = planned.filter(({ plan }) => !plan.bound.block);
  const subsets = planned.filter(({ plan }) => plan.bound.block);
  const selected: SelectedSet[] = [];
  let room = fit;
  for (const { plan, reader } of [...plainSets, ...subsets]) {
    const summary = await selectSet(reader, plan, limit, plan.bound.block && room);
    for (const { uniqueRows, storageBytes } of summary.objects) {
      limit.taken += uniqueRows;
      if (room !== undefined) room -= storageBytes;
    }
    selected.push({ plan, reader, summary });
  }

  const summaries = selected.map(({ summary }) => summary);
  const withoutRoom = summaries.filter((summary) => summary.fit?.startingRows === 0 && !summary.fit.complete);
  if (withoutRoom.length > 0 && !summaries.some((summary) => summary.fit?.startingRows))
    throw messages.createError('error.nothingFits');
  for (const { set } of withoutRoom) diagnostics.warn(messages.getMessage('warning.noRoom', [set]));
  return selected.sort((a, b) => a.summary.set - b.summary.set);
}

async function selectSet(
  reader: SetReader,
  plan: TraversalPlan,
  limit: RecordLimit,
  room?: number,
): Promise<SetSelection> {
  const starts = await selectRecords(reader, plan, limit, room);
  const summary = summarize(reader, plan, starts);
  const total = summary.objects.reduce((sum, { uniqueRows }) => sum + uniqueRows, 0);
  if (limit.taken + total > limit.max) throw reader.limiter.tooManyRecords(total, summary.largest);

  warnOfEmptyCriteria(reader, plan, starts);
  warnOfMissingParents(reader, plan);
  summary.excluded = warnOfExclusions(reader);
  if (plan.covers.length > 0) summary.uncovered = await findUncovered(reader);
  summary.hierarchies = await hierarchyKeys(reader, plan);
  if (room !== undefined) {
    const startingRows = starts.listsOfCriteria.reduce((sum, list) => sum + starts.countSelected(list), 0);
    summary.fit = { startingRows, complete: starts.takesAll };
  }
  return summary;
}
