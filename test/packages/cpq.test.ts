import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { entry, importInto, refused, succeeded, valuesOf, wipe } from '../import/imports.ts';
import { cpqSchema, installCpq } from '../org/packages/cpq.ts';
import { copy, expectSettled, exported, exportFrom, namesIn, undo } from '../standard/journeys.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const schema = { ...cpqSchema, Opportunity: { ...cpqSchema.Opportunity, recordTypes: ['Renewal'] } };
const short = (id: string) => id.slice(0, 15);
const idOf = (org, object, name) => org.rows(object).find(({ Name }) => Name === name).Id;
const countsIn = (org, objects: string) => namesIn(objects).map((object) => `${object} ${org.count(object)}`);
const planOf = (objects: string, more = {}) => ({
  objects: namesIn(objects).map((object) => entry(`SELECT all FROM ${object}`, 'Upsert')),
  ...more,
});

async function cpqOrg(options = {}) {
  const org = await startOrg({ schema });
  return Object.assign(org, { cpq: installCpq(org, { triggersDisabled: true, ...options }) });
}

describe('CPQ rules and templates', () => {
  const OBJECTS = 'SBQQ__PriceRule__c SBQQ__PriceCondition__c SBQQ__PriceAction__c';
  function addRule(org, Name: string) {
    const SBQQ__Rule__c = org.insert('SBQQ__PriceRule__c', { Name, SBQQ__AdvancedCondition__c: '1 OR 2' });
    for (const SBQQ__Index__c of [1, 2]) org.insert('SBQQ__PriceCondition__c', { SBQQ__Rule__c, SBQQ__Index__c });
    org.insert('SBQQ__PriceAction__c', { Name: `${Name} action`, SBQQ__Rule__c });
    return org.update('SBQQ__PriceRule__c', { Id: SBQQ__Rule__c, SBQQ__ConditionsMet__c: 'Custom' });
  }

  it('sets Custom after the conditions, also when the rule gains one', async () => {
    const [source, target] = [await cpqOrg(), await cpqOrg()];
    const Id = addRule(source, 'Volume');
    const { folder } = await copy(source, target, planOf(OBJECTS));
    source.insert('SBQQ__PriceCondition__c', { SBQQ__Rule__c: Id, SBQQ__Index__c: 3 });
    source.update('SBQQ__PriceRule__c', { Id, SBQQ__AdvancedCondition__c: '1 OR (2 AND 3)' });
    await exportFrom(source, folder);
    succeeded(await importInto(target, folder));
    expect(target.rows('SBQQ__PriceRule__c')[0]).to.include({
      SBQQ__ConditionsMet__c: 'Custom',
      SBQQ__AdvancedCondition__c: '1 OR (2 AND 3)',
    });
    await expectSettled(target, folder);
  });

  it('takes all conditions and actions of a rule that a subset reaches as a parent', async () => {
    const [source, target] = [await cpqOrg(), await cpqOrg()];
    for (const name of ['Volume', 'Other']) addRule(source, name);
    const criteria = [{ object: 'SBQQ__PriceAction__c', where: "Name = 'Volume action'" }];
    await copy(source, target, planOf(OBJECTS, { subset: { criteria, integrity: 'referential' } }));
    expect(namesIn(OBJECTS).map((object) => target.count(object))).to.deep.equal([1, 2, 1]);
  });

  it('deletes conditions with their rule, and line columns before their template', async () => {
    const [source, target] = [await cpqOrg(), await cpqOrg()];
    const rule = source.insert('sbaa__ApprovalRule__c', { Name: 'Big', sbaa__AdvancedCondition__c: '1' });
    source.insert('sbaa__ApprovalCondition__c', { sbaa__ApprovalRule__c: rule, sbaa__Index__c: 1 });
    source.update('sbaa__ApprovalRule__c', { Id: rule, sbaa__ConditionsMet__c: 'Custom' });
    source.insert('SBQQ__LineColumn__c', { SBQQ__Template__c: source.insert('SBQQ__QuoteTemplate__c', { Name: 'T' }) });
    const objects = 'sbaa__ApprovalRule__c sbaa__ApprovalCondition__c SBQQ__QuoteTemplate__c SBQQ__LineColumn__c';
    const total = () => namesIn(objects).reduce((sum, object) => sum + target.count(object), 0);
    const { folder } = await copy(source, target, planOf(objects));
    succeeded(await undo(target, folder));
    expect(total()).to.equal(0);
    succeeded(await importInto(target, folder));
    expect(total()).to.equal(4);
    const wipes = ['sbaa__ApprovalCondition__c', 'sbaa__ApprovalRule__c', 'SBQQ__QuoteTemplate__c'].map((name) =>
      wipe(name),
    );
    succeeded(await importInto(target, workspace({ objects: wipes }), '--no-prompt'));
    expect(total()).to.equal(0);
  });
});

