// Numbers are kept as decimal text, since Salesforce holds 18 digits and a double does not.

/** Plain decimal text with no spare zeros, or undefined for what is no number. */
export function decimal(value: unknown) {
  if (Number.isSafeInteger(value)) return String(value);
  const match = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,3}))?$/.exec(String(value).trim());
  if (!match || !(match[2] || match[3])) return undefined;
  const point = match[2].length + Number(match[4] ?? 0);
  const digits = '0'.repeat(Math.max(0, -point)) + (match[2] + (match[3] ?? '')).padEnd(point, '0');
  const whole = digits.slice(0, Math.max(0, point)).replace(/^0+/, '') || '0';
  const fraction = digits.slice(Math.max(0, point)).replace(/0+$/, '');
  const text = fraction ? `${whole}.${fraction}` : whole;
  return match[1] === '-' && text !== '0' ? `-${text}` : text;
}

/** A number where a double holds every digit; otherwise the text. */
export const plainNumber = (text: string) => (text.length < 16 || decimal(Number(text)) === text ? Number(text) : text);

/** As Java prints a double: `5.0`, and `1.2E7` from ten million up. */
export function wireNumber(text: string) {
  const [, sign, whole, fraction = ''] = /^(-?)(\d+)(?:\.(\d+))?$/.exec(text);
  if (whole.length < 8) return `${sign}${whole}.${fraction || '0'}`;
  return `${sign}${whole[0]}.${(whole.slice(1) + fraction).replace(/0+$/, '') || '0'}E${whole.length - 1}`;
}

export function parseExactJson(text: string) {
  if (!/[:,[]\s*-?[\d.]{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value, context?) =>
    typeof value === 'number' ? plainNumber(decimal(context.source)) : value,
  );
}
