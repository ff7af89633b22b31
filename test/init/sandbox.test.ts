import { cpSync, rmSync } from 'node:fs';
import { expect } from 'chai';
import { startOrg, workspace } from '../support/index.ts';
import { deal, exportAndImport, init, succeed, valuesOf } from './support.ts';

const schema = {
  Program__c: {},
  Tier__c: { fields: { Program__c: { to: 'Program__c', required: true, cascade: true }, Rate__c: 'int' } },
  Region__c: { fields: { Tax__c: 'int' } },
  Broker__c: { fields: { Email__c: { type: 'email', unique: true, externalId: true } } },
  Discount_Rule__c: { fields: { Product__c: { to: 'Product2' } } },
  Account: {
    fields: {
      Region__c: { to: 'Region__c' },
      Tier__c: { to: 'Tier__c' },
      Broker__c: { to: 'Broker__c' },
      Erp_Id__c: { type: 'string', unique: true, externalId: true },
    },
  },
};
const COUNTED = 'Account Contact Opportunity OpportunityLineItem Task Product2 PricebookEntry Region__c Tier__c';
const countsOf = (org) => Object.fromEntries(COUNTED.split(' ').map((name) => [name, org.count(name)]));

function addProduct(org, Name: string, UnitPrice: number) {
  const Product2Id = org.insert('Product2', { Name, IsActive: true });
  const Pricebook2Id = org.standardPricebookId;
  return org.insert('PricebookEntry', { Product2Id, Pricebook2Id, UnitPrice, IsActive: true });
}

/** Two programs, each with a tier named Gold. Returns the tier of the second. */
function addTiers(org, Rate__c: number) {
  const programs = org.insert('Program__c', [{ Name: 'Retail' }, { Name: 'Trade' }]);
  const tiers = programs.map((Program__c) => ({ Name: 'Gold', Program__c, Rate__c }));
  return org.insert('Tier__c', tiers).at(-1);
}

/** A production org, and a sandbox that has one of its accounts under the same id, and reference data of its own. */
async function productionAndSandbox(features = {}) {
  const source = await startOrg({ schema, features });
  const [north, south] = source.insert('Region__c', [
    { Name: 'North', Tax__c: 10 },
    { Name: 'South', Tax__c: 20 },
  ]);
  const Broker__c = source.insert('Broker__c', { Name: 'Zebulon Quixote', Email__c: 'zq@private.example' });
  const [harbor, birch, cedar] = source.insert('Account', [
    { Name: 'Harbor', Phone: '111', Region__c: north, Tier__c: addTiers(source, 5) },
    { Name: 'Birch', Erp_Id__c: 'E2', Region__c: south, Broker__c },
    { Name: 'Cedar' },
  ]);
  const [ames] = source.insert('Contact', [
    { LastName: 'Ames', AccountId: harbor },
    { LastName: 'Berg', AccountId: birch },
  ]);
  const Pricebook2Id = source.standardPricebookId;
  const OpportunityId = source.insert('Opportunity', { ...deal, AccountId: birch, Pricebook2Id });
  for (const PricebookEntryId of [addProduct(source, 'Pump', 100), addProduct(source, 'Valve', 20)])
    source.insert('OpportunityLineItem', { OpportunityId, PricebookEntryId, Quantity: 1, UnitPrice: 9 });
  source.insert('Task', [
    { Subject: 'Call', WhoId: ames },
    { Subject: 'Call', WhatId: cedar },
    { Subject: 'Call', WhatId: cedar },
  ]);

  const target = await startOrg({ schema, kind: 'sandbox' });
  target.seed('Account', { Id: harbor, Name: 'Harbor (old name)' });
  target.seed('Contact', { Id: ames, LastName: 'Ames', AccountId: harbor });
  target.insert('Account', { Name: 'Birch Ltd', Erp_Id__c: 'E2' });
  target.insert('Region__c', { Name: 'North', Tax__c: 99 });
  addTiers(target, 77);
  addProduct(target, 'Pump', 55);
  addProduct(target, 'Hose', 7);
  for (const { Id, Name } of target.rows('Product2')) target.insert('Discount_Rule__c', { Name, Product__c: Id });
  return { source, target, harbor };
}

