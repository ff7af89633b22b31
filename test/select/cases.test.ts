import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { expectSameFromFolder } from '../sourceFolder/support.ts';
import { select, startWorld } from './world.ts';

const CASES = join(import.meta.dirname, '../cases');

for (const file of readdirSync(CASES)) {
  const world = JSON.parse(readFileSync(join(CASES, file), 'utf8'));

  describe(`selection: ${world.about}`, () => {
    for (const { name, plan, expect: expected } of world.cases) {
      it(name, async () => {
        const org = await startWorld(world);
        const selected = await select(org, plan);
        const { set, keys, warnings } = selected;
        expect(keys).to.deep.equal(expected.rows);
        expect(set.integrity).to.equal(expected.integrity);
        expect(set.hierarchies).to.deep.equal(expected.hierarchies);
        if (expected.joins) {
          expect(set.joins).to.deep.equal(expected.joins);
          expect(set.objects.map(({ storageBytes, ...counts }) => counts)).to.deep.equal(expected.objects);
        }
        const asked = plan.subset.integrity ?? 'path';
        expect(set.fallback?.from).to.equal(asked === expected.integrity ? undefined : asked);
        if (set.fallback) expect(warnings.join()).to.contain(set.fallback.cause);
        await expectSameFromFolder(org, world, plan, selected);
      });
    }
  });
}
