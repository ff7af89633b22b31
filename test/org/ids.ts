import { randomInt } from 'node:crypto';

const DIGITS = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const CHECKSUM = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ012345';

export function base62(value: number, width: number) {
  let text = '';
  for (let rest = value; text.length < width; rest = Math.floor(rest / 62)) text = DIGITS[rest % 62] + text;
  return text;
}

function withChecksum(id: string) {
  let suffix = '';
  for (let start = 0; start < 15; start += 5) {
    let bits = 0;
    for (let bit = 0; bit < 5; bit++) {
      const code = id.charCodeAt(start + bit);
      if (code >= 65 && code <= 90) bits |= 1 << bit;
    }
    suffix += CHECKSUM[bits];
  }
  return id.slice(0, 15) + suffix;
}

/** The 18-character form, or undefined for text that is no id. */
export function fullId(text: unknown) {
  if (typeof text !== 'string' || !/^[0-9A-Za-z]{15}(?:[A-Z0-5]{3})?$/.test(text)) return undefined;
  const id = withChecksum(text);
  return text.length === 15 || id === text ? id : undefined;
}

let nextOrg = randomInt(62 ** 3);

/** Makes one org's ids. They count up in base 62, so neighbours differ by letter case alone in their first 15 characters. */
export class Ids {
  readonly orgNumber = nextOrg++;
  #pod = base62(this.orgNumber, 3);
  #serial = 62 ** 4;

  next(prefix: string) {
    return withChecksum(prefix + this.#pod + base62(this.#serial++, 9));
  }
}
