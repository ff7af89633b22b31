// The part of Salesforce CPQ that matters to a load. Start an org with `cpqSchema`, then call `installCpq`.
import type { LocalOrg } from '../index.ts';
import { cascade, createOnly, lookup, picklist, readOnly, required, text, typed } from '../schema/declaration.ts';

const detailOf = (parent: string) => lookup(parent, null, required, cascade, createOnly);
const numbered = (format: string) => ({ Name: text(80, readOnly, { autoNumber: format, default: undefined }) });

/** Each rule object, its conditions' object, and their lookup to it. */
const RULES = [
  ['SBQQ__PriceRule__c', 'SBQQ__PriceCondition__c', 'SBQQ__Rule__c'],
  ['sbaa__ApprovalRule__c', 'sbaa__ApprovalCondition__c', 'sbaa__ApprovalRule__c'],
].map(([rule, condition, toRule]) => {
  const named = (field: string) => `${rule.slice(0, 4)}__${field}__c`;
  return {
    rule,
    condition,
    toRule,
    met: named('ConditionsMet'),
    logic: named('AdvancedCondition'),
    index: named('Index'),
  };
});

export const cpqSchema = {
  ...Object.fromEntries(
    RULES.flatMap(({ rule, condition, toRule, met, logic, index }) => [
      [rule, { fields: { [met]: picklist('All|Any|Custom'), [logic]: text(255) } }],
      [condition, { fields: { ...numbered('C-{0000}'), [toRule]: detailOf(rule), [index]: 'double' } }],
    ]),
  ),
  SBQQ__PriceAction__c: { fields: { SBQQ__Rule__c: detailOf('SBQQ__PriceRule__c') } },
  SBQQ__ProductFeature__c: { fields: { SBQQ__ConfiguredSKU__c: detailOf('Product2') } },
  SBQQ__ProductOption__c: {
    fields: {
      ...numbered('PO-{0000}'),
      SBQQ__ConfiguredSKU__c: lookup('Product2'),
      SBQQ__OptionalSKU__c: lookup('Product2'),
      SBQQ__Feature__c: lookup('SBQQ__ProductFeature__c'),
    },
  },
  SBQQ__QuoteTemplate__c: {},
  SBQQ__LineColumn__c: { fields: { SBQQ__Template__c: detailOf('SBQQ__QuoteTemplate__c') } },
  SBQQ__Quote__c: {
    fields: {
      ...numbered('Q-{0000}'),
      SBQQ__Account__c: lookup('Account'),
      SBQQ__Opportunity2__c: lookup('Opportunity'),
      SBQQ__Primary__c: 'boolean',
      SBQQ__PriceBook__c: lookup('Pricebook2'),
      SBQQ__PricebookId__c: text(18),
      SBQQ__QuoteTemplateId__c: text(18),
    },
  },
  SBQQ__QuoteLine__c: {
    fields: {
      ...numbered('QL-{0000}'),
      SBQQ__Quote__c: detailOf('SBQQ__Quote__c'),
      SBQQ__Product__c: lookup('Product2'),
      SBQQ__RequiredBy__c: lookup('SBQQ__QuoteLine__c'),
      SBQQ__DynamicOptionId__c: text(40),
    },
  },
  SBQQ__Subscription__c: {
    fields: {
      ...numbered('SUB-{0000}'),
      SBQQ__Account__c: lookup('Account'),
      SBQQ__Contract__c: lookup('Contract'),
      SBQQ__Product__c: lookup('Product2'),
      SBQQ__RequiredById__c: text(18),
      SBQQ__RootId__c: text(18),
    },
  },
  Opportunity: { fields: { SBQQ__Contracted__c: 'boolean', SBQQ__PrimaryQuote__c: lookup('SBQQ__Quote__c') } },
  OpportunityLineItem: { fields: { SBQQ__QuoteLine__c: lookup('SBQQ__QuoteLine__c') } },
  Contract: {
    fields: { SBQQ__Opportunity__c: lookup('Opportunity'), SBQQ__RenewalOpportunityRecordTypeId__c: text(18) },
  },
  AsyncApexJob: {
    keyPrefix: '707',
    createable: false,
    updateable: false,
    deletable: false,
    fields: { Status: typed('picklist', readOnly), JobType: typed('picklist', readOnly) },
  },
};

