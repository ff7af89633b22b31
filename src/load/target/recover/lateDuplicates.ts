// An insert that got no response, and whose rows were sent again, can still be saved for ten minutes. Every import, undo
// and verify looks for such duplicates, until one has looked after that time. They are named, and never deleted.
import { setTimeout as sleep } from 'node:timers/promises';
import { bundle } from '../../../core/messages.ts';
import type { CheckContext } from '../context.ts';
import { findDuplicateRecords } from './duplicateRecords.ts';
import { lateDuplicatesError, type LateDuplicate } from './errors.ts';
import { hasUniqueKey } from './values.ts';
import { remainingWait } from './wait.ts';

const messages = bundle('load.recover');

const idsOf = (duplicates: LateDuplicate[]): string[] => duplicates.map(({ id }) => id);

/** Changes nothing. If a request may still be saved, a note says so. */
export async function findLateDuplicates(context: CheckContext): Promise<LateDuplicate[]> {
  const { org, journal, diagnostics } = context;
  const duplicates: LateDuplicate[] = [];
  const watched = journal.pendingWrites.inserts('watched');
  for (const [object, requests] of Map.groupBy(watched, (request) => request.object)) {
    const describe = await org.catalog.describe(object);
    if (!describe) continue;
    // The org would refuse a second record for a row with a unique key.
    const risky = requests.filter(({ rows }) => !rows.every((row) => hasUniqueKey(describe, row)));
    await sleep(remainingWait(context, risky));
    const found = await findDuplicateRecords(context, describe, requests);
    duplicates.push(...found);
    const minutes = Math.ceil((Math.max(...risky.map(({ deadline }) => deadline)) - org.http.orgTime()) / 60_000);
    if (minutes > 0 && found.length === 0)
      diagnostics.info(messages.getMessage('note.mayStillBeSaved', [object, minutes]));
  }
  return duplicates;
}

/** Throws `UnknownRowsError` if there are any. Otherwise the requests that can no longer be saved are forgotten. */
export async function refuseLateDuplicates(context: CheckContext): Promise<void> {
  const { pendingWrites } = context.journal;
  const searchedAt = context.org.http.orgTime();
  const duplicates = await findLateDuplicates(context);
  if (duplicates.length > 0) {
    pendingWrites.noteVerdict('uncertain', idsOf(duplicates));
    throw lateDuplicatesError(duplicates);
  }
  pendingWrites.forgetWatched(searchedAt);
}

/** For `--resend-unknown`: the records that look like duplicates are someone else's, and are never named again. */
export async function disownLateDuplicates(context: CheckContext): Promise<void> {
  const duplicates = await findLateDuplicates(context);
  if (duplicates.length === 0) return;
  context.journal.pendingWrites.noteVerdict('notOurs', idsOf(duplicates));
  // A search names one record for each row, and other pipelines may have loaded more.
  await disownLateDuplicates(context);
}
