import * as bypasses from '../automation/bypasses.ts';
import * as activities from './activities.ts';
import * as byProducts from './byProducts.ts';
import * as campaigns from './campaigns.ts';
import * as common from './common.ts';
import * as deals from './deals.ts';
import * as files from './files.ts';
import * as people from './people.ts';
import * as pricing from './pricing.ts';
import * as sites from './sites.ts';

/**
 * What Salesforce does beyond what its describes show. A rule is `(row, context)`, and runs `before` triggers, as a
 * `check` after them, `after` the row is saved, or round a delete. `*` is every object.
 */
const rules = {
  '*': {
    before: [common.settleRecordType, common.settleAddresses, common.assignOwner, bypasses.inheritSettings],
    check: [common.checkOwner, common.checkDuplicates],
    after: [byProducts.trackCreation],
  },
  User: { check: [people.checkUsername] },
  PermissionSetAssignment: {
    check: [bypasses.checkMayAssign, bypasses.checkAssignedOnce],
    beforeDelete: [bypasses.checkMayAssign],
  },

  Account: {
    before: [people.settlePersonAccount],
    after: [people.mirrorPersonContact, sites.deleteRolesOfDisabledAccount],
    beforeDelete: [deals.keepAccountWithWonDeals],
  },
  Contact: {
    check: [people.guardPersonContact],
    after: [people.relateDirectly],
    beforeDelete: [people.keepPersonContact],
  },
  AccountContactRelation: { check: [people.checkRelation], beforeDelete: [people.keepDirectRelation] },
  Lead: { before: [people.checkConversion] },
  Case: { before: [people.dateClosing] },
  Asset: { check: [people.checkAssetHolder] },

  Campaign: { after: [campaigns.addDefaultStatuses] },
  CampaignMemberStatus: { before: [campaigns.settleStatus], beforeDelete: [campaigns.keepNeededStatus] },
  CampaignMember: { before: [campaigns.settleMember] },

  Pricebook2: { beforeDelete: [pricing.keepStandardBook] },
  PricebookEntry: {
    before: [pricing.fillEntry],
    check: [pricing.checkEntry],
    beforeDelete: [pricing.keepStandardPrice],
  },
  Opportunity: {
    before: [pricing.freezeByLines],
    check: [deals.checkSyncedQuote],
    after: [deals.addContactRole, deals.syncQuote],
  },
  OpportunityContactRole: { after: [deals.followPrimaryRole], afterDelete: [deals.followPrimaryRole] },
  OpportunityLineItem: {
    before: [pricing.fillLine, pricing.priceOpportunityLine],
    after: [pricing.sumLines, deals.syncFromOpportunityLine],
    afterDelete: [pricing.sumLines],
  },
  Quote: { before: [deals.fillQuote] },
  QuoteLineItem: {
    before: [pricing.fillLine],
    after: [pricing.sumLines, deals.syncFromQuoteLine],
    afterDelete: [pricing.sumLines, deals.syncFromQuoteLine],
  },
  Contract: { before: [deals.settleActivation, deals.endContract], beforeDelete: [deals.keepActivated] },
  Order: { before: [deals.settleOrder, deals.settleActivation], beforeDelete: [deals.keepActivated] },
  OrderItem: {
    before: [deals.lockActivatedItems, pricing.fillLine],
    after: [pricing.sumLines],
    beforeDelete: [deals.lockActivatedItems],
    afterDelete: [pricing.sumLines],
  },

  Task: { before: [activities.settleActivity], after: [activities.addOccurrences, byProducts.relateActivity] },
  Event: {
    before: [activities.settleActivity, activities.settleEventTimes],
    after: [activities.addOccurrences, byProducts.relateActivity],
  },
  EmailMessage: { before: [activities.settleEmail], after: [byProducts.relateEmail] },
  CaseComment: { after: [byProducts.postCaseComment] },

  Attachment: { before: [files.measureAttachment] },
  ContentVersion: { before: [files.publishVersion] },
  ContentDocumentLink: { check: [files.checkLink], beforeDelete: [files.keepOwnerLink] },
};

export function runRules(moment: 'before' | 'check' | 'after' | 'beforeDelete' | 'afterDelete', row, context) {
  for (const rule of rules['*'][moment] ?? []) rule(row, context);
  for (const rule of rules[context.object.name]?.[moment] ?? []) rule(row, context);
}
