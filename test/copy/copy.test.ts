import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { deal, init, succeed, valuesOf } from '../init/support.ts';
import { cpqSchema } from '../org/packages/cpq.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

const schema = {
  Region__c: { fields: { Tax__c: 'int' } },
  Visit__c: { fields: { Case__c: { to: 'Case', required: true, cascade: true }, Hours__c: 'int' } },
  Account: {
    fields: { Region__c: { to: 'Region__c' }, Erp_Id__c: { type: 'string', unique: true, externalId: true } },
  },
};

/** Harbor, a part of Holding, has two contacts, two cases and an opportunity. Birch has the same. */
async function twoOrgs(targetOptions = {}) {
  const source = await startOrg({ schema, kind: 'production' });
  const target = await startOrg({ schema, kind: 'sandbox', ...targetOptions });
  const Region__c = source.insert('Region__c', { Name: 'North', Tax__c: 10 });
  const holding = source.insert('Account', { Name: 'Holding', Region__c });
  const addCustomer = (Name: string) => {
    const AccountId = source.insert('Account', {
      Name,
      Erp_Id__c: `E-${Name.length}`,
      ParentId: holding,
      Phone: '111',
    });
    const [ContactId] = source.insert('Contact', [
      { LastName: `Quarrington of ${Name}`, AccountId, Email: 'q@private.example' },
      { LastName: `Vexley of ${Name}`, AccountId },
    ]);
    const [leak] = source.insert('Case', [
      { Subject: `Leak at ${Name}`, AccountId, ContactId },
      { Subject: `Noise at ${Name}`, AccountId },
    ]);
    const visit = source.insert('Visit__c', { Name: `Visit to ${Name}`, Case__c: leak, Hours__c: 1 });
    source.insert('Task', { Subject: `Call ${Name}`, WhatId: leak });
    const opportunity = source.insert('Opportunity', { ...deal, AccountId });
    return { account: AccountId, contact: ContactId, leak, visit, opportunity };
  };
  const harbor = addCustomer('Harbor');
  const birch = addCustomer('Birch');
  const folder = workspace();
  const args = (records, flags) => [
    ...['--source-org', source.username, '--target-org', target.username, '--dir', folder.dir],
    ...[records].flat().flatMap((record) => ['--record', record]),
    ...flags,
  ];
  const tryCopy = (records, ...flags: string[]) => subset('copy', args(records, flags));
  const copy = async (records, ...flags: string[]) => {
    const outcome = await tryCopy(records, ...flags);
    expect(outcome.status, outcome.error?.stack).to.equal(0);
    return outcome;
  };
  return { source, target, holding, harbor, birch, folder, args, tryCopy, copy };
}

const OBJECTS = ['Account', 'Contact', 'Case', 'Visit__c', 'Task', 'Opportunity', 'Region__c'];
const countsOf = (org) =>
  Object.fromEntries(OBJECTS.filter((name) => org.count(name) > 0).map((name) => [name, org.count(name)]));
const ONE_CASE = { Account: 2, Contact: 1, Case: 1, Visit__c: 1, Task: 1, Region__c: 1 };

