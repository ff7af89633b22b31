import { expect } from 'chai';
import { startOrg, workspace } from '../support/index.ts';
import { countsOf, entry, importInto, lines, linksOf, refused, succeeded, valuesOf, wipe } from './imports.ts';

const accounts = entry('SELECT Name FROM Account');
const contacts = entry('SELECT LastName, AccountId FROM Contact');
const cases = entry('SELECT Subject, AccountId, ContactId FROM Case');
const files = {
  'Account.csv': lines('Id,Name', 'a1,Good', 'a2,Bad'),
  'Contact.csv': lines('Id,LastName,AccountId', 'c1,good,a1', 'c2,bad,a2'),
  'Case.csv': lines('Id,Subject,AccountId,ContactId', 'k1,First,a1,c1', 'k2,Second,,c2'),
};

/** Runs the job dry and then for real, and asserts that both give the same counts. */
async function foreseen(target, folder) {
  const dry = succeeded(await importInto(target, folder, '--dry-run'));
  const real = succeeded(await importInto(target, folder, '--no-prompt'));
  expect(dry.result.sets).to.deep.equal(real.result.sets);
  return real;
}

describe('a row whose parent failed in an earlier set', () => {
  for (const required of [false, true]) {
    it(`is skipped, with its own children, and linked by the next run: ${required ? 'required' : 'optional'} lookup`, async () => {
      const AccountId = { type: 'reference', to: 'Account', required };
      const target = await startOrg({ schema: { Contact: { fields: { AccountId } } } });
      const allow = target.validate('Account', ({ Name }) => Name === 'Bad' && 'No bad names');
      const folder = workspace({ objectSets: [[accounts], [contacts], [cases]] }, files);
      const outcome = succeeded(await importInto(target, folder), 68);
      expect(countsOf(outcome, 'Contact', 2)).to.include({ read: 2, inserted: 1, skipped: 1 });
      expect(countsOf(outcome, 'Case', 3)).to.include({ read: 2, inserted: 1, skipped: 1 });
      const report = folder.csv('reports/failed-rows.csv');
      expect(report.map(({ SourceId }) => SourceId)).to.deep.equal(['a2', 'c2', 'k2']);
      for (const { Error } of report) expect(Error).to.include('No bad names');

      allow();
      succeeded(await importInto(target, folder));
      expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['bad>Bad', 'good>Good']);
      expect(linksOf(target, 'Case', 'ContactId')).to.deep.equal(['First>good', 'Second>bad']);
    });
  }
});

describe('a delete after a load', () => {
  it('counts the new rows and their cascades, and asks before the first write', async () => {
    const target = await startOrg();
    const folder = workspace({ objectSets: [[accounts, contacts], [wipe('Account')], [accounts]] }, files);
    expect(refused(await importInto(target, folder), 'ConfirmationNeededError')).to.include('2 Account, 2 Contact');
    expect(target.writes).to.equal(0);
    const outcome = await foreseen(target, folder);
    expect([countsOf(outcome, 'Account', 2).deleted, countsOf(outcome, 'Account', 3).inserted]).to.deep.equal([2, 2]);
  });

  it('counts the new rows that it names by key, and the new children of old rows', async () => {
    const target = await startOrg();
    target.insert('Account', { Name: 'Good' });
    const byName = entry('SELECT Name FROM Account', 'DeleteHierarchy', { externalId: 'Name' });
    const loads = [{ ...accounts, operation: 'Upsert' }, contacts, cases];
    const folder = workspace({ objectSets: [loads, [byName, wipe('Case', { master: false })]] }, files);
    const outcome = await foreseen(target, folder);
    expect([countsOf(outcome, 'Account', 2).deleted, countsOf(outcome, 'Case', 2).deleted]).to.deep.equal([2, 2]);
  });

  it('is refused beforehand if the new rows would block it', async () => {
    const target = await startOrg();
    const folder = workspace({ objectSets: [[accounts, contacts, cases], [wipe('Account')]] }, files);
    expect(refused(await importInto(target, folder, '--no-prompt'), 'DeleteBlockedError')).to.include('Case');
    expect(target.writes).to.equal(0);
  });

  it('is not blocked by, and does not count, rows that the load moves away', async () => {
    const target = await startOrg();
    const AccountId = target.insert('Account', { Name: 'Old' });
    target.insert('Contact', { LastName: 'good', AccountId });
    target.insert('Case', { Subject: 'First', AccountId });
    const moves = [
      accounts,
      { ...contacts, operation: 'Update', externalId: 'LastName' },
      { ...cases, operation: 'Update', externalId: 'Subject' },
    ];
    await foreseen(target, workspace({ objectSets: [moves, [wipe("Account WHERE Name = 'Old'")]] }, files));
    expect([valuesOf(target, 'Account'), linksOf(target, 'Case', 'AccountId')]).to.deep.equal([
      ['Bad', 'Good'],
      ['First>Good'],
    ]);
  });

  it('by deleteQuery leaves the new rows for later sets to count on', async () => {
    const target = await startOrg();
    const old = entry('SELECT Id FROM Account', 'Delete', { deleteQuery: "SELECT Id FROM Account WHERE Name = 'Old'" });
    const outcome = await foreseen(target, workspace({ objectSets: [[accounts], [old], [accounts]] }, files));
    expect(countsOf(outcome, 'Account', 3)).to.include({ inserted: 0, unchanged: 2 });
  });
});

