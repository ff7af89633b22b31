import { expect } from 'chai';
import { benchmarkPlan, benchmarkSchema, fillBenchmark } from '../org/benchmarkData.ts';
import { spawnSubset, startOrg, workspace } from '../support/index.ts';
import { entriesOf, estimate, ownRequests, queriesOf, rowsRead, run, select, startWorld } from './world.ts';

const shop = (index: number) => `shop${String(index).padStart(4, '0')}`;

/** Each shop has `index % 4` sales, and each sale points at one of three items. */
function shops(count: number) {
  const indexes = Array.from({ length: count }, (_, index) => index);
  return {
    objects: {
      Shop__c: { fields: ['Note__c'] },
      Sale__c: { lookups: { Shop__c: { to: 'Shop__c' }, Item__c: { to: 'Item__c' } } },
      Item__c: {},
    },
    rows: {
      Shop__c: indexes.map((index) => ({ Key__c: shop(index), Note__c: 'private' })),
      Sale__c: indexes.flatMap((index) =>
        [0, 1, 2]
          .slice(0, index % 4)
          .map((n) => ({ Key__c: `sale${index}.${n}`, Shop__c: shop(index), Item__c: `item${n}` })),
      ),
      Item__c: [0, 1, 2, 3].map((n) => ({ Key__c: `item${n}` })),
    },
  };
}
const planOf = (criterion = {}, more = {}) => ({
  objects: entriesOf(shops(0), more),
  subset: { criteria: [{ object: 'Shop__c', ...criterion }] },
});

