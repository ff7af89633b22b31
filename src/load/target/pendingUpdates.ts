// An update is safe to send twice, but a try whose response was lost may be saved much later, even after an undo.
// Each update request is therefore noted until it is known that the org can no longer save it.

import { UnansweredError } from '../../org/errors.ts';
import { LONGEST_CALL_MS } from '../../org/patience.ts';
import type { Row } from '../../core/row.ts';
import type { WriteResult } from '../../org/writer.ts';
import type { ApiSettings } from '../../plan/plan.ts';
import type { ObjectDescribe } from '../../schema/describe.ts';
import type { Run } from '../run.ts';

/** `send` must call `onLostResponse` for each try that got no response. */
export async function trackUpdate<T>(
  { journal }: Run,
  ids: string[],
  send: (onLostResponse: () => void) => Promise<T>,
): Promise<T> {
  const { pendingUpdates } = journal.undoLog;
  const request = pendingUpdates.open(ids);
  let mayBeSavedLater = false;
  try {
    return await send(() => {
      mayBeSavedLater = true;
      pendingUpdates.markSentAgain(request);
    });
  } finally {
    if (!mayBeSavedLater) pendingUpdates.close(request);
  }
}

const idsOf = (records: Row[]): string[] => records.map(({ Id }) => Id!);

export function updateOverRest(run: Run, object: ObjectDescribe, records: Row[]): Promise<WriteResult[]> {
  return trackUpdate(run, idsOf(records), (onLostResponse) =>
    run.org.write.update(object, records, { ...run.plan, onLostResponse }),
  );
}

/** A record has no result if the job did not process it, or does not say. */
export async function updateOverBulk(
  { org, journal }: Run,
  object: ObjectDescribe,
  records: Row[],
  api: ApiSettings,
): Promise<Array<WriteResult | undefined>> {
  const job = await org.bulkWrite.open('update', object, api);
  const request = journal.undoLog.pendingUpdates.open(idsOf(records), job);
  await org.bulkWrite.submit(job, object, records, api).catch(ignoreUnanswered);
  const results = await org.bulkWrite.collect(job, records.length, api).catch(ignoreUnanswered);
  if (results) journal.undoLog.pendingUpdates.close(request);
  return results ?? [];
}

function ignoreUnanswered(error: unknown): undefined {
  if (!(error instanceof UnansweredError)) throw error;
}

/** Returns the records whose update the org may still save. A Bulk job is asked, and a REST call has a time limit. */
export async function recordsWithPendingUpdates({ org, journal }: Run): Promise<Set<string>> {
  const { pendingUpdates } = journal.undoLog;
  for (const { n, bulkJob, sentAt } of pendingUpdates.all()) {
    const hasEnded = bulkJob ? await org.bulkWrite.hasEnded(bulkJob) : Date.now() > sentAt + LONGEST_CALL_MS;
    if (hasEnded) pendingUpdates.close(n);
  }
  return pendingUpdates.recordIds();
}
