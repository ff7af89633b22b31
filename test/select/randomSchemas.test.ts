import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { seededRandom } from '../org/random.ts';
import { expectSameFromFolder } from '../sourceFolder/support.ts';
import { naiveSelection } from './naive.ts';
import { entriesOf, run, select, startWorld } from './world.ts';

const SEEDS = Number(process.env.SUBSET_TEST_SCHEMAS ?? 8);
const ROWS = 7;
const OPTIONS = ['path', 'referential', 'transactional', 'two-way', 'one-way'];

/** Lookups may point anywhere, so there are self lookups, cycles and parallel ones. Only those to an earlier object are required. */
function randomCase(seed: number) {
  const random = seededRandom(seed * 7919);
  const pick = (items) => items[random(items.length)];
  const times = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));
  const names = times(3 + random(4), (index) => `O${index}__c`);
  const lookup = (index: number) => {
    const to = pick(names);
    const required = names.indexOf(to) < index && random(3) === 0;
    return { to, required, cascade: required && random(2) === 0 };
  };
  const objects = Object.fromEntries(
    names.map((name, index) => [
      name,
      { fields: ['Kind__c'], lookups: Object.fromEntries(times(random(4), (n) => [`L${n}__c`, lookup(index)])) },
    ]),
  );
  const row = (name: string, index: number) => ({
    Key__c: `${name}.${index}`,
    Kind__c: pick(['a', 'b', 'c', null]),
    ...Object.fromEntries(
      Object.entries(objects[name].lookups).map(([field, { to, required }]) => [
        field,
        required || random(2) ? `${to}.${random(ROWS)}` : null,
      ]),
    ),
  });
  const rows = Object.fromEntries(names.map((name) => [name, times(ROWS, (index) => row(name, index))]));
  const relationships = names.flatMap((name) => Object.keys(objects[name].lookups).map((field) => `${name}.${field}`));
  const block = {
    criteria: [{ object: pick(names), where: "Kind__c IN ('a', 'b')", limit: 2 }],
    ...(random(2) && { children: relationships.filter(() => random(2)) }),
    ...(random(3) === 0 && { exclude: [{ object: pick(names), where: "Kind__c = 'c'" }] }),
  };
  const criteria = times(1 + random(3), () => ({ object: pick(names), kinds: pick(['a', 'ab', 'abc']) }));
  const children = relationships.filter(() => random(3));
  return { world: { objects, rows }, block, criteria, children };
}

function expectNothingDangles({ objects }, folder) {
  for (const [name, { lookups }] of Object.entries(objects)) {
    for (const [field, { to, required }] of Object.entries(lookups)) {
      const allowed = [...folder.csv(`${to}.csv`).map(({ Id }) => Id), ...(required ? [] : [''])];
      for (const row of folder.csv(`${name}.csv`)) expect(allowed, `${name}.${field}`).to.include(row[field]);
    }
  }
}

describe('selection on random schemas', () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    it(`seed ${seed}: nothing dangles, estimate equals export, a folder equals the org, order changes nothing, options nest`, async () => {
      const { world, block } = randomCase(seed);
      const org = await startWorld(world);
      const held = {};
      for (const integrity of OPTIONS) {
        const plan = { objects: entriesOf(world), subset: { ...block, integrity } };
        const selected = await select(org, plan);
        const { keys, folder } = selected;
        await expectSameFromFolder(org, world, plan, selected);
        expectNothingDangles(world, folder);
        held[integrity] = Object.values(keys).flat();
      }
      const integrity = OPTIONS[seed % OPTIONS.length];
      const subset = { ...block, integrity, children: block.children?.toReversed() };
      const reversed = await select(org, { objects: entriesOf(world).reverse(), subset });
      expect(Object.values(reversed.keys).flat()).to.have.members(held[integrity]);
      expect(held.transactional).to.include.members(held.referential).and.include.members(held.path);
      expect(held['one-way']).to.include.members(held['two-way']);
    });

    it(`seed ${seed}: several criteria select what a naive reading of the rules does, in whatever order responses come`, async () => {
      const { world, criteria, children } = randomCase(seed);
      const org = await startWorld(world);
      const random = seededRandom(seed);
      org.onRequest(() => sleep(random(8)));
      const given = criteria.map(({ object, kinds }) => ({
        object,
        where: `Kind__c IN ('${[...kinds].join("','")}')`,
      }));
      for (const [integrity, anded] of [
        ['path', true],
        ['path', false],
        ['transactional', true],
      ]) {
        const logic = criteria.map((_, index) => index + 1).join(anded ? ' AND ' : ' OR ');
        const plan = { objects: entriesOf(world), subset: { criteria: given, children, integrity, logic } };
        const expected = naiveSelection(world, children, anded ? [criteria] : criteria.map((one) => [one]), integrity);
        if (expected) expect(Object.values((await select(org, plan)).keys).flat(), logic).to.have.members(expected);
        else expect((await run('estimate', org, plan)).error.name).to.equal('NoRouteError');
      }
    });
  }
});
