import { expect } from 'chai';
import { startOrg, workspace } from '../support/index.ts';
import { entry, importInto, lines, linksOf, succeeded } from './imports.ts';

const range = (length, item) => Array.from({ length }, (_, n) => item(n));

/** Loads ten accounts, of which the first `crossing` have another account's contact as their main one. */
async function accountInserts(crossing: number) {
  const target = await startOrg({ schema: { Account: { fields: { Main__c: { type: 'reference', to: 'Contact' } } } } });
  const mainOf = (n) => (n < crossing ? 9 : n);
  const folder = workspace(
    { objects: [entry('SELECT Name, Main__c FROM Account'), entry('SELECT LastName, AccountId FROM Contact')] },
    {
      'Account.csv': lines('Id,Name,Main__c', ...range(10, (n) => `a${n},A${n},c${mainOf(n)}`)),
      'Contact.csv': lines('Id,LastName,AccountId', ...range(10, (n) => `c${n},C${n},a${n}`)),
    },
  );
  succeeded(await importInto(target, folder));
  expect(linksOf(target, 'Account', 'Main__c')).to.deep.equal(range(10, (n) => `A${n}>C${mainOf(n)}`));
  return target.requests
    .filter(({ object, operation }) => object === 'Account' && operation === 'insert')
    .map(({ writes }) => writes[0].rows);
}

describe('a lookup that closes a cycle', () => {
  it('for nine rows in ten is deferred for all, so that no row waits for it', async () => {
    expect(await accountInserts(1)).to.deep.equal([10]);
  });

  it('for fewer rows is sent with the insert of the others', async () => {
    expect(await accountInserts(5)).to.deep.equal([5, 5]);
  });
});
