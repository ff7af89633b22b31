import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { collection, queryPath, send } from '../support/rest.ts';

const deal = { Name: 'Deal', StageName: 'Prospecting', CloseDate: '2030-01-01' };

function priced(org) {
  const Product2Id = org.insert('Product2', { Name: 'Gear' });
  const Pricebook2Id = org.standardPricebookId;
  const PricebookEntryId = org.insert('PricebookEntry', { Product2Id, Pricebook2Id, UnitPrice: 5, IsActive: true });
  return { Pricebook2Id, line: { PricebookEntryId, Quantity: 2, UnitPrice: 5 } };
}

describe('local org: rules of standard objects', () => {
  it('needs the standard price before a custom one', async () => {
    const org = await startOrg();
    const entry = {
      Product2Id: org.insert('Product2', { Name: 'Gear' }),
      Pricebook2Id: org.insert('Pricebook2', { Name: 'Trade' }),
      UnitPrice: 4,
    };
    expect(() => org.insert('PricebookEntry', entry)).to.throw('STANDARD_PRICE_NOT_DEFINED');
    org.insert('PricebookEntry', [{ ...entry, Pricebook2Id: org.standardPricebookId }, entry]);
    expect(() => org.insert('PricebookEntry', entry)).to.throw('already exists');
  });

  it('takes one price on a line, sums the lines, and lets a synced quote rewrite them', async () => {
    const org = await startOrg();
    const { Pricebook2Id, line } = priced(org);
    const OpportunityId = org.insert('Opportunity', { ...deal, Amount: 1 });
    expect(() => org.insert('OpportunityLineItem', { ...line, OpportunityId, TotalPrice: 10 })).to.throw('only one of');
    org.insert('OpportunityLineItem', { ...line, OpportunityId });
    expect(org.row(OpportunityId)).to.include({ Amount: 10, Pricebook2Id });
    const QuoteId = org.insert('Quote', { Name: 'Q', OpportunityId, Pricebook2Id });
    org.insert('QuoteLineItem', { ...line, QuoteId, Quantity: 7 });
    expect(() => org.insert('Opportunity', { ...deal, SyncedQuoteId: QuoteId })).to.throw('synced quote');
    org.update('Opportunity', { Id: OpportunityId, SyncedQuoteId: QuoteId });
    expect(org.rows('OpportunityLineItem').map((row) => row.TotalPrice)).to.eql([35]);
  });

  it('activates an order by Status alone, and then locks it', async () => {
    const org = await startOrg();
    const { Pricebook2Id, line } = priced(org);
    const order = { AccountId: org.insert('Account', { Name: 'A' }), EffectiveDate: '2030-01-01', Pricebook2Id };
    expect(() => org.insert('Order', { ...order, Status: 'Activated' })).to.throw('FAILED_ACTIVATION');
    const Id = org.insert('Order', { ...order, Status: 'Draft' });
    org.insert('OrderItem', { ...line, OrderId: Id });
    expect(() => org.update('Order', { Id, Status: 'Activated', PoNumber: '1' })).to.throw('FAILED_ACTIVATION');
    org.update('Order', { Id, Status: 'Activated' });
    expect(() => org.insert('OrderItem', { ...line, OrderId: Id })).to.throw('ENTITY_IS_LOCKED');
    expect(() => org.delete(Id)).to.throw('DELETE_FAILED');
    org.update('Order', { Id, Status: 'Draft' });
    org.delete(Id);
    expect(org.count('OrderItem')).to.equal(0);
  });

  it('never lets an activated contract go', async () => {
    const org = await startOrg();
    const Id = org.insert('Contract', { AccountId: org.insert('Account', { Name: 'A' }) });
    org.update('Contract', { Id, Status: 'Activated' });
    expect(() => org.update('Contract', { Id, Status: 'Draft' })).to.throw('FAILED_ACTIVATION');
    expect(() => org.delete(Id)).to.throw('DELETE_FAILED');
  });

  it("makes a person account's contact, and keeps the two kinds of field apart", async () => {
    const org = await startOrg({ features: { personAccounts: true } });
    const person = {
      RecordTypeId: org.recordTypeId('Account', 'PersonAccount'),
      LastName: 'Berg',
      PersonEmail: 'b@example.com',
    };
    expect(() => org.insert('Account', { ...person, Name: 'Berg' })).to.throw('bad field names');
    expect(() => org.insert('Account', { Name: 'Firm', PersonEmail: 'b@example.com' })).to.throw('bad field names');
    const account = org.row(org.insert('Account', person));
    expect(org.row(account.PersonContactId)).to.include({
      Name: 'Berg',
      Email: 'b@example.com',
      IsPersonAccount: true,
    });
    expect(() => org.insert('Contact', { LastName: 'X', AccountId: account.Id })).to.throw('PERSON_ACCOUNT');
    expect(() => org.delete(account.PersonContactId)).to.throw('PERSON_ACCOUNT');
    org.delete(account.Id);
    expect(org.count('Contact')).to.equal(0);
  });

  it('makes rows by itself', async () => {
    const org = await startOrg({ features: { contactsToMultipleAccounts: true } });
    const AccountId = org.insert('Account', { Name: 'A' });
    const ContactId = org.insert('Contact', { LastName: 'C', AccountId });
    expect(() => org.insert('AccountContactRelation', { AccountId, ContactId })).to.throw('already has');
    org.insert('Opportunity', { ...deal, ContactId });
    expect(org.rows('OpportunityContactRole')[0]).to.include({ ContactId, IsPrimary: true });
    const email = org.row(org.insert('EmailMessage', { Subject: 'Hi', RelatedToId: AccountId }));
    expect(org.row(email.ActivityId)).to.include({ WhatId: AccountId, TaskSubtype: 'Email' });
    expect(() => org.update('EmailMessage', { Id: email.Id, Subject: 'Ho' })).to.throw('draft');
    org.insert('Task', {
      IsRecurrence: true,
      RecurrenceType: 'RecursWeekly',
      RecurrenceStartDateOnly: '2030-01-01',
      RecurrenceEndDateOnly: '2030-01-20',
    });
    expect(
      org
        .query(
          'SELECT ActivityDate FROM Task WHERE RecurrenceActivityId != null AND IsRecurrence = false ORDER BY ActivityDate',
        )
        .map((row) => row.ActivityDate),
    ).to.eql(['2030-01-01', '2030-01-08', '2030-01-15']);
  });

  it('gives a campaign member of unknown status the default one, once', async () => {
    const org = await startOrg();
    const member = {
      CampaignId: org.insert('Campaign', { Name: 'Fair' }),
      ContactId: org.insert('Contact', { LastName: 'C' }),
      Status: 'Came',
    };
    expect(org.row(org.insert('CampaignMember', member)).Status).to.equal('Sent');
    expect(() => org.insert('CampaignMember', member)).to.throw('DUPLICATE_VALUE');
  });

  it('takes a converted lead only with audit fields, and never updates it', async () => {
    const lead = (org) => ({
      LastName: 'L',
      Company: 'C',
      IsConverted: true,
      ConvertedAccountId: org.insert('Account', { Name: 'A' }),
    });
    const [plain, audited] = [await startOrg(), await startOrg({ features: { auditFields: true } })];
    expect(() => plain.insert('Lead', lead(plain))).to.throw('INVALID_FIELD_FOR_INSERT_UPDATE');
    const Id = audited.insert('Lead', lead(audited));
    expect(() => audited.update('Lead', { Id, Title: 'T' })).to.throw('CANNOT_UPDATE_CONVERTED_LEAD');
  });

  it('shows archived activities to queryAll only', async () => {
    const org = await startOrg();
    org.insert(
      'Task',
      ['Completed', 'In Progress'].map((Status) => ({ Status, ActivityDate: '2001-01-01' })),
    );
    org.insert('Event', { StartDateTime: '2001-01-01T10:00:00Z', DurationInMinutes: 30 });
    org.archiveActivities();
    expect(org.query('SELECT Status FROM Task')).to.eql([{ Status: 'In Progress' }]);
    expect(org.query('SELECT Id FROM Event')).to.eql([]);
    expect(org.query('SELECT Id FROM Task', { all: true })).to.have.length(2);
  });

  it('checks owners and record types', async () => {
    const org = await startOrg({ schema: { Case: { recordTypes: [{ developerName: 'Secret', available: false }] } } });
    const gone = org.insert('User', {
      Username: 'g@example.com',
      Email: 'g@example.com',
      LastName: 'G',
      IsActive: false,
    });
    expect(() => org.insert('Case', { OwnerId: gone })).to.throw('INACTIVE_OWNER_OR_USER');
    expect(() => org.insert('Case', { OwnerId: org.addQueue('Leads', ['Lead']) })).to.throw('Queue not associated');
    expect(() => org.insert('Case', { RecordTypeId: org.recordTypeId('Case', 'Secret') })).to.throw(
      "isn't valid for the user",
    );
  });

  it('runs assignment and duplicate rules unless the headers say otherwise', async () => {
    const org = await startOrg();
    const queue = org.addQueue('Triage', ['Case']);
    org.assignmentRule('Case', queue);
    org.duplicateRule('Case', { fields: ['Subject'] });
    const create = async (headers?) =>
      (await send(org, 'POST', '/composite/sobjects', collection('Case', [{ Subject: 'S' }]), headers)).body[0];
    expect(org.row((await create()).id).OwnerId).to.equal(queue);
    expect((await create()).errors[0].statusCode).to.equal('DUPLICATES_DETECTED');
    const headers = { 'Sforce-Auto-Assign': 'FALSE', 'Sforce-Duplicate-Rule-Header': 'allowSave=true' };
    expect(org.row((await create(headers)).id).OwnerId).to.equal(org.userId);
    org.duplicateRule('Case', { fields: ['Subject'], action: 'block' });
    expect((await create(headers)).success).to.equal(false);
  });

  it('keeps states, countries and currencies to those that the org has', async () => {
    const org = await startOrg({ features: { stateAndCountryPicklists: true, multiCurrency: ['EUR'] } });
    const Id = org.insert('Account', {
      Name: 'A',
      BillingCountry: 'Canada',
      BillingCountryCode: 'US',
      BillingState: 'Oregon',
    });
    expect(org.row(Id)).to.include({ BillingCountry: 'United States', BillingStateCode: 'OR', CurrencyIsoCode: 'EUR' });
    expect(() => org.update('Account', { Id, BillingState: 'Texas', BillingStateCode: 'NY' })).to.throw(
      'FIELD_INTEGRITY',
    );
    expect(() => org.update('Account', { Id, BillingCountry: 'USA' })).to.throw('FIELD_INTEGRITY');
    expect(() => org.update('Account', { Id, CurrencyIsoCode: 'USD' })).to.throw('RESTRICTED_PICKLIST');
  });

  it('publishes an uploaded file with its document and links', async () => {
    const org = await startOrg();
    const account = org.insert('Account', { Name: 'A' });
    const bytes = Buffer.from([0, 255, 13, 10, 45, 45]);
    const form = new FormData();
    form.append(
      'entity_content',
      new Blob([JSON.stringify({ PathOnClient: 'a.bin', FirstPublishLocationId: account })], {
        type: 'application/json',
      }),
    );
    form.append('VersionData', new Blob([bytes]), 'a.bin');
    await send(org, 'POST', '/sobjects/ContentVersion', form);
    const [version] = org.query('SELECT VersionData, ContentDocumentId FROM ContentVersion');
    expect((await send(org, 'GET', version.VersionData)).bytes).to.eql(bytes);
    expect(org.rows('ContentDocumentLink').map((link) => link.LinkedEntityId)).to.eql([org.userId, account]);
    expect(() =>
      org.insert('ContentDocumentLink', { ContentDocumentId: version.ContentDocumentId, LinkedEntityId: account }),
    ).to.throw('already linked');
    expect((await send(org, 'GET', queryPath('SELECT Id FROM ContentDocumentLink'))).text).to.include(
      'Implementation restriction',
    );
    org.delete(version.ContentDocumentId);
    expect(org.data.store.used.files).to.equal(0);
  });
});
