import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';
import { alterResponses, expectAllItems, exportWith, itemPlan, orgWithItems } from './samples.ts';

const decoded = (url: string): string => decodeURIComponent(url.replaceAll('+', ' '));

/** Lets `alter` change the `status` and `body` of each read, whether it travels alone or in a composite request. */
const alterReads = (org, alter: (answer, url: string) => void) =>
  alterResponses(org, (answer, request) => {
    if (!answer.body?.compositeResponse) return alter(answer, decoded(request.url));
    for (const { referenceId, url } of JSON.parse(request.body).compositeRequest) {
      const part = answer.body.compositeResponse.find((candidate) => candidate.referenceId === referenceId);
      const read = { status: part.httpStatusCode, body: part.body };
      alter(read, decoded(url));
      Object.assign(part, { httpStatusCode: read.status, body: read.body });
    }
  });

const refuse = (org, pattern: RegExp, errorCode: string, status = 400) =>
  alterReads(org, (answer, url) => {
    if (pattern.test(url)) Object.assign(answer, { status, body: [{ errorCode, message: 'Refused.' }] });
  });

const run = (command: string, org, dir: string, ...flags: string[]) =>
  subset(command, '-o', org.username, '-d', dir, flags);

describe('a user who may not read the Organization object', () => {
  const hide = (org) => refuse(org, /FROM Organization/, 'INVALID_TYPE');

  it("exports, and the files still bear the org's id", async () => {
    const org = await orgWithItems(3);
    await hide(org);
    const { files } = await expectAllItems(org);
    expect(readFileSync(join(files.dir, '.subset/exported.json'), 'utf8')).to.contain(org.id);
  });

  it('is the source of an import', async () => {
    const [source, target] = [await orgWithItems(3), await orgWithItems(0)];
    await hide(source);
    const { status } = await run('import', target, workspace(itemPlan()).dir, '--source-org', source.username);
    expect([status, target.count('Item__c')]).to.deep.equal([0, 3]);
  });

  it('is told which permission a target needs, and the id map outlives the refusal', async () => {
    const org = await orgWithItems(0);
    const { dir } = workspace(itemPlan(), { 'Item__c.csv': 'Name\nOne\n' });
    await run('import', org, dir);
    await hide(org);
    for (const command of ['import', 'verify', 'undo']) {
      const { error } = await run(command, org, dir);
      expect(error.name).to.equal('OrganizationHiddenError');
      expect(error.actions[0]).to.contain('View Setup and Configuration');
    }
    await alterResponses(org, () => {});
    expect([(await run('import', org, dir)).status, org.count('Item__c')]).to.deep.equal([0, 1]);
  });
});

describe('an org that answers otherwise', () => {
  it('is exported by a user who may not query users', async () => {
    const org = await orgWithItems(3);
    await refuse(org, /FROM User WHERE Username/, 'INVALID_TYPE');
    await expectAllItems(org);
  });

  it('is planned, loaded, verified and undone from describes without their empty lists', async () => {
    const [source, target] = [await orgWithItems(3), await orgWithItems(0)];
    const withoutEmpty = (key, value) =>
      key === 'recordTypeInfos' || JSON.stringify(value) === '[]' ? undefined : value;
    for (const org of [source, target]) {
      await alterReads(org, (answer, url) => {
        if (url.endsWith('/describe')) answer.body = JSON.parse(JSON.stringify(answer.body, withoutEmpty));
      });
    }
    const { dir } = workspace();
    expect((await run('init', source, dir, '--from', 'Item__c', '--mask')).error).to.equal(undefined);
    expect((await run('export', source, dir)).error).to.equal(undefined);
    expect([(await run('import', target, dir)).status, target.count('Item__c')]).to.deep.equal([0, 3]);
    expect((await run('verify', target, dir)).status).to.equal(0);
    expect([(await run('undo', target, dir, '--no-prompt')).status, target.count('Item__c')]).to.deep.equal([0, 0]);
  });

  it('has all its Bulk 2.0 pages listed at once when it calls them chunks', async () => {
    const org = await orgWithItems(75, { limits: { bulkPageRows: 10, bulkFileRows: 10 } });
    const withoutVersion = (url) => url?.replace(/^\/services\/data\/v[\d.]+/, '');
    await alterResponses(org, (answer) => {
      const { resultPages, nextRecordsUrl, done } = answer.body;
      if (!resultPages) return;
      const resultChunks = resultPages.map(({ resultUrl }) => ({ resultLink: withoutVersion(resultUrl) }));
      answer.body = { resultChunks, nextRecordsUrl: withoutVersion(nextRecordsUrl), done };
    });
    await expectAllItems(org, { alwaysUseBulkApi: true });
    const job = ['-o', org.username, '--job-id', org.jobs[0].id];
    const { result } = await subset('results', job, '--subset-size', '1');
    expect([result.rowCount, result.unprocessedBatches]).to.deep.equal([10, 7]);
  });

  it('is sent numbers as JSON numbers, and as text where a double would round them', async () => {
    const fields = { Big__c: { type: 'double', precision: 18, scale: 0 }, Money__c: 'currency', Text__c: 'string' };
    const org = await orgWithItems(0, { item: { fields } });
    let sent = '';
    await alterResponses(org, (_, { url, body }) => url.endsWith('/composite/sobjects') && (sent += body));
    const plan = { objects: [{ query: 'SELECT Name, Big__c, Money__c, Text__c FROM Item__c', operation: 'Insert' }] };
    const csv = 'Name,Big__c,Money__c,Text__c\nOne,123456789012345678,-0.5,12\n';
    await run('import', org, workspace(plan, { 'Item__c.csv': csv }).dir);
    expect(sent)
      .to.contain('"Big__c":"123456789012345678"')
      .and.contain('"Money__c":-0.5')
      .and.contain('"Text__c":"12"');
    expect(org.rows('Item__c')[0].Big__c).to.equal('123456789012345678');
  });
});

