import { bundle } from '../core/messages.ts';
import { size } from '../core/format.ts';
import { Overflow } from './meter.ts';
import type { Source } from './source.ts';
import type { Starts } from './starts.ts';

const messages = bundle('select');

const FIRST_TRIAL = 16;
const MAX_GROWTH = 64;
/** A trial aims a little past the size, so that the search after it finds all of its rows in the store. */
const OVERSHOOT = 1.25;
const RUNAWAY = 3;

/**
 * Leaves held the most starting rows, in their order, that fit in `room` bytes with all that they bring. Trials grow
 * until one is too large, and each builds on the marks of the last that fitted. `walk` runs the starts' quotas.
 */
export async function fitStarts(
  source: Source,
  starts: Starts,
  room: number,
  walk: () => Promise<void>,
): Promise<void> {
  const { store, meter } = source;
  let fitted = { count: 0, mark: 0, bytes: 0 };
  let tooMany = Infinity;
  let lastBytes = 0;

  async function trial(count: number): Promise<void> {
    starts.take(count);
    try {
      await walk();
      lastBytes = store.bound.tables.reduce((bytes, table) => bytes + store.size(table).bytes, 0);
    } catch (error) {
      if (!(error instanceof Overflow)) throw error;
      lastBytes = Infinity;
    }
    if (lastBytes <= room) fitted = { count, mark: store.marks.last, bytes: lastBytes };
    else tooMany = count;
    store.marks.rewind(fitted.mark);
  }

  meter.byteCeiling = Math.max(0, room) * RUNAWAY;
  await trial(0);
  const fixedBytes = fitted.bytes;
  while (tooMany === Infinity && (fitted.count === 0 || !starts.complete)) {
    const growth = ((room - fixedBytes) / (fitted.bytes - fixedBytes || 1)) * OVERSHOOT;
    await trial(Math.max(FIRST_TRIAL, Math.ceil(fitted.count * Math.min(MAX_GROWTH, Math.max(OVERSHOOT, growth)))));
  }
  while (tooMany < Infinity && tooMany - fitted.count > 1) await trial(Math.floor((fitted.count + tooMany) / 2));
  meter.byteCeiling = Infinity;
  if (tooMany === 0) {
    throw messages.createError('error.wholeObjectsTooLarge', [store.bound.set.number, size(Math.max(0, room))]);
  }
  starts.take(fitted.count);
}
