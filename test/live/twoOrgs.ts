// End-to-end tests for two orgs that sf is logged in to. They touch only rows that they make, and remove those.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { connect } from './connect.ts';
import { runSubset } from './runSubset.ts';

const { SOURCE_ORG, TARGET_ORG } = process.env;
const tag = `subset-test-${randomUUID().slice(0, 8)}`;
const isOurs = `Name LIKE '${tag}%'`;
const DESCRIPTION = 'Line one\nline "two", é and =1+1';

const loads = ['Account', 'Contact', 'Opportunity', 'Case', 'Task'].map((object) => ({
  query: `SELECT all FROM ${object}`,
  operation: 'Insert',
}));
const subset = {
  criteria: [{ object: 'Account', where: `Name = '${tag} child'` }],
  children: ['Contact.AccountId', 'Opportunity.AccountId', 'Case.AccountId', 'Task.WhatId'],
};
const wipe = [
  { query: `SELECT Id FROM Account WHERE ${isOurs}`, operation: 'DeleteHierarchy' },
  { query: 'SELECT Id FROM Case', operation: 'DeleteHierarchy', master: false },
];

describe('between two orgs', () => {
  const dir = mkdtempSync(join(tmpdir(), 'subset-live-'));
  let source, target;

  const plan = (content) => writeFileSync(join(dir, 'export.json'), JSON.stringify(content));
  async function run(command, org, ...flags) {
    const printed = await runSubset(command, '-o', org, '-d', dir, ...flags);
    if (printed.status !== 0) throw new Error(JSON.stringify(printed, null, 2));
    return printed.result;
  }
  const total = ({ sets }, count) =>
    sets.flatMap(({ objects }) => objects).reduce((sum, object) => sum + object[count], 0);
  const cases = async () =>
    (
      await target.query(`SELECT Description, Contact.LastName, Account.Parent.Name FROM Case WHERE Account.${isOurs}`)
    ).records.map(({ Description, Contact, Account }) => [Description, Contact.LastName, Account.Parent.Name]);
  const expected = [[DESCRIPTION, tag, `${tag} parent`]];

  before(async () => {
    [source, target] = [await connect('SOURCE_ORG'), await connect('TARGET_ORG')];
    const create = async (object, record) => (await source.sobject(object).create(record)).id;
    const ParentId = await create('Account', { Name: `${tag} parent` });
    const AccountId = await create('Account', { Name: `${tag} child`, ParentId, AnnualRevenue: 123456789012 });
    const ContactId = await create('Contact', { LastName: tag, AccountId, Birthdate: '1980-02-03' });
    const WhatId = await create('Opportunity', {
      Name: tag,
      AccountId,
      StageName: 'Prospecting',
      CloseDate: '2030-01-31',
    });
    await create('Case', { Subject: tag, Description: DESCRIPTION, AccountId, ContactId });
    await create('Task', { Subject: tag, WhatId, WhoId: ContactId });
  });

  after(async () => {
    plan({ objects: wipe });
    for (const org of [source, target].filter(Boolean)) {
      await run('import', org.getUsername(), '--no-prompt', '--allow-org', org.getAuthInfoFields().orgId);
    }
    rmSync(dir, { recursive: true });
  });

  it('exports what it estimated, the same bytes over REST and Bulk', async () => {
    plan({ objects: loads, subset });
    expect(total(await run('estimate', SOURCE_ORG), 'uniqueRows')).to.equal(6);
    expect(total(await run('export', SOURCE_ORG), 'uniqueRows')).to.equal(6);
    const overRest = readFileSync(join(dir, 'Case.csv'), 'utf8');
    plan({ objects: loads.map((entry) => ({ ...entry, alwaysUseBulkApi: true })), subset });
    await run('export', SOURCE_ORG);
    expect(readFileSync(join(dir, 'Case.csv'), 'utf8')).to.equal(overRest);
  });

  it('imports, verifies and undoes', async () => {
    plan({ objects: loads, subset });
    expect(total(await run('import', TARGET_ORG), 'inserted')).to.equal(6);
    expect(await cases()).to.deep.equal(expected);
    expect((await run('verify', TARGET_ORG)).total).to.equal(0);
    await run('undo', TARGET_ORG, '--no-prompt');
    expect(await cases()).to.deep.equal([]);
  });

  it('imports over Bulk, and then has nothing to write', async () => {
    plan({ objects: loads, subset, bulkThreshold: 1 });
    expect(total(await run('import', TARGET_ORG), 'inserted')).to.equal(6);
    expect(total(await run('import', TARGET_ORG), 'unchanged')).to.equal(6);
    expect(await cases()).to.deep.equal(expected);
  });

  it('refreshes from org to org', async () => {
    plan({ objectSets: [{ objects: wipe }, { objects: loads, subset }] });
    const result = await run('import', TARGET_ORG, '--source-org', SOURCE_ORG, '--no-prompt');
    expect([total(result, 'deleted'), total(result, 'inserted')]).to.deep.equal([3, 6]);
    expect(await cases()).to.deep.equal(expected);
  });
});
