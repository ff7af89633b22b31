/** The patterns whose values depend on the field's length, or on the form of the real value. */
import type { Faker } from '@faker-js/faker';
import { digitsOf, luhnDigit, passesLuhn, spanishIdLetter } from '../../core/checkDigits.ts';
import { freeText } from './freeText.ts';

export type FormatInput = {
  /** The real value, or the format's `example` for an empty field that is to be filled. */
  real: string;
  /** The most characters, or digits, that the field holds. */
  room: number;
  faker: Faker;
  /** Gives the real value with other letters and digits, such that `formatOf` says the same of both. */
  scrambled(this: void, formatOf?: (text: string) => string): string;
};

export type Format = {
  make(input: FormatInput): string;
  example: string;
  /** The least room that a field must have. */
  minLength: number;
  fillsNumbers: boolean;
  /** Whether different real values always get different masked ones. */
  isOneToOne: boolean;
};

const CARD_LENGTH = 16;
/** For a real value that names no country, or one whose IBANs do not fit. The longest that fits is used. */
const IBAN_COUNTRIES = [
  { countryCode: 'DE', length: 22 },
  { countryCode: 'BE', length: 16 },
  { countryCode: 'NO', length: 15 },
];

/** Rules that a country's ids meet. A masked id meets those that the real one does. */
const NATIONAL_ID_RULES: Array<(id: string) => boolean> = [
  // United States: no part is all zeros, and some areas are never given out.
  (id) => /^(?!000|666|9)\d{3}[ -]?(?!00)\d\d[ -]?(?!0000)\d{4}$/.test(id),
  // Canada, Sweden, Israel and South Africa.
  (id) => /^[\d -]{9,13}$/.test(id) && passesLuhn(id),
  // United Kingdom.
  (id) => /^[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]$/i.test(id),
  // Spain.
  (id) => /^\d{8}-?[A-Z]$/i.test(id) && id.toUpperCase().endsWith(spanishIdLetter(digitsOf(id))),
];

/** The check digit of a routing number in the United States. */
const isRoutingNumber = (text: string): boolean =>
  /^\d{9}$/.test(text) && [...text].reduce((sum, digit, at) => sum + Number(digit) * [3, 7, 1][at % 3]!, 0) % 10 === 0;

const keepingForm = (example: string, formatOf?: (text: string) => string): Format => ({
  make: ({ scrambled }) => scrambled(formatOf),
  example,
  minLength: 1,
  fillsNumbers: true,
  isOneToOne: true,
});

function cardNumber({ faker, room }: FormatInput): string {
  const digits = `4${faker.string.numeric(Math.min(room, CARD_LENGTH) - 2)}`;
  return digits + luhnDigit(digits);
}

function iban({ faker, real, room }: FormatInput): string {
  const inGroups = real.includes(' ');
  const ofSameCountry = ibanOf(faker, real.slice(0, 2).toUpperCase(), inGroups);
  if (ofSameCountry && ofSameCountry.length <= room) return ofSameCountry;
  return faker.finance.iban(IBAN_COUNTRIES.find(({ length }) => length <= room));
}

/** Undefined for a country that has no IBANs, which faker reports only by throwing. */
function ibanOf(faker: Faker, countryCode: string, formatted: boolean): string | undefined {
  try {
    return faker.finance.iban({ countryCode, formatted });
  } catch {
    return undefined;
  }
}

const bankAccount = (input: FormatInput): string =>
  /^[A-Z]{2}\d\d[A-Z\d ]{11,}$/.test(input.real) ? iban(input) : input.scrambled((text) => `${isRoutingNumber(text)}`);

export const FORMATS: Record<string, Format> = {
  same_shape: keepingForm('12345678'),
  passport: keepingForm('123456789'),
  bank_account: { ...keepingForm('1234567890'), make: bankAccount },
  national_id: keepingForm('123-45-6789', (id) => NATIONAL_ID_RULES.map((meets) => meets(id)).join()),
  card_number: { make: cardNumber, example: '4', minLength: 13, fillsNumbers: true, isOneToOne: false },
  iban: { make: iban, example: 'DE', minLength: 15, fillsNumbers: false, isOneToOne: false },
  free_text: {
    make: ({ faker, real, room }) => freeText(faker, real.length, room),
    example: 'A short note',
    minLength: 1,
    fillsNumbers: false,
    isOneToOne: false,
  },
};
