/** Reads a mask's `pattern`, and tells which fields it can fill. */
import type { FieldDescribe } from '../../schema/describe.ts';
import { isNumeric, plainNumber } from '../../core/numbers.ts';
import type { BuiltInKind } from './builtIn.ts';
import { FORMATS, type Format } from './formats.ts';
import { GENERATORS, type Generator, type Kind } from './generators.ts';

/** Another cell of the row that owns the value. Undefined if it was not read. */
export type Cells = (path: string) => string | null | undefined;

export type Pattern =
  | { type: 'generator'; name: string; generator: Generator; numbers: number[]; ignoresArguments: boolean }
  | { type: 'format'; name: string; format: Format; ignoresArguments: boolean }
  | { type: 'sequence'; kind: Kind; at: (index: number) => string }
  | { type: 'constant'; value: string | null }
  | { type: 'ids' }
  /** No plan names this one: see `builtIn.ts`. `needs` are the cells that `make` reads. */
  | { type: 'builtIn'; kind: BuiltInKind; needs: string[]; make: (value: string, cells: Cells) => string };

/** In `c_set_value`, stands for the value being replaced. */
export const RAW_VALUE = 'RAW_VALUE';
export const PATTERN_NAMES = [
  ...Object.keys({ ...GENERATORS, ...FORMATS }),
  'ids',
  'c_seq_number',
  'c_seq_date',
  'c_set_value',
];

/** Whether the pattern's values follow from the real value and the secret. */
export const usesSecret = (pattern: Pattern): pattern is Extract<Pattern, { name: string }> =>
  pattern.type === 'generator' || pattern.type === 'format';

const CALL = /^\s*(\w+)\s*(?:\((.*)\))?\s*$/s;
const ARGUMENT =
  /\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|(-?\d+(?:\.\d+)?|true|false|null|RAW_VALUE))\s*(?:,|$)/gsy;
const ARGUMENTS_TAKEN: Record<string, number> = { words: 1, sentences: 1, time: 1, integer: 2, double: 2, date: 2 };
const STEP_MS: Record<string, number> = { d: 86_400_000, s: 1000, ms: 1 };
const STEP_MONTHS: Record<string, number> = { m: 1, y: 12 };

/** Only literals are read: SFDMU runs a pattern as JavaScript, and we never do. */
function argumentsOf(list: string): Array<string | null> | undefined {
  const matches = [...list.matchAll(ARGUMENT)];
  if (matches.map(([whole]) => whole).join('').length < list.trimEnd().length) return undefined;
  return matches.map(([, single, double, bare]) =>
    bare === 'null' ? null : (bare ?? (single ?? double ?? '').replace(/\\(.)/gs, '$1')),
  );
}

/**
 * Undefined for text that is no pattern. `card_number` is both a generator, whose values users have stored, and a
 * format, whose check digit is right in a field of any length or type.
 */
export function parsePattern(text: string, { preferFormat = false } = {}): Pattern | undefined {
  const [, name = '', list = ''] = CALL.exec(text) ?? [];
  const args = argumentsOf(list);
  if (!args) return undefined;
  const [first, second, third] = args;
  if (name === 'ids') return { type: 'ids' };
  if (name === 'c_set_value') return args.length > 1 ? undefined : { type: 'constant', value: first || null };
  if (name === 'c_seq_number') return numberSequence(first ?? '', Number(second ?? 1), Number(third ?? 1));
  if (name === 'c_seq_date') return dateSequence(first ?? '', second ?? 'd');
  const generator = Object.hasOwn(GENERATORS, name) ? GENERATORS[name] : undefined;
  const format = Object.hasOwn(FORMATS, name) ? FORMATS[name] : undefined;
  if (format && (preferFormat || !generator))
    return { type: 'format', name, format, ignoresArguments: args.length > 0 };
  if (!generator) return undefined;
  const numbers = numbersFor(generator, args);
  const [min = 0, max = Infinity] = numbers;
  if (numbers.some(Number.isNaN) || min > max) return undefined;
  return { type: 'generator', name, generator, numbers, ignoresArguments: args.length > (ARGUMENTS_TAKEN[name] ?? 0) };
}