describe('estimate', () => {
  it('reads keys only, and writes nothing', async () => {
    const org = await startWorld(shops(8));
    const { folder, result } = await estimate(org, planOf());
    expect(queriesOf(org).join()).not.to.match(/Note__c|Key__c/);
    expect(org.writes).to.equal(0);
    expect(folder.list()).to.deep.equal(['export.json']);
    expect(result.ownApiCalls).to.equal(ownRequests(org).length);
  });

  it('prints tables and writes the report', async () => {
    const org = await startWorld(shops(8));
    const folder = workspace(planOf());
    const flags = ['-o', org.username, '-d', folder.dir, '--html', folder.path('out/report.html')];
    const { status, stdout } = await spawnSubset('estimate', flags).done;
    expect(status).to.equal(0);
    expect(stdout)
      .to.match(/Sale__c\.Shop__c.*12/)
      .and.contain('report.html');
    expect(folder.read('out/report.html')).to.contain('Sale__c.Item__c');
  });

  for (const [name, accounts, subset] of [
    ['a small subset', 100, true],
    ['a subset of several pages', 6000, true],
    ['whole objects', 1500, false],
  ]) {
    it(`foretells the API calls of an export of ${name}`, async () => {
      const org = await startOrg({ schema: benchmarkSchema, logBodies: false });
      fillBenchmark(org, accounts);
      const { apiCalls: foretold } = (await estimate(org, benchmarkPlan({ subset }))).result;
      const { apiCalls } = (await run('export', org, benchmarkPlan({ subset }))).result;
      // Reads share a call if their parents' responses arrive together, so a busy machine makes up to a fifth fewer.
      expect(foretold).to.be.within(apiCalls * 0.9 - 2, apiCalls * 1.25 + 2);
    });
  }

  it('foretells the shorter pages of an object with long texts', async () => {
    const longText = { type: 'textarea', length: 32_000 };
    const org = await startOrg({ schema: { Story__c: { fields: { Plot__c: longText, Cast__c: longText } } } });
    org.seed(
      'Story__c',
      Array.from({ length: 4000 }, () => ({ Plot__c: 'long' })),
    );
    const plan = { objects: [{ query: 'SELECT all FROM Story__c' }] };
    const { apiCalls: foretold } = (await estimate(org, plan)).result;
    expect(foretold)
      .to.be.above(20)
      .and.closeTo((await run('export', org, plan)).result.apiCalls, 2);
  });

  it('refuses to read more than the daily allowance has calls for, before any row', async () => {
    const org = await startWorld(shops(12_000), { limits: { dailyApiRequests: 14 } });
    for (const plan of [planOf(), { objects: planOf().objects }]) {
      org.apiCalls = 0;
      expect((await run('export', org, plan)).error.name).to.equal('NotEnoughApiCallsError');
    }
    expect(rowsRead(org)).to.be.below(10);
  });

  describe('--against', () => {
    it("compares the subset with the other org's free storage", async () => {
      const org = await startWorld(shops(300));
      const against = async (dataStorageMB: number) => {
        const target = await startOrg({ limits: { dataStorageMB } });
        return (await estimate(org, planOf(), '--against', target.username)).result.against;
      };
      expect(await against(1)).to.include({ fits: false });
      expect(await against(5)).to.include({ fits: true });
    });
  });

  describe('--why', () => {
    it('gives the chain from a starting row, for an id of 15 or 18 characters', async () => {
      const org = await startWorld(shops(4));
      const [start, sale, item] = [shop(3), 'sale3.2', 'item2'].map((key) => org.ids.get(key));
      for (const id of [item, item.slice(0, 15)]) {
        expect((await estimate(org, planOf(), '--why', id)).result.why).to.deep.equal({
          id: item,
          set: 1,
          chain: [
            { object: 'Shop__c', id: start, origin: 'subset.criteria[0]' },
            { object: 'Sale__c', id: sale, relationship: 'Sale__c.Shop__c', direction: 'down' },
            { object: 'Item__c', id: item, relationship: 'Sale__c.Item__c', direction: 'up' },
          ],
        });
      }
    });

    it('says when the record is not in the subset, and refuses what is no id', async () => {
      const org = await startWorld(shops(4));
      const why = async (id: string) => (await estimate(org, planOf(), '--why', id)).result.why;
      expect((await why(org.ids.get('item3'))).reason).to.contain('No starting row leads to this Item__c');
      expect((await why(org.userId)).reason).to.contain('not one that the plan exports');
      expect(await run('estimate', org, planOf(), '--why', 'Acme')).to.nested.include({
        status: 2,
        'error.name': 'BadIdError',
      });
    });

    it('names the query of a set without a block', async () => {
      const org = await startWorld(shops(4));
      const { result } = await estimate(org, { objects: planOf().objects }, '--why', org.ids.get('item3'));
      expect(result.why.chain).to.have.length(1);
      expect(result.why.chain[0].origin).to.contain('objects[2]');
    });
  });

  describe('--fit', () => {
    it('keeps the most starting rows that fit with all that they bring', async () => {
      const org = await startWorld(shops(200));
      for (const kilobytes of [2, 9, 101, 640]) {
        const { set, keys, result } = await select(org, planOf(), '--fit', `${kilobytes}KB`);
        const { startingRows } = set.fit;
        expect(result.storageBytes).to.be.at.most(kilobytes * 1024);
        expect(keys).to.deep.equal((await select(org, planOf({ limit: startingRows }))).keys);
        const oneMore = await estimate(org, planOf({ limit: startingRows + 1 }));
        expect(oneMore.result.storageBytes).to.be.above(kilobytes * 1024);
      }
    });

    it("takes them in the criterion's order, and all of them if they fit", async () => {
      const org = await startWorld(shops(40));
      const last = await select(org, planOf({ orderBy: 'Key__c DESC' }), '--fit', '20 kb');
      expect(last.keys.Shop__c).to.deep.equal([shop(38), shop(39)]);
      expect((await estimate(org, planOf(), '--fit', '1.5GB')).set.fit).to.deep.equal({
        startingRows: 40,
        complete: true,
      });
    });

    it('reads little of a large org, in few calls', async () => {
      const org = await startWorld(shops(10_000));
      const { result } = await estimate(org, planOf(), '--fit', '1MB');
      expect(result.storageBytes).to.be.within(1010 * 1024, 1024 * 1024);
      expect(rowsRead(org)).to.be.below(1500);
      expect(result.ownApiCalls).to.be.below(18);
    });

    it('counts the sets that cannot shrink first', async () => {
      const objectSets = [planOf(), { objects: planOf().objects.slice(2) }];
      const { result } = await estimate(await startWorld(shops(40)), { objectSets }, '--fit', '16KB');
      expect(result.storageBytes).to.equal(16 * 1024);
    });

    it('fills the room in the order of the sets, and says which one gets none', async () => {
      const objectSets = [planOf(), planOf()];
      const { result, warnings } = await estimate(await startWorld(shops(40)), { objectSets }, '--fit', '8KB');
      expect(result.sets.map(({ fit }) => fit.startingRows)).to.deep.equal([2, 0]);
      expect(warnings.join()).to.contain('Set 2: the other sets leave no room');
    });

    it('gives up on a starting row that brings far too much, without reading it all', async () => {
      const world = shops(3);
      world.rows.Sale__c = Array.from({ length: 30_000 }, (_, n) => ({ Key__c: `sale${n}`, Shop__c: shop(2) }));
      const org = await startWorld(world);
      expect((await estimate(org, planOf(), '--fit', '100KB')).set.fit).to.deep.equal({
        startingRows: 2,
        complete: false,
      });
      expect(rowsRead(org)).to.be.below(15_000);
    });

    it('refuses when nothing fits, a plan with no block, and what is no size', async () => {
      const org = await startWorld(shops(8));
      const error = async (plan, size: string) => (await run('estimate', org, plan, '--fit', size)).error;
      expect((await error(planOf(), '1KB')).name).to.equal('NothingFitsError');
      expect((await error(planOf({}, { Item__c: { master: true } }), '6KB')).name).to.equal(
        'WholeObjectsTooLargeError',
      );
      expect((await error({ objects: planOf().objects }, '1MB')).name).to.equal('NeedsSubsetError');
      for (const size of ['200', '0MB', 'MB']) expect((await error(planOf(), size)).message).to.contain('is no size');
    });
  });

  describe('--max-rows', () => {
    it('stops early, names the relationship to blame, and writes no file', async () => {
      const world = shops(1);
      world.rows.Sale__c = Array.from({ length: 9000 }, (_, n) => ({
        Key__c: `sale${n}`,
        Shop__c: shop(0),
        Item__c: 'item0',
      }));
      const org = await startWorld(world);
      for (const command of ['estimate', 'export']) {
        const { status, error, folder } = await run(command, org, planOf(), '--max-rows', '100');
        expect(status).to.equal(1);
        expect(error.message).to.contain('more than 100 rows').and.contain('Sale__c.Shop__c');
        expect(folder.exists('Shop__c.csv')).to.equal(false);
      }
      expect(rowsRead(org)).to.be.below(4100);
    });

    it('allows exactly that many rows, and blames the starting rows when they alone are too many', async () => {
      const org = await startWorld(shops(4));
      const error = async (rows: number) => (await run('estimate', org, planOf(), '--max-rows', `${rows}`)).error?.name;
      expect([await error(13), await error(12), await error(3)]).to.deep.equal([
        undefined,
        'TooManyRowsError',
        'TooManyStartingRowsError',
      ]);
    });
  });
});
