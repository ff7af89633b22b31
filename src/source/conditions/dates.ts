/** SOQL's relative dates and date functions, in UTC. A week begins on Sunday. */
import type { Period } from './comparison.ts';

const RELATIVE_DATE = /^(THIS|LAST|NEXT|N)_(?:N_)?(DAY|WEEK|MONTH|QUARTER|YEAR)(?:S(?:_AGO)?:(\d+))?$/;
const ALIASES: Record<string, string> = {
  YESTERDAY: 'N_DAYS_AGO:1',
  TODAY: 'N_DAYS_AGO:0',
  TOMORROW: 'NEXT_N_DAYS:1',
  LAST_90_DAYS: 'LAST_N_DAYS:90',
  NEXT_90_DAYS: 'NEXT_N_DAYS:90',
};

/** Undefined for a literal that depends on the org's settings, such as THIS_FISCAL_YEAR. */
export function relativePeriod(literal: string, now: Date): Period | undefined {
  const written = literal.toUpperCase().replace(/\s/g, '');
  const name = ALIASES[written] ?? written;
  const [, direction, unit, count = '1'] = RELATIVE_DATE.exec(name) ?? [];
  if (!unit) return undefined;
  const n = Number(count);
  const period = (from: number, to: number): Period => ({
    start: startOf(unit, from, now),
    end: startOf(unit, to, now),
  });
  if (direction === 'THIS') return period(0, 1);
  if (direction === 'NEXT') return period(1, n + 1);
  if (direction === 'N') return period(-n, 1 - n);
  // LAST_N_DAYS includes today, while LAST_N_WEEKS and the others end before the present one.
  return period(-n, unit === 'DAY' ? 1 : 0);
}

/** When the day, week, month, quarter or year begins that is `offset` after the present one. */
function startOf(unit: string, offset: number, now: Date): number {
  const year = now.getUTCFullYear();
  const month = now.getUTCMonth();
  const day = now.getUTCDate();
  if (unit === 'DAY') return Date.UTC(year, month, day + offset);
  if (unit === 'WEEK') return Date.UTC(year, month, day - now.getUTCDay() + 7 * offset);
  if (unit === 'MONTH') return Date.UTC(year, month + offset);
  if (unit === 'QUARTER') return Date.UTC(year, month - (month % 3) + 3 * offset);
  return Date.UTC(year + offset, 0);
}

export function periodOfDay(date: string): Period {
  const day = new Date(date);
  return { start: startOf('DAY', 0, day), end: startOf('DAY', 1, day) };
}

const numberAt = (start: number, end: number) => (value: string) => String(Number(value.slice(start, end)));

/** Each takes a canonical date or datetime. */
export const DATE_FUNCTIONS: Record<string, { type: string; of: (value: string) => string }> = {
  CALENDAR_YEAR: { type: 'int', of: numberAt(0, 4) },
  CALENDAR_QUARTER: { type: 'int', of: (value) => String(Math.ceil(Number(value.slice(5, 7)) / 3)) },
  CALENDAR_MONTH: { type: 'int', of: numberAt(5, 7) },
  DAY_IN_MONTH: { type: 'int', of: numberAt(8, 10) },
  DAY_IN_WEEK: { type: 'int', of: (value) => String(new Date(value.slice(0, 10)).getUTCDay() + 1) },
  DAY_ONLY: { type: 'date', of: (value) => value.slice(0, 10) },
  HOUR_IN_DAY: { type: 'int', of: numberAt(11, 13) },
};
