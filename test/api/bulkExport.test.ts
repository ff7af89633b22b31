import { expect } from 'chai';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';
import { alterResponses, expectAllItems, exportWith, itemPlan, orgWithItems, readsItems } from './samples.ts';

const BULK_2 = { alwaysUseBulkApi: true };
const BULK_1 = { alwaysUseBulkApi: true, bulkApiVersion: '1.0' };
const CHUNKED = { bulk: { pkChunking: true, chunkSize: 10 } };
const FLAVOURS = { 'Bulk 2.0': BULK_2, 'Bulk 1.0': BULK_1, 'PK chunking': CHUNKED };

const isDownload = ({ url }) => /\/results(\?|$)|\/result\/\w+$/.test(url);
const inPages = { limits: { bulkPageRows: 10, bulkFileRows: 10 } };

describe('rows of every type', () => {
  const fields = {
    Text__c: 'string',
    Long__c: 'textarea',
    Flag__c: 'boolean',
    Day__c: 'date',
    Moment__c: 'datetime',
    Clock__c: 'time',
    Money__c: 'currency',
    Count__c: 'int',
    Big__c: { type: 'double', precision: 18, scale: 0 },
    Tiny__c: { type: 'double', precision: 18, scale: 10 },
    Tags__c: { type: 'multipicklist', values: ['a', 'b'] },
    Account__c: { to: 'Account' },
  };
  const objects = ['Item__c', 'Task'].map((name) => ({ query: `SELECT all FROM ${name}`, operation: 'Insert' }));
  let org, overRest;

  before(async () => {
    org = await startOrg({ schema: { Item__c: { fields } }, limits: { bulkPageRows: 2, bulkFileRows: 2 } });
    const account = org.insert('Account', { Name: 'O\'Neil, "Sons" & Co' });
    org.insert('Item__c', [
      { Name: 'Empty' },
      {
        Name: 'null',
        Text__c: '#N/A',
        Long__c: 'one\r\ntwo\nthree, "four"',
        Flag__c: true,
        Tags__c: 'a;b',
        Account__c: account,
      },
      {
        Name: '1E5',
        Text__c: '0012',
        Big__c: '123456789012345678',
        Tiny__c: '0.0000000001',
        Money__c: '-12500000.50',
        Count__c: 0,
      },
      {
        Name: 'Ünï 🦊',
        Text__c: '=1+1',
        Day__c: '1969-07-20',
        Moment__c: '2024-02-29T23:59:59Z',
        Clock__c: '07:05:00.120Z',
        Big__c: 1e7,
      },
    ]);
    const [, , deleted] = org.insert(
      'Task',
      ['2001-01-01', '2999-01-01', '2999-01-01'].map((ActivityDate) => ({
        Subject: 'Call',
        Status: 'Completed',
        ActivityDate,
        WhatId: account,
      })),
    );
    org.delete(deleted);
    org.archiveActivities();
    const { files } = await exportWith(org, { objects, alwaysUseRestApi: true });
    expect(files.read('Item__c.csv')).to.include('123456789012345678').and.include('2024-02-29T23:59:59.000+0000');
    expect(files.csv('Task.csv')).to.have.length(2);
    overRest = contents(files);
  });

  const contents = (files) =>
    files
      .list()
      .filter((name) => name.endsWith('.csv'))
      .map((name) => [name, files.read(name)]);

  for (const [name, settings] of Object.entries({
    ...FLAVOURS,
    'CRLF lines': { ...BULK_2, bulk: { lineEnding: 'CRLF' } },
  })) {
    it(`give the same bytes through ${name} as over REST`, async () => {
      const before = org.requests.length;
      const { files, error } = await exportWith(org, { objects, ...settings });
      expect(error).to.equal(undefined);
      expect(contents(files)).to.deep.equal(overRest);
      expect(
        org.requests
          .slice(before)
          .filter(readsItems)
          .map(({ api }) => api),
      ).not.to.include('rest');
    });
  }
});

