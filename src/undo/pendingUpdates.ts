import { LONGEST_CALL_MS } from '../org/retryTiming.ts';
import type { UndoContext } from './context.ts';

/** Returns the records whose update the org may still save. A Bulk job is asked, and a REST call has a time limit. */
export async function recordsWithPendingUpdates({ writer, journal }: UndoContext): Promise<Set<string>> {
  const { pendingUpdates } = journal.undoLog;
  for (const { n, bulkJob, sentAt } of pendingUpdates.all()) {
    const hasEnded = bulkJob ? await writer.hasJobEnded(bulkJob) : Date.now() > sentAt + LONGEST_CALL_MS;
    if (hasEnded) pendingUpdates.close(n);
  }
  // A late update of a record that the import inserted does not matter, since undo deletes that record.
  return new Set([...pendingUpdates.recordIds()].filter((id) => journal.undoLog.changeTo(id)?.before));
}
