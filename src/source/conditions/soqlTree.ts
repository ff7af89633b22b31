/** Turns the SOQL parser's syntax tree into conditions and sort orders. */
import type { Query, WhereClause } from '@jetstreamapp/soql-parser-js';
import { bundle } from '../../core/messages.ts';
import { parseClause } from '../../plan/soql.ts';
import { unquote, type Comparison, type Literal, type Operator } from './comparison.ts';
import { UnsupportedCondition, type Condition } from './condition.ts';
import { DATE_FUNCTIONS, periodOfDay, relativePeriod } from './dates.ts';

const messages = bundle('sourceFolder');

/** Such as `SELECT AccountId FROM Case WHERE …`, in `Id IN (…)`. */
export type SemiJoin = { object: string; field: string; where?: SoqlCondition };
export type SoqlComparison = Comparison & { path: string; dateFunction?: string; semiJoin?: SemiJoin };
export type SoqlCondition = Condition<SoqlComparison>;
export type OrderTerm = { path: string; isDescending: boolean; nullsLast: boolean };

/** The parser's node for one comparison. The node of a NOT has brackets and nothing else. */
type Node = {
  openParen?: number;
  closeParen?: number;
  field?: string;
  fn?: { functionName: string; parameters: string[]; rawValue: string };
  operator?: string;
  value?: string | string[];
  valueQuery?: Query;
};

const STRING_OR_TIME = /'(?:[^'\\]|\\[^])*'|(?<![\w:])(\d\d:\d\d:\d\d(?:\.\d+)?Z)/g;

const unsupported = (what: string): Error =>
  new UnsupportedCondition(messages.getMessage('reason.unsupported', [what]));

/** Relative dates count from `now`. */
export function parseCondition(soql: string, now: Date): SoqlCondition {
  // The parser knows no time literal, and takes one in quotes.
  const quoted = soql.replace(STRING_OR_TIME, (text, time?: string) => (time ? `'${time}'` : text));
  return conditionOf(parseClause(`WHERE ${quoted}`).where!, now);
}

export function parseOrder(soql: string): OrderTerm[] {
  return [parseClause(`ORDER BY ${soql}`).orderBy ?? []].flat().map((term) => {
    if (!('field' in term)) throw unsupported(term.fn.rawValue ?? soql);
    return { path: term.field, isDescending: term.order === 'DESC', nullsLast: term.nulls === 'LAST' };
  });
}

/** The parser gives a chain of comparisons, each with the number of brackets around it. This nests them. */
function conditionOf(where: WhereClause, now: Date): SoqlCondition {
  const tokens = [...tokensOf(where)].reverse();
  const take = (token: string): boolean => tokens.at(-1) === token && tokens.pop() !== undefined;
  const list = (kind: 'and' | 'or', readPart: () => SoqlCondition): SoqlCondition => {
    const parts = [readPart()];
    while (take(kind.toUpperCase())) parts.push(readPart());
    return parts.length === 1 ? parts[0]! : { kind, parts };
  };
  const readOr = (): SoqlCondition => list('or', () => list('and', readSingle));
  const readSingle = (): SoqlCondition => {
    if (take('NOT')) return { kind: 'not', part: readSingle() };
    if (!take('(')) return { kind: 'leaf', leaf: comparisonOf(tokens.pop() as Node, now) };
    const inner = readOr();
    take(')');
    return inner;
  };
  return readOr();
}

function* tokensOf(where: WhereClause): Generator<string | Node> {
  let clause: WhereClause | undefined = where;
  while (clause) {
    const node = (clause.left ?? {}) as Node;
    yield* Array<string>(node.openParen ?? 0).fill('(');
    if (node.operator) yield node;
    yield* Array<string>(node.closeParen ?? 0).fill(')');
    if ('operator' in clause && clause.operator) yield clause.operator.toUpperCase();
    clause = 'right' in clause ? clause.right : undefined;
  }
}

function comparisonOf({ field, fn, operator, value = [], valueQuery }: Node, now: Date): SoqlComparison {
  const dateFunction = fn?.functionName.toUpperCase();
  const path = field ?? fn?.parameters[0];
  const isKnown = dateFunction === undefined || Object.hasOwn(DATE_FUNCTIONS, dateFunction);
  if (!isKnown || typeof path !== 'string') throw unsupported(fn?.rawValue ?? String(path));
  return {
    path,
    dateFunction,
    operator: operator!.toUpperCase().replace('<>', '!=').replace(/\s+/, ' ') as Operator,
    literals: [value].flat().map((text) => literalOf(text, now)),
    semiJoin: valueQuery && semiJoinOf(valueQuery, now),
  };
}

function literalOf(text: string, now: Date): Literal {
  if (text.startsWith("'")) return unquote(text);
  if (/^null$/i.test(text)) return null;
  if (/^\d{4}-\d\d-\d\d$/.test(text)) return periodOfDay(text);
  if (/^(?:[-+.\d]|true$|false$)/i.test(text)) return text;
  const period = relativePeriod(text, now);
  if (!period) throw unsupported(text);
  return period;
}

function semiJoinOf({ sObject, fields = [], where, ...otherClauses }: Query, now: Date): SemiJoin {
  const [selected, ...others] = fields;
  if (!sObject || selected?.type !== 'Field' || others.length > 0 || Object.keys(otherClauses).length > 0)
    throw new UnsupportedCondition(messages.getMessage('reason.semiJoin'));
  return { object: sObject, field: selected.field, where: where && conditionOf(where, now) };
}
