import { ApiError } from '../errors.ts';
import { shuffle } from '../random.ts';
import { isGroupable } from '../schema/describe.ts';
import { concat, jsonValue } from './output.ts';
import type { Scope } from './scope.ts';
import { AGGREGATES, comparable, compileTerm } from './terms.ts';
import { compileCondition, compileOrder, compileWhere } from './where.ts';

export const isAggregate = (query) => Boolean(query.groupBy) || query.select.some((item) => AGGREGATES.test(item.fn));

/** The JSON records of a query with aggregates or GROUP BY. */
export function aggregateRecords(scope: Scope, query): string[] {
  const { statement } = scope;
  const spelling = (term) => `${term.fn}(${term.path})`.toLowerCase();
  const groups = (query.groupBy ?? []).map((term) => {
    const compiled = compileTerm(scope, term);
    if (!isGroupable(compiled.field))
      statement.fail('INVALID_FIELD', `field '${compiled.field.name}' can not be grouped in a query call`, term.at);
    return comparable(compiled);
  });
  for (const term of [...query.select, ...(query.orderBy ?? []).map(({ by }) => by)])
    if (!AGGREGATES.test(term.fn) && !query.groupBy?.some((group) => spelling(group) === spelling(term)))
      statement.fail('MALFORMED_QUERY', `Field must be grouped or aggregated: ${term.path}`, term.at);
  if (!groups.length && query.limit !== undefined)
    statement.fail('MALFORMED_QUERY', 'Non-grouped query that uses overall aggregate functions cannot also use LIMIT');
  let unnamed = 0;
  const keys = new Set();
  const members = query.select.flatMap((item) => {
    const { field, sql } = compileTerm(scope, item);
    const key = item.alias ?? (item.fn ? `expr${unnamed++}` : field.name);
    if (keys.has(key)) statement.fail('MALFORMED_QUERY', `duplicate alias: ${key}`, item.at);
    keys.add(key);
    return [`',"${key}":'`, jsonValue(field, sql)];
  });
  const order = compileOrder(scope, query.orderBy);
  const sql = [
    `SELECT ${concat([`'{"attributes":{"type":"AggregateResult"}'`, ...members, "'}'"])} AS json FROM ${scope.table} WHERE ${compileWhere(scope, query)}`,
    groups.length ? `GROUP BY ${groups.join()}` : '',
    query.having ? `HAVING ${compileCondition(scope, query.having, { having: true, inner: true })}` : '',
    order.length ? `ORDER BY ${order.join()}` : '',
    `LIMIT ${Math.min(query.limit ?? 2001, 2001)} OFFSET ${query.offset ?? 0}`,
  ];
  const records = statement.data.store.db
    .prepare(sql.join(' '))
    .all()
    .map((row) => row.json as string);
  if (records.length > 2000)
    throw new ApiError(
      'EXCEEDED_ID_LIMIT',
      'Aggregate query does not support queryMore(), use LIMIT to restrict the results to a single batch',
    );
  return order.length ? records : shuffle(records, statement.data.random);
}
