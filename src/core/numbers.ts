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
