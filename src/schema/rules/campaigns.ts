import { KB, type Rule } from '../rule.ts';

/** Campaigns, their member statuses and their members. */
export const CAMPAIGN_RULES: Record<string, Rule> = {
  Campaign: {
    createdOnlyWith: 'the Marketing User checkbox on the user (in a scratch org, the feature MarketingUser)',
    storageBytes: () => 8 * KB,
  },
  CampaignMemberStatus: {
    autoCreation: {
      key: ['CampaignId', 'Label'],
      when: () => true,
      // Sent and Responded.
      expected: ({ isNew }) => (isNew ? 2 : 0),
      reuseBy: ['CampaignId'],
      orInsert: true,
      update: true,
      deleteSurplus: true,
    },
    // A campaign always has a default, which only another one can replace.
    omit: (field, { row }) => field === 'IsDefault' && row.IsDefault !== 'true',
    position: 'SortOrder',
    undeletableIf: 'IsDefault',
    deletedWith: 'CampaignId',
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
    neverSent: ['RecordTypeId'],
    // Given both, the org may keep only the contact.
    omit: (field, { gives, exists }) => field === 'LeadId' && exists && gives('ContactId'),
  },
};