/** A lone argument of `date` or `time` is a format, and Salesforce accepts only one. Two dates are a range. */
function numbersFor({ kind }: Generator, args: Array<string | null>): number[] {
  if (kind === 'time') return [];
  if (kind !== 'date') return args.map(Number);
  const [from, to] = args;
  if (args.length < 2 && !/\d/.test(from ?? '')) return [];
  return [from, to].map((day) => (day && /^\d{4}-\d\d-\d\d$/.test(day) ? Date.parse(day) : NaN));
}

function numberSequence(prefix: string, from: number, step: number): Pattern | undefined {
  if (Number.isNaN(from) || !step) return undefined;
  const at = (index: number): string => `${prefix}${Number((from + index * step).toPrecision(15))}`;
  return { type: 'sequence', kind: /^\d*$/.test(prefix) ? 'number' : 'text', at };
}

function dateSequence(from: string, step: string): Pattern | undefined {
  const start = Date.parse(/T[\d:.]+$/.test(from) ? `${from}Z` : from);
  const [, back, unit] = /^(-?)(d|m|y|s|ms)$/.exec(step) ?? [];
  if (!/^\d{4}-\d\d-\d\d/.test(from) || Number.isNaN(start) || !unit) return undefined;
  const at = (index: number): string => {
    const steps = back ? -index : index;
    const date = new Date(start + steps * (STEP_MS[unit] ?? 0));
    const day = date.getUTCDate();
    date.setUTCMonth(date.getUTCMonth() + steps * (STEP_MONTHS[unit] ?? 0));
    // A month after 31 January is the end of February, not the start of March.
    if (date.getUTCDate() !== day) date.setUTCDate(0);
    return date.toISOString().replace('T00:00:00.000Z', '');
  };
  return { type: 'sequence', kind: 'date', at };
}

/** The only kind of value that a field takes. Undefined for a field that takes any text. */
export function kindOf({ type }: FieldDescribe): Kind | undefined {
  if (isNumeric(type)) return 'number';
  if (type === 'datetime') return 'date';
  return type === 'date' || type === 'time' || type === 'boolean' ? type : undefined;
}

/** The most characters that a text field holds, or the most digits before a number's point. */
export function roomIn(field: FieldDescribe): number {
  if (kindOf(field) !== 'number') return field.length || Infinity;
  return field.precision ? field.precision - field.scale : 8;
}

const SHAPES: Partial<Record<Kind, RegExp>> = {
  date: /^\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:?\d\d))?$/,
  time: /^\d\d:\d\d:\d\d(\.\d{3}Z)?$/,
  boolean: /^(true|false)$/,
};

/** Whether the org would accept the pattern's values in the field. */
export function canFill(pattern: Pattern, field: FieldDescribe): boolean {
  const kind = kindOf(field);
  if (pattern.type === 'constant') {
    const { value } = pattern;
    if (value === null || value === RAW_VALUE) return true;
    if (kind) return SHAPES[kind]?.test(value) ?? plainNumber(value) !== undefined;
    const fixed = value.replaceAll(RAW_VALUE, '');
    return !(field.length > 0 && fixed.length > field.length) && !(field.unique && fixed === value);
  }
  if (field.restrictedPicklist || pattern.type === 'builtIn') return false;
  if (pattern.type === 'ids') return !kind && !(field.length > 0 && field.length < 18);
  if (pattern.type === 'format') {
    const { fillsNumbers, minLength } = pattern.format;
    return (!kind || (kind === 'number' && fillsNumbers)) && roomIn(field) >= minLength;
  }
  return !kind || kind === (pattern.type === 'sequence' ? pattern.kind : pattern.generator.kind);
}
