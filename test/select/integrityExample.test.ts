import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { entriesOf, select, startWorld } from './world.ts';

const toAccount = { AccountId: { to: 'Account' } };
const world = {
  objects: {
    Account: {},
    Contact: { lookups: toAccount },
    Case: { lookups: { ...toAccount, ContactId: { to: 'Contact' } } },
  },
  rows: {
    Account: ['Acme', 'Birch', 'Cedar'].map((Key__c) => ({ Key__c })),
    Contact: Object.entries({ Ann: 'Acme', Al: 'Acme', Bob: 'Birch', Bea: 'Birch', Cy: 'Cedar' }).map(
      ([Key__c, AccountId]) => ({
        Key__c,
        AccountId,
      }),
    ),
    Case: [
      { Key__c: '1', AccountId: 'Acme', ContactId: 'Ann' },
      { Key__c: '2', AccountId: 'Acme', ContactId: 'Bob' },
      { Key__c: '3', AccountId: 'Birch', ContactId: 'Bea' },
      { Key__c: '4', AccountId: 'Cedar', ContactId: 'Cy' },
    ],
  },
};

describe("the manual's example of the integrity options", () => {
  const page = readFileSync(join(import.meta.dirname, '../../docs/integrity.md'), 'utf8');
  const [, ...tables] = page.split('## What each option does')[0].split(/[Ss]tarting from the /);
  for (const table of tables) {
    const [, object, key] = /^(\w+) (\w+)/.exec(table);
    const lines = table.split('\n').filter((line) => line.startsWith('| `'));
    it(`gives the rows that it shows from ${key}`, async () => {
      const org = await startWorld(world);
      expect(lines).to.have.length(5);
      for (const line of lines) {
        const [integrity, ...cells] = line
          .split('|')
          .slice(1, 5)
          .map((cell) => cell.replaceAll('`', '').trim());
        const criteria = [{ object, where: `Key__c = '${key}'` }];
        const subset = { criteria, integrity, children: ['Contact.AccountId', 'Case.AccountId'] };
        const { keys } = await select(org, { objects: entriesOf(world), subset });
        const shown = Object.values(world.rows).map((rows, index) =>
          cells[index] === 'all' ? rows.map(({ Key__c }) => Key__c) : cells[index].split(', ').filter(Boolean),
        );
        expect(Object.values(keys), integrity).to.deep.equal(shown.map((list) => list.sort()));
      }
    });
  }
});
