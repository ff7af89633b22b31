/** The days that SOQL's dates stand for, in UTC. A week begins on Sunday. */
import { UnsupportedCondition } from './syntax.ts';

/** From `start` up to, but not including, `end`, in epoch milliseconds. */
export type Period = { start: number; end: number };

const RELATIVE_DATE = /^(THIS|LAST|NEXT|N)_(?:N_)?(DAY|WEEK|MONTH|QUARTER|YEAR)(?:S(?:_AGO)?:(\d+))?$/;
const ALIASES: Record<string, string> = {
  YESTERDAY: 'N_DAYS_AGO:1',
  TODAY: 'N_DAYS_AGO:0',
  TOMORROW: 'NEXT_N_DAYS:1',
  LAST_90_DAYS: 'LAST_N_DAYS:90',
  NEXT_90_DAYS: 'NEXT_N_DAYS:90',
};

/** Takes a day or a relative date. Throws for one that depends on the org's settings, such as THIS_FISCAL_YEAR. */
export function periodOf(literal: string, now: Date): Period {
  if (/^\d/.test(literal)) return periodOf('TODAY', new Date(literal));
  const written = literal.toUpperCase().replace(/\s/g, '');
  const name = ALIASES[written] ?? written;
  const [, direction, unit, count = '1'] = RELATIVE_DATE.exec(name) ?? [];
  if (!unit) throw new UnsupportedCondition('unsupported', literal);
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