describe('copy', () => {
  it("takes a record, its children and its parents, but not the parents' other children", async () => {
    const { target, harbor, copy, folder } = await twoOrgs();
    const { result, warnings } = await copy(harbor.leak.slice(0, 15), '--strict');
    const [{ Id: targetId }] = target.rows('Case');
    const url = `${target.url}/lightning/r/Case/${targetId}/view`;
    expect(result.records).to.deep.equal([{ sourceId: harbor.leak, targetId, url }]);
    expect(countsOf(target)).to.deep.equal(ONE_CASE);
    expect(target.query('SELECT Contact.LastName, Account.Parent.Region__r.Name FROM Case')).to.deep.equal([
      { Contact: { LastName: 'Quarrington of Harbor' }, Account: { Parent: { Region__r: { Name: 'North' } } } },
    ]);
    expect(warnings).to.deep.equal([]);
    expect(folder.list().filter((name) => !name.startsWith('.subset/') || name.endsWith('.csv'))).to.deep.equal([]);
  });

  it('reuses the parents that the target has, and updates only the record and its children', async () => {
    const { source, target, harbor, copy, folder } = await twoOrgs();
    const account = target.insert('Account', { Name: 'Harbor (test)', Erp_Id__c: 'E-6', Phone: '999' });
    target.seed('Contact', { Id: harbor.contact, LastName: 'Renamed', AccountId: account });
    target.insert('Region__c', { Name: 'North', Tax__c: 99 });
    const parents = () => [target.row(account), target.rows('Contact'), target.rows('Region__c')];
    const before = parents();
    await copy(harbor.leak);
    expect(target.rows('Case')[0]).to.include({ AccountId: account, ContactId: harbor.contact });

    source.update('Case', { Id: harbor.leak, Priority: 'High' });
    source.update('Visit__c', { Id: harbor.visit, Hours__c: 2 });
    await copy(harbor.leak);
    expect([target.rows('Case')[0].Priority, target.rows('Visit__c')[0].Hours__c]).to.deep.equal(['High', 2]);
    expect(parents()).to.deep.equal(before);

    const writes = target.writes;
    rmSync(folder.path('.subset'), { recursive: true });
    await copy(harbor.leak);
    expect([countsOf(target), target.writes]).to.deep.equal([ONE_CASE, writes]);
  });

  it('updates a named record and not its parent of the same object', async () => {
    const { source, target, harbor, holding, copy } = await twoOrgs();
    await copy(harbor.account);
    for (const Id of [harbor.account, holding]) source.update('Account', { Id, Phone: '222' });
    await copy(harbor.account);
    expect(target.query('SELECT Name, Phone FROM Account ORDER BY Name')).to.deep.equal([
      { Name: 'Harbor', Phone: '222' },
      { Name: 'Holding', Phone: null },
    ]);
  });

  it('takes records of several objects, each with only its own children', async () => {
    const { source, target, harbor, birch, copy } = await twoOrgs();
    const given = [
      `${source.url}/lightning/r/Case/${harbor.leak}/view`,
      birch.account,
      `${source.url}/${birch.contact}`,
    ];
    const { result } = await copy([...given, harbor.leak]);
    expect(result.records.map(({ sourceId }) => sourceId)).to.deep.equal([harbor.leak, birch.account, birch.contact]);
    expect(target.row(result.records[1].targetId).Name).to.equal('Birch');
    expect(countsOf(target)).to.deep.equal({ ...ONE_CASE, Account: 3, Contact: 3, Opportunity: 1 });
  });

  it('takes the children of --with, with the children that those own', async () => {
    const { target, harbor, holding, copy, tryCopy } = await twoOrgs();
    await copy(harbor.account, '--with', 'case');
    expect(countsOf(target)).to.deep.equal({ ...ONE_CASE, Contact: 2, Case: 2, Opportunity: 1 });
    await copy(holding, '--with', 'Account');
    expect(valuesOf(target, 'Account')).to.deep.equal(['Birch', 'Harbor', 'Holding']);
    expect((await tryCopy(harbor.leak, '--with', 'Opportunity')).error.message).to.include('no child of Case');
  });

  it('refuses all wrong records together, before any change', async () => {
    const { source, target, harbor, birch, folder, tryCopy } = await twoOrgs();
    source.delete(birch.visit);
    const wrong = {
      'Case 1042': 'neither a record',
      [`${target.url}/lightning/r/Case/${harbor.leak}/view`]: 'but the source org',
      [birch.visit]: `no Visit__c with the id ${birch.visit}`,
      zzz000000000001: 'no object with ids like',
      [source.rows('User')[0].Id]: 'cannot be copied',
    };
    const { status, error } = await tryCopy([harbor.leak, ...Object.keys(wrong)], '--with', 'Contcat');
    expect(status).to.equal(1);
    for (const text of [...Object.values(wrong), '"Contcat" (--with)']) expect(error.message).to.include(text);
    expect([target.writes, folder.list()]).to.deep.equal([0, []]);
  });

  it('takes no default org as its source', async () => {
    const { target, harbor } = await twoOrgs();
    const options = { env: { SF_TARGET_ORG: target.username }, cwd: workspace().dir };
    const { status, stderr } = await spawnSubset('copy', ['--record', harbor.leak], options).done;
    expect(status).to.equal(2);
    expect(stderr).to.include('source-org');
  });

  it('pauses automation, and restores it', async () => {
    const { target, harbor, copy } = await twoOrgs();
    const rule = target.addValidationRule({ object: 'Case', name: 'No_Cases', when: () => true });
    await copy(harbor.leak, '--pause-automation');
    expect([target.count('Case'), rule.active]).to.deep.equal([1, true]);
  });

  it("updates a person account when it is given that person's contact", async () => {
    const features = { personAccounts: true };
    const [source, target] = [await startOrg({ features }), await startOrg({ features })];
    const RecordTypeId = source.rows('RecordType').find(({ IsPersonType }) => IsPersonType).Id;
    const Id = source.insert('Account', { LastName: 'Ames', RecordTypeId });
    const folder = workspace();
    const flags = ['--source-org', source.username, '--record', source.row(Id).PersonContactId];
    await succeed('copy', target, folder, ...flags);
    source.update('Account', { Id, PersonEmail: 'ames@example.com' });
    const { result } = await succeed('copy', target, folder, ...flags);
    expect(valuesOf(target, 'Account', 'PersonEmail')).to.deep.equal(['ames@example.com']);
    expect(result.records[0].targetId).to.equal(target.rows('Contact')[0].Id);
  });

  it("updates the parts of a record that no cascade ties to it, such as a CPQ rule's conditions", async () => {
    const [source, target] = [await startOrg({ schema: cpqSchema }), await startOrg({ schema: cpqSchema })];
    const rule = source.insert('sbaa__ApprovalRule__c', { Name: 'Large deals' });
    const Id = source.insert('sbaa__ApprovalCondition__c', { sbaa__ApprovalRule__c: rule, sbaa__Index__c: 1 });
    const folder = workspace();
    await succeed('copy', target, folder, '--source-org', source.username, '--record', rule);
    source.update('sbaa__ApprovalCondition__c', { Id, sbaa__Index__c: 2 });
    await succeed('copy', target, folder, '--source-org', source.username, '--record', rule);
    expect(valuesOf(target, 'sbaa__ApprovalCondition__c', 'sbaa__Index__c')).to.deep.equal([2]);
  });

  it('changes nothing in a dry run, and needs --allow-org for production', async () => {
    const { target, harbor, folder, copy, tryCopy } = await twoOrgs({ kind: 'production' });
    const { result } = await copy(harbor.leak, '--dry-run', '--allow-org', target.id);
    expect(result.records).to.deep.equal([{ sourceId: harbor.leak, targetId: null, url: null }]);
    expect(result.sets[0].objects[0]).to.include({ name: 'Case', inserted: 1 });
    expect(folder.exists('.subset')).to.equal(false);
    expect((await tryCopy(harbor.leak)).error.name).to.equal('ProductionOrgError');
    expect(target.writes).to.equal(0);
  });

  it('masks personal data, and finds its masked records again', async () => {
    const { target, harbor, copy } = await twoOrgs();
    const { result } = await copy(harbor.leak, '--mask');
    await copy(harbor.leak, '--mask');
    expect(countsOf(target)).to.deep.equal(ONE_CASE);
    expect(JSON.stringify(OBJECTS.map((name) => target.rows(name)))).to.not.match(
      /Quarrington|Harbor|private\.example/,
    );
    expect(result.privacy.fields).to.not.deep.equal([]);
  });

  it('lets a field pass the scan with --accept, which the refusal gives', async () => {
    const { source, target, harbor, tryCopy, copy } = await twoOrgs();
    source.update('Region__c', { Id: source.rows('Region__c')[0].Id, Name: 'Quarrington' });
    source.update('Contact', { Id: harbor.contact, LastName: 'Quarrington' });
    const { error } = await tryCopy(harbor.leak, '--mask');
    expect(error.name).to.equal('PersonalDataFoundError');
    expect(error.actions.join()).to.match(/--accept Region__c\.Name$/);

    const misspelt = await tryCopy(harbor.leak, '--mask', '--accept', 'Region__c.Nme');
    expect(misspelt.error.actions.join()).to.include('The nearest are: Region__c.Name');
    expect((await tryCopy(harbor.leak, '--accept', 'Region__c.Name')).status).to.equal(2);
    expect(countsOf(target)).to.deep.equal({});

    await copy(harbor.leak, '--mask', '--accept', 'region__c.name');
    expect(valuesOf(target, 'Region__c', 'Name')).to.deep.equal(['Quarrington']);
    expect(valuesOf(target, 'Contact', 'LastName')).to.not.include('Quarrington');
  });

  it('resumes after an interruption, and is undone with no plan', async () => {
    const { target, harbor, folder, copy, tryCopy } = await twoOrgs();
    const fault = target.fault({
      kind: 'daily-limit',
      when: ({ isWrite, object }) => isWrite && object === 'Case',
      times: 1,
    });
    expect([(await tryCopy(harbor.leak)).status, fault.fired]).to.deep.equal([1, 1]);
    expect((await copy(harbor.leak)).result.resumed).to.equal(true);
    expect(countsOf(target)).to.deep.equal(ONE_CASE);
    await succeed('undo', target, folder, '--no-prompt');
    expect(countsOf(target)).to.deep.equal({});
  });

  it('leaves alone a plan and its files in the same folder, whose import then reuses the copied records', async () => {
    const { source, target, harbor } = await twoOrgs();
    const { folder } = await init(source, '--from', 'Account');
    await succeed('export', source, folder);
    const files = () => folder.list().flatMap((name) => (name.startsWith('.subset/') ? [] : [name, folder.read(name)]));
    const before = files();
    await succeed('copy', target, folder, '--source-org', source.username, '--record', harbor.leak);
    expect(files()).to.deep.equal(before);
    await succeed('import', target, folder);
    expect(countsOf(target)).to.include({ Account: 3, Contact: 4, Case: 1 });
    await succeed('export', source, folder);
  });

  it('prints the URLs first, and says which record was not copied', async () => {
    const { target, harbor, birch, args } = await twoOrgs();
    target.validate('Case', ({ Subject }) => Subject.includes('Birch') && 'No leaks at Birch');
    const { status, stdout } = await spawnSubset('copy', args([harbor.leak, birch.leak], [])).done;
    expect(status).to.equal(68);
    expect(stdout.split('\n').slice(0, 2)).to.deep.equal([
      `${harbor.leak}: ${target.url}/lightning/r/Case/${target.rows('Case')[0].Id}/view`,
      `${birch.leak} was not copied.`,
    ]);
    expect(stdout).to.include('No leaks at Birch').and.not.include('Opportunity');
  });
});
