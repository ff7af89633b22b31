import { reject } from '../errors.ts';
import { dateText, datetimeText, DAY } from '../values.ts';
import { changed, INTEGRITY, isSet } from './common.ts';

const MOST_OCCURRENCES = 100;
const SENT = '3';
const DRAFT = '5';

function accountOf(data, id?: string) {
  const object = id && data.schema.ofId(id);
  if (object?.name === 'Account') return id;
  return object?.byName.AccountId ? data.row(id)?.AccountId : undefined;
}

export function settleActivity(row, { data, old }) {
  if (!old && row.TaskSubtype === 'Cadence')
    reject(INTEGRITY, 'The subtype Cadence is set by Sales Engagement, and cannot be set manually.', 'TaskSubtype');
  if (row.WhatId && row.WhoId?.startsWith('00Q'))
    reject(INTEGRITY, 'You cannot specify a WhatId when the WhoId is a lead.', 'WhatId');
  row.AccountId = accountOf(data, row.WhatId) ?? accountOf(data, row.WhoId) ?? null;
}

export function settleEventTimes(row, { old }) {
  const startName =
    ['StartDateTime', 'ActivityDateTime', 'RecurrenceStartDateTime'].find(
      (name) => row[name] && changed(row, old, name),
    ) ?? 'StartDateTime';
  const start = Date.parse(row.IsAllDayEvent ? (row.ActivityDate ?? row[startName]) : row[startName]);
  if (Number.isNaN(start))
    reject('REQUIRED_FIELD_MISSING', 'Required fields are missing: [ActivityDateTime]', 'ActivityDateTime');
  if (row.IsAllDayEvent) row.DurationInMinutes ??= 1440;
  else if (row.EndDateTime && changed(row, old, 'EndDateTime')) {
    const minutes = Math.round((Date.parse(row.EndDateTime) - start) / 60_000);
    if (changed(row, old, 'DurationInMinutes') && minutes !== row.DurationInMinutes)
      reject(INTEGRITY, 'Event duration and end time do not match.', 'DurationInMinutes');
    row.DurationInMinutes = minutes;
  }
  if (!isSet(row.DurationInMinutes))
    reject('REQUIRED_FIELD_MISSING', 'Required fields are missing: [DurationInMinutes]', 'DurationInMinutes');
  Object.assign(row, eventTimes(row, start));
}

const eventTimes = ({ IsAllDayEvent, DurationInMinutes }, start: number) => ({
  ActivityDate: dateText(start),
  ActivityDateTime: IsAllDayEvent ? null : datetimeText(start),
  StartDateTime: datetimeText(start),
  EndDateTime: datetimeText(start + DurationInMinutes * 60_000 - (IsAllDayEvent ? DAY : 0)),
});

function recursOn(row, start: Date, day: Date) {
  const interval = row.RecurrenceInterval ?? 1;
  const days = Math.round((+day - +start) / DAY);
  const months = (day.getUTCFullYear() - start.getUTCFullYear()) * 12 + day.getUTCMonth() - start.getUTCMonth();
  const isWeekday = (mask: number) => Boolean(mask & (1 << day.getUTCDay()));
  const isDayOfMonth = day.getUTCDate() === (row.RecurrenceDayOfMonth ?? start.getUTCDate());
  return {
    RecursDaily: days % interval === 0,
    RecursEveryWeekday: isWeekday(62),
    RecursWeekly:
      Math.floor((days + start.getUTCDay()) / 7) % interval === 0 &&
      isWeekday(row.RecurrenceDayOfWeekMask ?? 1 << start.getUTCDay()),
    RecursMonthly: months % interval === 0 && isDayOfMonth,
    RecursYearly: months % 12 === 0 && isDayOfMonth,
  }[row.RecurrenceType];
}

export function addOccurrences(row, { data, object, old }) {
  if (old || !row.IsRecurrence) return;
  const startName = object.name === 'Task' ? 'RecurrenceStartDateOnly' : 'RecurrenceStartDateTime';
  const missing = [startName, 'RecurrenceEndDateOnly', 'RecurrenceType'].filter((name) => !row[name]);
  if (missing.length)
    reject('REQUIRED_FIELD_MISSING', `Required fields are missing: [${missing.join(', ')}]`, ...missing);
  data.patch(row.Id, { RecurrenceActivityId: row.Id });
  const isShared = (name: string) => !/^(Id$|IsRecurrence|Recurrence)/.test(name) && !object.byName[name]?.unique;
  const shared = Object.fromEntries(Object.entries(row).filter(([name]) => isShared(name)));
  const start = Date.parse(row[startName]);
  let count = 0;
  for (let time = start; dateText(time) <= row.RecurrenceEndDateOnly; time += DAY) {
    if (!recursOn(row, new Date(start), new Date(time))) continue;
    if (++count > MOST_OCCURRENCES) reject(INTEGRITY, 'The series has too many occurrences.', 'RecurrenceEndDateOnly');
    data.create(object.name, {
      ...shared,
      RecurrenceActivityId: row.Id,
      ...(object.name === 'Event' ? eventTimes(row, time) : { ActivityDate: dateText(time) }),
    });
  }
}

/** What Salesforce's background job does: events, and closed tasks, over a year old leave the sight of `query`. */
export function archiveActivities(data) {
  const limit = dateText(data.time() - 365 * DAY);
  for (const [object, closed] of [
    ['Task', 'IsClosed'],
    ['Event', '1'],
  ])
    data.store
      .statement(`UPDATE "${object}" SET IsArchived = 1 WHERE ${closed} AND coalesce(ActivityDate, CreatedDate) < ?`)
      .run(limit);
}

export function settleEmail(row, { data, object, old, sent }) {
  if (old) {
    const locked = Object.keys(sent).filter((name) => !object.byName[name].custom && name !== 'IsExternallyVisible');
    if (locked.length && old.Status !== DRAFT)
      reject('INSUFFICIENT_ACCESS_OR_READONLY', 'Only a draft email can be changed.', ...locked);
    return;
  }
  row.MessageDate ??= data.now();
  if (row.ParentId || row.RelatedToId?.startsWith('500')) return void (row.ParentId ??= row.RelatedToId);
  if (row.Status !== SENT) reject(INTEGRITY, 'An email that is not on a case must have the status Sent (3).', 'Status');
  if (row.ActivityId) reject(INTEGRITY, 'ActivityId can only be specified for emails on cases.', 'ActivityId');
  row.ActivityId = data.create('Task', {
    Subject: `Email: ${row.Subject ?? ''}`.trim().slice(0, 255),
    Status: 'Completed',
    TaskSubtype: 'Email',
    WhatId: row.RelatedToId,
    AccountId: accountOf(data, row.RelatedToId),
    ActivityDate: row.MessageDate.slice(0, 10),
  });
}
