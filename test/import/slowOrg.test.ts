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
