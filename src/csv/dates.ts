// Reads dates and times, however a person or a spreadsheet has spelt them.

export type DateOrder = 'day' | 'month';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');

const DAY_SPELLINGS = [
  /^(?<year>\d{4})([-/.])(?<month>\d\d?)\2(?<day>\d\d?)/,
  /^(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)/,
  // No country puts the month first between dots.
  /^(?<day>\d\d?)\. ?(?<month>\d\d?)\. ?(?<year>\d{4})/,
  /^(?<first>\d\d?)([-/])(?<second>\d\d?)\2(?<year>\d{4})/,
  /^(?<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ](?<month>[a-z]{3,9})[.,]?[-/ ](?<year>\d{4})/i,
  /^(?<month>[a-z]{3,9})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})/i,
];
const CLOCK =
  /^(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?\s?(?:([ap])\.?m\.?)?\s?(?:Z|UTC|GMT)?(?:([+-])([01]\d):?([0-5]\d)?)?$/i;
export const DAY_MS = 86_400_000;

/** The calendar day at the start of the text, as the time of its midnight in UTC, and the clock text after it. */
function splitDayAndClock(text: string, order: DateOrder): { midnight: number; clock: string } | undefined {
  const dated = text.replace(/^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i, '');
  const match = DAY_SPELLINGS.values()
    .map((spelling) => spelling.exec(dated))
    .find(Boolean);
  if (!match?.groups) return undefined;
  const { year, first = '', second = '' } = match.groups;
  const { day = order === 'day' ? first : second, month = order === 'day' ? second : first } = match.groups;
  const index = /^\d/.test(month)
    ? Number(month) - 1
    : MONTHS.findIndex((name) => name.startsWith(month.toLowerCase()));
  const date = new Date(Date.UTC(Number(year), index, Number(day)));
  const rest = dated.slice(match[0].length);
  const exists = date.getUTCMonth() === index && date.getUTCFullYear() === Number(year);
  if (!exists || !/^(?:$|T\d|,?\s)/.test(rest)) return undefined;
  return { midnight: date.getTime(), clock: rest.replace(/^[T,]?\s*/, '') };
}

/** Milliseconds since midnight on the clock, and by how many that clock is ahead of UTC. */
function readClock(text: string): { time: number; ahead: number } | undefined {
  const [, hours, minutes, seconds = 0, fraction = '', half, sign, zoneHours = 0, zoneMinutes = 0] =
    CLOCK.exec(text) ?? [];
  if (!hours || Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) > 59) return undefined;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
  return {
    time: ((hour * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000 + Number(fraction.padEnd(3, '0').slice(0, 3)),
    ahead: (Number(zoneHours) * 60 + Number(zoneMinutes)) * (sign === '-' ? -60_000 : 60_000),
  };
}

/**
 * Whether a time after a date leaves no doubt about the day. A spreadsheet adds 0:00, and Salesforce tells Data Loader
 * users to add a morning in UTC, such as `T08:00:00.000Z`. An evening in UTC may be the next day's midnight further east.
 */
function keepsTheDay(text: string, clockText: string): boolean {
  const clock = readClock(clockText);
  if (!clock) return false;
  const isIso = /^\d{4}-\d\d-\d\dT/.test(text);
  return clock.time === 0 || (isIso && (clock.ahead !== 0 || clock.time <= DAY_MS / 2));
}

export function readDate(text: string, order: DateOrder): string | undefined {
  const day = splitDayAndClock(text, order);
  if (!day || (day.clock && !keepsTheDay(text, day.clock))) return undefined;
  return new Date(day.midnight).toISOString().slice(0, 10);
}

/** A time with no zone is UTC, as it is to Salesforce's API. */
export function readDateTime(text: string, order: DateOrder): string | undefined {
  const day = splitDayAndClock(text, order);
  const clock = day && readClock(day.clock || '0:00');
  return clock && new Date(day.midnight + clock.time - clock.ahead).toISOString().replace('Z', '+0000');
}

export function readTime(text: string): string | undefined {
  const clock = readClock(text);
  return clock && new Date(DAY_MS + clock.time - clock.ahead).toISOString().slice(11);
}
