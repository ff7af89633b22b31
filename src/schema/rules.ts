import type { Row } from '../core/row.ts';
import type { Rule } from './rule.ts';

export type { RowInContext, Rule } from './rule.ts';

const KB = 1024;
const EMAIL_TEXT = ['Subject', 'TextBody', 'HtmlBody', 'Headers'];
const free = (): number => 0;
const isTrue = (value?: string | null): boolean => value?.toLowerCase() === 'true';
const isPerson = (row: Row): boolean => (row.IsPersonAccount ? isTrue(row.IsPersonAccount) : Boolean(row.LastName));
const isPersonField = (field: string): boolean =>
  /^(Person[A-Z]\w*|FirstName|MiddleName|LastName|Suffix|Salutation|\w+__pc)$/.test(field) && !field.endsWith('__c');
const isStandardBook = (book?: Row): boolean => book?.IsStandard === 'true';
const PERSON_ACCOUNTS = { field: 'IsPersonAccount', feature: 'person accounts' };
const DRAFT_EMAIL = '5';
const SET_BY_ACTIVATION = ['StatusCode', 'ActivatedDate', 'ActivatedById'];

const lineItem: Rule = {
  requires: ['PricebookEntryId'],
  storageBytes: free,
  omit: (field, { gives }) => field === 'TotalPrice' && gives('UnitPrice'),
};
const activity = (day: string, notInSeries?: string): Rule => ({
  archived: true,
  carry: ['IsRecurrence', 'RecurrenceActivityId'],
  madeByOrg: {
    key: ['RecurrenceActivityId', day, 'IsRecurrence'],
    when: ({ row }) => Boolean(row.RecurrenceActivityId) && row.IsRecurrence !== 'true',
    sign: 'RecurrenceActivityId',
    spare: ['RecurrenceActivityId', 'IsRecurrence'],
    series: 'IsRecurrence',
    orInsert: true,
    update: true,
    dropSpare: true,
  },
  // Every event of a Lightning series has the pattern, and each would make the whole series again.
  never: ['Recurrence2PatternText'],
  omit: (field, { row }) =>
    row.IsRecurrence === 'true'
      ? field === notInSeries
      : /^Recurrence(?!Regenerated)[A-Za-z]+$/.test(field) && Boolean(row.RecurrenceActivityId),
});

