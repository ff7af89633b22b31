// What the undo log must know of an update before it is sent.
import type { Row } from '../../core/row.ts';
import type { UndoLog } from '../store/journal/undoLog.ts';

export type Update = {
  id: string;
  record: Row;
  /** The record's values before the update, for undo to put back. An update that itself restores values has none. */
  current?: Row;
  /** For a file: where its new bytes are. Files go one to a request, so their sender needs a `restBatchSize` of 1. */
  path?: string;
};

/** Notes the values that the updates replace, and returns the ids of those records. */
export function logUpdates(undoLog: UndoLog, object: string, updates: Update[]): string[] {
  const undoable = updates.filter(({ current }) => current);
  undoLog.transaction(() => {
    for (const { id, record, current } of undoable) {
      const before = Object.fromEntries(Object.keys(record).map((field) => [field, current![field] ?? null]));
      undoLog.noteUpdate(object, id, before, record);
    }
  });
  return undoable.map(({ id }) => id);
}

/**
 * An update is safe to send twice, but a try whose response was lost may be saved much later, even after an undo. Such a
 * try stays noted as pending. `send` must call `onLostResponse` for each try that got no response.
 */
export async function trackUpdate<Result>(
  { pendingUpdates }: UndoLog,
  ids: string[],
  send: (onLostResponse?: () => void) => Promise<Result>,
): Promise<Result> {
  if (ids.length === 0) return send();
  const request = pendingUpdates.open(ids);
  try {
    return await send(() => pendingUpdates.open(ids));
  } finally {
    pendingUpdates.close(request);
  }
}
