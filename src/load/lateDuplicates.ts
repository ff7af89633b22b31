// An insert that got no response, and whose rows were sent again, can still be saved for ten minutes. Every import, undo
// and verify looks for such duplicates, until one has looked after that time. They are named, and never deleted.
import { setTimeout as sleep } from 'node:timers/promises';
import { bundle } from '../core/messages.ts';
import type { WriteContext } from './target/context.ts';
import { canDuplicate, findDuplicateRecords } from './target/recover/duplicateRecords.ts';
import { lateDuplicatesError, type LateDuplicate } from './target/recover/errors.ts';
import { remainingWait } from './target/recover/wait.ts';

const messages = bundle('load.recover');

/** Changes nothing. If a request may still be saved, a note says so. */
export async function findLateDuplicates(context: WriteContext): Promise<LateDuplicate[]> {
  const { org, journal, diagnostics } = context;
  const duplicates: LateDuplicate[] = [];
  const deadlines = new Map<string, number>();
  const watched = journal.pendingWrites.inserts('watched');
  for (const [object, requests] of Map.groupBy(watched, (request) => request.object)) {
    const describe = await org.catalog.describe(object);
    if (!describe) continue;
    const risky = requests.filter((request) => canDuplicate(describe, request));
    await sleep(remainingWait(context, risky));
    duplicates.push(...(await findDuplicateRecords(context, describe, requests)));
    deadlines.set(object, Math.max(...risky.map(({ deadline }) => deadline)));
  }
  for (const [object, deadline] of deadlines) {
    const minutes = Math.ceil((deadline - org.http.orgTime()) / 60_000);
    if (minutes > 0 && duplicates.length === 0)
      diagnostics.info(messages.getMessage('note.mayStillBeSaved', [object, minutes]));
  }
  return duplicates;
}

/** Throws `UnknownRowsError` if there are any. Otherwise the requests that can no longer be saved are forgotten. */
export async function refuseLateDuplicates(context: WriteContext): Promise<void> {
  const { pendingWrites } = context.journal;
  const searchedAt = context.org.http.orgTime();
  const duplicates = await findLateDuplicates(context);
  if (duplicates.length > 0) {
    pendingWrites.noteVerdict(
      'uncertain',
      duplicates.map(({ id }) => id),
    );
    throw lateDuplicatesError(duplicates);
  }
  pendingWrites.forgetWatched(searchedAt);
}

/** For `--resend-unknown`: the records that look like duplicates are someone else's, and are never named again. */
export async function disownLateDuplicates(context: WriteContext): Promise<void> {
  const duplicates = await findLateDuplicates(context);
  if (duplicates.length === 0) return;
  context.journal.pendingWrites.noteVerdict(
    'notOurs',
    duplicates.map(({ id }) => id),
  );
  // A search names one record for each row, and other pipelines may have loaded more.
  await disownLateDuplicates(context);
}
