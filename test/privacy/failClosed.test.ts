import { expect } from 'chai';
import { attempt, filesHolding, insert, run } from '../export/exports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';
import { masks } from './support.ts';

const masked = (query: string, patterns, more = {}) => insert(query, { ...masks(patterns), ...more });

const treatments = ({ privacy }) =>
  Object.fromEntries(privacy.fields.map(({ object, field, treatment }) => [`${object}.${field}`, treatment]));

/** The fields that an export is refused for. */
async function refusedFields(org, plan) {
  const folder = workspace({ privacy: {}, ...plan });
  const { error } = await attempt('export', org, folder);
  expect(error?.name, error?.message).to.equal('UnclassifiedFieldsError');
  expect(folder.list().filter((name) => name.endsWith('.csv'))).to.deep.equal([]);
  return /privacy\.clear: (.*)\. /.exec(error.message)[1].split(', ');
}

const queriesOf = (org, object: string) =>
  org.requests.filter((request) => new RegExp(`FROM(\\s|%20|\\+)${object}\\b`).test(JSON.stringify(request)));

describe('an export with a privacy block', () => {
  const schema = {
    Account: { fields: { Passport__c: 'string', Tier__c: 'string' } },
    Case: { fields: { ContactEmail: 'email' } },
    Region__c: { fields: {} },
    Contact: { fields: { Region__c: { type: 'reference', to: 'Region__c' } } },
  };
  let org;
  before(async () => {
    org = await startOrg({ schema });
    const AccountId = org.insert('Account', { Name: 'Quixote Holdings', Passport__c: 'X1234567', Tier__c: 'Gold' });
    const Region__c = org.insert('Region__c', { Name: 'North' });
    const contact = { FirstName: 'Zebulon', LastName: 'Quixote', Email: 'zq@private.example', AccountId, Region__c };
    org.insert('Case', { ContactId: org.insert('Contact', contact) });
    const WhatId = org.insert('Opportunity', {
      Name: 'Quixote deal',
      StageName: 'Prospecting',
      CloseDate: '2030-01-31',
    });
    org.insert('Task', { WhatId });
  });
  const accounts = 'SELECT Name, Passport__c, Tier__c, Industry, AnnualRevenue FROM Account';

  it('refuses unclassified text before it reads a record, and passes with the lines that it gives', async () => {
    const entry = masked(accounts, { Name: 'company_name' });
    const folder = workspace({ privacy: {}, objects: [entry] });
    const readsBefore = queriesOf(org, 'Account').length;

    const { status, error } = await attempt('export', org, folder);

    expect(status).to.equal(1);
    expect(error.message).to.include('2 fields').and.include('Account.Passport__c, Account.Tier__c');
    expect(queriesOf(org, 'Account')).to.have.length(readsBefore);
    const [proposed, dropped, clear] = error.actions.map((action) => JSON.parse(`[${/: (["{].*)$/.exec(action)[1]}]`));
    expect(proposed[0]).to.deep.equal({ name: 'Passport__c', pattern: 'passport' });
    for (const plan of [
      { privacy: { clear }, objects: [entry] },
      { privacy: {}, objects: [{ ...entry, excludedFields: dropped }] },
      { privacy: {}, objects: [{ ...entry, mockFields: [...entry.mockFields, ...proposed] }] },
    ])
      await run('export', org, workspace(plan));
    expect(queriesOf(org, 'Account').length).to.be.above(readsBefore);
  });

  it("gives each field's treatment in the result", async () => {
    const entry = masked(accounts, { Name: 'company_name' }, { excludedFields: ['passport__c'] });
    const folder = workspace({ privacy: { clear: ['account.tier__c'] }, objects: [entry] });

    const { result } = await run('export', org, folder);

    expect(result.privacy.fields).to.deep.include({ object: 'Account', field: 'Name', treatment: 'masked' });
    expect(treatments(result)).to.include({
      'Account.Passport__c': 'dropped',
      'Account.Tier__c': 'clear',
      'Account.Industry': 'clear',
    });
    expect(folder.csv('Account.csv')[0].Tier__c).to.equal('Gold');
    expect(filesHolding(folder, 'X1234567')).to.deep.equal([]);
  });

  it('refuses a first name that only the key column would show', async () => {
    const objects = [masked('SELECT LastName FROM Contact', { LastName: 'last_name' })];

    expect(await refusedFields(org, { objects })).to.include('Contact.FirstName');
  });

  it('refuses the keys of parents that the plan does not list', async () => {
    const objects = [masked('SELECT AccountId, Region__c FROM Contact', { Name: 'name', all: 'word' })];

    expect(await refusedFields(org, { objects })).to.have.members(['Account.Name', 'Region__c.Name']);
    await run(
      'export',
      org,
      workspace({ privacy: { clear: ['Region__c.Name'] }, excludedObjects: ['Account'], objects }),
    );
  });

  it('refuses the key of whatever a task is about, before it reads that parent', async () => {
    const objects = [masked('SELECT WhatId FROM Task', { Subject: 'title' })];

    expect(await refusedFields(org, { objects })).to.deep.equal(['Opportunity.Name']);
    expect(queriesOf(org, 'Opportunity')).to.deep.equal([]);
  });

  it('takes a copy of a masked field for masked, and refuses a copy of any other', async () => {
    const cases = insert('SELECT ContactEmail FROM Case');
    const contacts = masked('SELECT Email FROM Contact', { Name: 'name', all: 'word' });

    expect(await refusedFields(org, { objects: [cases] })).to.deep.equal(['Case.ContactEmail']);
    const { result } = await run('export', org, workspace({ privacy: {}, objects: [cases, contacts] }));
    expect(treatments(result)).to.include({ 'Case.ContactEmail': 'masked', 'Contact.Name': 'masked' });
  });

  it('asks nothing about a text field that is declared to hold record ids', async () => {
    const entry = masked(
      'SELECT Name, Tier__c FROM Account',
      { Name: 'company_name' },
      { idFields: { Tier__c: 'Account' } },
    );

    const { result } = await run('export', org, workspace({ privacy: {}, objects: [entry] }));

    expect(result.privacy.explanations['Account.Tier__c'].reason).to.equal('recordIds');
  });

  it('tells of the fields that a regex leaves partly readable', async () => {
    const patterns = { Name: 'company_name', Tier__c: { pattern: 'word', excludedRegex: 'Silver --row' } };
    const objects = [masked('SELECT Name, Tier__c FROM Account', patterns)];

    const { explanations } = (await run('export', org, workspace({ privacy: {}, objects }))).result.privacy;

    expect(explanations['Account.Tier__c']).to.include({ reason: 'partialMask', scan: 'scanned' });
    expect(explanations['Account.Name']).to.include({ reason: 'partialMask', scan: 'scanned' });
  });

  it('does not take a pattern that keeps the real value for a mask', async () => {
    const objects = [masked('SELECT Name FROM Account', { Name: "c_set_value('RAW_VALUE (copy)')" })];

    expect(await refusedFields(org, { objects })).to.deep.equal(['Account.Name']);
  });

  it("does not take a person's masks for those of a business account", async () => {
    const withPersons = await startOrg({ features: { personAccounts: true } });
    const objects = [insert('SELECT Name, Phone FROM Account'), masked('SELECT Phone FROM Contact', { all: 'word' })];

    expect(await refusedFields(withPersons, { objects })).to.have.members(['Account.Name', 'Account.Phone']);
  });

  it('refuses unknown names, keys and forms in the block', async () => {
    const objects = [masked('SELECT Name FROM Account', { Name: 'company_name' })];
    const refusal = async (privacy) => (await attempt('export', org, workspace({ privacy, objects }))).error.message;

    expect(await refusal({ clear: ['Account.Teir__c', 'Acount.Name'], accept: ['Account.Nmae'] }))
      .to.match(/privacy\.clear.*Teir__c.*Tier__c/)
      .and.match(/privacy\.clear.*Acount/)
      .and.match(/privacy\.accept.*Nmae/);
    expect(await refusal({ clear: ['Name'] })).to.include('"Product2.Name"');
    expect(await refusal({ claer: [] })).to.include('claer');
  });

  it('says so if a field is both masked and listed as clear, and masks it', async () => {
    const objects = [masked('SELECT Name FROM Account', { Name: 'company_name' })];
    const folder = workspace({ privacy: { clear: ['Account.Name'] }, objects });

    const { warnings } = await run('export', org, folder);

    expect(warnings.join()).to.include('privacy.clear lists Account.Name, but the plan also masks it');
    expect(filesHolding(folder, 'Quixote')).to.deep.equal([]);
  });

  describe('from org to org', () => {
    const transfer = (target, plan, ...flags: string[]) =>
      subset('import', '-s', org.username, '-o', target.username, '-d', workspace(plan).dir, flags);
    const objects = [masked(accounts, { Name: 'company_name' })];

    it('is refused in the same way, and writes nothing', async () => {
      const target = await startOrg({ schema });

      const { error } = await transfer(target, { privacy: {}, objects });

      expect(error.name).to.equal('UnclassifiedFieldsError');
      expect(target.rows('Account')).to.deep.equal([]);
    });

    it('only names the personal fields of a plan with no block, even under --strict', async () => {
      const target = await startOrg({ schema });

      const { status, warnings, result } = await transfer(target, { objects }, '--strict');

      expect(status).to.equal(0);
      expect(treatments(result)).to.include({ 'Account.Name': 'masked', 'Account.Passport__c': 'clear' });
      expect(warnings.join()).to.include('1 field looks personal and is not masked: Account.Passport__c.');
    });
  });
});
