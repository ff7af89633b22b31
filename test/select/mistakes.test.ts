import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { entriesOf, estimate, run, select, startWorld } from './world.ts';

const caseFile = (name: string) => JSON.parse(readFileSync(join(import.meta.dirname, `../cases/${name}.json`), 'utf8'));
const world = caseFile('integrity');
const gold = { object: 'Shop__c', where: "Tier__c = 'Gold'" };
const voided = { object: 'Sale__c', where: "Stage__c = 'Void'" };
const planOf = (block, objects = entriesOf(world)) => ({ objects, subset: { criteria: [gold], ...block } });

async function refusal(plan, ...flags: string[]) {
  const { status, error } = await run('estimate', await startWorld(world), plan, ...flags);
  expect(status).to.equal(1);
  return error.message;
}

describe('mistakes in a selection', () => {
  it('reports every unknown object and field at once, with the nearest names', async () => {
    const objects = [
      { query: 'SELECT Teir__c FROM Shop__c', externalId: 'Kye__c' },
      { query: 'SELECT Id FROM Sael__c' },
    ];
    expect(await refusal({ objects }))
      .to.match(/objects\[0\].*no field Teir__c.*Nearest names: Tier__c/)
      .and.match(/externalId.*no field Kye__c.*Key__c/)
      .and.match(/objects\[1\].*no object Sael__c.*Sale__c/);
  });

  it('reports unknown names in the block', async () => {
    const block = {
      criteria: [{ object: 'Shopp__c' }],
      children: ['Clerk__c.Shopp__c', 'Line__c.Sale__c', 'line__c.sale__c'],
    };
    expect(await refusal(planOf(block)))
      .to.match(/criteria\[0\].*Shopp__c.*Shop__c/)
      .and.match(/children\[0\].*Nearest names: Clerk__c\.Shop__c/)
      .and.match(/children\[2\].*already/);
  });

  it('gives the place of a clause that the org rejects', async () => {
    const where = "Nope__c = 'x'";
    const cap = { relationship: 'Sale__c.Shop__c', orderBy: 'Nope__c', limit: 1 };
    expect(await refusal(planOf({ criteria: [{ ...gold, where }] })))
      .to.contain(`criteria[0]: WHERE ${where}`)
      .and.contain('INVALID_FIELD');
    const misspelt = planOf({ criteria: [{ ...gold, where: "Teir__c = 'Gold'" }] });
    expect(await refusal(misspelt)).to.contain('Nearest names: Tier__c');
    expect(await refusal(planOf({ exclude: [{ object: 'Sale__c', where }] }))).to.contain(`exclude[0]: WHERE ${where}`);
    expect(await refusal(planOf({ children: [cap] }))).to.contain('children (Sale__c.Shop__c): ORDER BY Nope__c');
    const objects = entriesOf(world, { Line__c: { clause: `WHERE ${where}` } });
    expect(await refusal(planOf({}, objects))).to.contain(`objects[4] (Line__c): WHERE ${where}`);
  });

  it('gives the nearest names for a relationship in a condition, at any step', async () => {
    const hintFor = (path: string) => refusal(planOf({ criteria: [{ object: 'Line__c', where: `${path} = 'x'` }] }));
    expect(await hintFor('Sael__r.Key__c')).to.contain('Nearest names: Sale__r');
    expect(await hintFor('Sale__r.Shp__r.Key__c')).to.contain('Nearest names: Shop__r');
  });

  it('warns of a name that excludes, maps or links nothing', async () => {
    const fieldMapping = [{ sourceField: 'Stgae__c', targetField: 'Phase__c' }];
    const objects = [{ query: 'SELECT Stage__c, Clerk__r.Key__c FROM Sale__c', useFieldMapping: true, fieldMapping }];
    const { warnings } = await estimate(await startWorld(world), { objects, excludedObjects: ['Itme__c', 'Lead'] });
    expect(warnings).to.have.length(3);
    expect(warnings.join('\n'))
      .to.match(/excludedObjects: .* no object Itme__c .* Nearest names: Item__c/)
      .and.match(/no field Stgae__c .* Nearest names: Stage__c/)
      .and.match(/Clerk__r.Key__c in the query links no row to its parent. Add Clerk__c to the query/);
  });

  it('refuses AND between objects that no route connects', async () => {
    const objects = entriesOf(world).filter(({ query }) => /FROM (Shop|Item)__c/.test(query));
    expect(await refusal(planOf({ criteria: [gold, { object: 'Item__c' }] }, objects))).to.contain('no relationships');
  });

  it('suggests OR when AND leaves nothing, and --logic tries it', async () => {
    const org = await startWorld(world);
    const plan = planOf({ criteria: [gold, voided], logic: '1 AND 2' });
    expect((await estimate(org, plan)).warnings.join()).to.contain('--logic "1 OR 2"');
    expect((await select(org, plan, '--logic', '1 or 2')).keys.Sale__c).to.include('sale6');
    const second = await select(org, plan, '--logic', '2');
    expect(second.keys.Sale__c).to.include('sale6').and.not.include('sale5');
    expect(second.warnings.join()).to.contain('leaves out criterion 1');
  });

  it('refuses logic that is wrong, incomplete, or given with two-way', async () => {
    const criteria = [gold, voided];
    expect(await refusal(planOf({ criteria }), '--logic', '1 OR 3'))
      .to.contain('--logic')
      .and.contain('from 1 to 2');
    expect(await refusal(planOf({ criteria, logic: '1' }))).to.contain('leaves out criterion 2');
    expect(await refusal(planOf({ criteria, integrity: 'two-way' }), '--logic', '1 OR 2')).to.contain('two-way');
  });

  describe('in a hierarchy', () => {
    const tree = caseFile('hierarchy');
    const planWith = (changes, criterion = {}) => {
      const plan = structuredClone(tree.cases[0].plan);
      Object.assign(plan.subset.criteria[0].hierarchy, changes);
      Object.assign(plan.subset.criteria[0], criterion);
      return plan;
    };
    const message = async (changes) => (await run('estimate', await startWorld(tree), planWith(changes))).error.message;

    it('refuses a name that matches no row, a row of the wrong kind, and a link that is none', async () => {
      expect(await message({ values: "c3,O'Neil" })).to.match(/has this Key__c: O'Neil\.$/);
      expect(await message({ key: 'Id' })).to.contain('has this Id: C3');
      expect(await message({ select: 'EntityComposite', values: ['C3', 'L1'] })).to.match(/composite.* of L1\./);
      expect(await message({ select: 'EntityList', values: ['C3', 'L1'] })).to.match(/list.* of C3\./);
      expect(await message({ link: 'Type__c' })).to.contain('is no lookup to Entity__c');
    });

    it('lists ids in place of keys that the plan masks', async () => {
      const org = await startWorld(tree);
      const plan = planWith({});
      Object.assign(plan.objects[0], { updateWithMockData: true, mockFields: [{ name: 'Key__c', pattern: 'word' }] });
      const { result } = await run('estimate', org, plan);
      expect(result.sets[0].hierarchies[0].final).to.deep.equal([org.ids.get('C3')]);
    });

    it("takes ids of 15 characters, and applies the criterion's own clauses to the final list", async () => {
      const org = await startWorld(tree);
      const hierarchy = { key: 'Id', values: [org.ids.get('C3').slice(0, 15)], traverse: 'Y' };
      const { keys, set } = await select(
        org,
        planWith(hierarchy, { where: "Type__c = 'PORT'", orderBy: 'Key__c DESC', limit: 2 }),
      );
      expect(keys.Entity__c).to.deep.equal(['P7', 'P9']);
      expect(set.hierarchies[0].initial).to.deep.equal([org.ids.get('C3')]);
    });
  });
});
