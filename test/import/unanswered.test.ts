import { expect } from 'chai';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';
import { deleteNamedDuplicates } from './duplicates.ts';
import { countsOf, entry, importInto, lines, linksOf, refused, succeeded, valuesOf } from './imports.ts';

const objects = [entry('SELECT Name, Phone FROM Account'), entry('SELECT LastName, AccountId FROM Contact')];
const files = {
  'Account.csv': lines('Name,Phone', 'A,1', 'B,2', 'C,3'),
  'Contact.csv': lines('LastName,Account.Name', 'a,A', 'b,B', 'c,C'),
};
const threeFamilies = (plan = { objects }) => workspace(plan, files);
const accountInsert = ({ operation, object }) => operation === 'insert' && object === 'Account';
const LINKED = ['a>A', 'b>B', 'c>C'];

describe('an insert with no response', () => {
  it('is recognised although a trigger changed its values', async () => {
    const target = await startOrg();
    target.trigger('Account', (row) => Object.assign(row, { Name: `${row.Name} Ltd`, Phone: `+44 ${row.Phone}` }));
    target.fault({ kind: 'drop-after-commit', when: accountInsert });
    expect(countsOf(succeeded(await importInto(target, threeFamilies())), 'Account').inserted).to.equal(3);
    expect([target.count('Account'), linksOf(target, 'Contact', 'AccountId')]).to.deep.equal([
      3,
      LINKED.map((link) => `${link} Ltd`),
    ]);
  });

  it('does not take an older record for its own', async () => {
    const target = await startOrg();
    const older = target.insert('Account', { Name: 'A', Phone: '1' });
    target.fault({ kind: 'drop-before-commit', when: accountInsert });
    succeeded(await importInto(target, threeFamilies()));
    expect(valuesOf(target, 'Account')).to.deep.equal(['A', 'A', 'B', 'C']);
    expect(valuesOf(target, 'Contact', 'AccountId')).not.to.include(older);
  });

  it('passes over what another user creates meanwhile', async () => {
    const target = await startOrg();
    const CreatedById = target.seed('User', { LastName: 'Other', Username: 'other@example.com' });
    target.onRequest(
      (request) =>
        accountInsert(request) &&
        !target.count('Account') &&
        target.seed('Account', { Name: 'A', Phone: '1', CreatedById }),
    );
    target.fault({ kind: 'drop-after-commit', when: accountInsert });
    succeeded(await importInto(target, threeFamilies()));
    expect(valuesOf(target, 'Account')).to.deep.equal(['A', 'A', 'B', 'C']);
  });

  it('that is saved after its rows went again is named', async () => {
    const target = await startOrg();
    const fault = target.fault({ kind: 'late-commit', when: accountInsert });
    target.onRequest(({ object }) => object === 'Contact' && fault.release());
    deleteNamedDuplicates(target, await importInto(target, threeFamilies()), 3);
    expect([target.count('Account'), linksOf(target, 'Contact', 'AccountId')]).to.deep.equal([3, LINKED]);
  });

  it('that is saved after the job ended is named by the next run', async () => {
    const target = await startOrg();
    const fault = target.fault({ kind: 'late-commit', when: accountInsert });
    const folder = threeFamilies();
    succeeded(await importInto(target, folder));
    await fault.release();
    deleteNamedDuplicates(target, await importInto(target, folder), 3);
    succeeded(await importInto(target, folder));
    expect([target.count('Account'), linksOf(target, 'Contact', 'AccountId')]).to.deep.equal([3, LINKED]);
  });

  it('that is saved just before its rows go again is not failed by a unique field', async () => {
    const target = await startOrg({ schema: { Account: { fields: { Phone: { type: 'string', unique: true } } } } });
    const fault = target.fault({ kind: 'late-commit', when: accountInsert });
    target.onRequest(
      (request) => accountInsert(request) && fault.fired && !fault.requests.includes(request) && fault.release(),
    );
    succeeded(await importInto(target, threeFamilies()));
    expect([target.count('Account'), linksOf(target, 'Contact', 'AccountId')]).to.deep.equal([3, LINKED]);
  });

  it('stops and names the records that it cannot recognise, until they are dealt with', async () => {
    const target = await startOrg();
    const stopScrambling = target.trigger('Account', (row) => Object.assign(row, { Name: 'Scrambled', Phone: null }));
    target.fault({ kind: 'drop-after-commit', when: accountInsert });
    const folder = threeFamilies();
    const text = refused(await importInto(target, folder), 'UnknownRowsError');
    const landed = valuesOf(target, 'Account', 'Id');
    for (const part of ['3 Account rows', 'line 2 (A)', ...landed]) expect(text).to.include(part);
    refused(await importInto(target, folder), 'UnknownRowsError');
    expect(target.count('Account')).to.equal(3);

    stopScrambling();
    target.delete(landed);
    succeeded(await importInto(target, folder));
    expect([target.count('Account'), linksOf(target, 'Contact', 'AccountId')]).to.deep.equal([3, LINKED]);
  });

  it('goes again with --resend-unknown, and leaves the record that was someone else’s', async () => {
    const target = await startOrg();
    target.onRequest(
      (request) =>
        accountInsert(request) && !target.count('Account') && target.insert('Account', { Name: 'A', Phone: '1' }),
    );
    target.fault({ kind: 'drop-after-commit', when: accountInsert });
    const folder = threeFamilies();
    expect(refused(await importInto(target, folder), 'UnknownRowsError')).to.include('1 Account row is');
    const [theirs, ours] = target.rows('Account').filter(({ Name }) => Name === 'A');
    target.delete(ours.Id);
    succeeded(await importInto(target, folder, '--resend-unknown'));
    expect([valuesOf(target, 'Account'), linksOf(target, 'Contact', 'AccountId')]).to.deep.equal([
      ['A', 'A', 'B', 'C'],
      LINKED,
    ]);
    expect(valuesOf(target, 'Contact', 'AccountId')).not.to.include(theirs.Id);
  });

  it('is given up after a bounded number of tries', async () => {
    const target = await startOrg();
    const fault = target.fault({ kind: 'drop-before-commit', when: accountInsert, times: Infinity });
    const folder = threeFamilies();
    refused(await importInto(target, folder), 'KeepsGoingUnansweredError');
    expect(fault.fired).to.equal(6);
    fault.clear();
    succeeded(await importInto(target, folder));
    expect(target.count('Account')).to.equal(3);
  });
});