describe('the choice of API', () => {
  const apisOf = (org) => org.requests.filter(readsItems).map(({ api }) => api);

  it('is one REST query for a small table', async () => {
    const org = await orgWithItems(50);
    await expectAllItems(org);
    expect(apisOf(org)).to.deep.equal(['rest']);
  });

  it('is Bulk 2.0 for a table of too many pages, unless the plan says REST', async () => {
    const org = await orgWithItems(10_000, { limits: { queryPageRows: 200 } });
    await expectAllItems(org);
    expect(apisOf(org)).to.deep.equal(['rest', 'bulk2']);
    await expectAllItems(org, { alwaysUseRestApi: true });
    expect(org.jobs).to.have.length(1);
  });

  it("follows SFDMU's threshold", async () => {
    const org = await orgWithItems(50);
    await expectAllItems(org, { queryBulkApiThreshold: 51 });
    expect(org.jobs).to.have.length(0);
    await expectAllItems(org, { queryBulkApiThreshold: 50 });
    expect(org.jobs).to.have.length(1);
  });

  it('is REST for a query with ORDER BY and LIMIT', async () => {
    const org = await orgWithItems(9);
    const objects = [{ query: 'SELECT Name FROM Item__c ORDER BY Name DESC LIMIT 2', operation: 'Insert' }];
    const { files } = await exportWith(org, { objects, ...BULK_2 });
    expect(files.csv('Item__c.csv').map(({ Name }) => Name)).to.have.members(['Item 8', 'Item 7']);
    expect(org.jobs).to.have.length(0);
  });

  for (const [name, settings] of Object.entries(FLAVOURS)) {
    it(`falls back to REST for an object that ${name} refuses`, async () => {
      await expectAllItems(await orgWithItems(30, { item: { noBulk: true } }), settings);
    });

    it(`falls back to REST when a batch of ${name} fails`, async () => {
      const org = await orgWithItems(30);
      org.failBatch({});
      await expectAllItems(org, settings);
      expect(apisOf(org).at(-1)).to.equal('rest');
    });

    it(`gives a header and no row for an empty table through ${name}`, async () => {
      const org = await orgWithItems(0);
      expect((await expectAllItems(org, settings)).files.read('Item__c.csv')).to.include('Id,Name');
      expect(apisOf(org)).not.to.include('rest');
    });
  }
});

describe("the plan's Bulk keys", () => {
  const bulk = { pkChunking: true, chunkSize: 10, subsetSize: 2, lineEnding: 'CRLF', disableBatchRetry: true };

  it('reach the org as the headers of a query job, which ends closed', async () => {
    const org = await orgWithItems(35);
    await expectAllItems(org, { bulk });
    const [job] = org.jobs;
    expect(job.headers).to.include({
      'sforce-enable-pkchunking': 'chunkSize=10',
      'sforce-line-ending': 'CRLF',
      'sforce-disable-batch-retry': 'TRUE',
    });
    expect(job.batches.map(({ state }) => state)).to.deep.equal(['NotProcessed', ...Array(4).fill('Completed')]);
    expect(job.state).to.equal('Closed');
  });

  it('reach the org as the headers of a load, without PK chunking', async () => {
    const org = await orgWithItems(0);
    const plan = itemPlan({ bulk, alwaysUseBulkApiToUpdateRecords: true, concurrencyMode: 'Serial' });
    const { dir } = workspace(plan, { 'Item__c.csv': 'Name\nOne\nTwo\n' });
    expect((await subset('import', '-o', org.username, '-d', dir)).error).to.equal(undefined);
    const job = org.jobs.find(({ operation }) => operation === 'insert');
    expect(job.headers)
      .to.include({ 'sforce-line-ending': 'CRLF', 'sforce-disable-batch-retry': 'TRUE' })
      .and.not.have.property('sforce-enable-pkchunking');
    expect(job.concurrencyMode).to.equal('Serial');
    expect(org.count('Item__c')).to.equal(2);
  });

  it('send no header that the plan does not ask for', async () => {
    const org = await orgWithItems(3);
    await expectAllItems(org, BULK_1);
    expect(Object.keys(org.jobs[0].headers).filter((name) => name.startsWith('sforce-'))).to.deep.equal([]);
  });

  it('bound the wait, after which the same command goes on with the same job', async () => {
    const org = await orgWithItems(5);
    const hold = org.holdJobs(() => true);
    const { status, error, files } = await exportWith(org, itemPlan({ ...BULK_2, bulk: { timeoutMinutes: 0.002 } }));
    expect([status, error.message.includes(org.jobs[0].id)]).to.deep.equal([69, true]);
    await hold.release();
    expect((await subset('export', '-o', org.username, '-d', files.dir)).status).to.equal(0);
    expect([files.csv('Item__c.csv').length, org.jobs.length]).to.deep.equal([5, 1]);
  });
});

