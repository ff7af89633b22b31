import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { deal, exportAndImport, init, succeed, valuesOf } from './support.ts';

const column = (folder, object: string, field: string) =>
  folder
    .csv(`${object}.csv`)
    .map((row) => row[field])
    .sort();

function addPrice(org) {
  const Product2Id = org.insert('Product2', { Name: 'Pump', IsActive: true });
  const Pricebook2Id = org.standardPricebookId;
  const PricebookEntryId = org.insert('PricebookEntry', { Product2Id, Pricebook2Id, UnitPrice: 5, IsActive: true });
  return { Pricebook2Id, line: { PricebookEntryId, Product2Id, Quantity: 2, UnitPrice: 5 } };
}

describe('the objects and children that init chooses', () => {
  it('takes tasks by WhoId and by WhatId, and emails by their case', async () => {
    const org = await startOrg();
    const AccountId = org.insert('Account', { Name: 'Harbor' });
    const WhoId = org.insert('Contact', { LastName: 'Ames', AccountId });
    const ParentId = org.insert('Case', { AccountId });
    org.insert('Task', [
      { Subject: 'On the account', WhatId: AccountId },
      { Subject: 'On the contact', WhoId },
      { Subject: 'On the case', WhatId: ParentId },
      { Subject: 'On a lead', WhoId: org.insert('Lead', { LastName: 'Endo', Company: 'Endo' }) },
    ]);
    org.insert('EmailMessage', [
      { Subject: 'By case', ParentId },
      { Subject: 'By both', ParentId, RelatedToId: ParentId },
    ]);
    const { folder, names } = await init(org, '--from', 'Account', '--with', 'Contact,Case,EmailMessage,Task');
    await succeed('export', org, folder);

    expect(column(folder, 'Task', 'Subject')).to.deep.equal(['On the account', 'On the case', 'On the contact']);
    expect(column(folder, 'EmailMessage', 'Subject')).to.deep.equal(['By both', 'By case']);
    expect(names).not.to.include('Lead');
  });

  it('follows lookups that have values to closure, and takes no other children of those parents', async () => {
    const schema = {
      Zone__c: {},
      Unused__c: {},
      Region__c: { fields: { Zone__c: { to: 'Zone__c' }, Head__c: { to: 'User' } } },
      Account: { fields: { Region__c: { to: 'Region__c' }, Unused__c: { to: 'Unused__c' } } },
    };
    const org = await startOrg({ schema });
    const Zone__c = org.insert('Zone__c', { Name: 'EMEA' });
    const Region__c = org.insert('Region__c', { Name: 'North', Zone__c, Head__c: org.userId });
    org.insert('Region__c', { Name: 'South', Zone__c });
    const AccountId = org.insert('Account', { Name: 'Harbor', Region__c });
    const [WhoId] = org.insert('Contact', [
      { LastName: 'Ames', AccountId },
      { LastName: 'Berg', AccountId },
    ]);
    const [WhatId] = org.insert('Case', [
      { Subject: 'Has a task', AccountId },
      { Subject: 'Has none', AccountId },
    ]);
    org.insert('Task', [
      { Subject: 'Of Ames', WhoId, WhatId },
      { Subject: 'Of the account', WhatId: AccountId },
    ]);
    const { folder, result } = await init(org, '--from', 'Contact', '--where', "LastName = 'Ames'");
    await succeed('export', org, folder);

    const roles = result.objects.map(
      ({ name, role, referenceData }) => `${name} ${referenceData ? 'reference' : role}`,
    );
    expect(roles).to.have.members([
      ...['Contact start', 'Task child', 'Account parent', 'Case parent'],
      ...['Region__c reference', 'Zone__c reference'],
    ]);
    expect(column(folder, 'Contact', 'LastName')).to.deep.equal(['Ames']);
    expect(column(folder, 'Task', 'Subject')).to.deep.equal(['Of Ames']);
    expect(column(folder, 'Case', 'Subject')).to.deep.equal(['Has a task']);
    expect(column(folder, 'Region__c', 'Name')).to.deep.equal(['North']);
  });

  it('reaches a named object through the object between', async () => {
    const org = await startOrg();
    const { Pricebook2Id, line } = addPrice(org);
    const AccountId = org.insert('Account', { Name: 'Harbor' });
    const OpportunityId = org.insert('Opportunity', { ...deal, AccountId, Pricebook2Id });
    org.insert('OpportunityLineItem', { ...line, OpportunityId });
    const { folder, plan } = await init(org, '--from', 'Account', '--with', 'OpportunityLineItem');
    await succeed('export', org, folder);

    expect(plan.subset.children).to.have.members(['Opportunity.AccountId', 'OpportunityLineItem.OpportunityId']);
    expect(folder.csv('OpportunityLineItem.csv')).to.have.length(1);
  });

  it('brings the lines of a synced quote, without which the sync would remove the opportunity’s', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    const { Pricebook2Id, line } = addPrice(source);
    const OpportunityId = source.insert('Opportunity', { ...deal, Pricebook2Id });
    const QuoteId = source.insert('Quote', { Name: 'Offer', OpportunityId, Pricebook2Id });
    source.insert('QuoteLineItem', { ...line, QuoteId });
    source.update('Opportunity', { Id: OpportunityId, SyncedQuoteId: QuoteId });
    const { folder } = await init(source, '--from', 'Opportunity', '--with', 'OpportunityLineItem');
    await exportAndImport(source, target, folder);

    expect(valuesOf(target, 'OpportunityLineItem', 'Quantity')).to.deep.equal([2]);
    expect(valuesOf(target, 'QuoteLineItem', 'Quantity')).to.deep.equal([2]);
  });

  it('leaves out setup objects, and the children that Salesforce creates itself', async () => {
    const ofOpportunity = { fields: { OpportunityId: { to: 'Opportunity', required: true, cascade: true } } };
    const schema = {
      OpportunitySplit: ofOpportunity,
      CampaignInfluence: ofOpportunity,
      OpportunityLineItemSchedule: ofOpportunity,
      ProcessInstance: { ...ofOpportunity, createable: false },
      Territory2: { setup: true, fields: { Name: 'string' } },
      Opportunity: { fields: { Territory2Id: { to: 'Territory2' } } },
    };
    const org = await startOrg({ schema });
    const OpportunityId = org.insert('Opportunity', {
      ...deal,
      Territory2Id: org.seed('Territory2', { Name: 'West' }),
    });
    for (const name of Object.keys(schema).slice(0, 4)) org.seed(name, { OpportunityId });

    expect((await init(org, '--from', 'Opportunity')).names).to.deep.equal(['Opportunity']);
    const named = await init(org, '--from', 'Opportunity', '--with', 'OpportunitySplit');
    expect(named.names).to.deep.equal(['Opportunity']);
    expect(named.warnings.join()).to.match(/OpportunitySplit is left out.*Salesforce creates/);
  });

  it('goes on when the count and the probes time out, and then takes the objects in doubt', async () => {
    const org = await startOrg({ schema: { Region__c: {}, Account: { fields: { Region__c: { to: 'Region__c' } } } } });
    const when = ({ soql }) => soql.some((text) => /FROM (Account|Contact)\b/.test(text));
    const fault = org.fault({ kind: 'query-timeout', when, times: Infinity });
    const { result, names, warnings } = await init(org, '--from', 'Account');

    expect(fault.requests.some(({ soql }) => soql.join().includes('COUNT()'))).to.equal(true);
    expect(result).not.to.have.property('startingRows');
    expect(names).to.include.members(['Contact', 'Region__c']);
    expect(warnings.join()).to.include('timed out');
  });

  it('makes few API calls in an org of many objects that all have activities', async () => {
    const tables = Array.from({ length: 300 }, (_, index) => `Table${index}__c`);
    const lookups = Object.fromEntries(tables.slice(0, 30).map((name) => [name, { to: name }]));
    const schema = { ...Object.fromEntries(tables.map((name) => [name, {}])), Account: { fields: lookups } };
    const org = await startOrg({ schema });
    const AccountId = org.insert('Account', { Name: 'Harbor', Table7__c: org.insert('Table7__c', { Name: 'Seven' }) });
    const WhoId = org.insert('Contact', { LastName: 'Ames', AccountId });
    const WhatId = org.insert('Table200__c', { Name: 'Rare' });
    org.seed(
      'Task',
      Array.from({ length: 2500 }, () => ({ WhoId, WhatId: AccountId })),
    );
    org.seed('Task', { WhoId, WhatId });
    const { names } = await init(org, '--from', 'Account', '--refresh');

    expect(names).to.have.members(['Account', 'Contact', 'Task', 'Table7__c', 'Table200__c']);
    expect(org.apiCalls).to.be.below(30);
  });
});
