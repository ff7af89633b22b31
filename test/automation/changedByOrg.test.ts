import { expect } from 'chai';
import { countsOf, entry, importInto, lines, succeeded, valuesOf } from '../import/imports.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

const verify = (org, folder) => subset('verify', '-o', org.username, '-d', folder.dir);
const listed = ({ result }) =>
  result.differences.map(({ row, kind, field, expected, actual }) => `${row} ${kind} ${field} ${expected}>${actual}`);
const accountNamed = (org, name) => org.rows('Account').find(({ Name }) => Name === name);

describe('a trigger that rewrites a phone number and fills an empty fax', () => {
  const CHANGES = ['Harbor changedByOrg Phone 1>+44 1', 'Harbor changedByOrg Fax null>none'];

  async function prepared(operation = 'Upsert', settings = {}) {
    const org = await startOrg();
    const run = (row) => {
      if (row.Name === 'Harbor')
        Object.assign(row, { Phone: row.Phone.replace(/^(?!\+)/, '+44 '), Fax: row.Fax ?? 'none' });
    };
    const trigger = org.addTrigger({ object: 'Account', name: 'Tidy', run });
    const folder = workspace(
      { objects: [entry('SELECT Name, Phone, Fax, Site FROM Account', operation)], ...settings },
      { 'Account.csv': rowsWith('1') },
    );
    return { org, folder, trigger };
  }
  const rowsWith = (phone, site = '') =>
    lines('Id,Name,Phone,Fax,Site', `001000000000001AAA,Harbor,${phone},,${site}`, '001000000000002AAA,Pier,2,,');

  async function loaded(...args) {
    const world = await prepared(...args);
    succeeded(await importInto(world.org, world.folder));
    return world;
  }

  for (const [name, operation, settings] of [
    ['Insert', 'Insert'],
    ['Upsert', 'Upsert'],
    ['Upsert through Bulk', 'Upsert', { bulkThreshold: 1 }],
  ] as const) {
    it(`is listed and no failure, also after another import, which sends nothing: ${name}`, async () => {
      const { org, folder } = await loaded(operation, settings);
      const outcome = succeeded(await verify(org, folder));
      expect(listed(outcome)).to.have.members(CHANGES);
      expect(outcome.result).to.include({ total: 0, changedByOrg: 2 });
      const { writes } = org;
      expect(countsOf(succeeded(await importInto(org, folder)), 'Account').unchanged).to.equal(2);
      expect(org.writes).to.equal(writes);
      expect(listed(succeeded(await verify(org, folder)))).to.have.members(CHANGES);
    });

    it(`does not hide a person's later edit, or a change in the file: ${name}`, async () => {
      const { org, folder } = await loaded(operation, settings);
      org.update('Account', { Id: accountNamed(org, 'Harbor').Id, Fax: 'theirs' });
      folder.write('Account.csv', rowsWith('7'));
      const differences = listed(succeeded(await verify(org, folder), 1));
      expect(differences).to.have.members(['Harbor value Phone 7>+44 1', 'Harbor value Fax null>theirs']);
    });
  }

  it('is noted for an update too, in the fields that were sent and in the others', async () => {
    const { org, folder } = await prepared();
    org.seed('Account', { Name: 'Harbor', Phone: 'old' });
    succeeded(await importInto(org, folder));
    folder.write('Account.csv', rowsWith('1', 'North'));
    succeeded(await importInto(org, folder));
    expect(listed(succeeded(await verify(org, folder)))).to.have.members(CHANGES);
  });

  it('is noted by a run that resumes a killed one', async () => {
    const { org, folder } = await prepared('Insert');
    const { child, done } = spawnSubset('import', ['-o', org.username, '-d', folder.dir]);
    const stop = org.onRequest(({ isWrite }) => !isWrite && org.writes > 0 && child.kill('SIGKILL') && done);
    expect((await done).signal).to.equal('SIGKILL');
    stop();
    succeeded(await importInto(org, folder));
    expect(listed(succeeded(await verify(org, folder)))).to.have.members(CHANGES);
  });

  it("gives way to the file's values once automation is paused", async () => {
    const { org, folder } = await loaded();
    const notesOf = async (...flags) =>
      succeeded(await importInto(org, folder, ...flags)).warnings.filter((text) =>
        text.startsWith('[valuesSentAgain]'),
      );
    expect(await notesOf()).to.deep.equal([]);
    expect((await notesOf('--pause-automation', '--dry-run')).join()).to.include('Account.Fax, Account.Phone');
    expect(await notesOf('--pause-automation')).to.have.length(1);
    expect(accountNamed(org, 'Harbor')).to.include({ Phone: '1', Fax: null });
    expect(await notesOf('--pause-automation')).to.deep.equal([]);
    expect(listed(succeeded(await verify(org, folder)))).to.deep.equal([]);
  });

  it('gives way to them with --restart, if the trigger is gone', async () => {
    const { org, folder, trigger } = await loaded();
    trigger.remove();
    succeeded(await importInto(org, folder, '--restart'));
    expect(accountNamed(org, 'Harbor')).to.include({ Phone: '1', Fax: null });
  });

  it('is shown to people, with the way to load the values as they are', async () => {
    const { org, folder } = await loaded();
    const { status, stdout } = await spawnSubset('verify', ['-o', org.username, '-d', folder.dir]).done;
    expect(status).to.equal(0);
    expect(stdout).to.match(/Harbor\W+changedByOrg\W+Phone/);
    expect(stdout)
      .to.include('changed 2 values during the import')
      .and.include('Otherwise, the org matches the files.');
  });
});