describe('an org that will not respond to a preliminary question', () => {
  async function orgWithFamily(options = {}) {
    const org = await startOrg({
      schema: { Account: { fields: { Code__c: { type: 'string', externalId: true } } } },
      ...options,
    });
    const [first] = org.insert('Account', [
      { Name: 'First', Code__c: 'A' },
      { Name: 'Second', Code__c: 'B' },
    ]);
    org.insert('Contact', { LastName: 'Child', AccountId: first });
    org.insert('Task', { Subject: 'Call', WhatId: first });
    return org;
  }

  const cases: Array<[string, RegExp, string, number, string[]]> = [
    ['nothing', /^$/, '', 400, ['Account by Code__c', 'Contact', 'Task']],
    ['a look at tasks', /FROM Task/, 'OPERATION_TOO_LARGE', 400, ['Account by Code__c', 'Contact', 'Task']],
    ['a look for empty keys', /Code__c = null/, 'QUERY_TIMEOUT', 400, ['Account', 'Contact', 'Task']],
    ['sorting by a key', /ORDER BY Code__c/, 'INVALID_FIELD', 400, ['Account', 'Contact', 'Task']],
    ['a query of a child', /FROM Task/, 'INSUFFICIENT_ACCESS', 403, ['Account by Code__c', 'Contact']],
    ['the describe of a child', /Task\/describe/, 'INSUFFICIENT_ACCESS', 403, ['Account by Code__c', 'Contact']],
  ];
  for (const [what, pattern, errorCode, status, expected] of cases) {
    it(`gets a plan from init when it refuses ${what}`, async () => {
      const org = await orgWithFamily();
      await refuse(org, pattern, errorCode, status);
      const { result, error } = await run('init', org, workspace().dir, '--from', 'Account');
      expect(error).to.equal(undefined);
      const entries = result.objects.map(({ name, externalId }) =>
        externalId !== 'Id' ? `${name} by ${externalId}` : name,
      );
      expect(entries).to.have.members(expected);
    });
  }

  it('gets a plan from init when the count of its condition times out', async () => {
    const org = await orgWithFamily();
    await refuse(org, /COUNT\(\)/, 'QUERY_TIMEOUT');
    const folder = workspace();
    const { error } = await run('init', org, folder.dir, '--from', 'Account', '--where', "Name != 'Other'");
    expect(error).to.equal(undefined);
    expect(JSON.parse(folder.read('export.json')).subset.criteria[0].where).to.equal("Name != 'Other'");
  });

  const criteria = [{ object: 'Account' }, { object: 'Contact', where: "LastName = 'Child'" }];
  for (const [count, names] of [
    [1, ['First', 'Second']],
    [2, ['First']],
  ] as const) {
    it(`is exported by ${count} of the criteria though every count times out`, async () => {
      const org = await orgWithFamily({ limits: { dailyApiRequests: 1000 } });
      await refuse(org, /COUNT\(\)/, 'QUERY_TIMEOUT');
      const { files, error } = await exportWith(org, {
        objects: ['Account', 'Contact'].map((name) => ({ query: `SELECT all FROM ${name}`, operation: 'Insert' })),
        subset: { criteria: criteria.slice(0, count) },
      });
      expect(error).to.equal(undefined);
      expect(org.requests.some(({ soql }) => soql.join().includes('COUNT()'))).to.equal(true);
      expect(files.csv('Account.csv').map(({ Name }) => Name)).to.have.members(names);
    });
  }
});

describe('a target with encrypted fields and records of its own', () => {
  const plan = { objects: [{ query: 'SELECT LastName, OwnerId FROM Contact', operation: 'Insert' }] };

  it('is loaded and verified although names and emails cannot be searched', async () => {
    const hidden = { filterable: false };
    const org = await startOrg({
      schema: {
        User: { fields: { Email: { type: 'email', ...hidden } } },
        Contact: { fields: { LastName: { type: 'string', ...hidden } } },
      },
      users: [{ Username: 'sam@example.com.uat', LastName: 'Sam', Email: 'sam@example.com.invalid' }],
    });
    const { dir } = workspace(
      { objects: [{ ...plan.objects[0], externalId: 'LastName' }] },
      {
        'Contact.csv': 'LastName,OwnerId\nAda,005000000000009AAA\n',
        'User.csv': 'Id,Username,Email\n005000000000009AAA,sam@example.com,sam@example.com\n',
      },
    );
    expect((await run('import', org, dir)).error).to.equal(undefined);
    expect(org.row(org.rows('Contact')[0].OwnerId).Username).to.equal('sam@example.com.uat');
    expect((await run('verify', org, dir)).status).to.equal(0);
  });

  it("is undone despite a duplicate rule's report", async () => {
    const RecordId = { type: 'reference', to: 'Contact', cascade: true };
    const org = await startOrg({ schema: { DuplicateRecordItem: { fields: { RecordId } } } });
    const { dir } = workspace(plan, { 'Contact.csv': 'LastName\nAda\n' });
    await run('import', org, dir);
    org.insert('DuplicateRecordItem', { RecordId: org.rows('Contact')[0].Id });
    expect((await run('undo', org, dir, '--no-prompt')).error).to.equal(undefined);
    expect(org.count('Contact')).to.equal(0);
  });
});
