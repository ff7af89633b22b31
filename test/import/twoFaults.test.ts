import { expect } from 'chai';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';
import { deleteNamedDuplicates } from './duplicates.ts';
import { entry, importInto, lines, linksOf, refused, succeeded, valuesOf } from './imports.ts';

const objects = [entry('SELECT Name, Phone FROM Account'), entry('SELECT LastName, AccountId FROM Contact')];
const files = {
  'Account.csv': lines('Name,Phone', 'A,1', 'B,2', 'C,3', 'D,4'),
  'Contact.csv': lines('LastName,Account.Name', 'a,A', 'b,B', 'c,C', 'd,D'),
};
const families = (settings = {}) => workspace({ objects, ...settings }, files);
const accountInsert = ({ operation, object }) => operation === 'insert' && object === 'Account';
const accountInsertOf = (name) => (request) => accountInsert(request) && request.body.includes(`"${name}"`);
const LINKED = ['a>A', 'b>B', 'c>C', 'd>D'];
const uniquePhone = { schema: { Account: { fields: { Phone: { type: 'string', unique: true } } } } };

const addSuffix = (org) => org.trigger('Account', (row) => void (row.Name = `${row.Name} Ltd`));
const beforeContacts = (org, work) => org.onRequest(({ isWrite, object }) => isWrite && object === 'Contact' && work());

function expectFamilies(org, suffix = '') {
  expect([org.count('Account'), linksOf(org, 'Contact', 'AccountId')]).to.deep.equal([
    4,
    LINKED.map((link) => link + suffix),
  ]);
}

describe('two inserts with no response', () => {
  it('are told apart when one was saved, changed by a trigger, and the other was not', async () => {
    const target = await startOrg();
    addSuffix(target);
    target.fault({ kind: 'drop-after-commit', when: accountInsertOf('A') });
    target.fault({ kind: 'drop-before-commit', when: accountInsertOf('C') });
    succeeded(await importInto(target, families({ restApiBatchSize: 2 })));
    expectFamilies(target, ' Ltd');
  });

  it('have the duplicates named when one is saved late, changed by a trigger, and the other never', async () => {
    const target = await startOrg();
    addSuffix(target);
    const late = target.fault({ kind: 'late-commit', when: accountInsertOf('A') });
    target.fault({ kind: 'drop-before-commit', when: accountInsertOf('C') });
    beforeContacts(target, () => late.release());
    deleteNamedDuplicates(target, await importInto(target, families({ restApiBatchSize: 2 })), 2);
    expectFamilies(target, ' Ltd');
  });

  it('of the same rows have their duplicates named when they are saved at different times', async () => {
    const target = await startOrg();
    const first = target.fault({ kind: 'late-commit', when: accountInsert });
    const second = target.fault({ kind: 'late-commit', when: (r) => accountInsert(r) && !first.requests.includes(r) });
    beforeContacts(target, () => first.release());
    const folder = families();
    deleteNamedDuplicates(target, await importInto(target, folder), 4);
    succeeded(await importInto(target, folder));
    await second.release();
    deleteNamedDuplicates(target, await importInto(target, folder), 4);
    succeeded(await importInto(target, folder));
    expectFamilies(target);
  });
});

describe('an insert with no response, of which one row failed', () => {
  it('is not duplicated although a trigger replaced the values of the others', async () => {
    const target = await startOrg();
    target.trigger('Account', (row) => Object.assign(row, { Name: `Tenant${row.Phone}`, Phone: null }));
    target.validate('Account', ({ Name }) => ['D', 'Tenant4'].includes(Name) && 'No');
    target.fault({ kind: 'drop-after-commit', when: accountInsert });
    const folder = families();
    const outcome = await importInto(target, folder);
    refused(outcome, 'UnknownRowsError');
    target.delete(outcome.error.data.ids);
    succeeded(await importInto(target, folder), 68);
    expect([valuesOf(target, 'Account'), target.count('Contact')]).to.deep.equal([
      ['Tenant1', 'Tenant2', 'Tenant3'],
      3,
    ]);
  });
});

