import { expect } from 'chai';
import { spawnSubset, startOrg, workspace } from '../support/index.ts';
import { countsOf, entry, importInto, lines, refused, succeeded } from './imports.ts';

describe('the check before an import', () => {
  it('names a field that the target hides before the load begins', async () => {
    const org = await startOrg({ schema: { Contact: { fields: { Grade__c: { type: 'string', hidden: true } } } } });
    const { dir } = workspace(
      { objects: [entry('SELECT LastName, Grade__c FROM Contact')] },
      { 'Contact.csv': lines('LastName,Grade__c', 'Ada,Gold') },
    );
    const { child, done } = spawnSubset('import', ['-o', org.username, '-d', dir]);
    const warned = new Promise((resolve) => child.stderr.on('data', (text) => text.includes('Grade__c') && resolve()));
    // The org holds the insert back until the warning has been printed.
    org.onRequest(({ isWrite }) => isWrite && warned);
    const { status, stderr } = await done;
    expect([status, org.count('Contact')]).to.deep.equal([0, 1]);
    expect(stderr.match(/Grade__c/g)).to.have.length(1);
  });

  it("warns of a task's subject that is too long, as of any other text", async () => {
    const org = await startOrg();
    const folder = workspace(
      { objects: [entry('SELECT Subject FROM Task')] },
      { 'Task.csv': lines('Subject', 'x'.repeat(256)) },
    );
    const { warnings, result } = succeeded(await importInto(org, folder), 68);
    expect(result.failures[0].error).to.include('STRING_TOO_LONG');
    expect(warnings.join()).to.include('[tooLong]');
  });

  it('does not warn of the links that an unreadable file seems to lack', async () => {
    const folder = workspace(
      { objects: [entry('SELECT Name FROM Account'), entry('SELECT LastName, AccountId FROM Contact')] },
      { 'Account.csv': lines('Id,Name', 'a1,"Harbor'), 'Contact.csv': lines('LastName,AccountId', 'Ada,a1') },
    );
    const { error, warnings } = await importInto(await startOrg(), folder, '--dry-run');
    expect(error.message).to.include('Account.csv');
    expect(warnings).to.deep.equal([]);
  });

  it('refuses to delete for a load whose object is misspelt', async () => {
    const org = await startOrg();
    org.insert('Account', { Name: 'Kept' });
    const folder = workspace(
      { objectSets: [[entry('SELECT Id FROM Account', 'DeleteHierarchy')], [entry('SELECT Name FROM Acount')]] },
      { 'Account.csv': lines('Name', 'New') },
    );
    expect(refused(await importInto(org, folder, '--no-prompt'), 'UnknownAfterDeleteError')).to.include('Acount');
    expect(org.count('Account')).to.equal(1);
  });

  for (const [key, value, error] of [
    ['deleteQuery', "SELECT Id FROM Account WHERE Industy = 'Energy'", 'DeleteQueryRejectedError'],
    ['setAfterChildren', { Industy: 'Energy' }, 'CannotHoldBackError'],
  ] as const) {
    it(`gives the nearest names for an unknown field in ${key}`, async () => {
      const folder = workspace(
        { objects: [entry('SELECT Name FROM Account', 'Insert', { deleteOldData: true, [key]: value })] },
        { 'Account.csv': lines('Name', 'New') },
      );
      expect(refused(await importInto(await startOrg(), folder, '--no-prompt'), error)).to.match(/earest.* Industry/);
    });
  }

  it('knows a row with no id again, with spaces round its cells and remarks beside it', async () => {
    const org = await startOrg();
    const folder = workspace(
      { objects: [entry('SELECT LastName FROM Contact')] },
      { 'Contact.csv': lines('LastName', 'Ada') },
    );
    succeeded(await importInto(org, folder));
    folder.write('Contact.csv', lines('LastName,My note', '"Ada ",checked'));
    expect(countsOf(succeeded(await importInto(org, folder)), 'Contact')).to.include({ unchanged: 1, inserted: 0 });
  });
});
