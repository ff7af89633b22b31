// Turns the values of REST and Bulk responses into a row's canonical text.
import { fullId } from '../core/ids.ts';
import { isNumeric, plainNumber } from '../core/numbers.ts';
import { rowMaker, type Row } from '../core/row.ts';

/** Reads the given fields and paths out of REST records. */
export function rowReader(fields: string[]): (record: object) => Row {
  const paths = fields.map((field) => field.split('.'));
  const toRow = rowMaker(fields);
  return (record) =>
    toRow((index) => {
      let value: unknown = record;
      for (const step of paths[index]!) value = (value as Record<string, unknown> | null | undefined)?.[step];
      return textOf(value);
    });
}

/** A value of a JSON record as a row holds it. */
export function textOf(value: unknown): string | null {
  if (typeof value === 'string') return value || null;
  if (value === null || value === undefined) return null;
  if (typeof value === 'boolean') return String(value);
  const text = JSON.stringify(value);
  return typeof value === 'number' && text.includes('e') ? (plainNumber(text) ?? text) : text;
}

const ISO_DATETIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;

/** Turns Bulk's spelling of a value of that type into a row's. Its JSON gives dates and times in epoch milliseconds. */
export function canonicalText(type: string): (text: string) => string {
  const isEpoch = (text: string): boolean => /^-?\d+$/.test(text);
  const iso = (text: string): string | undefined => new Date(isEpoch(text) ? Number(text) : text).toJSON() ?? undefined;
  if (isNumeric(type)) return (text) => plainNumber(text) ?? text;
  if (type === 'boolean') return (text) => text.toLowerCase();
  if (type === 'datetime') return (text) => (ISO_DATETIME.test(text) ? text : iso(text))?.replace('Z', '+0000') ?? text;
  if (type === 'date') return (text) => (isEpoch(text) ? (iso(text) ?? text) : text).slice(0, 10);
  if (type === 'time')
    return (text) => iso(isEpoch(text) ? text : `1970-01-01T${text.replace(/Z?$/, 'Z')}`)?.slice(11) ?? text;
  if (type === 'id' || type === 'reference') return (text) => (text.length === 15 ? (fullId(text) ?? text) : text);
  return (text) => text;
}
