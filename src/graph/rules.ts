import type { Row } from '../org/values.ts';

/** A row being loaded. Its lookups hold the same text exactly when they point at the same parent. */
export type RowInContext = { row: Row; parent: (lookup: string) => Row | undefined };
type Test = (context: RowInContext) => boolean;

/** What Salesforce asks of a standard object beyond what its describe shows. Fields that an org lacks are passed over. */
export type Rule = {
  /** Matched in the target and never written, whatever the plan's operation. */
  readonly?: true;
  insertOnly?: true;
  /** The keys that identify a row in another org, the best first. */
  keys?: string[][];
  /** Fields that every export includes, because loading needs them. */
  carry?: string[];
  /** Values that a file without the `carry` fields implies. */
  infer?: (row: Row) => Row;
  /** Lookups that are required although the describe calls them optional. */
  requires?: string[];
  /** Old rows are archived, and only queryAll returns them. */
  archived?: true;
  /** Storage a row takes, if not 2 KB. */
  storageBytes?: (row: Row) => number;
  /** The fields that `storageBytes` reads. */
  sizedBy?: string[];
  /** A subset holds, with each row, the row of the same object that meets `where` and agrees on `lookup` and `same`. */
  companion?: { name: string; lookup: string; same: string[]; where: string };
  /** The org allows one row for these fields' values, so an existing one is matched even by Insert. */
  unique?: string[];
  /** Rows that the org makes along with their parents. Those that it did not make are inserted if `orInsert`. */
  madeByOrg?: { key: string[]; when: Test; orInsert?: true; update?: true };
  /** Inserting a row makes a row of another object, whose id appears in `field`. */
  makes?: { field: string; object: string };
  /** Rows that must exist first although no lookup says so: those of `object` that have the `same` parent. */
  after?: { object: string; same: string; when?: Test };
  /** Rows that meet `where` can be deleted only after the others that have the `same` parent. */
  deleteLast?: { same: string; where: string };
  /** Whether a field must be left out of this row. */
  omit?: (field: string, row: Row) => boolean;
  /** Fields that can be set only once the row's children exist. */
  setLast?: string[];
  /** Rows go in as drafts and are activated last. The org lists its statuses in `statuses`. */
  activation?: { statuses: string; reversible: boolean };
  /** Rows that need a feature, which the target has if it has the field. */
  needsFeature?: { field: string; feature: string; when: (row: Row) => boolean };
  /** Rows with this checkbox set cannot be deleted by themselves. */
  undeletableIf?: string;
};

const KB = 1024;
const EMAIL_TEXT = ['Subject', 'TextBody', 'HtmlBody', 'Headers'];
const free = (): number => 0;
const isPerson = (row: Row): boolean => (row.IsPersonAccount ? row.IsPersonAccount === 'true' : Boolean(row.LastName));
const isPersonField = (field: string): boolean =>
  /^(Person[A-Z]\w*|FirstName|MiddleName|LastName|Suffix|Salutation|\w+__pc)$/.test(field) && !field.endsWith('__c');
const isStandardBook = (book?: Row): boolean => book?.IsStandard === 'true';
const isOccurrence: Test = ({ row }) => Boolean(row.RecurrenceActivityId) && row.IsRecurrence !== 'true';
const lineItem: Rule = {
  requires: ['PricebookEntryId'],
  storageBytes: free,
  omit: (field, row) => field === 'TotalPrice' && Boolean(row.UnitPrice),
};
const activity = (day: string): Rule => ({
  archived: true,
  carry: ['IsRecurrence', 'RecurrenceActivityId'],
  madeByOrg: { key: ['RecurrenceActivityId', day, 'IsRecurrence'], when: isOccurrence, orInsert: true, update: true },
});

