import { randomJourney } from './journey/generate.ts';
import { travel } from './journey/travel.ts';

const SEEDS = Number(process.env.SUBSET_TEST_JOURNEYS ?? 16);

describe('random journeys of export, import, verify and undo', () => {
  for (let seed = 1; seed <= SEEDS; seed++)
    it(`seed ${seed}: after every step the target, the counts and the exit code are as the manual says`, () =>
      travel(randomJourney(seed)));
});