const RULES: Record<string, Rule> = {
  User: {
    readonly: true,
    keys: [['Username'], ['FederationIdentifier'], ['Email'], ['Name']],
    renamedInSandboxes: true,
  },
  Group: {
    readonly: true,
    keys: [['DeveloperName', 'Type'], ['Name', 'Type'], ['Name']],
    impliedKey: (_, lookup): Row => (lookup === 'OwnerId' ? { Type: 'Queue' } : {}),
  },
  RecordType: {
    readonly: true,
    keys: [['DeveloperName', 'NamespacePrefix', 'SobjectType']],
    tieBreak: 'Name',
    scope: 'SobjectType',
    impliedKey: (child) => ({ SobjectType: child }),
  },
  Organization: { readonly: true },
  Profile: { readonly: true },
  DandBCompany: { readonly: true },
  FeedItem: { insertOnly: true },
  FeedComment: { insertOnly: true },

  Account: {
    carry: ['IsPersonAccount', 'PersonContactId'],
    standIns: { Name: ['FirstName', 'MiddleName', 'LastName', 'Suffix'] },
    sizedBy: ['IsPersonAccount'],
    storageBytes: (row) => (isPerson(row) ? 4 * KB : 2 * KB),
    needsFeature: { ...PERSON_ACCOUNTS, when: isPerson },
    makes: { field: 'PersonContactId', object: 'Contact' },
    otherHalf: { lookup: 'PersonContactId', flag: 'IsPersonAccount' },
    needsType: { flag: 'IsPersonType', when: isPerson },
    // Clearing either disables the account's site users, and permanently deletes its site roles and groups.
    neverUnchecked: ['IsCustomerPortal', 'IsPartner'],
    omit: (field, { row }) => (isPerson(row) ? field === 'Name' || field === 'ParentId' : isPersonField(field)),
  },
  Contact: {
    carry: ['IsPersonAccount'],
    sizedBy: ['IsPersonAccount'],
    storageBytes: (row) => (row.IsPersonAccount === 'true' ? 0 : 2 * KB),
    needsFeature: { ...PERSON_ACCOUNTS, when: (row) => isTrue(row.IsPersonAccount) },
    madeByOrg: { key: ['AccountId'], sign: 'IsPersonAccount', when: ({ row }) => row.IsPersonAccount === 'true' },
    otherHalf: { lookup: 'AccountId', flag: 'IsPersonAccount' },
    undeletableIf: 'IsPersonAccount',
  },
  AccountContactRelation: {
    carry: ['IsDirect'],
    unique: ['AccountId', 'ContactId'],
    madeByOrg: { key: ['AccountId', 'ContactId'], when: ({ row }) => row.IsDirect === 'true', update: true },
    undeletableIf: 'IsDirect',
  },
  Lead: {
    omit: (field, { gives }) => /^(IsConverted|Converted[A-Za-z]+)$/.test(field) && !gives('ConvertedAccountId'),
    warnIfOmitted: { field: 'IsConverted', warning: 'warning.notConverted' },
    locks: (_, valueOf) => valueOf('IsConverted') === 'true',
    reads: ['IsConverted'],
  },

  Pricebook2: {
    keys: [['Name']],
    carry: ['IsStandard'],
    infer: (row) => ({ IsStandard: row.IsStandard ?? String(row.Name === 'Standard Price Book') }),
    storageBytes: free,
    madeByOrg: { key: ['IsStandard'], when: ({ row }) => isStandardBook(row), update: 'asPlanned' },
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
    storageBytes: free,
    unique: ['Product2Id', 'Pricebook2Id', 'CurrencyIsoCode', 'ProductSellingModelId'],
    after: {
      object: 'PricebookEntry',
      same: 'Product2Id',
      when: ({ parent }) => isStandardBook(parent('Pricebook2Id')),
    },
    hold: {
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
    never: ['CurrencyIsoCode'],
    madeByOrg: {
      key: ['OpportunityId', 'PricebookEntryId', 'Quantity', 'UnitPrice'],
      when: ({ parent }) => Boolean(parent('OpportunityId')?.SyncedQuoteId),
      spare: ['OpportunityId', 'PricebookEntryId'],
      orInsert: true,
      update: true,
      bySync: true,
      expected: () => Infinity,
    },
  },
  OpportunityContactRole: {
    madeByOrg: {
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
  Quote: { carry: ['IsSyncing'] },
  QuoteLineItem: {
    ...lineItem,
    never: ['OpportunityLineItemId'],
    // A sync that is already on copies the opportunity's new lines back.
    madeByOrg: {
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
    never: SET_BY_ACTIVATION,
  },
  OrderItem: lineItem,
  Contract: {
    activation: { statuses: 'ContractStatus', reversible: false, deletePermission: 'DeleteActivatedContract' },
    never: SET_BY_ACTIVATION,
  },

  Campaign: {
    createdOnlyWith: 'the Marketing User checkbox on the user (in a scratch org, the feature MarketingUser)',
    storageBytes: () => 8 * KB,
  },
  CampaignMemberStatus: {
    madeByOrg: {
      key: ['CampaignId', 'Label'],
      when: () => true,
      // Sent and Responded.
      expected: ({ isNew }) => (isNew ? 2 : 0),
      spare: ['CampaignId'],
      orInsert: true,
      update: true,
      dropSpare: true,
    },
    // A campaign always has a default, which only another one can replace.
    omit: (field, { row }) => field === 'IsDefault' && row.IsDefault !== 'true',
    position: 'SortOrder',
    undeletableIf: 'IsDefault',
    goesWith: 'CampaignId',
  },
  CampaignMember: {
    storageBytes: () => KB,
    unique: ['CampaignId', 'ContactId', 'LeadId', 'AccountId'],
    firstOf: ['ContactId', 'LeadId', 'AccountId'],
    after: { object: 'CampaignMemberStatus', same: 'CampaignId' },
    // A status that the campaign lacks would silently become its default.
    implies: {
      object: 'CampaignMemberStatus',
      same: 'CampaignId',
      values: { Label: 'Status', HasResponded: 'HasResponded' },
    },
    never: ['RecordTypeId'],
    // Given both, the org may keep only the contact.
    omit: (field, { gives, exists }) => field === 'LeadId' && exists && gives('ContactId'),
  },

  Attachment: { copiedAsFile: true },
  ContentVersion: { copiedAsFile: true },
  ContentDocument: { copiedAsFile: true },
  ContentDocumentLink: {
    copiedAsFile: true,
    madeByOrg: {
      key: ['ContentDocumentId', 'LinkedEntityId'],
      when: ({ row, parent }) => parent('ContentDocumentId')?.OwnerId === row.LinkedEntityId,
    },
  },
  EmailMessage: {
    keys: [['Subject']],
    carry: ['ActivityId'],
    // The sender's real address, which an org accepts only from that sender.
    neverExported: ['ValidatedFromAddress'],
    never: ['ValidatedFromAddress'],
    // Only an email on a case names its task. Any other makes one.
    makes: { field: 'ActivityId', object: 'Task', when: ({ row }) => !row.ParentId },
    omit: (field, { gives }) => field === 'ActivityId' && !gives('ParentId'),
    locks: (field, valueOf) =>
      valueOf('Status') !== DRAFT_EMAIL && !field.endsWith('__c') && field !== 'IsExternallyVisible',
    reads: ['Status'],
    sizedBy: EMAIL_TEXT,
    storageBytes: (row) => EMAIL_TEXT.reduce((bytes, field) => bytes + Buffer.byteLength(row[field] ?? ''), 0),
  },
  Task: {
    ...activity('ActivityDate', 'ActivityDate'),
    // Only Sales Engagement may create a task of the subtype Cadence.
    infer: (row): Row => (row.TaskSubtype === 'Cadence' ? { TaskSubtype: 'Task' } : {}),
  },
  // Each invited user has a child event, which would load as a meeting of its own.
  Event: { ...activity('StartDateTime'), copyIf: 'IsChild' },
};

const NO_RULE: Rule = {};
const byName = new Map(Object.entries(RULES).map(([name, rule]) => [name.toLowerCase(), rule]));

export const ruleOf = (object: string): Rule => byName.get(object.toLowerCase()) ?? NO_RULE;

const isArticle = (object: string): boolean => object.endsWith('__kav');

/** The data storage that a row takes, by Salesforce's own accounting. */
export const storageBytes = (object: string, row: Row): number =>
  ruleOf(object).storageBytes?.(row) ?? (isArticle(object) ? 4 : 2) * KB;

// The rules that hold for every object.

/** The part of a key that only an org with multiple currencies has. */
export const CURRENCY = 'CurrencyIsoCode';

/** With state and country picklists, the field that holds this one's code. Given both, the org goes by the code. */
export const codeFieldOf = (field: string): string | undefined =>
  /^[A-Za-z]*(State|Country)$/.test(field) ? `${field}Code` : undefined;

/** Audit fields that an insert may set, and that the org overwrites at the next update. */
export const isRestamped = (field: string): boolean => field === 'LastModifiedDate' || field === 'LastModifiedById';
