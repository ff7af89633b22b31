/**
 * Turns a real value into the terms that the scan searches for. A term is words run together in lower case, so that
 * `Ann Ames`, `ann.ames` and `AnnAmes` are one term, as are `123-45-6789` and `123 45 6789`.
 */
import type { FieldMask } from '../../transform/mask/rules.ts';
import { usesSecret } from '../../transform/mask/pattern.ts';
import { traitsOf } from '../kinds.ts';
import { holdsTypedText, personalKindOf } from '../personalFields.ts';

/** What a masked field holds, as far as the scan cares. A `code` is an identifier of no known kind. */
export type TermKind = 'firstName' | 'lastName' | 'fullName' | 'company' | 'identifier' | 'code';

/** `isOneWord` is for a name that must stand as a word of its own: `Orton` is not found in `or ton`. */
export type Term = { text: string; isOneWord: boolean };

/** A longer term is cut off here, which bounds the work for each word of a clear text. */
export const MAX_TERM_LENGTH = 24;
export const MIN_WORD_LENGTH = 4;
/** A last name this short, such as `Rao`, counts only where it is written as a name. */
const MIN_LAST_NAME_LENGTH = 3;
/** As in `Bo Li`. */
const MIN_FULL_NAME_LENGTH = 4;
const MIN_TERM_LENGTH = 6;
/** Shorter numbers are equal by chance too often. */
const MIN_NUMBER_LENGTH = 7;
const MIN_UNSPACED_LENGTH = 3;
/** The digits of a phone number without its country code. */
const PHONE_DIGITS = 10;

const IDENTIFYING_PATTERNS =
  'email person_email phone street address address1 national_id passport iban bank_account card_number password username ip';

/** For a field whose name does not tell what it holds. */
const KINDS_BY_PATTERN = new Map<string, TermKind>([
  ['first_name', 'firstName'],
  ['last_name', 'lastName'],
  ['full_name', 'fullName'],
  ['name', 'fullName'],
  ['company_name', 'company'],
  ...IDENTIFYING_PATTERNS.split(' ').map((name) => [name, 'identifier'] as const),
]);

/** Undefined for what is no name or identifier, such as a city, a date or a description. */
export function valueKindOf({ object, field, pattern }: FieldMask): TermKind | undefined {
  if (pattern.type === 'builtIn' && pattern.kind === 'placeholder') return undefined;
  const personal = personalKindOf(object, field);
  const known = traitsOf(personal).searchedAs ?? (usesSecret(pattern) ? KINDS_BY_PATTERN.get(pattern.name) : undefined);
  if (known || personal) return known;
  return holdsTypedText(field) || field.unique || field.externalId ? 'code' : undefined;
}

/** These scripts have no spaces between words, so each character counts as one. */
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]`;
const WORD = new RegExp(String.raw`${UNSPACED}|[[\p{L}\p{N}]--${UNSPACED}]+`, 'gv');
const STARTS_UNSPACED = new RegExp(`^${UNSPACED}`, 'v');
const NOT_ASCII = /[^\s -~]/;

/** In lower case, and without accents. */
export function wordsIn(text: string): string[] {
  if (!NOT_ASCII.test(text)) return text.toLowerCase().match(/[a-z\d]+/g) ?? [];
  return text.normalize('NFKD').replace(/\p{M}/gu, '').normalize('NFC').toLowerCase().match(WORD) ?? [];
}

const LEGAL_FORM = /^(inc|llc|llp|ltd|limited|corp|corporation|co|plc|gmbh|ag|sa|sarl|bv|ab|pty)$/;
/** One run of characters with a digit in it, which is no date. */
const CODE = /^(?!\d{4}-\d\d-\d\d)(?=\S*\d)\S+$/;

export function termsOf(kind: TermKind, value: string): Term[] {
  // An email is found by its shape, whoever it belongs to.
  if (value.includes('@') && kind !== 'company') return [];
  if (kind === 'code' && !CODE.test(value)) return [];
  const words = wordsIn(value);
  switch (kind) {
    case 'firstName':
      return [...words.flatMap((word) => oneWord(word)), ...(words.length > 1 ? runTogether(words) : [])];
    case 'lastName':
      // The `van` of `van Dyke` is no name.
      return words.length > 1 ? termsOf('firstName', value) : words.flatMap(lastName);
    case 'fullName':
      return words.length > 1
        ? [...fullNameTerms(words.slice(0, -1), words.slice(-1)), ...lastName(words.at(-1)!)]
        : words.flatMap((word) => oneWord(word));
    case 'company': {
      const name = words.length > 1 && LEGAL_FORM.test(words.at(-1)!) ? words.slice(0, -1) : words;
      return name.length > 1 ? runTogether(name) : name.flatMap((word) => oneWord(word));
    }
    case 'identifier':
    case 'code': {
      const mayHaveCountryCode = value.startsWith('+');
      return [...runTogether(words), ...(mayHaveCountryCode ? runTogether([words.join('').slice(-PHONE_DIGITS)]) : [])];
    }
  }
}

/** A person's name in both orders. */
export const fullNameTerms = (first: string[], last: string[]): Term[] => [
  ...runTogether([...first, ...last], MIN_FULL_NAME_LENGTH),
  ...runTogether([...last, ...first], MIN_FULL_NAME_LENGTH),
];

const lastName = (word: string): Term[] => oneWord(word, MIN_LAST_NAME_LENGTH);

function oneWord(word: string, leastLength = MIN_WORD_LENGTH): Term[] {
  const isName = word.length >= leastLength && /\D/.test(word);
  return isName ? [{ text: word.slice(0, MAX_TERM_LENGTH), isOneWord: true }] : [];
}

function runTogether(words: string[], leastLetters = MIN_TERM_LENGTH): Term[] {
  const text = words.join('').slice(0, MAX_TERM_LENGTH);
  return text.length >= leastLengthOf(text, leastLetters) ? [{ text, isOneWord: false }] : [];
}

function leastLengthOf(term: string, leastLetters: number): number {
  if (/^\d*$/.test(term)) return MIN_NUMBER_LENGTH;
  return STARTS_UNSPACED.test(term) ? MIN_UNSPACED_LENGTH : leastLetters;
}
