import type { FieldDescribe, ObjectDescribe } from './describe.ts';
import { isArticle } from './rules/knowledge.ts';

// Which standard fields no user can write, after Salesforce's Object Reference. A field that is missing here counts as
// writable. That costs no more than a column in a file, because import goes by the target org's own describe.

const names = (list: string): Set<string> => new Set(list.trim().split(/\s+/));

const READ_ONLY_IN_EVERY_OBJECT = names(`
  IsDeleted SystemModstamp LastActivityDate LastViewedDate LastReferencedDate MasterRecordId PhotoUrl NamespacePrefix
  ConnectionReceivedId ConnectionSentId ActivityMetricId ActivityMetricRollupId IsArchived IsLocked MayEdit
  IsPersonAccount IsPriorityRecord JigsawCompanyId JigsawContactId UserRecordAccessId ExportStatus PartnerAccountId
  ActionCadenceAssigneeId ActionCadenceId ActionCadenceState ActiveTrackerCount ScheduledResumeDateTime
  FirstCallDateTime FirstEmailDateTime CreatorName CreatorFullPhotoUrl CreatorSmallPhotoUrl`);

const OF_ACTIVITIES = 'AccountId RecurrenceActivityId WhatCount WhoCount';
const OF_LINE_ITEMS = 'CurrencyIsoCode ListPrice Subtotal HasQuantitySchedule HasRevenueSchedule HasSchedule';

const READ_ONLY: Partial<Record<string, Set<string>>> = {
  Account: names(`PersonContactId PersonLastCURequestDate PersonLastCUUpdateDate ChannelProgramName
    ChannelProgramLevelName IsBuyer`),
  AccountContactRelation: names('IsDirect'),
  Asset: names(`RootAssetId AssetLevel ProductCode ProductDescription ProductFamily StockKeepingUnit CurrentAmount
    CurrentLifecycleEndDate CurrentMrr CurrentQuantity HasLifecycleManagement LifecycleEndDate LifecycleStartDate
    TotalLifecycleAmount`),
  Attachment: names('BodyLength'),
  Campaign: names(`NumberOfLeads NumberOfConvertedLeads NumberOfContacts NumberOfResponses NumberOfOpportunities
    NumberOfWonOpportunities AmountAllOpportunities AmountWonOpportunities`),
  CampaignMember: names(`HasResponded FirstRespondedDate Type RecordTypeId LeadOrContactId LeadOrContactOwnerId
    Salutation Name FirstName LastName Title Street City State PostalCode Country Email Phone Fax MobilePhone
    Description DoNotCall HasOptedOutOfEmail HasOptedOutOfFax LeadSource CompanyOrAccount`),
  Case: names(`IsClosed IsClosedOnCreate ContactPhone ContactMobile ContactEmail ContactFax HasCommentsUnreadByOwner
    HasSelfServiceComments StopStartDate`),
  Contact: names('Name IsEmailBounced LastCURequestDate LastCUUpdateDate'),
  ContentVersion: names('IsLatest VersionNumber FileType FileExtension ContentSize Checksum ContentBodyId'),
  Contract: names('EndDate StatusCode LastApprovedDate'),
  Document: names('BodyLength IsBodySearchable'),
  EmailMessage: names('Name HasAttachment IsOpened'),
  Entitlement: names('Status'),
  Event: names(`${OF_ACTIVITIES} EndDate IsChild IsGroupEvent GroupEventType IsRecurrence2 IsRecurrence2Exception
    IsRecurrence2Exclusion Recurrence2PatternStartDate Recurrence2PatternTimeZone Recurrence2PatternVersion`),
  Individual: names('Name'),
  Lead: names('Name'),
  Opportunity: names(`ExpectedRevenue IsClosed IsWon IsSplit ForecastCategory Fiscal FiscalQuarter FiscalYear
    HasOpportunityLineItem HasOpenActivity HasOverdueTask AgeInDays LastActivityInDays LastStageChangeDate
    LastStageChangeInDays LastAmountChangedHistoryId LastCloseDateChangedHistoryId PushCount IqScore`),
  OpportunityLineItem: names(`${OF_LINE_ITEMS} Name ProductCode CanUseQuantitySchedule CanUseRevenueSchedule`),
  Order: names('StatusCode TotalAmount'),
  OrderItem: names('CurrencyIsoCode TotalPrice AvailableQuantity'),
  Pricebook2: names('IsStandard'),
  PricebookEntry: names('Name ProductCode'),
  Quote: names('AccountId IsSyncing Discount GrandTotal LineItemCount Subtotal TotalPrice'),
  QuoteLineItem: names(`${OF_LINE_ITEMS} TotalPrice`),
  RecordType: names('IsPersonType'),
  Task: names(`${OF_ACTIVITIES} IsClosed IsHighPriority`),
  User: names('Name UserType AccountId LastLoginDate LastPasswordChangeDate'),
};

const CREATE_ONLY: Partial<Record<string, Set<string>>> = {
  AccountContactRelation: names('AccountId ContactId'),
  AccountContactRole: names('AccountId'),
  Attachment: names('ParentId'),
  CampaignMember: names('AccountId CampaignId ContactId LeadId'),
  CampaignMemberStatus: names('CampaignId'),
  CaseComment: names('ParentId'),
  CaseContactRole: names('CasesId'),
  ContractContactRole: names('ContractId'),
  EmailMessage: names('ActivityId FromId Incoming IsClientManaged ParentId ReplyToEmailMessageId'),
  Entitlement: names('AccountId'),
  Event: names('EventSubtype IsRecurrence Recurrence2PatternText'),
  Lead: names('IsConverted'),
  Note: names('ParentId'),
  Opportunity: names('ContactId'),
  OpportunityContactRole: names('OpportunityId'),
  OpportunityLineItem: names('OpportunityId PricebookEntryId Product2Id'),
  Order: names('IsReductionOrder OriginalOrderId'),
  OrderItem: names('ListPrice OrderId OriginalOrderItemId PricebookEntryId Product2Id'),
  PricebookEntry: names('CurrencyIsoCode Pricebook2Id Product2Id ProductSellingModelId'),
  Quote: names('OpportunityId'),
  QuoteLineItem: names('OpportunityLineItemId PricebookEntryId Product2Id QuoteId'),
  Task: names('IsRecurrence TaskSubtype'),
};

const READ_ONLY_IN_ARTICLES = names(`PublishStatus KnowledgeArticleId ArticleNumber VersionNumber MasterVersionId
  IsLatestVersion IsMasterLanguage FirstPublishedDate LastPublishedDate ArchivedById ArchivedDate ArticleArchivedById
  ArticleArchivedDate ArticleCreatedById ArticleCreatedDate`);

/** Such as AccountHistory, CaseFeed, Invoice__History and Rate__mdt. */
const isReadOnlyObject = ({ name }: ObjectDescribe): boolean => /(History|Feed|__mdt)$/.test(name);

export const isReadOnlyStandardField = (object: ObjectDescribe, { name }: FieldDescribe): boolean =>
  isReadOnlyObject(object) ||
  READ_ONLY_IN_EVERY_OBJECT.has(name) ||
  (isArticle(object.name) && READ_ONLY_IN_ARTICLES.has(name)) ||
  (READ_ONLY[object.name]?.has(name) ?? false);

export const isCreateOnlyStandardField = (object: ObjectDescribe, { name }: FieldDescribe): boolean =>
  CREATE_ONLY[object.name]?.has(name) ?? false;
