import { bundle } from '../messages.ts';
import type { Row } from '../org/values.ts';
import type { Entry } from '../plan/plan.ts';
import { Database } from '../stage/database.ts';
import type { Column } from './columns.ts';
import { FilterFault, filterSql } from './filterSql.ts';

const messages = bundle('transform');

const MAX_LENGTH = 20_000;

let engine: Database | undefined;

/** Whether a row passes the entry's filter of that name. Undefined if the entry has none. */
export function rowFilter(
  entry: Entry,
  key: 'sourceRecordsFilter' | 'targetRecordsFilter',
  columns: Column[],
): ((row: Row) => boolean) | undefined {
  const filter = entry[key];
  if (!filter) return undefined;
  try {
    if (filter.length > MAX_LENGTH) throw new FilterFault(messages.getMessage('filter.tooLong', [MAX_LENGTH]));
    // The source filter is also SOQL, which ignores case, and must choose the same rows from a file as from an org.
    const { sql, parameters } = filterSql(filter, columns, key === 'sourceRecordsFilter');
    const statement = (engine ??= new Database(':memory:')).sqlite.prepare(`SELECT 1 WHERE (${sql})`);
    const passes = (row: Row): boolean =>
      statement.get(...parameters.map(({ name }) => row[name] ?? null)) !== undefined;
    passes({});
    return passes;
  } catch (error) {
    throw messages.createError('error.invalidFilter', [entry.place, key, (error as Error).message]);
  }
}
