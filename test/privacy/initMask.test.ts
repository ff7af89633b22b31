import { expect } from 'chai';
import { filesHolding } from '../export/exports.ts';
import { deal, exportAndImport, init, succeed, valuesOf } from '../init/support.ts';
import { startOrg } from '../support/index.ts';

const number = (precision: number, scale = 0) => ({ type: 'double', precision, scale });
const formula = (formulaText: string, compute, type = 'string') => ({ type, formulaText, formula: compute });

const schema = {
  Account: {
    fields: {
      Erp_Id__c: { type: 'string', length: 20, externalId: true, unique: true },
      Tier__c: 'string',
      Misc__c: 'string',
      Region__c: { type: 'reference', to: 'Region__c' },
      Referee__c: { type: 'reference', to: 'Referee__c' },
      Unused__c: { type: 'reference', to: 'Unused__c' },
    },
  },
  Contact: {
    fields: {
      SSN__c: { type: 'string', length: 11, unique: true },
      Field1__c: { type: 'string', label: 'Passport number', length: 9 },
      Bank_Account__c: number(12),
      Reference__c: number(9),
      Visits__c: number(4),
      Salary__c: { type: 'currency', precision: 9, scale: 2 },
      Date_of_Birth__c: 'date',
      Joined__c: 'date',
      Backup__c: { type: 'string', length: 80 },
      Card_Last_4__c: { type: 'string', length: 4 },
      Religion__c: { type: 'picklist', values: ['Zoroastrian', 'None'], restricted: true },
      Greeting__c: formula('"Dear " & LastName', (row) => `Dear ${row.LastName}`),
      Born_In__c: formula('YEAR(Date_of_Birth__c)', (row) => row.Date_of_Birth__c?.slice(0, 4), 'double'),
    },
  },
  Region__c: {
    fields: {
      Code__c: 'string',
      City__c: 'string',
      Rule__c: 'textarea',
      Desk__c: 'string',
      Head__c: 'string',
      Phone__c: 'phone',
    },
  },
  Referee__c: { fields: {} },
  Unused__c: { fields: {} },
};

const contact = {
  FirstName: 'Zebulon',
  LastName: 'Quixote',
  Email: 'zq@private.example',
  Title: 'Keeper of the Windmills',
  Description: 'Moved in with Dulcinea last spring.',
  SSN__c: '078-05-1120',
  Field1__c: 'C01X00T47',
  Bank_Account__c: 483_920_174_651,
  Reference__c: 731_946_285,
  Salary__c: 187_654.32,
  Date_of_Birth__c: '1941-03-04',
  Backup__c: 'second@hidden.example',
  Religion__c: 'Zoroastrian',
  MailingLatitude: 39.123_456,
  MailingLongitude: -3.654_321,
};
const region = { Name: 'North Coast', Code__c: 'N-1', City__c: 'Oslo', Rule__c: 'Amount > 500 AND Tier = Gold' };
const regionPeople = { Desk__c: 'desk@hidden.example', Head__c: 'Maria Montesinos', Phone__c: '0170 9876543' };

async function saltedOrg() {
  const org = await startOrg({ schema });
  const AccountId = org.insert('Account', {
    Name: 'Quixote Holdings',
    Erp_Id__c: 'ERP-1042',
    Tier__c: 'Gold',
    Misc__c: 'Rocinante',
    BillingCountry: 'Spain',
    Region__c: org.insert('Region__c', { ...region, ...regionPeople }),
    Referee__c: org.insert('Referee__c', { Name: 'Samuel Carrasco' }),
  });
  const WhoId = org.insert('Contact', {
    ...contact,
    Card_Last_4__c: '4242',
    Visits__c: 12,
    Joined__c: '2020-05-06',
    AccountId,
  });
  org.insert('Task', { Subject: 'Call Zebulon about Sancho', WhoId, WhatId: AccountId });
  const Product2Id = org.insert('Product2', {
    Name: 'Amber Ale',
    ProductCode: 'ALE-1',
    Description: 'A keg of 50 l',
    IsActive: true,
  });
  const Pricebook2Id = org.standardPricebookId;
  const PricebookEntryId = org.insert('PricebookEntry', { Product2Id, Pricebook2Id, UnitPrice: 5, IsActive: true });
  const OpportunityId = org.insert('Opportunity', { ...deal, Name: 'Quixote renewal', AccountId, Pricebook2Id });
  org.insert('OpportunityLineItem', { OpportunityId, PricebookEntryId, Quantity: 1, UnitPrice: 5 });
  return org;
}

