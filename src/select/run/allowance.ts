import { AMPLE_CALLS, callsToQuery } from '../../org/callCost.ts';
import type { QuerySpec, RecordSource } from '../../source/recordSource.ts';
import type { BoundSet } from '../plan/boundSet.ts';
import { criterionRecords, entryRecords } from '../plan/queries.ts';
import { startsFromPass, type StartingPoint } from '../plan/traversalPlan.ts';
import type { SetReader } from './setReader.ts';

/** Refuses a selection that needs more API calls than the source has left today. */
export async function assertEnoughCalls(
  source: RecordSource,
  readers: SetReader[],
  { isFitted }: { isFitted: boolean },
): Promise<void> {
  const hasAmpleCalls = await source.assertCallsLeft(AMPLE_CALLS).then(
    () => true,
    () => false,
  );
  // Counting the records first would then only cost time.
  if (hasAmpleCalls) return;
  const estimates = readers.flatMap((reader) =>
    // Under `--fit`, a criterion may give only a few of its records.
    reader.plan.startingPoints.map(async (point) =>
      isFitted && point.kind === 'criteria' ? 1 : callsFor(reader, point),
    ),
  );
  await source.assertCallsLeft((await Promise.all(estimates)).reduce((sum, calls) => sum + calls, 0));
}

/** The starting records' pages, and as many again for each step down: a parent is taken to have one child of each kind. */
async function callsFor({ bound, plan, cache, context }: SetReader, point: StartingPoint): Promise<number> {
  const startingQuery = queryOf(bound, point);
  if (!startingQuery) return 1;
  const { limit = Infinity, offset, ...query } = startingQuery;
  const total = Math.min(limit, (await context.source.count(query)) ?? 0);
  const unread = Math.max(0, total - cache.records.countStored(point.objects[0]!));
  const mayUseBulk = limit === Infinity && query.api?.queryApi !== 'rest';
  const stepsDown = plan.steps.filter((step) => step.direction === 'down' && startsFromPass(step, point.pass));
  return callsToQuery(unread, { mayUseBulk }) + callsToQuery(unread) * stepsDown.length;
}

/** Undefined if no single query gives the starting records. */
function queryOf(bound: BoundSet, point: StartingPoint): QuerySpec | undefined {
  if (point.kind === 'entry') return entryRecords(point.object, point.entry);
  const [criterion, ...others] = point.criteria;
  return criterion && !criterion.hierarchy && others.length === 0 ? criterionRecords(bound, criterion) : undefined;
}