describe('a set that comes back to the rows of an earlier one', () => {
  const upsert = (fields: string, externalId = 'Name') =>
    entry(`SELECT ${fields} FROM Account`, 'Upsert', { externalId });
  const phones = { 'Account.csv': lines('Name,Phone,Site', 'Good,1,East') };

  it('is foreseen to find what that one updated', async () => {
    const target = await startOrg();
    target.insert('Account', { Name: 'Good' });
    const sets = [[upsert('Name, Phone')], [upsert('Name, Phone')]];
    const outcome = await foreseen(target, workspace({ objectSets: sets }, phones));
    expect(countsOf(outcome, 'Account', 2)).to.include({ updated: 0, unchanged: 1 });
  });

  it('is foreseen to set the fields that the first left out', async () => {
    const outcome = await foreseen(
      await startOrg(),
      workspace({ objectSets: [[accounts], [upsert('Name, Phone')]] }, phones),
    );
    expect(countsOf(outcome, 'Account', 2)).to.include({ updated: 1 });
  });

  it('is not refused for want of a required parent whose key the earlier set writes', async () => {
    const target = await startOrg({ schema: { Contact: { fields: { AccountId: { required: true } } } } });
    target.insert('Account', { Name: 'Old name', Site: 'East' });
    const plan = { useSeparatedCSVFiles: true, objectSets: [[upsert('Name, Site', 'Site')], [contacts]] };
    const children = { 'objectset_source/object-set-2/Contact.csv': lines('LastName,Account.Name', 'good,Good') };
    await foreseen(target, workspace(plan, { ...phones, ...children }));
    expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['good>Good']);
  });

  it('is refused before any write if the earlier set will make its key ambiguous', async () => {
    const target = await startOrg();
    target.insert('Account', { Name: 'Good' });
    const plan = { useSeparatedCSVFiles: true, objectSets: [[accounts], [upsert('Name, Phone')]] };
    const again = { 'objectset_source/object-set-2/Account.csv': lines('Name,Phone', 'Good,2') };
    refused(await importInto(target, workspace(plan, { ...phones, ...again })), 'AmbiguousKeyError');
    expect(target.count('Account')).to.equal(1);
  });

  it('is foreseen to find a row by a key whose lookup stayed empty', async () => {
    const people = (operation) =>
      entry('SELECT LastName, AccountId FROM Contact', operation, { externalId: 'LastName;Account.Name' });
    const folder = workspace(
      { objectSets: [[people('Insert')], [people('Upsert')]] },
      { 'Contact.csv': lines('LastName,Account.Name,_sets', 'Lee,Nowhere,1', 'Lee,,2') },
    );
    expect(countsOf(await foreseen(await startOrg(), folder), 'Contact', 2)).to.include({ unchanged: 1 });
  });

  it('says what has run and what has failed, if a failed row leaves its key ambiguous', async () => {
    const target = await startOrg();
    target.insert('Account', [{ Name: 'Bad' }, { Name: 'Bad' }]);
    target.validate('Account', ({ Name }) => Name === 'Bad' && 'No bad names');
    const folder = workspace({ objectSets: [[accounts], [upsert('Name')]] }, files);
    expect(refused(await importInto(target, folder), 'AmbiguousKeyError')).to.match(/stopped at set 2[^]*failed-rows/);
    expect(folder.read('reports/failed-rows.csv')).to.include('No bad names');
  });
});

