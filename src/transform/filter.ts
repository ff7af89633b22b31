import { bundle } from '../core/messages.ts';
import type { Row } from '../core/row.ts';
import type { Entry } from '../plan/plan.ts';
import { Database } from '../core/database.ts';
import type { Column } from './columns.ts';
import { FilterFault, filterSql } from './filterSql.ts';

const messages = bundle('transform');

const MAX_LENGTH = 20_000;

let engine: Database | undefined;

/** SQLite ignores the case of ASCII letters only. */
const withSmallAccents = (text: string): string => text.replace(/\P{ASCII}+/gu, (letters) => letters.toLowerCase());

/** Whether a row passes the entry's filter of that name. Undefined if the entry has none.
 * `isMasked` tells the columns that have lost their real values already. */
export function rowFilter(
  entry: Entry,
  key: 'sourceRecordsFilter' | 'targetRecordsFilter',
  columns: Column[],
  isMasked?: (column: string) => boolean,
): ((row: Row) => boolean) | undefined {
  const filter = entry[key];
  if (!filter) return undefined;
  try {
    if (filter.length > MAX_LENGTH) throw new FilterFault(messages.getMessage('filter.tooLong', [MAX_LENGTH]));
    // The source filter is also SOQL, which ignores case, and must choose the same rows from a file as from an org.
    const ignoreCase = key === 'sourceRecordsFilter';
    const spelt = ignoreCase ? withSmallAccents : (text: string): string => text;
    const { sql, parameters, compared } = filterSql(spelt(filter), columns, ignoreCase);
    const statement = (engine ??= new Database(':memory:')).sqlite.prepare(`SELECT 1 WHERE (${sql})`);
    const passes = (row: Row): boolean =>
      statement.get(...parameters.map(({ name }) => (row[name] ? spelt(row[name]) : null))) !== undefined;
    passes({});
    const masked = compared.find(({ name }) => isMasked?.(name));
    if (masked) throw new FilterFault(messages.getMessage('filter.masked', [masked.written]));
    return passes;
  } catch (error) {
    throw messages.createError('error.invalidFilter', [entry.place, key, (error as Error).message]);
  }
}
