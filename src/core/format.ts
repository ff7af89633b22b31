// Formats numbers, sizes and long text for people.

const UNITS = ['KB', 'MB', 'GB', 'TB'];

/** The same in every locale, so that logs can be compared. */
export const count = (value: number): string => value.toLocaleString('en-US');

/** Storage in the units of Salesforce's Setup pages, where 1 MB is 1,024 KB. */
export function size(bytes: number): string {
  const largestFitting = UNITS.findLastIndex((_, index) => bytes >= 1024 ** (index + 1));
  const unit = Math.max(0, largestFitting);
  return `${(bytes / 1024 ** (unit + 1)).toLocaleString('en-US', { maximumFractionDigits: 1 })} ${UNITS[unit]}`;
}

/** The text, or its start and an ellipsis if it is longer than `most` characters. */
export const shortened = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;
