import { buildField, type Field } from '../schema/field.ts';
import { ignoresCase } from '../store.ts';
import type { Scope } from './scope.ts';

export const AGGREGATES = /^(COUNT|COUNT_DISTINCT|SUM|AVG|MIN|MAX)$/;
export const WRAPPERS = /^(TOLABEL|CONVERTCURRENCY)$/;

const DATE_PARTS = { CALENDAR_YEAR: [1, 4], CALENDAR_MONTH: [6, 2], DAY_IN_MONTH: [9, 2], HOUR_IN_DAY: [12, 2] };
const typed = (type: string, sql: string) => ({ field: buildField('AggregateResult', 'expr', { type }), sql });

/** SQL that sorts and compares as the field's type does. */
export function comparable({ field, sql }: { field: Field; sql: string }) {
  if (field.kind === 'number') return `CAST(${sql} AS NUMERIC)`;
  return ignoresCase(field) ? `${sql} COLLATE NOCASE` : sql;
}

/** A field path or a function of one, as SQL with its type. */
export function compileTerm(scope: Scope, term): { field: Field; sql: string; hops?: Field[] } {
  const { fn, at } = term;
  if (!term.path) scope.statement.fail('MALFORMED_QUERY', `${fn}() must be the only thing selected`, at);
  const { hops, field } = scope.path(term);
  const value = scope.value({ hops, field });
  const sql = hops.length && field.kind === 'boolean' ? `coalesce(${value}, 0)` : value;
  if (!fn || WRAPPERS.test(fn)) return { field, sql, hops };
  const needs = (fits: boolean) =>
    fits || scope.statement.fail('INVALID_FIELD', `field ${field.name} does not support aggregate operator ${fn}`, at);
  if (AGGREGATES.test(fn))
    needs(field.filterable && !/boolean|compound/.test(field.kind) && field.type !== 'multipicklist');
  if (fn === 'COUNT') return typed('int', `count(${sql})`);
  if (fn === 'COUNT_DISTINCT') return typed('int', `count(DISTINCT ${sql})`);
  if (fn === 'MIN' || fn === 'MAX') return typed(field.type, `${fn}(${comparable({ field, sql })})`);
  if (fn === 'SUM' || fn === 'AVG')
    return needs(field.kind === 'number') && typed('double', `${fn}(${comparable({ field, sql })})`);
  if (fn === 'DAY_ONLY') return needs(field.kind === 'datetime') && typed('date', `substr(${sql}, 1, 10)`);
  if (DATE_PARTS[fn])
    return needs(field.kind.startsWith('date')) && typed('int', `CAST(substr(${sql}, ${DATE_PARTS[fn]}) AS INTEGER)`);
  scope.statement.fail('MALFORMED_QUERY', `Invalid aggregate function: ${fn}`, at);
}
