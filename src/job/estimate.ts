import type { OrgClient } from '../org/client.ts';
import { SelectionCache } from '../select/cache/selectionCache.ts';
import { bindSets } from '../select/plan/bindSet.ts';
import { extraCallsOfExport } from '../select/report/apiCalls.ts';
import { storageOf, uncoveredOf, type SetSelection, type Uncovered } from '../select/report/result.ts';
import { planSets, selectSets, type Narrowing } from '../select/selectSets.ts';
import { explain, recordId, type Explanation } from '../select/report/why.ts';
import type { SourceContext } from '../source/recordSource.ts';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';
import { withRecordSource } from './recordSource.ts';

const messages = bundle('subset.estimate');

export type EstimateResult = {
  sets: SetSelection[];
  uncovered?: Uncovered[];
  /** The storage of all sets' rows. A row that two sets hold counts in each. */
  storageBytes: number;
  /** The calls that an export of the same subset needs. */
  apiCalls: number;
  /** The calls that this estimate made. */
  ownApiCalls: number;
  against?: { org: string; freeBytes: number; fits: boolean };
  why?: Explanation;
};

export type EstimateOptions = Narrowing & { why?: string; against?: OrgClient; sourceFolders?: string[] };

export const ESTIMATE_STAGES = [messages.getMessage('stage.check'), messages.getMessage('stage.select')] as const;

const MB = 1024 * 1024;

/** Selects every set by its ids and lookups alone, and says what an export would hold. */
export function estimateSubset(context: Context, options: EstimateOptions): Promise<EstimateResult> {
  return withRecordSource(context, options.sourceFolders, (source) => estimateFrom({ ...context, source }, options));
}

async function estimateFrom(
  context: Context & SourceContext,
  { why, against, sourceFolders, ...narrowing }: EstimateOptions,
): Promise<EstimateResult> {
  const { org, progress } = context;
  const id = why === undefined ? undefined : recordId(why);
  progress.stage(ESTIMATE_STAGES[0]);
  const [boundSets, room] = await Promise.all([bindSets(context), against && freeStorage(against)]);
  progress.stage(ESTIMATE_STAGES[1]);
  const cache = new SelectionCache();
  try {
    const readers = planSets(context, cache, boundSets, narrowing);
    const sets = await selectSets(context, readers, narrowing);
    const storageBytes = sets.reduce((sum, set) => sum + storageOf(set), 0);
    const callsForRecords = sourceFolders ? [] : readers.map(extraCallsOfExport);
    return {
      sets,
      uncovered: uncoveredOf(sets),
      storageBytes,
      apiCalls: callsForRecords.reduce((sum, calls) => sum + calls, org.apiCalls),
      ownApiCalls: org.apiCalls,
      ...(room && { against: { ...room, fits: storageBytes <= room.freeBytes } }),
      ...(id && { why: explain(id, readers) }),
    };
  } finally {
    cache.close();
  }
}

async function freeStorage(org: OrgClient): Promise<{ org: string; freeBytes: number }> {
  const { DataStorageMB } = await org.limits();
  if (!DataStorageMB) throw messages.createError('error.storageHidden', [org.username]);
  return { org: org.username, freeBytes: Math.max(0, DataStorageMB.Remaining) * MB };
}
