import { expect } from 'chai';
import { linksOf } from '../import/imports.ts';
import { deal, init, succeed } from '../init/support.ts';
import { startOrg, workspace } from '../support/index.ts';
import { dataExportOf, folderOf } from './support.ts';

const recordTypes = [
  { developerName: 'B2C', name: 'Retail' },
  { developerName: 'B2B', name: 'Trade' },
];
const schema = { Account: { recordTypes }, Case: { recordTypes } };

/** The fields that the API has, and that a Data Export has no column for. */
const LEFT_OUT = {
  Contact: ['Name'],
  User: ['Name'],
  RecordType: ['DeveloperName', 'NamespacePrefix'],
  Event: ['StartDateTime', 'EndDateTime'],
  PricebookEntry: ['Name', 'ProductCode'],
  OpportunityLineItem: ['Name', 'ProductCode', 'Product2Id', 'ListPrice', 'Subtotal'],
};
const OBJECTS = [...Object.keys(LEFT_OUT), 'Account', 'Case', 'Opportunity', 'Pricebook2', 'Product2'];

async function backupOfProduction() {
  const org = await startOrg({ schema });
  const Product2Id = org.insert('Product2', { Name: 'Pump', IsActive: true });
  const [{ Id: Pricebook2Id }] = org.rows('Pricebook2');
  const PricebookEntryId = org.insert('PricebookEntry', { Product2Id, Pricebook2Id, UnitPrice: 5, IsActive: true });
  const OwnerId = org.addQueue('Support', ['Case']);
  for (const { Id: RecordTypeId, Name } of org.rows('RecordType').filter((type) => type.SobjectType === 'Account')) {
    const AccountId = org.insert('Account', { Name, RecordTypeId });
    org.insert('Contact', { LastName: Name, AccountId });
    org.insert('Case', { Subject: Name, AccountId, OwnerId });
    const OpportunityId = org.insert('Opportunity', { ...deal, Name, AccountId, Pricebook2Id });
    org.insert('OpportunityLineItem', { OpportunityId, PricebookEntryId, Quantity: 1, UnitPrice: 5 });
    const start = '2030-01-31T08:00:00Z';
    org.insert('Event', {
      Subject: Name,
      WhatId: AccountId,
      StartDateTime: start,
      ActivityDateTime: start,
      DurationInMinutes: 30,
    });
  }
  return { org, queue: OwnerId, backup: folderOf(dataExportOf(org, OBJECTS, LEFT_OUT)) };
}

describe('a Data Export, which lacks some files and columns of the API', () => {
  const children = ['Contact', 'Case', 'OpportunityLineItem', 'Event'];

  it('loads with the plan that init writes, and again without a change', async () => {
    const [{ backup }, dev] = [await backupOfProduction(), await startOrg({ schema })];
    const { folder } = await init(dev, '--from', 'Account', '--with', children.join());
    const { warnings } = await succeed('import', dev, folder, '--source-folder', backup, '--no-prompt');
    expect(linksOf(dev, 'Account', 'RecordTypeId')).to.deep.equal(['Retail>Retail', 'Trade>Trade']);
    expect(children.map((object) => dev.count(object))).to.deep.equal([2, 2, 2, 2]);
    expect(dev.rows('Event')[0].StartDateTime).to.include('2030-01-31T08:00');
    expect(dev.rows('Opportunity')[0].CloseDate).to.equal(deal.CloseDate);
    expect(warnings.join()).to.include('Group.csv').and.include('[ownerReplaced]');
    await succeed('import', dev, folder, '--source-folder', backup, '--no-prompt');
    expect(children.map((object) => dev.count(object))).to.deep.equal([2, 2, 2, 2]);
  });

  it('keeps the queue that owns a record, in an org that has its id', async () => {
    const { org, queue, backup } = await backupOfProduction();
    const folder = workspace({ objects: [{ query: 'SELECT Subject, OwnerId FROM Case', operation: 'Insert' }] });
    await succeed('import', org, folder, '--source-folder', backup, '--no-prompt');
    expect(org.rows('Case').map(({ OwnerId }) => OwnerId)).to.deep.equal(Array(4).fill(queue));
  });

  it('loads with a plan that names no keys', async () => {
    const [{ backup }, dev] = [await backupOfProduction(), await startOrg({ schema })];
    const objects = ['Account', 'Opportunity', 'Product2', 'Pricebook2', 'PricebookEntry', ...children];
    const folder = workspace({
      objects: objects.map((name) => ({ query: `SELECT all FROM ${name}`, operation: 'Upsert' })),
    });
    await succeed('export', dev, folder, '--source-folder', backup);
    await succeed('import', dev, folder, '--no-prompt');
    expect(linksOf(dev, 'Account', 'RecordTypeId')).to.deep.equal(['Retail>Retail', 'Trade>Trade']);
    expect(children.map((object) => dev.count(object))).to.deep.equal([2, 2, 2, 2]);
  });
});