const RULES: Record<string, Rule> = {
  User: { readonly: true, keys: [['Username'], ['FederationIdentifier'], ['Email'], ['Name']] },
  Group: { readonly: true, keys: [['DeveloperName', 'Type'], ['Name', 'Type'], ['Name']] },
  RecordType: { readonly: true, keys: [['DeveloperName', 'NamespacePrefix', 'SobjectType']] },
  Profile: { readonly: true },
  DandBCompany: { readonly: true },
  FeedItem: { insertOnly: true },
  FeedComment: { insertOnly: true },

  Account: {
    carry: ['IsPersonAccount', 'PersonContactId'],
    sizedBy: ['IsPersonAccount'],
    storageBytes: (row) => (isPerson(row) ? 4 * KB : 2 * KB),
    needsFeature: { field: 'IsPersonAccount', feature: 'person accounts', when: isPerson },
    makes: { field: 'PersonContactId', object: 'Contact' },
    omit: (field, row) => (isPerson(row) ? field === 'Name' : isPersonField(field)),
  },
  Contact: {
    carry: ['IsPersonAccount'],
    sizedBy: ['IsPersonAccount'],
    storageBytes: (row) => (row.IsPersonAccount === 'true' ? 0 : 2 * KB),
    madeByOrg: { key: ['AccountId'], when: ({ row }) => row.IsPersonAccount === 'true' },
    undeletableIf: 'IsPersonAccount',
  },
  AccountContactRelation: {
    carry: ['IsDirect'],
    unique: ['AccountId', 'ContactId'],
    madeByOrg: { key: ['AccountId', 'ContactId'], when: ({ row }) => row.IsDirect === 'true', update: true },
    undeletableIf: 'IsDirect',
  },

  Pricebook2: {
    keys: [['Name']],
    carry: ['IsStandard'],
    infer: (row) => ({ IsStandard: row.IsStandard ?? String(row.Name === 'Standard Price Book') }),
    storageBytes: free,
    madeByOrg: { key: ['IsStandard'], when: ({ row }) => isStandardBook(row) },
    undeletableIf: 'IsStandard',
  },
  PricebookEntry: {
    keys: [['Product2.Name', 'Pricebook2.Name', 'CurrencyIsoCode']],
    requires: ['Product2Id', 'Pricebook2Id'],
    deleteLast: { same: 'Product2Id', where: 'Pricebook2.IsStandard = true' },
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
  },
  Opportunity: { setLast: ['SyncedQuoteId'] },
  OpportunityLineItem: lineItem,
  OpportunityContactRole: {
    madeByOrg: {
      key: ['OpportunityId', 'ContactId'],
      when: ({ row, parent }) => Boolean(row.ContactId) && parent('OpportunityId')?.ContactId === row.ContactId,
      orInsert: true,
      update: true,
    },
  },
  QuoteLineItem: lineItem,
  Order: { activation: { statuses: 'OrderStatus', reversible: true } },
  OrderItem: lineItem,
  Contract: { activation: { statuses: 'ContractStatus', reversible: false } },

  Campaign: { storageBytes: () => 8 * KB },
  CampaignMemberStatus: {
    madeByOrg: { key: ['CampaignId', 'Label'], when: () => true, orInsert: true, update: true },
  },
  CampaignMember: {
    storageBytes: () => KB,
    unique: ['CampaignId', 'ContactId', 'LeadId'],
    after: { object: 'CampaignMemberStatus', same: 'CampaignId' },
  },

  ContentDocumentLink: {
    madeByOrg: {
      key: ['ContentDocumentId', 'LinkedEntityId'],
      when: ({ row, parent }) => parent('ContentDocumentId')?.OwnerId === row.LinkedEntityId,
    },
  },
  EmailMessage: {
    keys: [['Subject']],
    carry: ['ActivityId'],
    makes: { field: 'ActivityId', object: 'Task' },
    sizedBy: EMAIL_TEXT,
    storageBytes: (row) => EMAIL_TEXT.reduce((bytes, field) => bytes + Buffer.byteLength(row[field] ?? ''), 0),
  },
  Task: activity('ActivityDate'),
  Event: activity('StartDateTime'),
};

const NO_RULE: Rule = {};
const byName = new Map(Object.entries(RULES).map(([name, rule]) => [name.toLowerCase(), rule]));

export const ruleOf = (object: string): Rule => byName.get(object.toLowerCase()) ?? NO_RULE;

/** The data storage that a row takes, by Salesforce's own accounting. */
export const storageBytes = (object: string, row: Row): number => ruleOf(object).storageBytes?.(row) ?? 2 * KB;