const maskOf = (plan, object: string, field: string) =>
  plan.objects.find(({ query }) => query.endsWith(` ${object}`)).mockFields?.find(({ name }) => name === field);

describe('init --mask', () => {
  describe('on an org with personal data in every kind of field', () => {
    let source, target, folder, plan, printed;
    before(async () => {
      source = await saltedOrg();
      target = await startOrg({ schema });
      const outcome = await init(source, '--from', 'Account', '--mask');
      ({ folder, plan } = outcome);
      printed = JSON.stringify([outcome.result, outcome.warnings, await exportAndImport(source, target, folder)]);
    });

    it('lets no personal value reach the plan, the output, a file or the target', () => {
      const others = ['Rocinante', 'Sancho', 'Carrasco', 'Montesinos'];
      const sent = printed + JSON.stringify(target.requests);
      for (const value of [...Object.values({ ...contact, ...regionPeople }), ...others].map(String)) {
        expect(filesHolding(folder, value), value).to.deep.equal([]);
        expect(sent, value).not.to.include(value);
      }
      expect(folder.csv('Contact.csv')[0].Born_In__c).to.be.oneOf(['', undefined]);
    });

    it('keeps reference data, codes and plain numbers readable', () => {
      expect(target.rows('Region__c')[0]).to.include(region);
      expect(target.rows('Product2')[0]).to.include({
        Name: 'Amber Ale',
        ProductCode: 'ALE-1',
        Description: 'A keg of 50 l',
      });
      expect(target.rows('Account')[0]).to.include({ Erp_Id__c: 'ERP-1042', Tier__c: 'Gold', BillingCountry: 'Spain' });
      expect(target.rows('Contact')[0]).to.include({ Visits__c: 12, Joined__c: '2020-05-06' });
    });

    it('gives each masked field a value of its own kind', () => {
      const [masked] = target.rows('Contact');
      expect(masked.SSN__c).to.match(/^\d{3}-\d\d-\d{4}$/);
      expect(masked.Field1__c).to.match(/^[A-Z]\d\d[A-Z]\d\d[A-Z]\d\d$/);
      expect(masked.Backup__c).to.match(/@example\.invalid$/);
      expect(masked.Card_Last_4__c)
        .to.match(/^\d{4}$/)
        .and.not.equal('4242');
      expect(masked.Bank_Account__c).to.be.within(1e11, 1e12);
      expect(masked.Email).to.include(masked.FirstName.toLowerCase());
    });

    it('shows each decision in the plan', () => {
      expect(maskOf(plan, 'Contact', 'SSN__c')).to.include({
        pattern: 'national_id',
        why: 'Holds a national id, by its type or name.',
      });
      expect(maskOf(plan, 'Contact', 'Backup__c').why).to.equal('Holds an email address, by a sample of its values.');
      expect(maskOf(plan, 'Account', 'Misc__c').why).to.equal('Nothing shows that it is only a code.');
      expect(plan.privacy.clear).to.include.members(['Account.Erp_Id__c', 'Product2.Name', 'Region__c.Rule__c']);
      expect(plan.privacy.clear.filter((name) => /^(Task|Opportunity)\./.test(name))).to.deep.equal([]);
      expect(folder.read('export.json')).to.match(/^ +\{ "name": "SSN__c", "pattern": .*\},$/m);
    });

    it('drops the lookups to a table outside the plan, whose names no mask would reach', () => {
      expect(plan.excludedObjects).to.include('Unused__c');
    });

    it('changes nothing with a second export and import', async () => {
      const writes = target.writes;
      await exportAndImport(source, target, folder);
      expect(target.writes).to.equal(writes);
    });
  });

  it('keeps products and their configuration readable when the plan starts from them', async () => {
    const product = { type: 'reference', to: 'Product2', required: true, cascade: true };
    const source = await startOrg({
      schema: { Option__c: { fields: { Product__c: product, Condition__c: 'string' } } },
    });
    const Product__c = source.insert('Product2', { Name: 'Pump' });
    source.insert('Option__c', { Name: 'Hose', Product__c, Condition__c: 'Length is over 5' });

    const { plan } = await init(source, '--from', 'Product2', '--mask');

    expect(plan.privacy.clear).to.include.members(['Product2.Name', 'Option__c.Name', 'Option__c.Condition__c']);
  });

  it("masks what the org's own classification marks, whatever its type", async () => {
    const entity = { type: 'string', to: 'EntityDefinition', relationshipName: 'EntityDefinition', textLookup: true };
    const source = await startOrg({
      schema: {
        Account: {
          fields: {
            Tier__c: 'string',
            Status__c: 'string',
            Score__c: number(6),
            Plan__c: { type: 'picklist', values: ['Basic', 'Hardship'], required: true },
          },
        },
        EntityDefinition: { fields: { QualifiedApiName: 'string', DurableId: 'string' } },
        FieldDefinition: {
          fields: { EntityDefinitionId: entity, ComplianceGroup: 'string', SecurityClassification: 'string' },
        },
      },
    });
    const EntityDefinitionId = source.seed('EntityDefinition', { QualifiedApiName: 'Account', DurableId: 'Account' });
    for (const [QualifiedApiName, marks] of Object.entries({
      Tier__c: { ComplianceGroup: 'PII;GDPR' },
      Status__c: { SecurityClassification: 'Internal' },
      Score__c: { SecurityClassification: 'Restricted' },
      Plan__c: { ComplianceGroup: 'HIPAA' },
      BillingAddress: { ComplianceGroup: 'PII' },
    }))
      source.seed('FieldDefinition', { EntityDefinitionId, QualifiedApiName, ...marks });
    const real = { Tier__c: 'Platinum', Score__c: 654_321, Plan__c: 'Hardship', BillingState: 'Castile' };
    source.insert('Account', { Name: 'Harbor', Status__c: 'Active', ...real });

    const { plan, folder, result } = await init(source, '--from', 'Account', '--mask');
    await succeed('export', source, folder);

    expect(result.usesOrgClassification).to.equal(true);
    expect(maskOf(plan, 'Account', 'Tier__c').why).to.equal('The org classifies it as PII, GDPR.');
    expect(folder.csv('Account.csv')[0]).to.include({ Status__c: 'Active', Plan__c: 'Basic' });
    for (const value of Object.values(real)) expect(folder.read('Account.csv')).not.to.include(value);
  });

  it('finds the values of a field that only old records have', async () => {
    const source = await startOrg({ schema: { Account: { fields: { Reference__c: number(9) } } } });
    source.insert('Account', { Name: 'Oldest', Reference__c: 731_946_285 });
    for (let index = 0; index < 210; index++) source.insert('Account', { Name: `Account ${index}` });

    const { plan } = await init(source, '--from', 'Account', '--mask');

    expect(maskOf(plan, 'Account', 'Reference__c')).to.include({ pattern: 'same_shape' });
  });

  it('masks only the one rule that names an email address, and keeps the others readable', async () => {
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    const rules = ['Amount > 1', 'Amount > 2', 'Amount > 3', 'Notify boss@hidden.example'];
    for (const [index, Rule__c] of rules.entries())
      source.insert('Account', {
        Name: 'Harbor',
        Region__c: source.insert('Region__c', { Name: `R${index}`, Rule__c }),
      });

    const { folder } = await init(source, '--from', 'Account', '--mask');
    await exportAndImport(source, target, folder);

    expect(valuesOf(target, 'Region__c', 'Rule__c')).to.include.members(['Amount > 1', 'Amount > 2', 'Amount > 3']);
    expect(filesHolding(folder, 'hidden.example')).to.deep.equal([]);
  });

  it('gives rows that pass unique fields, state picklists and rules against duplicate names', async () => {
    const options = {
      schema: { Contact: { fields: { Badge__c: { type: 'string', length: 3, unique: true } } } },
      features: { stateAndCountryPicklists: true },
    };
    const [source, target] = [await startOrg(options), await startOrg(options)];
    for (let index = 0; index < 150; index++) {
      const AccountId = source.insert('Account', {
        Name: `Firm ${index}`,
        BillingCountryCode: 'US',
        BillingStateCode: 'CA',
      });
      const Badge__c = String.fromCharCode(97 + (index % 26), 97 + Math.floor(index / 26));
      source.insert('Contact', { LastName: `Person ${index}`, Badge__c, AccountId });
    }

    const { folder, plan } = await init(source, '--from', 'Account', '--mask');
    await exportAndImport(source, target, folder);

    expect(maskOf(plan, 'Contact', 'Badge__c').pattern).to.equal('same_shape');
    expect(new Set(valuesOf(target, 'Account')).size).to.equal(150);
    expect(new Set(valuesOf(target, 'Contact', 'LastName')).size).to.equal(150);
    expect(target.rows('Account')[0]).to.include({ BillingStateCode: 'CA' });
  });
});
