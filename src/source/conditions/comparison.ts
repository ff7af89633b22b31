/** Compares a value with literals by SOQL's rules. */
import { ValueReader } from '../../csv/values.ts';
import type { Period } from './dates.ts';
import { comparableForm, type ValueKind } from './ordering.ts';
import { UnsupportedCondition, type Operator } from './syntax.ts';

export type Test<R> = (record: R) => boolean;

/** Null, a value as it was written without its quotes, or the days that a date stands for. */
export type Literal = string | Period | null;

/** Something to compare: a column, a path through parents, or a computed value. `valueIn` gives canonical text. */
export type Operand<R> = ValueKind & { name: string; valueIn: (record: R) => string | null };

/** Reads values as a plan or a query spells them. */
export const literalReader = new ValueReader({ expectsPoint: true, typedCells: () => [] });

/** A record passes if any of the literals lets it. An empty field equals null, and fails every other comparison. */
export function compileComparison<R>(operand: Operand<R>, operator: Operator, literals: Literal[]): Test<R> {
  const values = literals.filter((literal) => literal !== null).filter((literal) => literal !== '');
  const matchesEmpty = values.length < literals.length && operator === '=';
  const matches = valueTest(operand, operator, values);
  return (record) => {
    const value = operand.valueIn(record);
    return value ? matches(value) : matchesEmpty;
  };
}

function valueTest<R>(operand: Operand<R>, operator: Operator, literals: Array<string | Period>): Test<string> {
  const texts = literals.filter((literal) => typeof literal === 'string');
  const periods = literals.filter((literal) => typeof literal !== 'string');
  if (periods.length > 0 && !operand.type.startsWith('date'))
    throw new UnsupportedCondition('notADateField', operand.name);
  if (operator === 'LIKE') return anyOf(texts.map(likeTest));
  if (operator === 'INCLUDES') return anyOf(texts.map(includesTest));

  const formOf = comparableForm(operand);
  const forms = texts.map((text) => formOf(canonicalLiteral(operand, text)));
  const periodTests = periods.map((period) => periodTest(operator, period));
  if (operator === '=') {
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
  const value = literalReader.read(text, type);
  if (typeof value === 'string') return value;
  throw new UnsupportedCondition('wrongType', text, name, type);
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

/** `\%` and `\_` stand for those characters themselves. */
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