describe('CPQ quotes and contracts', () => {
  const OBJECTS = [
    'Account Opportunity OpportunityLineItem Contract Product2 Pricebook2 PricebookEntry SBQQ__ProductFeature__c',
    'SBQQ__ProductOption__c SBQQ__QuoteTemplate__c SBQQ__Quote__c SBQQ__QuoteLine__c SBQQ__Subscription__c',
  ].join(' ');

  /** A contracted deal for the bundle Laptop with its option Dock. The option Case is not sold. */
  async function sourceWithDeal() {
    const org = await cpqOrg();
    const [laptop, dock, sleeve] = ['Laptop', 'Dock', 'Case', 'Unrelated'].map((Name) => {
      const Product2Id = org.insert('Product2', { Name, IsActive: true });
      org.insert('PricebookEntry', {
        Product2Id,
        Pricebook2Id: org.standardPricebookId,
        UnitPrice: 10,
        IsActive: true,
      });
      return Product2Id;
    });
    const feature = org.insert('SBQQ__ProductFeature__c', { Name: 'Extras', SBQQ__ConfiguredSKU__c: laptop });
    for (const SBQQ__OptionalSKU__c of [dock, sleeve])
      org.insert('SBQQ__ProductOption__c', {
        SBQQ__ConfiguredSKU__c: laptop,
        SBQQ__Feature__c: feature,
        SBQQ__OptionalSKU__c,
      });
    const AccountId = org.insert('Account', { Name: 'Acme' });
    const deal = { Name: 'Deal', AccountId, StageName: 'Prospecting', CloseDate: '2025-01-31' };
    const opportunity = org.insert('Opportunity', { ...deal, Pricebook2Id: org.standardPricebookId });
    const quote = org.insert('SBQQ__Quote__c', {
      SBQQ__Account__c: AccountId,
      SBQQ__Opportunity2__c: opportunity,
      SBQQ__PricebookId__c: org.insert('Pricebook2', { Name: 'Trade', IsActive: true }),
      SBQQ__QuoteTemplateId__c: short(org.insert('SBQQ__QuoteTemplate__c', { Name: 'Plain' })),
    });
    const bundle = org.insert('SBQQ__QuoteLine__c', { SBQQ__Quote__c: quote, SBQQ__Product__c: laptop });
    const option = { SBQQ__RequiredBy__c: bundle, SBQQ__DynamicOptionId__c: `${feature}:${dock}` };
    org.insert('SBQQ__QuoteLine__c', { SBQQ__Quote__c: quote, SBQQ__Product__c: dock, ...option });
    org.cpq.triggersDisabled = false;
    org.update('SBQQ__Quote__c', { Id: quote, SBQQ__Primary__c: true });
    org.update('Opportunity', { Id: opportunity, SBQQ__PrimaryQuote__c: quote, SBQQ__Contracted__c: true });
    const [root, child] = org.rows('SBQQ__Subscription__c').map(({ Id }) => Id);
    org.update('SBQQ__Subscription__c', { Id: root, SBQQ__RootId__c: root });
    org.update('SBQQ__Subscription__c', { Id: child, SBQQ__RootId__c: root, SBQQ__RequiredById__c: short(root) });
    const renewalType = org.recordTypeId('Opportunity', 'Renewal');
    org.update('Contract', { Id: org.rows('Contract')[0].Id, SBQQ__RenewalOpportunityRecordTypeId__c: renewalType });
    return org;
  }

  function expectQuoteIn(target) {
    const book = idOf(target, 'Pricebook2', 'Trade');
    expect(target.rows('SBQQ__Quote__c')[0]).to.include({
      SBQQ__Primary__c: true,
      SBQQ__PricebookId__c: book,
      SBQQ__PriceBook__c: book,
      SBQQ__QuoteTemplateId__c: short(idOf(target, 'SBQQ__QuoteTemplate__c', 'Plain')),
    });
    const option = `${idOf(target, 'SBQQ__ProductFeature__c', 'Extras')}:${idOf(target, 'Product2', 'Dock')}`;
    expect(valuesOf(target, 'SBQQ__QuoteLine__c', 'SBQQ__DynamicOptionId__c')).to.have.members([option, null]);
    expect(target.rows('Opportunity')[0].SBQQ__Contracted__c).to.equal(true);
  }

  it('loads with every id in text translated, while the triggers are disabled', async () => {
    const [source, target] = [await sourceWithDeal(), await cpqOrg()];
    const { warnings } = await copy(source, target, planOf(OBJECTS));
    expect(warnings).to.deep.equal([]);
    expect(countsIn(target, OBJECTS)).to.deep.equal(countsIn(source, OBJECTS));
    expectQuoteIn(target);
    const root = target.rows('SBQQ__Subscription__c').find((row) => !row.SBQQ__RequiredById__c).Id;
    expect(valuesOf(target, 'SBQQ__Subscription__c', 'SBQQ__RootId__c')).to.deep.equal([root, root]);
    expect(valuesOf(target, 'SBQQ__Subscription__c', 'SBQQ__RequiredById__c')).to.have.members([short(root), null]);
    const renewalType = target.recordTypeId('Opportunity', 'Renewal');
    expect(target.rows('Contract')[0].SBQQ__RenewalOpportunityRecordTypeId__c).to.equal(renewalType);
  });

  for (const contractsInBackground of [false, true])
    it(`stops with no duplicate while the triggers are on${contractsInBackground ? ' and queue their work' : ''}, and then resumes`, async () => {
      const [source, target] = [
        await sourceWithDeal(),
        await cpqOrg({ triggersDisabled: false, contractsInBackground }),
      ];
      const folder = await exported(source, planOf(OBJECTS));
      const message = refused(await importInto(target, folder, '--no-prompt'), 'CpqTriggersOnError');
      expect(message).to.contain('"Triggers Disabled"').and.to.contain('Opportunity.SBQQ__Contracted__c');
      expect(countsIn(target, OBJECTS)).to.deep.equal(countsIn(source, OBJECTS));
      target.cpq.triggersDisabled = true;
      succeeded(await importInto(target, folder));
      expectQuoteIn(target);
      await expectSettled(target, folder);
      expect(countsIn(target, OBJECTS)).to.deep.equal(countsIn(source, OBJECTS));
    });

  /** An import that has met CPQ's triggers, and could not ask whether to delete the contract that they created. */
  async function stoppedWithoutAsking() {
    const [source, target] = [await sourceWithDeal(), await cpqOrg({ triggersDisabled: false })];
    const folder = await exported(source, planOf(OBJECTS));
    const message = refused(await importInto(target, folder), 'CpqTriggersOnError');
    expect(target.count('Contract')).to.equal(2);
    const duplicate = target.rows('Contract').at(-1).Id;
    expect(message).to.contain(`Contract ${duplicate}`).and.to.contain('--no-prompt');
    target.cpq.triggersDisabled = true;
    return { source, target, folder, duplicate };
  }

  it('deletes what the triggers created only once the user agrees', async () => {
    const { source, target, folder } = await stoppedWithoutAsking();
    refused(await importInto(target, folder), 'CpqTriggersOnError');
    expect(target.count('Contract')).to.equal(2);
    succeeded(await importInto(target, folder, '--no-prompt'));
    expect(countsIn(target, OBJECTS)).to.deep.equal(countsIn(source, OBJECTS));
    await expectSettled(target, folder);
  });

  it('leaves what the triggers created to undo, if the user does not resume', async () => {
    const { target, folder } = await stoppedWithoutAsking();
    succeeded(await undo(target, folder));
    expect(countsIn(target, 'Account Contract')).to.deep.equal(['Account 0', 'Contract 0']);
  });

  for (const [what, work] of Object.entries({
    edited: (org, Id) => org.update('Contract', { Id, Description: 'Mine now' }),
    'given a task': (org, WhatId) => org.insert('Task', { WhatId }),
  }))
    it(`keeps and names a contract of the triggers that someone has ${what} since`, async () => {
      const { target, folder, duplicate } = await stoppedWithoutAsking();
      target.data.clockOffset += 5000;
      work(target, duplicate);
      expect(refused(await importInto(target, folder, '--no-prompt'), 'CpqTriggersOnError')).to.contain(duplicate);
      succeeded(await importInto(target, folder));
      expect(target.row(duplicate)).to.not.equal(undefined);
    });

  it('stops when a primary quote would copy its lines to the opportunity', async () => {
    const [source, target] = [await sourceWithDeal(), await cpqOrg({ triggersDisabled: false })];
    for (const { Id } of source.rows('OpportunityLineItem'))
      source.seed('OpportunityLineItem', { Id, SBQQ__QuoteLine__c: null });
    const outcome = await importInto(target, await exported(source, planOf(OBJECTS)), '--no-prompt');
    expect(refused(outcome, 'CpqTriggersOnError')).to.contain('SBQQ__Quote__c.SBQQ__Primary__c');
    expect(countsIn(target, OBJECTS)).to.deep.equal(countsIn(source, OBJECTS));
  });

  it("leaves alone a contract that the same user's other job inserts meanwhile", async () => {
    const [source, target] = [await sourceWithDeal(), await cpqOrg()];
    const AccountId = target.insert('Account', { Name: 'Other' });
    target.trigger(
      'Opportunity',
      (row) => row.SBQQ__Contracted__c && target.insert('Contract', { AccountId, Status: 'Draft' }),
    );
    succeeded(await importInto(target, await exported(source, planOf(OBJECTS))));
    expect(target.count('Contract')).to.equal(2);
  });

  it('is planned by init, with whole quotes and bundles, and is found again with no id map', async () => {
    const [source, target] = [await sourceWithDeal(), await cpqOrg()];
    const folder = workspace();
    succeeded(await subset('init', '-o', source.username, '-d', folder.dir, '--from', 'Opportunity'));
    await exportFrom(source, folder);
    succeeded(await importInto(target, folder));
    expectQuoteIn(target);
    expect(valuesOf(target, 'Product2')).to.deep.equal(['Case', 'Dock', 'Laptop']);
    expect(target.count('SBQQ__ProductOption__c')).to.equal(2);
    rmSync(folder.path('.subset'), { recursive: true });
    await expectSettled(target, folder);
  });
});