describe('an update that the org did not save', () => {
  it('stays a difference, and is sent again', async () => {
    const org = await startOrg();
    org.insert('Account', { Name: 'Harbor', Phone: 'old' });
    const plan = { objects: [entry('SELECT Name, Phone FROM Account', 'Upsert')] };
    const folder = workspace(plan, { 'Account.csv': lines('Name,Phone', 'Harbor,1') });
    const allow = org.validate('Account', () => 'No');
    succeeded(await importInto(org, folder), 68);
    expect(listed(succeeded(await verify(org, folder), 1))).to.deep.equal(['Harbor value Phone 1>old']);
    allow();
    succeeded(await importInto(org, folder));
    expect(valuesOf(org, 'Account', 'Phone')).to.deep.equal(['1']);
  });
});

describe('a trigger that counts contacts on their account', () => {
  it('is no failure for an account that the import did not write', async () => {
    const org = await startOrg();
    org.insert('Account', { Name: 'Harbor', NumberOfEmployees: 0 });
    const run = ({ AccountId }) => org.update('Account', { Id: AccountId, NumberOfEmployees: org.count('Contact') });
    org.addTrigger({ object: 'Contact', name: 'Count', timing: 'after', run });
    const folder = workspace(
      {
        objects: [
          entry('SELECT Name, NumberOfEmployees FROM Account', 'Upsert'),
          entry('SELECT LastName, AccountId FROM Contact'),
        ],
      },
      {
        'Account.csv': lines('Id,Name,NumberOfEmployees', 'a1,Harbor,0'),
        'Contact.csv': lines('LastName,AccountId', 'Ames,a1'),
      },
    );
    succeeded(await importInto(org, folder));
    expect(listed(succeeded(await verify(org, folder)))).to.deep.equal(['Harbor changedByOrg NumberOfEmployees 0>1']);
  });
});

describe('a nightly refresh of an org whose trigger adds a task to each account that is saved', () => {
  const wipe = (object) => entry(`SELECT Id FROM ${object}`, 'Delete');
  const plans = {
    'replaces the accounts': [[wipe('Task'), wipe('Account')], [entry('SELECT Name, Phone FROM Account')]],
    'updates the accounts': [[wipe('Task')], [entry('SELECT Name, Phone FROM Account', 'Upsert')]],
  };
  for (const [name, objectSets] of Object.entries(plans)) {
    it(`ends green each night, and still sees a task that someone adds, if it ${name}`, async () => {
      const org = await startOrg();
      const run = ({ Id }) => org.insert('Task', { Subject: 'Review', WhatId: Id });
      org.addTrigger({ object: 'Account', name: 'AddTask', timing: 'after', run });
      const folder = workspace({ objectSets });
      for (const night of [1, 2]) {
        folder.write('Account.csv', lines('Name,Phone', `Harbor,${night}`));
        succeeded(await importInto(org, folder, '--no-prompt'));
        expect(org.count('Task')).to.equal(1);
        expect(listed(succeeded(await verify(org, folder)))).to.deep.equal([]);
      }
      const theirs = org.insert('Task', { Subject: 'Review', WhatId: org.rows('Account')[0].Id });
      const { differences } = succeeded(await verify(org, folder), 1).result;
      expect(differences.map(({ kind, targetId }) => [kind, targetId])).to.deep.equal([['extra', theirs]]);
    });
  }
});
