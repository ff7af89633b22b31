/** Recognizes personal data by its form alone. A match can stop an export, so each shape is strict, with its checksum. */
import { digitsOf, passesLuhn, spanishIdLetter } from '../core/checkDigits.ts';

export type Shape = 'email' | 'phone' | 'iban' | 'card' | 'nationalId';

export type ShapeMatch = { shape: Shape; text: string };

type Recognizer = { shape: Shape; regex: RegExp; isValid?: (text: string) => boolean };

/** Matches only text that stands alone: `555-123-4567` within the part number `X-555-123-4567-B` is no phone number. */
const standingAlone = (...forms: RegExp[]): RegExp =>
  new RegExp(`(?<![\\w+]|\\w-|\\d\\.)(?:${forms.map(({ source }) => source).join('|')})(?!\\w|-\\w|\\.\\d)`, 'g');

const RECOGNIZERS: Recognizer[] = [
  { shape: 'iban', regex: standingAlone(/[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?/), isValid: isIban },
  {
    shape: 'card',
    // The 13- and 14-digit cards are left out, since one product barcode in ten would pass for one.
    regex: standingAlone(/[2-6]\d{3}(?:[ -]?\d{4}){3}/, /3[47]\d\d[ -]?\d{6}[ -]?\d{5}/),
    isValid: passesLuhn,
  },
  {
    shape: 'nationalId',
    regex: standingAlone(
      /\d{3}-\d\d-\d{4}|\d{3} \d\d \d{4}/, // United States
      /[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]/, // United Kingdom
      /[A-Z]{6}\d\d[A-EHLMPR-T]\d\d[A-Z]\d{3}[A-Z]/, // Italy
      /[12] \d\d \d\d \d[\dAB] \d{3} \d{3}(?: \d\d)?/, // France
      /756\.\d{4}\.\d{4}\.\d\d/, // Switzerland
      /\d{3}\.\d{3}\.\d{3}-\d\d/, // Brazil
    ),
  },
  // Canada and Sweden.
  { shape: 'nationalId', regex: standingAlone(/\d{3}-\d{3}-\d{3}/, /\d\d[01]\d[0-3]\d-\d{4}/), isValid: passesLuhn },
  { shape: 'nationalId', regex: standingAlone(/\d{8}-?[A-Z]/), isValid: isSpanishId },
  {
    shape: 'phone',
    regex: standingAlone(
      /\+[1-9](?:[ ./()-]{0,2}\d){7,14}/, // With a country code
      /(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}/, // North America
      /\(?0[1-9]\d{0,3}\)?[ /-]\d{3,4}[ -]?\d{3,4}/, // With a leading 0, as in 030 1234567
      /0[1-9](?:[ .]\d\d){4}/, // France
    ),
    isValid: (text) => digitsOf(text).length >= (text.startsWith('+') ? 8 : 10),
  },
];

const EMAIL = /[\p{L}\p{N}._%+'-]{1,64}@(?:[\p{L}\p{N}-]{1,63}\.){1,8}(?!png|jpe?g|gif|svg|webp)\p{L}{2,24}/gu;
/** Every shape but an email has at least six digits. Most text has fewer, and is done with after this one test. */
const SIX_DIGITS = /^(?:\D*\d){6}/;

/** Every match in the text, also within longer text. Never print or store a match's `text`. */
export function shapesIn(text: string): ShapeMatch[] {
  const matches: ShapeMatch[] = [];
  if (text.includes('@')) {
    for (const [found] of text.matchAll(EMAIL)) matches.push({ shape: 'email', text: found });
  }
  if (!SIX_DIGITS.test(text)) return matches;
  for (const { shape, regex, isValid } of RECOGNIZERS) {
    for (const found of text.match(regex) ?? []) {
      if (!isValid || isValid(found)) matches.push({ shape, text: found });
    }
  }
  return matches;
}

function isIban(text: string): boolean {
  // A short word in capitals after an IBAN, as in `BE68 5390 0754 7034 BIC`, looks like its last group.
  return [text, text.replace(/ [A-Z]+$/, '')].some((candidate) => {
    const compact = candidate.replaceAll(' ', '');
    const asNumber = (compact.slice(4) + compact.slice(0, 4)).replace(/[A-Z]/g, (letter) => `${parseInt(letter, 36)}`);
    return compact.length >= 15 && BigInt(asNumber) % 97n === 1n;
  });
}

function isSpanishId(text: string): boolean {
  return text.endsWith(spanishIdLetter(digitsOf(text)));
}
