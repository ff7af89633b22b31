import { expect } from 'chai';
import { startOrg, workspace } from '../support/index.ts';
import { entry, importInto, lines, linksOf, refused, succeeded } from './imports.ts';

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

describe('a cycle whose records all exist while other objects are still being written', () => {
  async function withCases() {
    const target = await startOrg({
      schema: { Account: { fields: { Main__c: { type: 'reference', to: 'Contact' } } } },
    });
    const objects = [
      entry('SELECT Name, Main__c FROM Account'),
      entry('SELECT LastName, AccountId FROM Contact'),
      entry('SELECT Subject, AccountId, ContactId FROM Case'),
      entry('SELECT Subject, WhatId, WhoId FROM Task'),
    ];
    const folder = workspace(
      { objects },
      {
        'Account.csv': lines('Id,Name,Main__c', 'a,A,c'),
        'Contact.csv': lines('Id,LastName,AccountId', 'c,C,a'),
        'Case.csv': lines('Id,Subject,AccountId,ContactId', 's,S,a,c'),
        'Task.csv': lines('Subject,WhatId,WhoId', 'T,s,c', 'U,a,'),
      },
    );
    return { target, folder };
  }

  function expectAllLinked(target) {
    expect(linksOf(target, 'Account', 'Main__c')).to.deep.equal(['A>C']);
    expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['C>A']);
    expect(linksOf(target, 'Task', 'WhatId')).to.deep.equal(['T>S', 'U>A']);
  }

  it('is closed without waiting for them', async () => {
    const { target, folder } = await withCases();
    // Leads lock no account, so only the order of the work could hold the update back.
    const plan = JSON.parse(folder.read('export.json'));
    plan.objects.push(entry('SELECT LastName, Company FROM Lead'));
    folder.write('export.json', JSON.stringify(plan));
    folder.write('Lead.csv', lines('LastName,Company', 'L,Firm'));
    const update = Promise.withResolvers<void>();
    target.onRequest(({ operation, object }) => {
      if (operation === 'update') update.resolve();
      return operation === 'insert' && object === 'Lead' && update.promise;
    });
    succeeded(await importInto(target, folder));
    expectAllLinked(target);
  });

  it('keeps out none of their rows if its update is rejected, and is closed by the next run', async () => {
    const { target, folder } = await withCases();
    const allow = target.validate('Account', ({ Main__c }) => Boolean(Main__c) && 'Not yet');
    succeeded(await importInto(target, folder), 68);
    expect(linksOf(target, 'Task', 'WhatId')).to.deep.equal(['T>S', 'U>A']);
    allow();
    succeeded(await importInto(target, folder));
    expectAllLinked(target);
  });

  it('is closed by the resumed run if the first stops at its update', async () => {
    const { target, folder } = await withCases();
    target.fault({ kind: 'daily-limit', when: ({ operation }) => operation === 'update' });
    refused(await importInto(target, folder), 'DailyLimitError');
    succeeded(await importInto(target, folder));
    expectAllLinked(target);
  });
});
