/** When SOQL takes two values for equal, and in which order it puts them. */
import { isNumeric } from '../../core/numbers.ts';
import { isText } from '../../csv/values.ts';
import { UnsupportedCondition } from './syntax.ts';

/** `picklist` lists a picklist's values in the order of their definition. */
export type ValueKind = { type: string; ignoreCase: boolean; picklist?: string[] };

type Direction = { isDescending: boolean; nullsLast: boolean };

/** More than any number of Salesforce has on either side of its point. */
const DIGITS = 40;

/** Turns canonical values into texts that JavaScript compares as SOQL compares the values. */
export function comparableForm({ type, ignoreCase }: ValueKind): (value: string) => string {
  if (isNumeric(type)) return comparableNumber;
  return ignoreCase && isText(type) ? (value) => value.toLowerCase() : (value) => value;
}

/** Digit for digit, since a double cannot tell two numbers of 18 digits apart. */
function comparableNumber(value: string): string {
  const [whole = '', fraction = ''] = value.replace('-', '').split('.');
  const digits = whole.padStart(DIGITS, '0') + fraction.padEnd(DIGITS, '0');
  return value.startsWith('-') ? `-${digits.replace(/\d/g, (digit) => String(9 - Number(digit)))}` : digits;
}

/** The terms of an ORDER BY that `plan/soql.ts` has accepted. */
export function parseOrder(soql: string): Array<Direction & { path: string }> {
  if (soql.includes('(')) throw new UnsupportedCondition('unsupported', soql);
  return soql.split(',').map((term) => ({
    path: term.trim().replace(/\s.*/s, ''),
    isDescending: /\S\s+DESC\b/i.test(term),
    nullsLast: /\sNULLS\s+LAST\b/i.test(term),
  }));
}

/** Gives bytes that sort as ORDER BY sorts the values. The bytes of several terms can be put one after the other. */
export function sortKeyMaker(term: ValueKind & Direction): (value: string | null) => Uint8Array {
  const { picklist, isDescending, nullsLast } = term;
  const formOf = comparableForm(term);
  const positions = new Map(picklist?.map((value, index) => [formOf(value), index]));
  const [nullFirst, notNull, nullLast] = [Uint8Array.of(0), Uint8Array.of(1), Uint8Array.of(2)];
  return (value) => {
    if (value === null) return nullsLast ? nullLast : nullFirst;
    const form = formOf(value);
    const position = String(positions.get(form) ?? positions.size).padStart(6, '0');
    const bytes = Buffer.from(`${picklist ? position : ''}${form}\0`);
    return Buffer.concat([notNull, isDescending ? bytes.map((byte) => ~byte) : bytes]);
  };
}
