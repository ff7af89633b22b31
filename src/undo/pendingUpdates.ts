import { LONGEST_CALL_MS } from '../org/patience.ts';
import type { UndoRun } from './undoRun.ts';

/** Returns the records whose update the org may still save. A Bulk job is asked, and a REST call has a time limit. */
export async function recordsWithPendingUpdates({ writer, journal }: UndoRun): Promise<Set<string>> {
  const { pendingUpdates } = journal.undoLog;
  for (const { n, bulkJob, sentAt } of pendingUpdates.all()) {
    const hasEnded = bulkJob ? await writer.hasJobEnded(bulkJob) : Date.now() > sentAt + LONGEST_CALL_MS;
    if (hasEnded) pendingUpdates.close(n);
  }
  return pendingUpdates.recordIds();
}
