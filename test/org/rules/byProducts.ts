// The records that Salesforce adds by itself when a record is created, if the feature is on.

const TRACKED = /^(Account|Contact|Lead|Opportunity|Case)$/;

function addFeedItem(data, ParentId: string | null | undefined, Type: string) {
  if (data.features.feedTracking && ParentId) data.create('FeedItem', { ParentId, Type });
}

export function trackCreation(row, { data, object, old }) {
  if (!old && TRACKED.test(object.name)) addFeedItem(data, row.Id, 'TrackedChange');
}

/** A new task or event shows in the feeds of the records that it names, and has a relation to each. */
export function relateActivity(row, { data, object, old }) {
  if (old) return;
  for (const RelationId of [row.WhoId, row.WhatId].filter(Boolean)) {
    addFeedItem(data, RelationId, 'CreateRecordEvent');
    if (!data.features.sharedActivities) continue;
    const IsWhat = RelationId === row.WhatId;
    data.create(`${object.name}Relation`, { [`${object.name}Id`]: row.Id, RelationId, IsWhat });
  }
}

export function postCaseComment(row, { data, old }) {
  if (!old) addFeedItem(data, row.ParentId, 'CaseCommentPost');
}

/** A new email shows in its case's feed, and has a relation for each address. */
export function relateEmail(row, { data, old }) {
  if (old) return;
  addFeedItem(data, row.ParentId, 'EmailMessageEvent');
  if (!data.features.enhancedEmail) return;
  for (const RelationType of ['FromAddress', 'ToAddress', 'CcAddress']) {
    for (const RelationAddress of row[RelationType]?.split(/\s*;\s*/) ?? []) {
      const [contact] = data.find('Contact', { Email: RelationAddress });
      data.create('EmailMessageRelation', {
        EmailMessageId: row.Id,
        RelationId: contact?.Id,
        RelationType,
        RelationAddress,
      });
    }
  }
}
