import { travelLivedIn } from './journey/livedIn.ts';

const SEEDS = Number(process.env.SUBSET_TEST_JOURNEYS ?? 6);

/** In 42, a second pipeline loads a new row first, and a trigger adds to its text. */
const SEEDS_ALWAYS_RUN = [42];

describe('random journeys into a sandbox that has records, triggers, locks and other pipelines', () => {
  const firstSeeds = Array.from({ length: SEEDS }, (_, index) => index + 1);
  for (const seed of new Set([...firstSeeds, ...SEEDS_ALWAYS_RUN]))
    it(`seed ${seed}: each source record is in the target once, and nobody else’s is touched`, () =>
      travelLivedIn(seed));
});
