import type { Rule } from '../rule.ts';

const PRICE_BOOK = ['Pricebook2'];
const SUBSCRIPTION_OR_ASSET = ['SBQQ__Subscription__c', 'Asset'];

/** It holds two ids, `<feature>:<product>`. The product is the record's own, and comes by its lookup. */
const DYNAMIC_OPTION = { SBQQ__DynamicOptionId__c: ['SBQQ__ProductFeature__c'] };
const IN_A_BUNDLE = {
  ...DYNAMIC_OPTION,
  SBQQ__RequiredById__c: SUBSCRIPTION_OR_ASSET,
  SBQQ__RootId__c: SUBSCRIPTION_OR_ASSET,
};

/**
 * A rule and its conditions. "Conditions Met" can be `Custom` only once the conditions exist, because the rule's
 * advanced condition names them by number. For the same reason a condition cannot be deleted before its rule.
 */
function ruleWithConditions(
  rule: string,
  condition: string,
  lookup: string,
  conditionsMet = 'SBQQ__ConditionsMet__c',
): Record<string, Rule> {
  return {
    [rule]: { deferral: { field: conditionsMet, initial: 'All', unless: ['All', 'Any'], reopenFor: [condition] } },
    [condition]: { partOf: { [lookup]: rule }, deletedWith: lookup },
  };
}

/** Salesforce CPQ and Advanced Approvals. docs/packages.md explains these rules. */
export const CPQ_RULES: Record<string, Rule> = {
  // Bundles
  SBQQ__ProductFeature__c: { partOf: { SBQQ__ConfiguredSKU__c: 'Product2' } },
  SBQQ__ProductOption__c: { partOf: { SBQQ__ConfiguredSKU__c: 'Product2' } },
  SBQQ__OptionConstraint__c: { partOf: { SBQQ__ConfiguredSKU__c: 'Product2' } },
  SBQQ__ConfigurationAttribute__c: { partOf: { SBQQ__Product__c: 'Product2' } },
  SBQQ__ConfigurationRule__c: { partOf: { SBQQ__Product__c: 'Product2' } },
  SBQQ__DiscountTier__c: { partOf: { SBQQ__Schedule__c: 'SBQQ__DiscountSchedule__c' } },

  // Rules
  ...ruleWithConditions('SBQQ__PriceRule__c', 'SBQQ__PriceCondition__c', 'SBQQ__Rule__c'),
  ...ruleWithConditions('SBQQ__ProductRule__c', 'SBQQ__ErrorCondition__c', 'SBQQ__Rule__c'),
  ...ruleWithConditions('SBQQ__QuoteTerm__c', 'SBQQ__TermCondition__c', 'SBQQ__QuoteTerm__c'),
  ...ruleWithConditions(
    'sbaa__ApprovalRule__c',
    'sbaa__ApprovalCondition__c',
    'sbaa__ApprovalRule__c',
    'sbaa__ConditionsMet__c',
  ),
  SBQQ__PriceAction__c: { partOf: { SBQQ__Rule__c: 'SBQQ__PriceRule__c' } },
  SBQQ__ProductAction__c: { partOf: { SBQQ__Rule__c: 'SBQQ__ProductRule__c' } },

  // Quotes
  SBQQ__Quote__c: {
    idFields: {
      SBQQ__PricebookId__c: PRICE_BOOK,
      SBQQ__QuoteTemplateId__c: ['SBQQ__QuoteTemplate__c'],
      SBQQ__EmailTemplateId__c: ['EmailTemplate'],
    },
  },
  SBQQ__QuoteLine__c: {
    idFields: { ...DYNAMIC_OPTION, SBQQ__OriginalQuoteLineId__c: ['SBQQ__QuoteLine__c'] },
    partOf: { SBQQ__Quote__c: 'SBQQ__Quote__c' },
  },
  SBQQ__LineColumn__c: { partOf: { SBQQ__Template__c: 'SBQQ__QuoteTemplate__c' }, blocksParent: true },
  SBQQ__TemplateSection__c: { partOf: { SBQQ__Template__c: 'SBQQ__QuoteTemplate__c' } },
  Opportunity: { idFields: { SBQQ__QuotePricebookId__c: PRICE_BOOK } },
  OpportunityLineItem: { idFields: { SBQQ__ParentID__c: ['OpportunityLineItem'] } },

  // Contracts
  Contract: {
    idFields: {
      SBQQ__AmendmentPricebookId__c: PRICE_BOOK,
      SBQQ__RenewalPricebookId__c: PRICE_BOOK,
      SBQQ__AmendmentOpportunityRecordTypeId__c: ['RecordType'],
      SBQQ__RenewalOpportunityRecordTypeId__c: ['RecordType'],
    },
  },
  SBQQ__Subscription__c: { idFields: IN_A_BUNDLE, partOf: { SBQQ__Contract__c: 'Contract' } },
  Asset: { idFields: IN_A_BUNDLE },
  ContractLineItem: { idFields: DYNAMIC_OPTION },
};

/** The fields that make CPQ's triggers create records, in the order in which a deal gets them. */
export const CPQ_STARTING_FIELDS = [
  { object: 'SBQQ__Quote__c', field: 'SBQQ__Primary__c' },
  { object: 'Opportunity', field: 'SBQQ__PrimaryQuote__c' },
  { object: 'SBQQ__Quote__c', field: 'SBQQ__Ordered__c' },
  { object: 'Order', field: 'SBQQ__Contracted__c' },
  { object: 'Opportunity', field: 'SBQQ__Contracted__c' },
  { object: 'Contract', field: 'SBQQ__RenewalForecast__c' },
  { object: 'Contract', field: 'SBQQ__RenewalQuoted__c' },
];

/** The objects of those records, in an order in which they can be deleted. */
export const CREATED_BY_CPQ = [
  'SBQQ__Subscription__c',
  'Asset',
  'OpportunityLineItem',
  'Order',
  'SBQQ__Quote__c',
  'Contract',
  'Opportunity',
];