describe('a late commit', () => {
  it('is named although a trigger replaced its values', async () => {
    const target = await startOrg();
    target.trigger('Account', (row) => Object.assign(row, { Name: `No. ${row.Phone}`, Phone: null }));
    const late = target.fault({ kind: 'late-commit', when: accountInsert });
    beforeContacts(target, () => late.release());
    deleteNamedDuplicates(target, await importInto(target, families()), 4);
    expect(valuesOf(target, 'Account')).to.deep.equal(['No. 1', 'No. 2', 'No. 3', 'No. 4']);
    expect(target.count('Contact')).to.equal(4);
  });

  it('is named when a trigger made it unrecognisable', async () => {
    const target = await startOrg();
    let serial = 0;
    target.trigger('Account', (row) => Object.assign(row, { Name: `No. ${++serial}`, Phone: null }));
    const late = target.fault({ kind: 'late-commit', when: accountInsert });
    beforeContacts(target, () => late.release());
    const folder = families();
    const outcome = await importInto(target, folder);
    refused(outcome, 'UnknownRowsError');
    target.delete(outcome.error.data.ids);
    succeeded(await importInto(target, folder));
    expect([target.count('Account'), target.count('Contact')]).to.deep.equal([4, 4]);
  });

  it('after a kill fails no row on a unique field', async () => {
    const target = await startOrg(uniquePhone);
    const folder = families();
    const late = target.fault({ kind: 'late-commit', when: accountInsert });
    const { child, done } = spawnSubset('import', ['-o', target.username, '-d', folder.dir]);
    const unhook = target.onRequest((request) => late.fired && !request.isWrite && child.kill('SIGKILL') && done);
    await done;
    unhook();
    target.onRequest((request) => accountInsert(request) && !late.requests.includes(request) && late.release());
    succeeded(await importInto(target, folder));
    expectFamilies(target);
  });

  it('stops undo until its duplicates are deleted', async () => {
    const target = await startOrg();
    const late = target.fault({ kind: 'late-commit', when: ({ isWrite, object }) => isWrite && object === 'Contact' });
    const folder = families();
    succeeded(await importInto(target, folder));
    await late.release();
    const undo = () => subset('undo', '-o', target.username, '-d', folder.dir, '--no-prompt');
    deleteNamedDuplicates(target, await undo(), 4);
    succeeded(await undo());
    expect([target.count('Account'), target.count('Contact')]).to.deep.equal([0, 0]);
  });
});

describe('what the same user creates after an insert with no response', () => {
  async function making(rows) {
    const target = await startOrg();
    target.fault({ kind: 'drop-before-commit', when: accountInsert });
    beforeContacts(target, () => target.insert('Account', rows));
    return target;
  }

  it('is named, since a trigger may have rewritten a row into it, and stays after --resend-unknown', async () => {
    const target = await startOrg();
    target.fault({ kind: 'drop-before-commit', when: accountInsert });
    target.onRequest(
      (request) => accountInsert(request) && !target.count('Account') && target.insert('Account', { Name: 'Zed' }),
    );
    const folder = families();
    expect(refused(await importInto(target, folder), 'UnknownRowsError')).to.include(target.rows('Account')[0].Id);
    succeeded(await importInto(target, folder, '--resend-unknown'));
    expect(valuesOf(target, 'Account')).to.deep.equal(['A', 'B', 'C', 'D', 'Zed']);
  });

  it('stays when it only resembles the rows sent', async () => {
    const target = await making([...'ABCD'].map((name, at) => ({ Name: `${name} (copy)`, Phone: `${at + 1}` })));
    succeeded(await importInto(target, families()));
    expect(target.count('Account')).to.equal(8);
  });

  it('is named, and never deleted, when it equals one of them', async () => {
    const target = await making([{ Name: 'A', Phone: '1' }]);
    const folder = families();
    expect(refused(await importInto(target, folder), 'UnknownRowsError')).to.include('line 2 (A)');
    succeeded(await importInto(target, folder, '--resend-unknown'));
    expect([valuesOf(target, 'Account'), target.count('Contact')]).to.deep.equal([['A', 'A', 'B', 'C', 'D'], 4]);
  });
});
