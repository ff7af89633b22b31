import { expect } from 'chai';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';
import { countsOf, entry, importInto, lines, refused, succeeded, valuesOf } from './imports.ts';

const wipe = (query, more = {}) => entry(query, 'DeleteHierarchy', more);
const schema = {
  Quote__c: {
    fields: {
      Key__c: 'string',
      Account__c: { type: 'reference', to: 'Account' },
      Parent__c: { type: 'reference', to: 'Quote__c', restrict: true },
    },
  },
};

async function orgWithTwoAccounts(options = {}) {
  const org = await startOrg({ schema, ...options });
  const accounts = org.insert('Account', [{ Name: 'A1' }, { Name: 'A2' }]);
  org.insert('Opportunity', {
    Name: 'Deal',
    AccountId: accounts[0],
    StageName: 'Prospecting',
    CloseDate: '2030-01-01',
  });
  org.insert(
    'Quote__c',
    [1, 2, 3, 4].map((n) => ({ Key__c: `Q${n}`, Account__c: accounts[n > 2 ? 1 : 0] })),
  );
  return Object.assign(org, { accounts });
}

describe('a refresh job', () => {
  const deletes = [wipe('SELECT Id FROM Account'), wipe('SELECT Id FROM Opportunity')];
  const inserts = [entry('SELECT Name FROM Account LIMIT 1')];
  const shapes = {
    'two object sets': { objectSets: [{ objects: deletes }, { objects: inserts }] },
    'objects and one set': { objects: deletes, objectSets: [{ objects: inserts }] },
  };

  for (const [shape, plan] of Object.entries(shapes)) {
    for (const useSeparatedCSVFiles of [false, true]) {
      it(`leaves one Account and no Opportunity, each time: ${shape}, ${useSeparatedCSVFiles ? 'separated' : 'shared'} files`, async () => {
        const [source, target] = [await startOrg(), await orgWithTwoAccounts()];
        source.insert('Account', [{ Name: 'New' }, { Name: 'Newer' }]);
        const folder = workspace({ ...plan, useSeparatedCSVFiles });
        succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
        for (const deleted of [2, 1]) {
          const outcome = succeeded(await importInto(target, folder, '--no-prompt'));
          expect(countsOf(outcome, 'Account')).to.include({ deleted });
          expect(countsOf(outcome, 'Account', 2)).to.include({ read: 1, inserted: 1 });
          expect([valuesOf(target, 'Account'), target.count('Opportunity')]).to.deep.equal([['New'], 0]);
        }
        succeeded(await subset('verify', '-o', target.username, '-d', folder.dir));
      });
    }
  }

  it('deletes nothing when the file that should refill the object is missing', async () => {
    const target = await orgWithTwoAccounts();
    expect(
      refused(await importInto(target, workspace(shapes['two object sets']), '--no-prompt'), 'FileMissingError'),
    ).to.include('Account');
    expect(target.writes).to.equal(0);
  });

  it('reports the faults of later sets together, before the first delete', async () => {
    const target = await orgWithTwoAccounts();
    const plan = {
      objectSets: [
        deletes,
        [entry('SELECT FirstName FROM Contact'), entry('SELECT Name, NumberOfEmployees FROM Account')],
      ],
    };
    const folder = workspace(plan, {
      'Contact.csv': lines('FirstName', 'Al'),
      'Account.csv': lines('Name,NumberOfEmployees', 'A,many'),
    });
    const text = refused(await importInto(target, folder, '--no-prompt'), 'SeveralProblemsError');
    expect(text).to.include('LastName').and.to.include('many');
    expect(target.writes).to.equal(0);
  });

  it('shows its counts, cascades included, and with no terminal needs --no-prompt', async () => {
    const target = await orgWithTwoAccounts();
    const folder = workspace({ objects: [deletes[0]] });
    const { status, stdout, stderr } = await spawnSubset('import', ['-o', target.username, '-d', folder.dir]).done;
    expect(status).to.equal(1);
    expect(stdout).to.match(/Opportunity\W+1\W+cascade/);
    expect(stderr).to.include('2 Account, 1 Opportunity by cascade').and.to.include('--no-prompt');
    const dry = succeeded(await importInto(target, folder, '--dry-run'));
    expect(dry.result.sets[0].cascades).to.deep.equal([{ object: 'Opportunity', rows: 1 }]);
    expect(countsOf(dry, 'Account').deleted).to.equal(2);
    expect(target.writes).to.equal(0);
  });

  it('stops at a refused delete, and goes on from it once the cause is gone', async () => {
    const target = await orgWithTwoAccounts();
    const folder = workspace(shapes['two object sets'], { 'Account.csv': lines('Name', 'New') });
    const allow = target.validateDelete('Account', ({ Name }) => Name === 'A2' && 'Keep A2');
    expect(refused(await importInto(target, folder, '--no-prompt'), 'DeleteFailedError')).to.include('Keep A2');
    expect(valuesOf(target, 'Account')).to.include('A2').and.not.to.include('New');
    allow();
    succeeded(await importInto(target, folder, '--no-prompt'));
    expect(valuesOf(target, 'Account')).to.deep.equal(['New']);
  });

  it('runs no delete after a failed row', async () => {
    const target = await orgWithTwoAccounts();
    target.validate('Contact', () => 'No contacts');
    const folder = workspace(
      { objectSets: [[entry('SELECT LastName FROM Contact')], deletes] },
      { 'Contact.csv': lines('LastName', 'C') },
    );
    const outcome = succeeded(await importInto(target, folder, '--no-prompt'), 68);
    expect(countsOf(outcome, 'Account', 2).deleted).to.equal(0);
    expect(target.count('Account')).to.equal(2);
  });
});

