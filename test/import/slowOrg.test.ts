import { setTimeout } from 'node:timers/promises';
import { expect } from 'chai';
import { startOrg, workspace } from '../support/index.ts';
import { entry, importInto, lines, succeeded } from './imports.ts';

describe('rows that are too few to fill every connection', () => {
  const numbers = [...Array(200).keys()];

  /** The accounts show how fast the org is. Returns the size of each batch of contacts. */
  async function contactBatches(orgOptions, settings = {}) {
    const target = await startOrg(orgOptions);
    const objects = [entry('SELECT Name FROM Account'), entry('SELECT LastName, AccountId FROM Contact')];
    const files = {
      'Account.csv': lines('Id,Name', ...numbers.map((n) => `a${n},A${n}`)),
      'Contact.csv': lines('LastName,AccountId', ...numbers.map((n) => `C${n},a${n}`)),
    };
    succeeded(await importInto(target, workspace({ objects, ...settings }, files)));
    expect([target.count('Contact'), target.locks.waits]).to.deep.equal([200, 0]);
    return target.requests
      .filter(({ isWrite, object }) => isWrite && object === 'Contact')
      .map(({ writes }) => writes[0].rows);
  }
  const slow = { busy: { triggerMs: 6 } };

  it('go in batches of 100 once the org has been slow to save rows', async () => {
    expect(await contactBatches(slow)).to.deep.equal([100, 100]);
  });

  it('stay in one batch in a quick org', async () => {
    expect(await contactBatches({})).to.deep.equal([200]);
  });

  it('stay in one batch under allOrNone', async () => {
    expect(await contactBatches(slow, { allOrNone: true })).to.deep.equal([200]);
  });
});

describe('a last batch that needs several locks', () => {
  it("gets them before a later object's batches do", async () => {
    const target = await startOrg({ busy: { triggerMs: 4 } });
    const objects = [
      entry('SELECT Name FROM Account'),
      entry('SELECT LastName, AccountId, ReportsToId FROM Contact'),
      entry('SELECT Subject, AccountId, ContactId FROM Case'),
    ];
    const cases = Array.from({ length: 100 }, (_, n) => `S${n},a${n % 2},`);
    const files = {
      'Account.csv': lines('Id,Name', 'a0,A0', 'a1,A1', 'a2,A2'),
      'Contact.csv': lines('Id,LastName,AccountId,ReportsToId', 'boss,Boss,a2,', 'c0,C0,a0,boss', 'c1,C1,a1,boss'),
      'Case.csv': lines('Subject,AccountId,ContactId', ...cases, 'Last,a2,c0'),
    };
    succeeded(await importInto(target, workspace({ objects, restApiBatchSize: 5 }, files)));
    const written = target.requests.filter(({ isWrite }) => isWrite).map(({ object }) => object);
    const casesAfterContacts = written.slice(written.lastIndexOf('Contact') + 1);
    expect([target.count('Case'), target.count('Contact'), target.locks.waits]).to.deep.equal([101, 3, 0]);
    expect(casesAfterContacts).to.have.length.above(5);
  });
});

describe('a batch that is not full, while more of its rows wait for their parents', () => {
  it('goes if it is six tenths full and connections are idle', async () => {
    const target = await startOrg();
    const numbers = [...Array(20).keys()];
    const objects = [entry('SELECT Name FROM Account'), entry('SELECT LastName, AccountId FROM Contact')];
    const files = {
      'Account.csv': lines('Id,Name', ...numbers.map((n) => `a${n},A${n}`)),
      'Contact.csv': lines('LastName,AccountId', ...numbers.filter((n) => n % 10 < 6).map((n) => `C${n},a${n}`)),
    };
    // The response to the first batch of accounts is held back until contacts are written.
    const contactsWritten = Promise.withResolvers();
    let held;
    target.onRequest(({ isWrite, object }) => {
      if (isWrite && object === 'Contact') contactsWritten.resolve('released');
      if (!isWrite || held) return;
      held = Promise.race([contactsWritten.promise, setTimeout(20_000, 'gave up', { ref: false })]);
      return held;
    }, 'after');
    succeeded(await importInto(target, workspace({ objects, restApiBatchSize: 10 }, files)));
    expect([await held, target.count('Contact')]).to.deep.equal(['released', 12]);
  });
});

describe("rows that wait for the search for automation's records", () => {
  it("leave their parents' locks to the rows of other objects", async () => {
    const target = await startOrg();
    const objects = [
      entry('SELECT Name FROM Account'),
      entry('SELECT LastName, AccountId, ReportsToId FROM Contact'),
      entry('SELECT Subject, AccountId FROM Case'),
    ];
    const staff = Array.from({ length: 6 }, (_, n) => `c${n},C${n},a0,boss`);
    const files = {
      'Account.csv': lines('Id,Name', 'a0,A0'),
      'Contact.csv': lines('Id,LastName,AccountId,ReportsToId', 'boss,Boss,a0,', ...staff),
      'Case.csv': lines('Subject,AccountId', 'Leak,a0'),
    };
    succeeded(await importInto(target, workspace({ objects, restApiBatchSize: 5 }, files)));
    const written = target.requests.filter(({ isWrite }) => isWrite).map(({ object }) => object);
    expect(written).to.deep.equal(['Account', 'Contact', 'Case', 'Contact', 'Contact']);
    expect(target.count('Contact')).to.equal(7);
  });
});
