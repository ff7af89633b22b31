/**
 * A record as it travels through the product: field name (or path) to text, null for no value.
 * Numbers are plain decimals, booleans `true` or `false`, datetimes `2025-01-31T20:00:00.000+0000`,
 * times `20:00:00.000Z` and ids 18 characters, so equal values are equal text.
 */
export type Row = Record<string, string | null>;

/** Makes rows of the same columns. V8 keeps copies of one model compact, and a row grown key by key as a hash table. */
export function rowMaker(columns: string[]): (cellAt: (index: number) => string | null | undefined) => Row {
  const model: Row = Object.fromEntries(columns.map((column) => [column, null]));
  return (cellAt) => {
    const row = { ...model };
    columns.forEach((column, index) => {
      const cell = cellAt(index);
      if (cell !== null && cell !== undefined) row[column] = cell;
    });
    return row;
  };
}

const NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;

/** `1.50E3` as `1500`, digit for digit: a double cannot hold Salesforce's 18. Undefined for what is no number. */
export function plainNumber(text: string): string | undefined {
  const [, sign, whole = '', fraction = '', exponent = '0'] = NUMBER.exec(text) ?? [];
  if (!whole && !fraction) return undefined;
  const point = whole.length + Number(exponent);
  const digits = ('0'.repeat(Math.max(0, -point)) + whole + fraction).padEnd(point, '0');
  const before = digits.slice(0, Math.max(0, point)).replace(/^0+/, '') || '0';
  const after = digits.slice(Math.max(0, point)).replace(/0+$/, '');
  const plain = after ? `${before}.${after}` : before;
  return sign === '-' && plain !== '0' ? `-${plain}` : plain;
}

export const isNumeric = (type: string): boolean =>
  type === 'double' || type === 'currency' || type === 'percent' || type === 'int' || type === 'long';

/** A number, unless a double would round it. Salesforce accepts text too, and then all 18 digits arrive. */
export const jsonNumber = (text: string): number | string =>
  Number.isFinite(Number(text)) && String(Number(text)) === text ? Number(text) : text;

const ID_CHECK_LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ012345';

/** The 18-character form of a Salesforce id. Undefined for text that is none, such as an invented row number. */
export function fullId(text: string): string | undefined {
  if (!/^[a-zA-Z0-9]{15}(?:[A-Z0-5]{3})?$/.test(text)) return undefined;
  let id = text.slice(0, 15);
  for (let group = 0; group < 15; group += 5) {
    let capitals = 0;
    for (let bit = 0; bit < 5; bit++) {
      const code = text.charCodeAt(group + bit);
      if (code >= 65 && code <= 90) capitals |= 1 << bit;
    }
    id += ID_CHECK_LETTERS[capitals];
  }
  return text.length === 15 || id === text ? id : undefined;
}

/** `JSON.parse`, but a number too long for a double comes as its text. */
export function parseJson(text: string): unknown {
  // A reviver makes parsing several times slower, so only a body with such a number gets one.
  if (!/":\s*-?[\d.]{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
    typeof value === 'number' && context?.source && context.source.length > 15 ? plainNumber(context.source) : value,
  );
}

/** Reads the given fields and paths out of REST records. */
export function rowReader(fields: string[]): (record: object) => Row {
  const paths = fields.map((field) => field.split('.'));
  const toRow = rowMaker(fields);
  return (record) =>
    toRow((index) => {
      let value: unknown = record;
      for (const step of paths[index] ?? []) value = (value as Record<string, unknown> | null | undefined)?.[step];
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

const ISO_MOMENT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;

/** Turns Bulk's spelling of a value of that type into a row's. Its JSON gives moments in epoch milliseconds. */
export function canonicalText(type: string): (text: string) => string {
  const isEpoch = (text: string): boolean => /^-?\d+$/.test(text);
  const iso = (text: string): string | undefined => new Date(isEpoch(text) ? Number(text) : text).toJSON() ?? undefined;
  if (isNumeric(type)) return (text) => plainNumber(text) ?? text;
  if (type === 'boolean') return (text) => text.toLowerCase();
  if (type === 'datetime') return (text) => (ISO_MOMENT.test(text) ? text : iso(text))?.replace('Z', '+0000') ?? text;
  if (type === 'date') return (text) => (isEpoch(text) ? (iso(text) ?? text) : text).slice(0, 10);
  if (type === 'time')
    return (text) => iso(isEpoch(text) ? text : `1970-01-01T${text.replace(/Z?$/, 'Z')}`)?.slice(11) ?? text;
  if (type === 'id' || type === 'reference') return (text) => (text.length === 15 ? (fullId(text) ?? text) : text);
  return (text) => text;
}
