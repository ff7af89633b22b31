import { expect } from 'chai';
import { benchmarkPlan, benchmarkSchema, fillBenchmark } from '../org/benchmarkData.ts';
import { startOrg, subset, workspace } from '../support/index.ts';
import { contentsOf, countsOf, importInto, succeeded } from './imports.ts';

async function benchmarkOrg(accounts) {
  const org = await startOrg({ schema: benchmarkSchema });
  fillBenchmark(org, accounts);
  return org;
}

describe('the main job', () => {
  const objects = benchmarkPlan().objects.map(({ query }) => query.split(' ').at(-1));

  for (const [api, settings] of Object.entries({ REST: {}, Bulk: { bulkThreshold: 1 } })) {
    it(`loads a subset of 500 accounts over ${api}, every value and link as in the source, and then has nothing to write`, async () => {
      const [source, target] = [await benchmarkOrg(500), await benchmarkOrg(0)];
      const folder = workspace({ ...benchmarkPlan({ subset: true }), ...settings });
      succeeded(await subset('export', '-o', source.username, '-d', folder.dir));

      const first = succeeded(await importInto(target, folder));
      expect(first.warnings).to.deep.equal([]);
      expect(target.jobs.length > 0).to.equal(api === 'Bulk');
      for (const object of objects) {
        const exported = new Set(folder.csv(`${object}.csv`).map(({ Id }) => Id));
        expect(contentsOf(target, object), object).to.deep.equal(
          contentsOf(source, object, ({ Id }) => exported.has(Id)),
        );
        const { read, inserted, unchanged } = countsOf(first, object);
        expect([read, inserted + unchanged]).to.deep.equal([exported.size, exported.size]);
      }

      const writes = target.writes;
      const second = succeeded(await importInto(target, folder));
      expect(target.writes).to.equal(writes);
      expect(second.result.sets[0].objects.every(({ read, unchanged }) => read === unchanged)).to.equal(true);
      succeeded(await importInto(target, folder, '--restart'));
      expect(target.writes, 'matched by key alone').to.equal(writes);
      expect(succeeded(await subset('verify', '-o', target.username, '-d', folder.dir)).result.total).to.equal(0);
    });
  }

  it('copies from org to org, and leaves no rows in the working directory', async () => {
    const [source, target] = [await benchmarkOrg(20), await benchmarkOrg(0)];
    const folder = workspace(benchmarkPlan());
    succeeded(await importInto(target, folder, '--source-org', source.username));
    for (const object of objects) expect(contentsOf(target, object), object).to.deep.equal(contentsOf(source, object));
    expect(folder.list().filter((name) => name.endsWith('.csv'))).to.deep.equal([]);
  });

  it('takes it all back with undo', async () => {
    const [source, target] = [await benchmarkOrg(20), await benchmarkOrg(0)];
    const folder = workspace(benchmarkPlan());
    const before = objects.map((object) => contentsOf(target, object));
    succeeded(await importInto(target, folder, '--source-org', source.username));
    succeeded(await subset('undo', '-o', target.username, '-d', folder.dir, '--no-prompt'));
    expect(objects.map((object) => contentsOf(target, object))).to.deep.equal(before);
  });
});
