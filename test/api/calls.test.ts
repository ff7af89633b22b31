import { expect } from 'chai';
import { benchmarkPlan, benchmarkSchema, fillBenchmark } from '../org/benchmarkData.ts';
import { startOrg, subset, workspace } from '../support/index.ts';
import { alterResponses, exportWith, itemPlan, orgWithItems, readsItems } from './samples.ts';

describe('a subset of 500 accounts', () => {
  async function benchmarkOrg(accounts: number) {
    const org = await startOrg({ schema: benchmarkSchema });
    fillBenchmark(org, accounts);
    return org;
  }

  // Under a fifth, and a quarter, of the 66 and 307 calls that SFDMU 5.8 takes when tuned.
  it('is exported in 12 API calls and imported in 76', async () => {
    const [source, target] = [await benchmarkOrg(500), await benchmarkOrg(0)];
    const exported = await exportWith(source, benchmarkPlan({ subset: true }));
    const imported = await subset('import', '-o', target.username, '-d', exported.files.dir);
    expect([exported.status, imported.status]).to.deep.equal([0, 0]);
    expect(target.count('Account')).to.equal(exported.files.csv('Account.csv').length).and.be.at.least(50);
    expect(source.apiCalls).to.be.within(exported.result.apiCalls, 12);
    expect(target.apiCalls).to.be.within(imported.result.apiCalls, 76);
  });
});

describe('an Upsert of 10,000 rows', () => {
  const names = Array.from({ length: 10_000 }, (_, index) => `Item ${index}`);
  async function upsertInto(org) {
    const plan = { objects: [{ query: 'SELECT Name FROM Item__c', operation: 'Upsert', externalId: 'Name' }] };
    const { dir } = workspace(plan, { 'Item__c.csv': ['Name', ...names, ''].join('\n') });
    return (await subset('import', '-o', org.username, '-d', dir)).result;
  }

  it('searches for no key in an empty target, and takes 11 calls beside its 50 writes, two of them to list automation', async () => {
    const org = await orgWithItems(0);
    await upsertInto(org);
    expect(org.count('Item__c')).to.equal(names.length);
    expect(org.requests.flatMap(({ soql }) => soql).join()).not.to.include('Name IN');
    expect(org.apiCalls).to.be.at.most(61);
  });

  it('finds the one row that the target has', async () => {
    const org = await orgWithItems(0);
    org.insert('Item__c', { Name: names.at(-1) });
    expect((await upsertInto(org)).sets[0].objects[0]).to.include({ inserted: names.length - 1, unchanged: 1 });
  });
});

describe('a subset of a large org', () => {
  it('costs what the subset costs, in calls and in rows read', async () => {
    const subset = { criteria: [{ object: 'Account', orderBy: 'External_Id__c', limit: 20 }] };
    const org = await startOrg({ schema: benchmarkSchema, limits: { dataStorageMB: 1000 } });
    fillBenchmark(org, 5000);
    const { result } = await exportWith(org, { ...benchmarkPlan(), subset });
    const written = result.files.reduce((sum, { rows }) => sum + rows, 0);
    const read = org.requests.reduce((sum, { rowsRead }) => sum + rowsRead, 0);
    expect(written).to.be.within(400, 1000);
    expect(read).to.be.within(written, written * 1.25);
    expect(org.apiCalls).to.be.at.most(20);
  });
});

describe('a daily allowance that is nearly spent', () => {
  const limits = { dailyApiRequests: 15_000, apiRequestsUsed: 14_988 };

  it('refuses an export before it reads a row', async () => {
    const org = await orgWithItems(30_000, { limits });
    const { status, error, files } = await exportWith(org, itemPlan());
    expect([status, error.name, files.exists('Item__c.csv')]).to.deep.equal([1, 'NotEnoughApiCallsError', false]);
    expect(
      org.requests
        .filter(readsItems)
        .flatMap(({ soql }) => soql)
        .join(),
    ).not.to.include('Name');
  });

  it('refuses an import before it writes a row, also for a user who may not see the limits', async () => {
    const org = await orgWithItems(0, { limits });
    await alterResponses(org, (answer, { url }) => {
      if (url.endsWith('/limits'))
        Object.assign(answer, {
          status: 403,
          body: [{ errorCode: 'API_DISABLED_FOR_ORG', message: 'limits resource is not enabled' }],
        });
    });
    const rows = Array.from({ length: 4000 }, (_, index) => `Item ${index}\n`);
    const { dir } = workspace(itemPlan(), { 'Item__c.csv': `Name\n${rows.join('')}` });
    const { error } = await subset('import', '-o', org.username, '-d', dir);
    expect([error?.name, org.writes]).to.deep.equal(['NotEnoughApiCallsError', 0]);
  });

  it('lets a small export through', async () => {
    expect((await exportWith(await orgWithItems(10, { limits }), itemPlan())).status).to.equal(0);
  });
});
