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
