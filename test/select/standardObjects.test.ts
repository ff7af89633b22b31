import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { estimate, select } from './world.ts';

const KB = 1024;
const all = (...names: string[]) => names.map((name) => ({ query: `SELECT all FROM ${name}`, operation: 'Insert' }));

describe('selection of standard objects', () => {
  it("brings a line's price and that price's standard entry, in its own currency only", async () => {
    const org = await startOrg({ features: { multiCurrency: ['USD', 'EUR'] } });
    const [product, unused] = org.seed('Product2', [{ Name: 'Gear' }, { Name: 'Unused' }]);
    const trade = org.seed('Pricebook2', { Name: 'Trade' });
    const price = (Pricebook2Id, Product2Id, CurrencyIsoCode) =>
      org.seed('PricebookEntry', { Pricebook2Id, Product2Id, CurrencyIsoCode, UnitPrice: 1 });
    const standard = price(org.standardPricebookId, product, 'EUR');
    price(org.standardPricebookId, product, 'USD');
    price(org.standardPricebookId, unused, 'EUR');
    const custom = price(trade, product, 'EUR');
    org.seed('OpportunityLineItem', { PricebookEntryId: custom, Quantity: 1 });
    const objects = [
      { query: 'SELECT Quantity FROM OpportunityLineItem', operation: 'Insert' },
      ...all('PricebookEntry', 'Pricebook2', 'Product2'),
    ];
    const subset = { criteria: [{ object: 'OpportunityLineItem' }], integrity: 'referential' };
    const { keys } = await select(org, { objects, subset });
    expect(keys.PricebookEntry).to.have.members([standard, custom]);
    expect(keys.Pricebook2).to.have.members([org.standardPricebookId, trade]);
    expect(keys.Product2).to.deep.equal([product]);
  });

  it('takes archived activities and no deleted ones', async () => {
    const org = await startOrg();
    const WhatId = org.insert('Account', { Name: 'Acme' });
    const archived = org.seed('Task', { WhatId, Subject: 'Old', IsArchived: true });
    org.delete(org.insert('Task', { WhatId, Subject: 'Gone' }));
    const { keys } = await select(org, {
      objects: all('Account', 'Task'),
      subset: { criteria: [{ object: 'Account' }] },
    });
    expect(keys.Task).to.deep.equal([archived]);
  });

  it('does not go down from a listed user', async () => {
    const org = await startOrg();
    const account = org.insert('Account', { Name: 'Acme' });
    org.insert('Lead', { LastName: 'Owned', Company: 'By the same user' });
    const objects = [...all('Account', 'Lead'), { query: 'SELECT Username FROM User', operation: 'Readonly' }];
    const { keys } = await select(org, { objects, subset: { criteria: [{ object: 'Account' }] } });
    expect(keys).to.deep.equal({ Account: [account], Lead: [], User: [org.userId] });
  });

  it("counts storage by Salesforce's accounting", async () => {
    const org = await startOrg({ features: { personAccounts: true } });
    org.seed('Account', [{ Name: 'Firm' }, { LastName: 'Person', IsPersonAccount: true }]);
    org.seed('Campaign', { Name: 'Spring' });
    org.seed('EmailMessage', { Subject: 'é', TextBody: 'x'.repeat(10_000) });
    const objects = ['Account', 'Campaign', 'EmailMessage', 'Pricebook2'].map((name) => ({
      query: `SELECT Id FROM ${name}`,
    }));
    const { set, result } = await estimate(org, { objects });
    expect(set.objects.map(({ storageBytes }) => storageBytes)).to.deep.equal([6 * KB, 8 * KB, 10_002, 0]);
    expect(result.storageBytes).to.equal(14 * KB + 10_002);
  });

  it('counts 4 KB for a knowledge article', async () => {
    const org = await startOrg({ schema: { Knowledge__kav: {} } });
    org.seed('Knowledge__kav', {});
    const { result } = await estimate(org, { objects: [{ query: 'SELECT Id FROM Knowledge__kav' }] });
    expect(result.storageBytes).to.equal(4 * KB);
  });
});
