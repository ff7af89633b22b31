import { DAY } from '../values.ts';

const MONTHS = { MONTH: 1, QUARTER: 3, YEAR: 12 };

/** The start of the day, week, month, quarter or year that lies `offset` from the present one. The org's time zone is GMT. */
function startOf(unit: string, offset: number, now: number) {
  const date = new Date(now);
  const today = now - (now % DAY);
  if (unit === 'DAY') return today + offset * DAY;
  if (unit === 'WEEK') return today + (offset * 7 - date.getUTCDay()) * DAY;
  const months = MONTHS[unit];
  return Date.UTC(date.getUTCFullYear(), (Math.floor(date.getUTCMonth() / months) + offset) * months);
}

const DAYS = { YESTERDAY: 'LAST_DAY', TODAY: 'THIS_DAY', TOMORROW: 'NEXT_DAY' };

function offsets(name: string, count?: number) {
  const single = /^(LAST|THIS|NEXT)_(DAY|WEEK|MONTH|QUARTER|YEAR)$/.exec(DAYS[name] ?? name);
  if (single) {
    const offset = ['LAST', 'THIS', 'NEXT'].indexOf(single[1]) - 1;
    return [single[2], offset, offset + 1];
  }
  const many = /^(LAST_N|NEXT_N|N)_(DAY|WEEK|MONTH|QUARTER|YEAR)S(_AGO)?$/.exec(name.replace('_90_', '_N_'));
  const amount = name.includes('_90_') ? 90 : count;
  if (!many || amount === undefined) return undefined;
  if (many[3]) return [many[2], -amount, 1 - amount];
  // Only a span of days takes in the present one.
  return many[1] === 'LAST_N' ? [many[2], -amount, many[2] === 'DAY' ? 1 : 0] : [many[2], 1, amount + 1];
}

/** The times from which and before which a date literal such as LAST_N_DAYS:30 holds. */
export function dateRange(name: string, count: number | undefined, now: number) {
  const found = offsets(name.toUpperCase().replace('FISCAL_', ''), count);
  return found && [startOf(found[0], found[1], now), startOf(found[0], found[2], now)];
}
