import { decimal, plainNumber } from './numbers.ts';
import type { Field } from './schema/field.ts';

// A plain value is what tests and rules see; a stored one is what SQLite holds.

export const datetimeText = (milliseconds: number) => `${new Date(milliseconds).toISOString().slice(0, 19)}.000+0000`;
export const dateText = (milliseconds: number) => new Date(milliseconds).toISOString().slice(0, 10);
export const DAY = 86_400_000;

const isDate = (text: string) => !Number.isNaN(Date.parse(text)) && dateText(Date.parse(text)) === text;

function parseDatetime(value) {
  if (value instanceof Date || typeof value === 'number') return datetimeText(Number(value));
  const match = /^(\d{4}-\d\d-\d\d)(?:(T\d\d:\d\d:\d\d)(?:\.\d+)?(Z|[+-]\d\d:?\d\d)?)?$/.exec(value);
  if (!match || !isDate(match[1])) return undefined;
  const time = Date.parse(`${match[1]}${match[2] ?? 'T00:00:00'}${match[3] ?? 'Z'}`);
  return Number.isNaN(time) ? undefined : datetimeText(time);
}

const BOOLEANS = new Map([
  ['true', true],
  ['false', false],
  ['1', true],
  ['0', false],
]);

const parsers = {
  text: (value) => (typeof value === 'object' ? undefined : String(value).trim() || null),
  id: (value) => (typeof value === 'object' ? undefined : String(value)),
  boolean: (value) => BOOLEANS.get(String(value).toLowerCase()),
  number(value, field: Field) {
    const text = decimal(value);
    return text === undefined || (!field.isDecimal && text.includes('.')) ? undefined : plainNumber(text);
  },
  date: (value) => parseDatetime(value) && (typeof value === 'string' ? value : parseDatetime(value)).slice(0, 10),
  datetime: parseDatetime,
  time(value) {
    const match = /^((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)(?:\.(\d{1,3}))?Z?$/.exec(value);
    return match ? `${match[1]}.${(match[2] ?? '').padEnd(3, '0')}Z` : undefined;
  },
  blob: (value) => (value instanceof Uint8Array ? value : Buffer.from(String(value), 'base64')),
  compound: (value) => value,
};

/** The plain value for what a client sent, or undefined when it is not of the field's type. */
export function parseValue(field: Field, value: unknown) {
  if (value === null || value === '') return field.kind === 'boolean' ? false : null;
  return parsers[field.kind](value, field);
}

export function toStored(field: Field, value) {
  if (field.kind === 'boolean') return value ? 1 : 0;
  if (value === null || value === undefined) return null;
  return field.kind === 'number' ? (decimal(value) ?? null) : field.kind === 'text' ? String(value) : value;
}

export function toPlain(field: Field, value) {
  if (value === null) return null;
  if (field.kind === 'boolean') return value === 1;
  if (field.kind === 'blob') return Buffer.from(value.buffer, value.byteOffset, value.length);
  return field.kind === 'number' ? plainNumber(value) : value;
}
