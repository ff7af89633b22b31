import { chooseCover } from '../cover/cover.ts';
import { dropOrphans, refuseChildrenOfMissingParents, rejectExcludedSources } from './exclusion.ts';
import { fitStartingRecords } from './fit.ts';
import type { SetReader } from './setReader.ts';
import { StartingRecords } from './startingRecords.ts';
import { Traversal, type OnComplete } from './traversal.ts';

/** Selects one set's records into its cache. `room` is the storage that `--fit` leaves for the set. */
export async function selectRecords(
  reader: SetReader,
  room?: number,
  onComplete?: OnComplete,
): Promise<StartingRecords> {
  const { bound, plan, limiter } = reader;
  const { selection, rejections, records } = reader.cache;
  const hasExclusions = Boolean(bound.block?.exclusions.length);
  // `exclude` and `--fit` take back records that were selected.
  const isFinal = !hasExclusions && room === undefined;
  const starts = new StartingRecords(reader, room !== undefined);

  async function traverse(): Promise<void> {
    const before = selection.lastArrival;
    limiter.restart();
    await new Traversal(reader).run(starts.startReads(), isFinal ? onComplete : undefined);
    if (!hasExclusions || !dropOrphans(reader)) return;
    // A dropped record must bring nothing, but which are dropped shows only once their parents are known. So start over.
    selection.rewind(before);
    await traverse();
  }

  rejections.forgetDropped();
  for (const cover of plan.covers) reader.covers.set(cover.criterion, await chooseCover(reader, cover));
  if (room === undefined) {
    // Records that are read and then dropped are not in the subset, so under `exclude` the reads get some slack.
    limiter.maxRecords = limiter.recordsLeft * (hasExclusions ? 2 : 1);
    await traverse();
  } else {
    await fitStartingRecords(reader, starts, room, traverse);
  }

  if (room !== undefined || !reader.forExport) {
    // Once more from the cache alone: records then arrive in the same order every time, each by a shortest chain.
    selection.rewind();
    rejections.forgetDropped();
    await traverse();
  }

  refuseChildrenOfMissingParents(reader);
  await Promise.all(
    bound.objects.map((object) =>
      rejectExcludedSources(reader, object.derivedColumns ?? [], (list, path, prefix) =>
        records.listOutsideParents(list, object, path, prefix),
      ),
    ),
  );
  return starts;
}