describe('a polymorphic lookup to a custom object of an earlier set', () => {
  it('finds its parent although the two orgs give the object different prefixes', async () => {
    const target = await startOrg({ schema: { Shop__c: {} } });
    const [first, second] = ['z9z000000000001AAA', 'z9z000000000002AAA'];
    const shops = entry('SELECT Name FROM Shop__c');
    const folder = workspace(
      { objectSets: [[shops], [accounts, shops, entry('SELECT Subject, WhatId FROM Task')]] },
      {
        ...files,
        'Shop__c.csv': lines('Id,Name,_sets', `${first},First,1`, `${second},Second,2`),
        'Task.csv': lines('Subject,WhatId', `Call,${first}`),
      },
    );
    await foreseen(target, folder);
    expect(linksOf(target, 'Task', 'WhatId')).to.deep.equal(['Call>First']);
  });
});

describe('namesakes in different sets', () => {
  const [east, west] = ['001000000000001AAA', '001000000000002AAA'];

  it('load separately under Upsert, as they do within a set', async () => {
    const target = await startOrg();
    const set = [entry('SELECT Name, Site FROM Account', 'Upsert')];
    const rows = lines('Id,Name,Site,_sets', `${east},Acme,East,1`, `${west},Acme,West,2`);
    const folder = workspace({ objectSets: [set, set] }, { 'Account.csv': rows });
    await foreseen(target, folder);
    expect(valuesOf(target, 'Account', 'Site')).to.deep.equal(['East', 'West']);
    expect(countsOf(await foreseen(target, folder), 'Account', 2)).to.include({ unchanged: 1 });
  });

  it('are told apart where a shared file without ids has empty columns of another set', async () => {
    const target = await startOrg();
    target.insert('Account', { Name: 'Acme' });
    const folder = workspace(
      { objectSets: [[entry('SELECT Name, Site FROM Account')], [contacts]] },
      {
        'Account.csv': lines('Name,Site', 'Acme,East'),
        'Contact.csv': lines('LastName,Account.Name,Account.Site', 'eastern,Acme,'),
      },
    );
    await foreseen(target, folder);
    expect(target.row(target.rows('Contact')[0].AccountId).Site).to.equal('East');
  });

  it('that failed keep out no children of another row', async () => {
    const target = await startOrg();
    target.validate('Account', () => 'Not yet');
    const folder = workspace(
      { objectSets: [[accounts], [contacts]] },
      {
        'Account.csv': lines('Id,Name,_sets', `${east},Acme,1`, `${west},Acme,2`),
        'Contact.csv': lines('LastName,AccountId', `western,${west}`),
      },
    );
    expect(countsOf(succeeded(await importInto(target, folder), 68), 'Contact', 2)).to.include({ inserted: 1 });
  });

  it('never stand in for a parent that failed', async () => {
    const target = await startOrg();
    target.insert('Account', { Name: 'Acme', Site: 'Theirs' });
    const allow = target.validate('Account', ({ Site }) => Site === 'West' && 'Not yet');
    const folder = workspace(
      { objectSets: [[entry('SELECT Name, Site FROM Account')], [contacts]] },
      {
        'Account.csv': lines('Id,Name,Site', `${east},Acme,East`, `${west},Acme,West`),
        'Contact.csv': lines('LastName,AccountId', `western,${west}`),
      },
    );
    expect(countsOf(succeeded(await importInto(target, folder), 68), 'Contact', 2)).to.include({ skipped: 1 });
    allow();
    succeeded(await importInto(target, folder));
    expect(target.rows('Contact').map(({ AccountId }) => target.row(AccountId).Site)).to.deep.equal(['West']);
  });
});

describe('a refused delete', () => {
  it('reports only the cascades that came about', async () => {
    const target = await startOrg();
    for (const AccountId of target.insert('Account', [{ Name: 'Goes' }, { Name: 'Stays' }]))
      target.insert('Task', { Subject: 'Call', WhoId: target.insert('Contact', { LastName: 'C', AccountId }) });
    target.validateDelete('Account', ({ Name }) => Name === 'Stays' && 'Keep it');
    const outcome = succeeded(await importInto(target, workspace({ objects: [wipe('Account')] }), '--no-prompt'), 68);
    expect(countsOf(outcome, 'Account')).to.include({ read: 2, deleted: 1, failed: 1 });
    expect(outcome.result.sets[0].cascades).to.deep.equal([
      { object: 'Contact', rows: 1 },
      { object: 'Task', rows: 1 },
    ]);
  });
});
