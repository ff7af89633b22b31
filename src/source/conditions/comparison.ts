/** Compares a field with literals by SOQL's rules, for a source folder and for the record filters alike. */
import { bundle } from '../../core/messages.ts';
import { isText, ValueReader } from '../../csv/values.ts';
import { UnsupportedCondition, type Test } from './condition.ts';
import { comparableForm, type ValueKind } from './ordering.ts';

const messages = bundle('sourceFolder');

export type Operator = '=' | '!=' | '<' | '<=' | '>' | '>=' | 'IN' | 'NOT IN' | 'LIKE' | 'INCLUDES' | 'EXCLUDES';

/** From `start` up to, but not including, `end`, in epoch milliseconds. */
export type Period = { start: number; end: number };

/** Null, a value as it was written without its quotes, or the days that a date stands for. `\%` and `\_` stay escaped. */
export type Literal = string | Period | null;

export type Comparison = { operator: Operator; literals: Literal[] };

/** Something to compare: a column, or a path through parents. `valueIn` gives canonical text, as a `Row` holds it. */
export type Operand<R> = ValueKind & { name: string; valueIn: (record: R) => string | null };

const OPPOSITES: Partial<Record<Operator, Operator>> = { '!=': '=', 'NOT IN': 'IN', EXCLUDES: 'INCLUDES' };

const literalReader = new ValueReader({ expectsPoint: true, typedCells: () => [] });

/** An empty field equals null and nothing else. So it passes `!=`, `NOT IN` and `EXCLUDES`, and fails every other comparison. */
export function compileComparison<R>(operand: Operand<R>, { operator, literals }: Comparison): Test<R> {
  const opposite = OPPOSITES[operator];
  if (opposite) {
    const negated = compileComparison(operand, { operator: opposite, literals });
    return (record) => !negated(record);
  }
  const values = literals.filter((literal) => literal !== null && literal !== '');
  const matchesEmpty = values.length < literals.length && (operator === '=' || operator === 'IN');
  const matches = valueTest(operand, operator, values as Array<string | Period>);
  return (record) => {
    const value = operand.valueIn(record);
    return value === null ? matchesEmpty : matches(value);
  };
}

function valueTest<R>(operand: Operand<R>, operator: Operator, literals: Array<string | Period>): Test<string> {
  const texts = literals.filter((literal) => typeof literal === 'string');
  const periods = literals.filter((literal) => typeof literal !== 'string');
  if (periods.length > 0 && operand.type !== 'date' && operand.type !== 'datetime')
    throw new UnsupportedCondition(messages.getMessage('reason.notADateField', [operand.name]));
  if (operator === 'LIKE') return anyOf(texts.map(likeTest));
  if (operator === 'INCLUDES') return anyOf(texts.map(includesTest));

  const formOf = comparableForm(operand);
  const forms = texts.map((text) => formOf(canonicalLiteral(operand, text)));
  const periodTests = periods.map((period) => periodTest(operator, period));
  if (operator === '=' || operator === 'IN') {
    const wanted = new Set(forms);
    return anyOf([(value) => wanted.has(formOf(value)), ...periodTests]);
  }
  const orderTests = forms.map((bound) => (value: string) => isInOrder(formOf(value), operator, bound));
  return anyOf([...orderTests, ...periodTests]);
}

const anyOf =
  (tests: Array<Test<string>>): Test<string> =>
  (value) =>
    tests.some((test) => test(value));

function canonicalLiteral<R>({ name, type }: Operand<R>, text: string): string {
  if (isText(type)) return text.replace(/\\([\\%_])/g, '$1');
  const value = literalReader.read(text, type);
  if (typeof value === 'string') return value;
  throw new UnsupportedCondition(messages.getMessage('reason.wrongType', [text, name, type]));
}

function isInOrder(value: string, operator: Operator, bound: string): boolean {
  if (value === bound) return operator.endsWith('=');
  return operator.startsWith('<') ? value < bound : value > bound;
}

function periodTest(operator: Operator, { start, end }: Period): Test<string> {
  return (value) => {
    const time = Date.parse(value.replace('+0000', 'Z'));
    if (time < start) return operator.startsWith('<');
    if (time >= end) return operator.startsWith('>');
    return operator !== '<' && operator !== '>';
  };
}

/** `INCLUDES ('a;b')` asks for both values. */
function includesTest(literal: string): Test<string> {
  const itemsOf = (text: string): string[] => text.toLowerCase().split(/\s*;\s*/);
  const wanted = itemsOf(literal);
  return (value) => {
    const selected = itemsOf(value);
    return wanted.every((item) => selected.includes(item));
  };
}

function likeTest(pattern: string): Test<string> {
  const segments: string[][] = [[]];
  for (const [symbol] of pattern.matchAll(/\\.|./gsu)) {
    const character = symbol.replace(/^\\(?=.)/su, '');
    if (symbol === '%') segments.push([]);
    else segments.at(-1)!.push(symbol === '_' ? '.' : `\\u{${character.codePointAt(0)!.toString(16)}}`);
  }
  const [first, ...others] = segments.map((segment) => segment.join(''));
  const last = others.pop();
  // A lookahead is never tried again, so a pattern with many % cannot take for ever on a long text.
  const middle = others.map((segment, index) => `(?=(.*?${segment}))\\${index + 1}`).join('');
  const expression = new RegExp(`^${first}${middle}${last === undefined ? '' : `.*${last}`}$`, 'isu');
  return (value) => expression.test(value);
}

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' };

/** The text of a quoted literal. The escapes that matter to LIKE stay. */
export function unquote(quoted: string): string {
  return quoted.slice(1, -1).replace(/\\(u[0-9a-f]{4}|[^])|''/gi, (pair, escaped?: string) => {
    if (escaped === undefined) return quoted.startsWith("'") ? "'" : pair;
    if (escaped.length > 1) return String.fromCharCode(Number.parseInt(escaped.slice(1), 16));
    return '\\%_'.includes(escaped) ? pair : (ESCAPES[escaped.toLowerCase()] ?? escaped);
  });
}
