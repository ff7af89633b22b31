// An update is safe to send twice, but a try whose response was lost may be saved much later, even after an undo.
// Each update request is therefore noted until it is known that the org can no longer save it.

import { LONGEST_CALL_MS } from '../../org/patience.ts';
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

/** Returns the records whose update the org may still save. A Bulk job is asked, and a REST call has a time limit. */
export async function recordsWithPendingUpdates({ writer, journal }: Run): Promise<Set<string>> {
  const { pendingUpdates } = journal.undoLog;
  for (const { n, bulkJob, sentAt } of pendingUpdates.all()) {
    const hasEnded = bulkJob ? await writer.hasJobEnded(bulkJob) : Date.now() > sentAt + LONGEST_CALL_MS;
    if (hasEnded) pendingUpdates.close(n);
  }
  return pendingUpdates.recordIds();
}
