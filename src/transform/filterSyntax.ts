/**
 * Reads a record filter into the condition that SOQL gives, so that both are evaluated alike. A filter may also be written
 * as SFDMU's SQL. A term of that which SOQL cannot express, such as `LEN(Name) > 3`, stays a list of tokens to compute.
 */
import { unquote, type Comparison, type Literal, type Operator } from '../source/conditions/comparison.ts';
import type { Condition } from '../source/conditions/condition.ts';

/** What stands between ANDs and ORs. `comparison` is set if the term compares one column with literals. */
export type FilterTerm = { tokens: string[]; comparison?: Comparison & { column: string } };

const TOKEN = new RegExp(
  [
    /'(?:[^'\\]|\\[^]|'')*'|"(?:[^"\\]|\\[^])*"/, // text
    /\[[^\]]*\]|`[^`]*`/, // a quoted column
    /\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?|\d*\.?\d+/, // a date or a number
    /[A-Za-z_$][\w.$]*/, // a column, a keyword or a function
    /[=!]==?|[<>]=|<>|&&|\|\||--|\/\*|\S/, // an operator, or something to refuse
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
const OPERATORS: Record<string, Operator> = { '==': '=', '===': '=', IS: '=', '!==': '!=', '<>': '!=' };
const SOQL_OPERATOR = /^(?:[<>!]?=|[<>]|LIKE|IN|NOT IN|INCLUDES|EXCLUDES)$/;

export const parseFilter = (filter: string): Condition<FilterTerm> => conditionOf(filter.match(TOKEN) ?? []);

/** Undefined for a token that names no column. */
export function columnNameIn(token: string): string | undefined {
  const isName = /^(?:[A-Za-z_$]|[[`].)/.test(token) && !/^(?:true|false|null|select)$/i.test(token);
  return isName ? token.replace(/^[[`]|[\]`]$/g, '') : undefined;
}

function conditionOf(tokens: string[]): Condition<FilterTerm> {
  for (const kind of ['or', 'and'] as const) {
    const parts = split(tokens, kind.toUpperCase());
    if (parts.length > 1) return { kind, parts: parts.map(conditionOf) };
  }
  if (tokens[0]?.toUpperCase() === 'NOT') return { kind: 'not', part: conditionOf(tokens.slice(1)) };
  const isGroup = tokens[0] === '(' && depthsAfter(tokens).indexOf(0) === tokens.length - 1;
  if (isGroup) return conditionOf(tokens.slice(1, -1));
  return { kind: 'leaf', leaf: { tokens, comparison: comparisonOf(tokens) } };
}

/** How many brackets and CASEs are open after each token. */
function depthsAfter(tokens: string[]): number[] {
  let depth = 0;
  return tokens.map((token) => {
    if (/^(?:\(|CASE)$/i.test(token)) depth++;
    if (/^(?:\)|END)$/i.test(token)) depth--;
    return depth;
  });
}

/** Splits at the keyword where it stands outside all brackets. The AND of a BETWEEN does not count. */
function split(tokens: string[], keyword: string): string[][] {
  const depths = depthsAfter(tokens);
  const parts: string[][] = [[]];
  let isInBetween = false;
  for (const [index, token] of tokens.entries()) {
    const word = depths[index] === 0 ? token.toUpperCase().replace('&&', 'AND') : undefined;
    if (word === keyword && !isInBetween) parts.push([]);
    else parts.at(-1)!.push(token);
    if (word === 'BETWEEN' || word === 'AND') isInBetween = word === 'BETWEEN';
  }
  return parts;
}

function comparisonOf([first = '', ...rest]: string[]): FilterTerm['comparison'] {
  const column = columnNameIn(first);
  const operatorLength = rest[0]?.toUpperCase() === 'NOT' ? 2 : 1;
  const written = rest.slice(0, operatorLength).join(' ').toUpperCase();
  const operator = OPERATORS[written] ?? written;
  if (column === undefined || !SOQL_OPERATOR.test(operator)) return undefined;

  const values = rest.slice(operatorLength);
  const takesList = /IN$|CLUDES$/.test(operator);
  if (takesList && (values[0] !== '(' || values.at(-1) !== ')')) return undefined;
  const literals = (takesList ? split(values.slice(1, -1), ',') : [values]).map(literalOf);
  if (!literals.every((literal) => literal !== undefined)) return undefined;
  return { column, operator: operator as Operator, literals };
}

function literalOf(tokens: string[]): Literal | undefined {
  const text = tokens.join('');
  if (tokens.length > (tokens[0] === '-' ? 2 : 1)) return undefined;
  if (/^['"][^]/.test(text)) return unquote(text);
  if (/^null$/i.test(text)) return null;
  return /^(?:-?\.?\d|true$|false$)/i.test(text) ? text : undefined;
}
