import { travelLivedIn } from './journey/livedIn.ts';

const SEEDS = Number(process.env.SUBSET_TEST_JOURNEYS ?? 6);

describe('random journeys into a sandbox that has records, triggers, locks and other pipelines', () => {
  for (let seed = 1; seed <= SEEDS; seed++)
    it(`seed ${seed}: each source record is in the target once, and nobody else’s is touched`, () =>
      travelLivedIn(seed));
});