/** Returns the package's settings, which a test may change. No API shows them. */
export function installCpq(
  org: LocalOrg,
  options: { triggersDisabled?: boolean; contractsInBackground?: boolean } = {},
) {
  // Salesforce's documents do not confirm that contracting is queued.
  const settings = { triggersDisabled: false, contractsInBackground: false, ...options };
  const addTrigger = (object: string, timing: 'before' | 'after', run) =>
    org.addTrigger({
      object,
      name: `${object.replace(/^SBQQ__|__c$/g, '')}_${timing}`,
      namespace: 'SBQQ',
      managed: true,
      timing,
      run: (row, { old }) => settings.triggersDisabled || run(row, (field) => row[field] && !old?.[field]),
    });

  // These refusals hold while the triggers are disabled too.
  for (const { rule, condition, toRule, met, logic, index } of RULES) {
    org.validate(rule, (row) => {
      const indexes = org.data.find(condition, { [toRule]: row.Id }).map((one) => String(one[index]));
      const isComplete = row[logic]?.match(/\d+/g).every((number) => indexes.includes(number));
      return row[met] === 'Custom' && !isComplete && 'The advanced condition names a condition that does not exist';
    });
    org.validateDelete(condition, (row) => org.row(row[toRule])[met] === 'Custom' && 'The rule uses this condition');
  }
  org.validateDelete(
    'SBQQ__QuoteTemplate__c',
    ({ Id }) => org.data.find('SBQQ__LineColumn__c', { SBQQ__Template__c: Id }).length > 0 && 'It has line columns',
  );
  org.trigger('SBQQ__Quote__c', (quote, { operation }) => {
    if (operation !== 'insert') return;
    const books = org.rows('Pricebook2');
    quote.SBQQ__PriceBook__c = books.find(({ Id }) => Id.startsWith(quote.SBQQ__PricebookId__c))?.Id ?? null;
  });

  const linesOf = (quote) => (quote ? org.data.find('SBQQ__QuoteLine__c', { SBQQ__Quote__c: quote }) : []);
  const syncLine = (line) => {
    const quote = org.row(line.SBQQ__Quote__c);
    const isSynced = org.data.find('OpportunityLineItem', { SBQQ__QuoteLine__c: line.Id }).length > 0;
    if (!quote.SBQQ__Primary__c || isSynced) return;
    const [entry] = org.data.find('PricebookEntry', { Product2Id: line.SBQQ__Product__c });
    const item = { PricebookEntryId: entry.Id, Quantity: 1, UnitPrice: entry.UnitPrice, SBQQ__QuoteLine__c: line.Id };
    org.insert('OpportunityLineItem', { OpportunityId: quote.SBQQ__Opportunity2__c, ...item });
  };
  addTrigger('SBQQ__QuoteLine__c', 'after', syncLine);
  addTrigger(
    'SBQQ__Quote__c',
    'after',
    (quote, gains) => gains('SBQQ__Primary__c') && linesOf(quote.Id).forEach(syncLine),
  );

  const contract = ({ Id, AccountId, SBQQ__PrimaryQuote__c }) => {
    const SBQQ__Contract__c = org.insert('Contract', { AccountId, Status: 'Draft', SBQQ__Opportunity__c: Id });
    for (const { SBQQ__Product__c } of linesOf(SBQQ__PrimaryQuote__c))
      org.insert('SBQQ__Subscription__c', { SBQQ__Contract__c, SBQQ__Product__c });
  };
  addTrigger('Opportunity', 'after', (opportunity, gains) => {
    if (!gains('SBQQ__Contracted__c')) return;
    if (!settings.contractsInBackground) return contract(opportunity);
    // The job runs once a client has seen it in the queue.
    const job = org.seed('AsyncApexJob', { Status: 'Queued', JobType: 'Queueable' });
    const removeHook = org.onRequest((request) => {
      if (!JSON.stringify(request).includes('AsyncApexJob')) return;
      removeHook();
      contract(opportunity);
      org.seed('AsyncApexJob', { Id: job, Status: 'Completed' });
    }, 'after');
  });
  return settings;
}
