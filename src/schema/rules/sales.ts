import type { Row } from '../../core/row.ts';
import type { Rule } from '../rule.ts';

const takesNoStorage = (): number => 0;
const isStandardBook = (book?: Row): boolean => book?.IsStandard === 'true';
const SET_BY_ACTIVATION = ['StatusCode', 'ActivatedDate', 'ActivatedById'];

const lineItem: Rule = {
  requires: ['PricebookEntryId'],
  storageBytes: takesNoStorage,
  // Salesforce refuses a line that has both prices.
  omit: (field, { gives }) => field === 'TotalPrice' && gives('UnitPrice'),
};

/** Price books, opportunities, quotes, orders and contracts. */
export const SALES_RULES: Record<string, Rule> = {
  Pricebook2: {
    keys: [['Name']],
    alwaysExported: ['IsStandard'],
    infer: (row) => ({ IsStandard: row.IsStandard ?? String(row.Name === 'Standard Price Book') }),
    storageBytes: takesNoStorage,
    autoCreation: { key: ['IsStandard'], when: ({ row }) => isStandardBook(row), update: 'asPlanned' },
    omit: (field, { row }) => field === 'Name' && isStandardBook(row),
    undeletableIf: 'IsStandard',
  },
  PricebookEntry: {
    keys: [['Product2.Name', 'Pricebook2.Name', 'CurrencyIsoCode']],
    requires: ['Product2Id', 'Pricebook2Id'],
    companion: {
      name: 'standard price',
      lookup: 'Product2Id',
      same: ['CurrencyIsoCode', 'ProductSellingModelId'],
      where: 'Pricebook2.IsStandard = true',
    },
    storageBytes: takesNoStorage,
    unique: ['Product2Id', 'Pricebook2Id', 'CurrencyIsoCode', 'ProductSellingModelId'],
    after: {
      object: 'PricebookEntry',
      same: 'Product2Id',
      when: ({ parent }) => isStandardBook(parent('Pricebook2Id')),
    },
    deferral: {
      field: 'IsActive',
      initial: 'true',
      unless: ['true'],
      reopenFor: ['OpportunityLineItem', 'QuoteLineItem', 'OrderItem'],
    },
    // In one currency, a product's prices in a book would collide.
    needsFeature: {
      field: 'CurrencyIsoCode',
      feature: 'multiple currencies',
      when: (row, first) => row.CurrencyIsoCode !== first.CurrencyIsoCode,
    },
  },
  Opportunity: {
    syncedBy: 'SyncedQuoteId',
    blocksParentIf: 'IsWon',
    changedByDeletes: ['Amount', 'TotalOpportunityQuantity'],
    // Lines decide these, and the org ignores any other value.
    omit: (field, { current }) =>
      current.HasOpportunityLineItem === 'true' && (field === 'Amount' || field === 'TotalOpportunityQuantity'),
    reads: ['HasOpportunityLineItem'],
  },
  OpportunityLineItem: {
    ...lineItem,
    neverSent: ['CurrencyIsoCode'],
    autoCreation: {
      key: ['OpportunityId', 'PricebookEntryId', 'Quantity', 'UnitPrice'],
      when: ({ parent }) => Boolean(parent('OpportunityId')?.SyncedQuoteId),
      reuseBy: ['OpportunityId', 'PricebookEntryId'],
      orInsert: true,
      update: true,
      bySync: true,
      expected: () => Infinity,
    },
  },
  OpportunityLineItemSchedule: { warnIfInserted: 'warning.schedulesAddUp' },
  OpportunitySplit: { warnIfInserted: 'warning.splitsAddUp' },
  CampaignInfluence: { warnIfInserted: 'warning.influenceAddsUp' },
  OpportunityContactRole: {
    autoCreation: {
      key: ['OpportunityId', 'ContactId'],
      when: ({ row, parent }) => {
        const contact = parent('OpportunityId')?.ContactId;
        return contact === undefined ? row.IsPrimary === 'true' : contact === row.ContactId;
      },
      expected: ({ isNew, isGiven }) => (isNew && isGiven('ContactId') ? 1 : 0),
      orInsert: true,
      update: true,
    },
  },
  Quote: { alwaysExported: ['IsSyncing'] },
  QuoteLineItem: {
    ...lineItem,
    neverSent: ['OpportunityLineItemId'],
    // A sync that is already on copies the opportunity's new lines back.
    autoCreation: {
      key: ['QuoteId', 'PricebookEntryId', 'Quantity', 'UnitPrice'],
      when: ({ parent }) => parent('QuoteId')?.IsSyncing === 'true',
      expected: ({ isNew }) => (isNew ? 0 : Infinity),
      orInsert: true,
      update: true,
    },
  },
  Order: {
    activation: { statuses: 'OrderStatus', reversible: true, items: 'OrderItem' },
    changedByDeletes: ['Status', ...SET_BY_ACTIVATION],
    neverSent: SET_BY_ACTIVATION,
  },
  OrderItem: lineItem,
  Contract: {
    activation: { statuses: 'ContractStatus', reversible: false, deletePermission: 'DeleteActivatedContract' },
    neverSent: SET_BY_ACTIVATION,
  },
};
