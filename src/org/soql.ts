// Writes SOQL: literals, conditions and statements.
import { ruleOf } from '../schema/rules.ts';
import { isNumeric, plainNumber } from '../core/numbers.ts';

export type Select = {
  object: string;
  /** Fields and paths, in the describe's letter case. */
  fields: string[];
  where?: string;
  orderBy?: string;
  limit?: number;
  offset?: number;
  /** Rows in the recycle bin too. Archived activities always come. */
  includeDeleted?: boolean;
};

/** As many lookups as a path may go through. */
export const MAX_PATH_STEPS = 5;

const ESCAPES: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't', '\b': 'b', '\f': 'f' };

/** Text as a SOQL string literal. */
export const quote = (text: string): string =>
  `'${text.replace(/['"\\\n\r\t\f]|[\b]/g, (character) => `\\${ESCAPES[character] ?? character}`)}'`;

/** A row's value as the literal that a field of that type is compared with. Undefined if it can be no such value. */
export function literal(value: string, type: string): string | undefined {
  if (isNumeric(type)) return plainNumber(value);
  if (type === 'boolean') return /^(true|false)$/.test(value) ? value : undefined;
  if (type === 'date') return /^\d{4}-\d\d-\d\d$/.test(value) ? value : undefined;
  if (type === 'time') return /^[\d:.]{12}Z$/.test(value) ? value : undefined;
  if (type === 'datetime')
    return /^[\d-]{10}T[\d:]{8}\.\d{3}\+0000$/.test(value) ? `${value.slice(0, 19)}Z` : undefined;
  return quote(value);
}

/** The conditions that are given, ANDed. */
export function allOf(...conditions: Array<string | undefined>): string | undefined {
  const given = conditions.filter(Boolean);
  return given.length > 1 ? given.map(asOperand).join(' AND ') : given[0];
}

/** Salesforce takes a semi-join only at the top level of WHERE, so one that needs no parentheses gets none. */
function asOperand(condition = ''): string {
  if (!/\(\s*SELECT\b/i.test(condition)) return `(${condition})`;
  let topLevel = condition.replace(/'(?:[^'\\]|\\.)*'/gs, ' ');
  // With the strings gone, what is in parentheses goes too, from the innermost out.
  const innermost = /\([^()]*\)/;
  while (innermost.test(topLevel)) topLevel = topLevel.replace(innermost, ' ? ');
  return /\bOR\b|\bNOT\b(?!\s+IN\b)/i.test(topLevel) ? `(${condition})` : condition;
}

export function soqlOf({ object, fields, where, orderBy, limit, offset }: Select): string {
  return [
    `SELECT ${[...new Set(fields)].join(',')} FROM ${object}`,
    where && `WHERE ${where}`,
    orderBy && `ORDER BY ${orderBy}`,
    limit !== undefined && `LIMIT ${limit}`,
    offset && `OFFSET ${offset}`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** The statement, and the resource or Bulk operation that runs it. */
export function statementOf(select: Select): { resource: 'query' | 'queryAll'; soql: string } {
  // Only queryAll returns archived rows, and it returns deleted ones too.
  const archived = ruleOf(select.object).archived && !select.includeDeleted;
  return {
    resource: archived || select.includeDeleted ? 'queryAll' : 'query',
    soql: soqlOf(archived ? { ...select, where: allOf(select.where, 'IsDeleted = false') } : select),
  };
}
