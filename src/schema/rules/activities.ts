import type { Row } from '../../core/row.ts';
import type { Rule } from '../rule.ts';

const EMAIL_TEXT = ['Subject', 'TextBody', 'HtmlBody', 'Headers'];
const DRAFT_EMAIL = '5';

/**
 * Inserting a recurring task or event makes Salesforce create its occurrences. `dateField` tells them apart, and
 * `refusedInSeries` is a field that the series record itself may not have.
 */
const activity = (dateField: string, refusedInSeries?: string): Rule => ({
  archived: true,
  alwaysExported: ['IsRecurrence', 'RecurrenceActivityId'],
  autoCreation: {
    key: ['RecurrenceActivityId', dateField, 'IsRecurrence'],
    when: ({ row }) => Boolean(row.RecurrenceActivityId) && row.IsRecurrence !== 'true',
    onlyWith: 'RecurrenceActivityId',
    reuseBy: ['RecurrenceActivityId', 'IsRecurrence'],
    series: 'IsRecurrence',
    orInsert: true,
    update: true,
    deleteSurplus: true,
  },
  // Every event of a Lightning series has the pattern, and each would make the whole series again.
  neverSent: ['Recurrence2PatternText'],
  omit: (field, { row }) =>
    row.IsRecurrence === 'true'
      ? field === refusedInSeries
      : /^Recurrence(?!Regenerated)[A-Za-z]+$/.test(field) && Boolean(row.RecurrenceActivityId),
});

/** Tasks, events, emails and posts. */
export const ACTIVITY_RULES: Record<string, Rule> = {
  EmailMessage: {
    keys: [['Subject']],
    alwaysExported: ['ActivityId'],
    // The sender's real address, which an org accepts only from that sender.
    neverExported: ['ValidatedFromAddress'],
    neverSent: ['ValidatedFromAddress'],
    // Only an email on a case names its task. Any other makes one.
    createsRecord: { field: 'ActivityId', object: 'Task', when: ({ row }) => !row.ParentId },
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
  Event: { ...activity('StartDateTime'), isCopyIf: 'IsChild' },
  FeedItem: { insertOnly: true },
  FeedComment: { insertOnly: true },
};
