/** Counts and adds whole UTC days. */
import { DAY_MS, readDate, readDateTime } from '../../csv/dates.ts';

const DAY_LENGTH = '2025-01-31'.length;

/** The range that Salesforce accepts. Its ends are often used to mean "always" and "never". */
const FIRST_DAY = '1700-01-01';
const LAST_DAY = '4000-12-31';

export const daysBetween = (from: string, to: string): number => (Date.parse(to) - Date.parse(from)) / DAY_MS;

/** Moves a canonical date or date and time. Other text stays, and so does a date that would leave Salesforce's range. */
export function addDays(value: string, days: number): string {
  const read = value.length === DAY_LENGTH ? readDate : readDateTime;
  const day = value.slice(0, DAY_LENGTH);
  if (read(value, 'day') !== value || day === FIRST_DAY || day === LAST_DAY) return value;
  const moved = new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, DAY_LENGTH);
  return moved < FIRST_DAY || moved > LAST_DAY ? value : moved + value.slice(DAY_LENGTH);
}

/** The part of a date, or of a date and time, that no shift changes. */
export const withoutDay = (value: string): string => `some day${value.slice(DAY_LENGTH)}`;
