// By-products are the records that Salesforce keeps about other records. They are nobody's data, so init proposes no
// entry for them, and they never keep a delete or an undo from removing the record that they describe.

const BOOKKEEPING_SUFFIX = /(History|Share|Feed|ChangeEvent|CleanInfo)$/;

const BOOKKEEPING_OBJECTS = new Set([
  'DuplicateRecordItem',
  'EntitySubscription',
  'FeedTrackedChange',
  // These repeat the people that an activity or an email names.
  'EmailMessageRelation',
  'EventRelation',
  'TaskRelation',
  // These mirror a Partner record, which is someone's data.
  'AccountPartner',
  'OpportunityPartner',
]);

/** The feed holds both people's posts and by-products, such as "created a task" or a tracked field change. */
export const FEED_ITEM = 'FeedItem';

/** The values of `FeedItem.Type` that people write. Salesforce generates feed items of every other type. */
export const POST_TYPES = [
  'TextPost',
  'LinkPost',
  'ContentPost',
  'QuestionPost',
  'PollPost',
  'AdvancedTextPost',
  'RypplePost',
];

/** Whether every record of the object is a by-product. */
export const isBookkeeping = (object: string): boolean =>
  BOOKKEEPING_SUFFIX.test(object) || BOOKKEEPING_OBJECTS.has(object);

/** Whether the object is bookkeeping, or mixes by-products with people's records as the feed and partners do. */
export const hasByProducts = (object: string): boolean =>
  isBookkeeping(object) || (!object.endsWith('__c') && /^Feed[A-Z]|Partner$/.test(object));