function expectLoaded(source, target) {
  expect(countsOf(target)).to.deep.equal({ ...countsOf(source), Product2: 3, PricebookEntry: 3 });
  const accounts = 'SELECT Name, Phone, Region__r.Name, Tier__r.Program__r.Name FROM Account ORDER BY Name';
  const lines = 'SELECT Product2.Name, Opportunity.Account.Name FROM OpportunityLineItem ORDER BY Product2.Name';
  for (const soql of [accounts, lines]) expect(target.query(soql)).to.deep.equal(source.query(soql));

  // The sandbox's own reference data keeps its values and its links.
  expect(valuesOf(target, 'Region__c', 'Tax__c')).to.have.members([99, 20]);
  expect(valuesOf(target, 'Tier__c', 'Rate__c')).to.deep.equal([77, 77]);
  expect(valuesOf(target, 'PricebookEntry', 'UnitPrice')).to.have.members([55, 7, 20]);
  expect(target.query('SELECT Name FROM Discount_Rule__c WHERE Product__c != null')).to.have.length(2);
}

function freshCheckout(folder) {
  const copy = workspace();
  cpSync(folder.dir, copy.dir, { recursive: true });
  rmSync(copy.path('.subset'), { recursive: true });
  return copy;
}

describe('a plan from init, in a sandbox that has records', () => {
  it('updates the records that the sandbox has, adds the rest, and leaves its reference data as it is', async () => {
    const { source, target, harbor } = await productionAndSandbox();
    const { folder } = await init(source, '--from', 'Account');
    const { warnings } = await exportAndImport(source, target, folder);

    expectLoaded(source, target);
    expect(target.row(harbor).Name).to.equal('Harbor');
    expect(warnings).to.deep.equal([]);
  });

  it('carries over a change in the source', async () => {
    const { source, target } = await productionAndSandbox();
    const { folder } = await init(source, '--from', 'Account');
    await exportAndImport(source, target, folder);
    for (const { Id } of source.rows('Account')) source.update('Account', { Id, Phone: '222' });
    source.update('Opportunity', { Id: source.rows('Opportunity')[0].Id, Name: 'Renamed' });
    await exportAndImport(source, target, folder);

    expectLoaded(source, target);
    expect(valuesOf(target, 'Opportunity')).to.deep.equal(['Renamed']);
  });

  it('writes nothing when it is loaded again from a checkout without .subset', async () => {
    const { source, target } = await productionAndSandbox();
    const { folder } = await init(source, '--from', 'Account');
    await exportAndImport(source, target, folder);
    const { writes } = target;
    await succeed('import', target, freshCheckout(folder));

    expect(target.writes).to.equal(writes);
    expectLoaded(source, target);
  });

  it('wipes customer data with --refresh, and no reference data', async () => {
    const { source, target } = await productionAndSandbox();
    const stale = target.insert('Account', { Name: 'Stale' });
    const { folder, result } = await init(source, '--from', 'Account', '--refresh');
    await exportAndImport(source, target, folder);
    expectLoaded(source, target);
    await succeed('import', target, freshCheckout(folder), '--no-prompt');

    expectLoaded(source, target);
    expect(target.row(stale)).to.equal(undefined);
    expect(result.wiped).to.have.members(['Account', 'Contact', 'Opportunity', 'OpportunityLineItem', 'Task']);
  });

  it('wipes no object whose delete would cascade to reference data', async () => {
    const { source, target } = await productionAndSandbox();
    const flags = ['--from', 'Product2', '--with', 'OpportunityLineItem', '--refresh'];
    const { folder, result, warnings } = await init(source, ...flags);
    await exportAndImport(source, target, folder);

    expect(result.wiped).to.deep.equal(['OpportunityLineItem']);
    expect(warnings.join()).to.match(/Product2.*PricebookEntry/);
    expect(valuesOf(target, 'PricebookEntry', 'UnitPrice')).to.include.members([55, 7]);
  });

  for (const flags of [[], ['--refresh', '--mask']]) {
    it(`is the same for a source user who may only read (${flags.join(' ') || 'no flags'})`, async () => {
      const { source, target } = await productionAndSandbox();
      const asAdmin = await init(source, '--from', 'Account', ...flags);
      source.data.features.readOnlyUser = true;
      const asReader = await init(source, '--from', 'Account', ...flags);
      expect(asReader.plan).to.deep.equal(asAdmin.plan);

      await exportAndImport(source, target, asReader.folder);
      expect(countsOf(target)).to.deep.equal({ ...countsOf(source), Product2: 3, PricebookEntry: 3 });
    });
  }

  it('masks the parents that come along, and keys on no masked field', async () => {
    const { source, target } = await productionAndSandbox();
    const { folder, result } = await init(source, '--from', 'Opportunity', '--mask');
    await exportAndImport(source, target, folder);

    expect(result.objects.find(({ name }) => name === 'Broker__c')).to.include({ externalId: 'Id' });
    expect(target.count('Broker__c')).to.equal(1);
    const files = folder.list().filter((name) => name.endsWith('.csv'));
    expect(files.map(folder.read).join()).not.to.match(/Quixote|private\.example|Birch/);
  });
});
