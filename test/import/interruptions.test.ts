import { expect } from 'chai';
import { startOrg, subset, workspace, subsetOnFullDisk } from '../support/index.ts';
import { countsOf, entry, importInto, lines, linksOf, refused, succeeded, valuesOf, wipe } from './imports.ts';

const accounts = entry('SELECT Name FROM Account');
const contacts = entry('SELECT LastName, AccountId FROM Contact');
const cases = entry('SELECT Subject, ContactId FROM Case');
const files = {
  'Account.csv': lines('Id,Name', 'a1,A', 'a2,B'),
  'Contact.csv': lines('Id,LastName,AccountId', 'c1,a,a1', 'c2,b,a2'),
  'Case.csv': lines('Id,Subject,ContactId', 'k1,First,c2'),
};
const fillUpAt = (org, object) => org.fault({ kind: 'storage-full', when: (request) => request.object === object });
const undo = (org, folder, ...flags) => subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt', ...flags);

describe('a job that stopped', () => {
  it('counts the sets that it had finished as unchanged, and links later rows to theirs', async () => {
    const target = await startOrg();
    const folder = workspace({ objectSets: [[accounts, contacts], [wipe('Lead')], [cases]] }, files);
    fillUpAt(target, 'Case');
    refused(await importInto(target, folder), 'StorageFullError');
    const outcome = succeeded(await importInto(target, folder));
    expect(countsOf(outcome, 'Contact')).to.include({ read: 2, unchanged: 2 });
    expect([target.count('Contact'), linksOf(target, 'Case', 'ContactId')]).to.deep.equal([2, ['First>b']]);
  });

  it('in a delete takes the children that its rows have gained since', async () => {
    const target = await startOrg();
    const AccountId = target.insert('Account', { Name: 'Old' });
    const folder = workspace({ objectSets: [[wipe('Account'), wipe('Case', { master: false })], [accounts]] }, files);
    const allow = target.validateDelete('Account', () => 'Not yet');
    refused(await importInto(target, folder, '--no-prompt'), 'DeleteFailedError');
    allow();
    target.insert('Case', [{ Subject: 'Gained', AccountId }, { Subject: 'Stays' }]);
    succeeded(await importInto(target, folder, '--no-prompt'));
    expect([valuesOf(target, 'Account'), valuesOf(target, 'Case', 'Subject')]).to.deep.equal([['A', 'B'], ['Stays']]);
  });

  it('can be undone although a trigger changed its rows', async () => {
    const target = await startOrg();
    target.trigger('Account', (row) => void (row.Name = `${row.Name} Ltd`));
    const folder = workspace({ objects: [accounts, contacts] }, files);
    fillUpAt(target, 'Contact');
    refused(await importInto(target, folder), 'StorageFullError');
    succeeded(await undo(target, folder));
    expect(target.count('Account')).to.equal(0);
  });

  it('and went on is undone but for what someone changed in between', async () => {
    const target = await startOrg();
    const folder = workspace({ objects: [accounts, contacts] }, files);
    fillUpAt(target, 'Contact');
    refused(await importInto(target, folder), 'StorageFullError');
    const [A, B] = ['A', 'B'].map((name) => target.rows('Account').find(({ Name }) => Name === name).Id);
    target.seed('Account', { Id: A, Phone: 'theirs', LastModifiedDate: '2090-01-01T00:00:00.000+0000' });
    const rollUp = { Id: B, LastModifiedDate: '2090-01-02T00:00:00.000+0000' };
    target.onRequest(
      ({ isWrite, object }) =>
        isWrite && object === 'Contact' && !target.count('Contact') && target.seed('Account', rollUp),
    );
    succeeded(await importInto(target, folder));
    succeeded(await undo(target, folder));
    expect([valuesOf(target, 'Account'), target.count('Contact')]).to.deep.equal([['A'], 0]);
  });
});

describe('a disk that fills up', () => {
  it('at any write stops the job, which the same command then finishes', async () => {
    const target = await startOrg();
    let stops = 0;
    for (let at = 1, full = true; full; at += 3) {
      const folder = workspace({ objectSets: [[wipe('Account')], [accounts, contacts]] }, files);
      const outcome = await subsetOnFullDisk(at, 'import', '-o', target.username, '-d', folder.dir, '--no-prompt');
      if ((full = outcome.status !== 0)) {
        stops++;
        refused(outcome, 'DiskFullError');
        succeeded(await importInto(target, folder, '--no-prompt'));
      }
      expect([target.count('Account'), linksOf(target, 'Contact', 'AccountId')]).to.deep.equal([2, ['a>A', 'b>B']]);
    }
    expect(stops).to.be.above(5);
  });
});

describe('an org-to-org job', () => {
  it('goes on with the rows that it began with, and so deletes from the source only what it copied', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    source.insert('Lead', { LastName: 'Copied', Company: 'C' });
    source.insert('Account', { Name: 'A' });
    const leads = 'SELECT LastName, Company FROM Lead';
    const folder = workspace({
      objectSets: [[entry(leads)], [wipe('Case')], [accounts], [entry(leads, 'DeleteSource')]],
    });
    const flags = ['--source-org', source.username, '--delete-source', '--no-prompt'];
    fillUpAt(target, 'Account');
    refused(await importInto(target, folder, ...flags), 'StorageFullError');
    source.insert('Lead', { LastName: 'Newer', Company: 'C' });
    expect(succeeded(await importInto(target, folder, ...flags)).result.resumed).to.equal(true);
    expect([valuesOf(target, 'Lead'), valuesOf(source, 'Lead')]).to.deep.equal([['Copied'], ['Newer']]);
    expect(folder.list().filter((name) => name.includes('transfer'))).to.deep.equal([]);
  });

  it('is not refused because another job in the folder once read from its target', async () => {
    const [one, other] = [await startOrg(), await startOrg()];
    one.insert('Account', { Name: 'A' });
    const folder = workspace({ objectSets: [[wipe('Account')], [accounts]] });
    succeeded(await subset('export', '-o', one.username, '-d', folder.dir));
    succeeded(await importInto(other, folder, '--source-org', one.username));
    succeeded(await importInto(one, folder, '--source-org', other.username, '--no-prompt'));
    expect(valuesOf(one, 'Account')).to.deep.equal(['A']);
  });

  it('into its own source needs that org’s id to be undone too', async () => {
    const org = await startOrg();
    org.insert('Account', { Name: 'A' });
    const folder = workspace({ objects: [accounts] });
    succeeded(await importInto(org, folder, '--source-org', org.username, '--allow-org', org.id));
    refused(await undo(org, folder), 'SourceOrgError');
    succeeded(await undo(org, folder, '--allow-org', org.id));
    expect(org.count('Account')).to.equal(1);
  });
});