describe('a Bulk export', () => {
  it('downloads the pages of Bulk 2.0 in parallel', async () => {
    const org = await orgWithItems(120, { ...inPages, costs: { request: 20 } });
    let [running, most] = [0, 0];
    org.onRequest((request) => isDownload(request) && (most = Math.max(most, ++running)));
    org.onRequest((request) => isDownload(request) && running--, 'after');
    await expectAllItems(org, BULK_2);
    expect([org.requests.filter(isDownload).length, most]).to.deep.equal([12, 3]);
  });

  it('follows locators where the API version lists no pages', async () => {
    const org = await orgWithItems(35, inPages);
    await expectAllItems(org, { ...BULK_2, apiVersion: '57.0' });
    expect(org.requests.filter(isDownload)).to.have.length(4);
  });

  it('notices a page that ends cleanly but early', async () => {
    const org = await orgWithItems(35, inPages);
    let cuts = 2;
    await alterResponses(
      org,
      (answer, request) => isDownload(request) && cuts-- > 0 && (answer.body = answer.body.replace(/[^\n]*\n$/, '')),
    );
    await expectAllItems(org, BULK_2);
    expect(org.requests.filter(isDownload)).to.have.length(6);
  });

  for (const [name, settings] of Object.entries({ ...FLAVOURS, locators: { ...BULK_2, apiVersion: '57.0' } })) {
    for (const kind of ['unavailable', 'expired-token', 'concurrency-limit', 'cut-download', 'drop-after-commit']) {
      it(`through ${name} rides out ${kind} at every kind of request`, async () => {
        const org = await orgWithItems(25, inPages);
        const struck = new Set();
        const isNew = ({ method, path }) => struck.size < struck.add(method + path.replace(/\b75\w+/g, '')).size;
        const fault = org.fault({
          kind,
          when: (request) => request.api.startsWith('bulk') && isNew(request),
          times: Infinity,
        });
        await expectAllItems(org, settings);
        expect(fault.fired).to.be.at.least(3);
      });
    }

    if (settings === BULK_1) continue;
    it(`through ${name} goes on after a kill from its last finished subset`, async () => {
      const org = await orgWithItems(60, inPages);
      const files = workspace(itemPlan({ ...settings, bulk: { ...settings.bulk, subsetSize: 1 } }));
      const { child, done } = spawnSubset('export', ['-o', org.username, '-d', files.dir]);
      org.onRequest(async (request) => {
        if (isDownload(request) && org.requests.filter(isDownload).length === 5) await (child.kill('SIGKILL') && done);
      });
      expect((await done).signal).to.equal('SIGKILL');
      expect((await subset('export', '-o', org.username, '-d', files.dir)).status).to.equal(0);
      expect(files.csv('Item__c.csv').map(({ Id }) => Id)).to.have.members(org.rows('Item__c').map(({ Id }) => Id));
      expect([org.jobs.length, org.requests.filter(isDownload).length]).to.deep.equal([1, 7]);
    });
  }

  for (const [name, settings] of Object.entries(FLAVOURS)) {
    it(`of a subset through ${name} goes on after a kill to the same files, with the same job`, async () => {
      const org = await orgWithItems(0, { item: { fields: { Account__c: { to: 'Account' } } }, ...inPages });
      const accounts = org.insert('Account', [{ Name: 'Early' }, { Name: 'Late' }, { Name: 'Unused' }]);
      org.insert(
        'Item__c',
        Array.from({ length: 40 }, (_, n) => ({ Name: `Item ${n}`, Account__c: accounts[n === 0 ? 0 : 1] })),
      );
      const plan = {
        objects: [
          { query: 'SELECT Name, Account__c FROM Item__c', ...settings, bulk: { ...settings.bulk, subsetSize: 1 } },
          { query: 'SELECT Name FROM Account' },
        ],
        subset: { criteria: [{ object: 'Item__c' }] },
      };
      const undisturbed = await exportWith(org, plan);
      org.requests.length = 0;
      const files = workspace(plan);
      const { child, done } = spawnSubset('export', ['-o', org.username, '-d', files.dir]);
      org.onRequest(async (request) => {
        if (isDownload(request) && org.requests.filter(isDownload).length === 3) await (child.kill('SIGKILL') && done);
      });
      expect((await done).signal).to.equal('SIGKILL');
      const { result } = await subset('export', '-o', org.username, '-d', files.dir);
      expect(result.sets).to.deep.equal(undisturbed.result.sets);
      expect(result.sets[0].objects.map(({ uniqueRows }) => uniqueRows)).to.deep.equal([40, 2]);
      for (const file of ['Item__c.csv', 'Account.csv'])
        expect(files.read(file)).to.equal(undisturbed.files.read(file));
      // Without PK chunking, the files of Bulk 1.0 are one batch, which is read again.
      expect([org.jobs.length, org.requests.filter(isDownload).length]).to.deep.equal([2, settings === BULK_1 ? 7 : 5]);
    });
  }

  it('starts a new job when the saved one is gone', async () => {
    const org = await orgWithItems(30, inPages);
    org.fault({ kind: 'daily-limit', when: isDownload });
    const { error, files } = await exportWith(org, itemPlan(BULK_2));
    expect(error.name).to.equal('DailyLimitError');
    org.jobs[0].deleted = true;
    expect((await subset('export', '-o', org.username, '-d', files.dir)).status).to.equal(0);
    expect([files.csv('Item__c.csv').length, org.jobs.length]).to.deep.equal([30, 2]);
  });
});
