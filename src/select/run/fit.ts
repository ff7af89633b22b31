import { size } from '../../core/format.ts';
import { bundle } from '../../core/messages.ts';
import type { SetReader } from './setReader.ts';
import { TrialTooLargeError } from './sizeLimiter.ts';
import type { StartingRecords } from './startingRecords.ts';

const messages = bundle('select');

const FIRST_TRIAL = 16;
const MAX_GROWTH = 64;
/** A trial aims a little past the size, so that the search after it finds all its records in the cache. */
const OVERSHOOT = 1.25;
/** A trial is given up when it has read this many times the size. */
const GIVE_UP_FACTOR = 3;

/**
 * For `--fit`: selects the most starting records, in their order, that fit in `room` bytes with all that they bring.
 * Trials grow until one is too large, and a binary search follows. Each trial builds on the last one that fitted.
 */
export async function fitStartingRecords(
  { bound, cache, limiter }: SetReader,
  starts: StartingRecords,
  room: number,
  traverse: () => Promise<void>,
): Promise<void> {
  let fitted = { count: 0, lastArrival: 0, bytes: 0 };
  let tooMany = Infinity;

  async function bytesSelected(): Promise<number> {
    try {
      await traverse();
      return bound.objects.reduce((bytes, object) => bytes + cache.records.totals(object).bytes, 0);
    } catch (error) {
      if (error instanceof TrialTooLargeError) return Infinity;
      throw error;
    }
  }

  async function tryCount(count: number): Promise<void> {
    starts.limitTo(count);
    const bytes = await bytesSelected();
    if (bytes <= room) fitted = { count, lastArrival: cache.selection.lastArrival, bytes };
    else tooMany = count;
    cache.selection.rewind(fitted.lastArrival);
  }

  limiter.maxBytes = Math.max(0, room) * GIVE_UP_FACTOR;
  // With no starting records of the criteria, what remains are the objects that are taken whole.
  await tryCount(0);
  if (tooMany === 0)
    throw messages.createError('error.wholeObjectsTooLarge', [bound.set.number, size(Math.max(0, room))]);
  const fixedBytes = fitted.bytes;
  while (tooMany === Infinity && (fitted.count === 0 || !starts.takesAll)) {
    const growthToFill = (room - fixedBytes) / Math.max(1, fitted.bytes - fixedBytes);
    const growth = Math.min(MAX_GROWTH, Math.max(1, growthToFill) * OVERSHOOT);
    await tryCount(Math.max(FIRST_TRIAL, Math.ceil(fitted.count * growth)));
  }
  while (tooMany < Infinity && tooMany - fitted.count > 1) await tryCount(Math.floor((fitted.count + tooMany) / 2));
  limiter.maxBytes = Infinity;
  starts.limitTo(fitted.count);
}
