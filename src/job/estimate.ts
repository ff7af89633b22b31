import type { OrgClient } from '../org/client.ts';
import { exportCalls } from '../select/cost.ts';
import type { SetSelection } from '../select/result.ts';
import { RowStore } from '../select/store.ts';
import { bindSet } from '../select/tables.ts';
import { selectSets, type Narrowing } from '../select/walk.ts';
import { explain, recordId, type Explanation } from '../select/why.ts';
import { Database } from '../core/database.ts';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';

const messages = bundle('subset.estimate');

export type EstimateResult = {
  sets: SetSelection[];
  /** The storage of all sets' rows. A row that two sets hold counts in each. */
  storageBytes: number;
  /** The calls that an export of the same subset needs. */
  apiCalls: number;
  /** The calls that this estimate made. */
  ownApiCalls: number;
  against?: { org: string; freeBytes: number; fits: boolean };
  why?: Explanation;
};

export type EstimateOptions = Narrowing & { why?: string; against?: OrgClient };

export const ESTIMATE_STAGES = [messages.getMessage('stage.check'), messages.getMessage('stage.select')] as const;

const MB = 1024 * 1024;

/** Walks every set by its keys, and says what an export would hold. */
export async function estimateSubset(
  context: Context,
  { why, against, ...narrowing }: EstimateOptions,
): Promise<EstimateResult> {
  const { plan, org, progress } = context;
  const id = why === undefined ? undefined : recordId(why);
  progress.stage(ESTIMATE_STAGES[0]);
  const [bound, room] = await Promise.all([
    Promise.all(plan.sets.map((set) => bindSet(context, set))),
    against && freeStorage(against),
  ]);
  progress.stage(ESTIMATE_STAGES[1]);
  const database = new Database();
  try {
    const stores = bound.map((set) => new RowStore(database, set));
    const sets = await selectSets(context, stores, { ...narrowing, columns: 'keys' });
    const storageBytes = sets.flatMap(({ objects }) => objects).reduce((sum, object) => sum + object.storageBytes, 0);
    return {
      sets,
      storageBytes,
      apiCalls: exportCalls(org.apiCalls, stores),
      ownApiCalls: org.apiCalls,
      ...(room && { against: { ...room, fits: storageBytes <= room.freeBytes } }),
      ...(id && { why: explain(id, stores) }),
    };
  } finally {
    database.close();
  }
}

async function freeStorage(org: OrgClient): Promise<{ org: string; freeBytes: number }> {
  const { DataStorageMB } = await org.limits();
  if (!DataStorageMB) throw messages.createError('error.storageHidden', [org.username]);
  return { org: org.username, freeBytes: Math.max(0, DataStorageMB.Remaining) * MB };
}