describe('an interrupted job', () => {
  const refresh = { objectSets: [[entry('SELECT Id FROM Account', 'DeleteHierarchy')], objects] };

  async function interrupted(plan, signal = 'SIGKILL') {
    const target = await startOrg();
    target.insert('Account', { Name: 'Old' });
    const folder = threeFamilies(plan);
    const { child, done } = spawnSubset('import', ['-o', target.username, '-d', folder.dir, '--no-prompt']);
    const unhook = target.onRequest(({ object }) => object === 'Contact' && child.kill(signal) && done, 'after');
    expect((await done).status).to.equal(signal === 'SIGINT' ? 130 : null);
    unhook();
    return { target, folder, accounts: valuesOf(target, 'Account', 'Id') };
  }

  for (const signal of ['SIGKILL', 'SIGINT']) {
    it(`is finished by the same command after ${signal}, and the run after that refreshes again`, async () => {
      const { target, folder, accounts } = await interrupted(refresh, signal);
      const writes = target.writes;
      expect(succeeded(await importInto(target, folder)).result.resumed).to.equal(true);
      expect([target.writes, linksOf(target, 'Contact', 'AccountId')]).to.deep.equal([writes, LINKED]);
      succeeded(await importInto(target, folder, '--no-prompt'));
      expect(valuesOf(target, 'Account', 'Id'))
        .to.have.length(3)
        .and.not.to.include(accounts[0]);
    });
  }

  it('begins anew when the plan has changed, and says so', async () => {
    const { target, folder, accounts } = await interrupted(refresh);
    folder.write('export.json', { objectSets: [refresh.objectSets[0], [objects[0]]] });
    const outcome = succeeded(await importInto(target, folder, '--no-prompt'));
    expect(outcome.warnings.join()).to.include('new job');
    expect(valuesOf(target, 'Account', 'Id'))
      .to.have.length(3)
      .and.not.to.include(accounts[0]);
  });

  it('can be undone', async () => {
    const { target, folder } = await interrupted({ objects });
    succeeded(await subset('undo', '-o', target.username, '-d', folder.dir, '--no-prompt'));
    expect([valuesOf(target, 'Account'), target.count('Contact')]).to.deep.equal([['Old'], 0]);
  });
});