describe('a delete', () => {
  const children = wipe('SELECT Id FROM Quote__c', { master: false });

  it('takes only the children of the filtered rows, children first', async () => {
    const target = await orgWithTwoAccounts();
    succeeded(
      await importInto(
        target,
        workspace({ objects: [wipe("SELECT Id FROM Account WHERE Name = 'A1'"), children] }),
        '--no-prompt',
      ),
    );
    expect([valuesOf(target, 'Account'), valuesOf(target, 'Quote__c', 'Key__c')]).to.deep.equal([['A2'], ['Q3', 'Q4']]);
    expect(target.requests.filter(({ isWrite }) => isWrite).map(({ object }) => object)).to.deep.equal([
      'Quote__c',
      'Account',
    ]);
  });

  it('deletes nothing when its filter matches nothing, and never spreads up to parents', async () => {
    const target = await orgWithTwoAccounts();
    succeeded(
      await importInto(target, workspace({ objects: [wipe("SELECT Id FROM Account WHERE Name = 'None'"), children] })),
    );
    expect(target.writes).to.equal(0);
    const upward = [wipe('SELECT Id FROM Quote__c'), wipe('SELECT Id FROM Account', { master: false })];
    succeeded(await importInto(target, workspace({ objects: upward }), '--no-prompt'));
    expect([target.count('Account'), target.count('Quote__c')]).to.deep.equal([2, 0]);
  });

  it('is refused beside criteria or exclusions that would not limit it', async () => {
    const org = await startOrg();
    org.insert('Account', [{ Name: 'Picked' }, { Name: 'Other' }]);
    const rows = { object: 'Account', where: "Name = 'Picked'" };
    const objects = [entry('SELECT Id FROM Account', 'DeleteHierarchy'), entry('SELECT Id FROM Lead', 'Readonly')];
    for (const subset of [{ criteria: [rows] }, { criteria: [{ object: 'Lead' }], exclude: [rows] }]) {
      const outcome = await importInto(org, workspace({ objects, subset }), '--no-prompt');
      expect(refused(outcome, 'SubsetOnDeleteError')).to.include('what subset says of Account would not limit that');
    }
    expect(org.count('Account')).to.equal(2);
  });

  it('takes a tree within one object from the leaves up', async () => {
    const target = await startOrg({ schema });
    let Parent__c = null;
    for (let depth = 0; depth < 5; depth++) Parent__c = target.insert('Quote__c', { Parent__c });
    const outcome = succeeded(
      await importInto(target, workspace({ objects: [wipe('SELECT Id FROM Quote__c')] }), '--no-prompt'),
    );
    expect([countsOf(outcome, 'Quote__c').deleted, target.count('Quote__c'), target.writes]).to.deep.equal([5, 0, 5]);
  });

  it('by key takes only the rows of the file, and none for a missing or empty file', async () => {
    const target = await orgWithTwoAccounts();
    const folder = workspace({ objects: [wipe('SELECT Key__c FROM Quote__c', { externalId: 'Key__c' })] });
    succeeded(await importInto(target, folder, '--no-prompt'));
    folder.write('Quote__c.csv', lines('Key__c'));
    succeeded(await importInto(target, folder, '--no-prompt'));
    expect(target.writes).to.equal(0);
    folder.write('Quote__c.csv', lines('Key__c', 'Q1', 'Q9'));
    expect(countsOf(succeeded(await importInto(target, folder, '--no-prompt')), 'Quote__c')).to.include({
      read: 2,
      deleted: 1,
      skipped: 1,
    });
    expect(valuesOf(target, 'Quote__c', 'Key__c')).to.deep.equal(['Q2', 'Q3', 'Q4']);
  });

  it('is refused where unlisted rows would block it, with the entries to add, which then work', async () => {
    const target = await orgWithTwoAccounts();
    target.insert('Case', [
      {
        Subject: 'Through a contact',
        ContactId: target.insert('Contact', { LastName: 'C', AccountId: target.accounts[0] }),
      },
      { Subject: 'Stays', AccountId: target.accounts[1] },
    ]);
    const objects = [wipe("SELECT Id FROM Account WHERE Name = 'A1'")];
    const text = refused(await importInto(target, workspace({ objects }), '--no-prompt'), 'DeleteBlockedError');
    expect(target.writes).to.equal(0);
    succeeded(
      await importInto(target, workspace({ objects: [...objects, JSON.parse(/\{.*\}/.exec(text)[0])] }), '--no-prompt'),
    );
    expect([valuesOf(target, 'Account'), valuesOf(target, 'Case', 'Subject')]).to.deep.equal([['A2'], ['Stays']]);
  });

  it('of old data takes what deleteQuery selects, and then loads', async () => {
    const target = await orgWithTwoAccounts();
    const more = {
      deleteOldData: true,
      deleteQuery: "SELECT Id FROM Quote__c WHERE Key__c < 'Q3'",
      externalId: 'Key__c',
    };
    const folder = workspace(
      { objects: [entry('SELECT Key__c FROM Quote__c', 'Upsert', more)] },
      { 'Quote__c.csv': lines('Key__c', 'Q1', 'Q4') },
    );
    const outcome = succeeded(await importInto(target, folder, '--no-prompt'));
    expect(countsOf(outcome, 'Quote__c')).to.include({ read: 2, deleted: 2, inserted: 1, unchanged: 1 });
    expect(valuesOf(target, 'Quote__c', 'Key__c')).to.deep.equal(['Q1', 'Q3', 'Q4']);
  });

  it('with a query that the org rejects names the entry', async () => {
    const target = await orgWithTwoAccounts();
    const folder = workspace({ objects: [entry('SELECT Id FROM Account WHERE Nope__c = 1', 'Delete')] });
    expect(refused(await importInto(target, folder, '--no-prompt'), 'DeleteQueryRejectedError'))
      .to.include('objects[0]')
      .and.to.include('Nope__c');
  });

  it('that is hard skips the recycle bin, and without the permission changes nothing', async () => {
    const plan = {
      objects: [entry('SELECT Id FROM Opportunity', 'Delete')],
      objectSets: [[entry('SELECT Id FROM Quote__c', 'HardDelete')]],
    };
    const denied = await orgWithTwoAccounts();
    expect((await importInto(denied, workspace(plan), '--no-prompt')).status).to.equal(1);
    expect(denied.writes).to.equal(0);
    const target = await orgWithTwoAccounts({ features: { hardDelete: true } });
    succeeded(await importInto(target, workspace(plan), '--no-prompt'));
    expect(target.query('SELECT Id FROM Quote__c', { all: true })).to.deep.equal([]);
    expect(target.query('SELECT IsDeleted FROM Opportunity', { all: true })).to.deep.equal([{ IsDeleted: true }]);
  });

  it('from the source needs its own flag', async () => {
    const [source, target] = [await orgWithTwoAccounts(), await startOrg({ schema })];
    const folder = workspace({ objects: [entry("SELECT Key__c FROM Quote__c WHERE Key__c = 'Q1'", 'DeleteSource')] });
    const flags = ['--source-org', source.username, '--no-prompt'];
    expect(refused(await importInto(target, folder, ...flags), 'DeleteSourceNotAskedError')).to.include(
      '--delete-source',
    );
    succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
    expect(source.writes).to.equal(0);
    expect(
      countsOf(succeeded(await importInto(target, folder, ...flags, '--delete-source')), 'Quote__c').deleted,
    ).to.equal(1);
    expect([valuesOf(source, 'Quote__c', 'Key__c'), target.writes]).to.deep.equal([['Q2', 'Q3', 'Q4'], 0]);
  });
});
