import { bundle } from '../core/messages.ts';
import type { SourceContext } from '../source/recordSource.ts';
import type { SelectionCache } from './cache/selectionCache.ts';
import { findUncovered } from './cover/cover.ts';
import type { BoundSet } from './plan/boundSet.ts';
import { planSubset } from './plan/integrity.ts';
import { planPlainSet } from './plan/plainSet.ts';
import { storageOf, type SetSelection } from './report/result.ts';
import { hierarchyKeys, summarize } from './report/summary.ts';
import { warnOfEmptyCriteria, warnOfExclusions, warnOfMissingParents, warnOfPlan } from './report/warnings.ts';
import { assertEnoughCalls } from './run/allowance.ts';
import { selectRecords } from './run/selectRecords.ts';
import { SetReader, type ExportReading } from './run/setReader.ts';
import type { OnComplete } from './run/traversal.ts';

// Selection decides which records a set holds, for estimate and export alike.
//   plan/    binds the set to the source's describes, and plans the traversal. It reads no record.
//   cover/   chooses the starting records of a criterion that has `cover`.
//   run/     reads the starting records, and follows the planned steps until no record is new.
//   cache/   keeps what was read, and what is selected, in SQLite.
//   report/  counts the result, and warns of what is missing from it.

const messages = bundle('select');

/** The flags that narrow a run. `fit` is in bytes. Both it and `maxRows` bound all sets together. */
export type Narrowing = { logic?: string; fit?: number; maxRows?: number };

/** Refuses the run if any set has an error. Then plans each set's traversal, and gives the reader for it. */
export function planSets(
  context: SourceContext,
  cache: SelectionCache,
  boundSets: BoundSet[],
  { logic, fit, maxRows = Infinity }: Narrowing,
  forExport?: ExportReading,
): SetReader[] {
  const { diagnostics } = context;
  diagnostics.refuseIfAny();
  if ((logic !== undefined || fit !== undefined) && !boundSets.some(({ block }) => block))
    throw messages.createError('error.needsSubset', [logic === undefined ? '--fit' : '--logic']);

  const limit = { max: maxRows, taken: 0 };
  return boundSets.map((bound) => {
    const plan = bound.block ? planSubset(bound, bound.block, diagnostics, logic) : planPlainSet(bound);
    warnOfPlan(diagnostics, plan);
    return new SetReader(context, plan, cache, limit, forExport);
  });
}

/** Selects the records of each set into its reader's cache, and counts them, in plan order. */
export async function selectSets(
  { source, diagnostics }: SourceContext,
  readers: SetReader[],
  { fit }: Narrowing,
  onComplete?: OnComplete,
): Promise<SetSelection[]> {
  await assertEnoughCalls(source, readers, { isFitted: fit !== undefined });

  // Only a set with a `subset` block can shrink to fit, so the others take their room first.
  const plainSets = readers.filter(({ bound }) => !bound.block);
  const subsets = readers.filter(({ bound }) => bound.block);
  const summaries: SetSelection[] = [];
  let room = fit;
  for (const reader of [...plainSets, ...subsets]) {
    const summary = await selectSet(reader, reader.bound.block && room, onComplete);
    if (room !== undefined) room -= storageOf(summary);
    summaries.push(summary);
  }

  const withoutRoom = summaries.filter((summary) => summary.fit?.startingRows === 0 && !summary.fit.complete);
  if (withoutRoom.length > 0 && !summaries.some((summary) => summary.fit?.startingRows))
    throw messages.createError('error.nothingFits');
  for (const { set } of withoutRoom) diagnostics.warn(messages.getMessage('warning.noRoom', [set]));
  return summaries.sort((a, b) => a.set - b.set);
}

async function selectSet(reader: SetReader, room?: number, onComplete?: OnComplete): Promise<SetSelection> {
  const starts = await selectRecords(reader, room, onComplete);
  const summary = summarize(reader, starts);
  reader.limiter.take(summary);

  warnOfEmptyCriteria(reader, starts);
  warnOfMissingParents(reader);
  summary.excluded = warnOfExclusions(reader);
  if (reader.covers.size > 0) summary.uncovered = await findUncovered(reader);
  summary.hierarchies = await hierarchyKeys(reader);
  if (room !== undefined) {
    const startingRows = starts.listsOfCriteria.reduce((sum, list) => sum + starts.countSelected(list), 0);
    summary.fit = { startingRows, complete: starts.takesAll };
  }
  return summary;
}
