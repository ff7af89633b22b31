import { travelLivedIn } from './journey/livedIn.ts';

const SEEDS = Number(process.env.SUBSET_TEST_JOURNEYS ?? 6);

/** Seeds that once found a fault. In 42, a second pipeline loads a new row first, and a trigger rewrites one of its values. */
const KEPT_SEEDS = [42];

describe('random journeys into a sandbox that has records, triggers, locks and other pipelines', () => {
  const seeds = new Set([...Array.from({ length: SEEDS }, (_, index) => index + 1), ...KEPT_SEEDS]);
  for (const seed of seeds)
    it(`seed ${seed}: each source record is in the target once, and nobody else’s is touched`, () =>
      travelLivedIn(seed));
});
