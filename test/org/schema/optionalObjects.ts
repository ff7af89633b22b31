import { ANY, cascade, createOnly, longText, lookup, required, strictPicklist, text, typed } from './declaration.ts';

const FEED_TYPES =
  'TextPost|LinkPost|ContentPost|QuestionPost|PollPost|TrackedChange|CreateRecordEvent|CaseCommentPost|EmailMessageEvent';

const activityRelation = (keyPrefix: string, activity: string) => ({
  keyPrefix,
  storage: 0,
  fields: {
    [`${activity}Id`]: lookup(activity, `${activity}Relations`, required, cascade, createOnly),
    RelationId: lookup([ANY, 'User'], `${activity}Relations`, required, cascade, createOnly),
    IsWhat: 'boolean',
  },
});

/** The objects and fields that a feature adds, by the name of its switch. */
export const objectsByFeature = {
  feedTracking: {
    CaseComment: {
      keyPrefix: '00a',
      storage: 0,
      fields: {
        ParentId: lookup('Case', 'CaseComments', required, cascade, createOnly),
        CommentBody: longText(4000),
        IsPublished: 'boolean',
      },
    },
    FeedItem: {
      keyPrefix: '0D5',
      storage: 0,
      fields: {
        ParentId: lookup([ANY, 'Task', 'Event', 'User'], null, required, cascade, createOnly),
        Type: strictPicklist(FEED_TYPES, createOnly, { default: 'TextPost' }),
        Body: longText(10_000),
      },
    },
    FeedComment: {
      keyPrefix: '0D7',
      storage: 0,
      fields: {
        FeedItemId: lookup('FeedItem', 'FeedComments', required, cascade, createOnly),
        CommentBody: longText(10_000, required),
      },
    },
  },
  enhancedEmail: {
    EmailMessageRelation: {
      keyPrefix: '0CZ',
      storage: 0,
      fields: {
        EmailMessageId: lookup('EmailMessage', 'EmailMessageRelations', required, cascade, createOnly),
        RelationId: lookup(['Contact', 'Lead', 'User'], 'EmailMessageRelations', cascade),
        RelationType: strictPicklist('FromAddress|ToAddress|CcAddress|BccAddress', required, createOnly),
        RelationAddress: text(1000),
        LastModifiedDate: null,
        LastModifiedById: null,
      },
    },
  },
  sharedActivities: {
    TaskRelation: activityRelation('0RT', 'Task'),
    EventRelation: activityRelation('0RE', 'Event'),
  },
  sites: {
    Account: {
      fields: {
        IsCustomerPortal: typed('boolean', { createable: false }),
        IsPartner: typed('boolean', { createable: false }),
      },
    },
    UserRole: {
      keyPrefix: '00E',
      storage: 0,
      fields: { Name: text(80, required), PortalAccountId: lookup('Account', null, createOnly) },
    },
  },
};
