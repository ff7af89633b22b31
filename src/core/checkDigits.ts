// The check digits of card numbers and national ids, for recognising and for inventing them.

export const digitsOf = (text: string): string => text.replace(/\D/g, '');

/** The check digit of payment cards and of some national ids, for the digits before it. */
export function luhnDigit(digits: string): string {
  const fromTheRight = [...digits].reverse().map(Number);
  const weighted = fromTheRight.map((digit, index) => (index % 2 === 0 ? digit * 2 : digit));
  const sum = weighted.reduce((total, value) => total + (value > 9 ? value - 9 : value), 0);
  return String((10 - (sum % 10)) % 10);
}

/** Spaces and dashes in the text do not count. */
export function passesLuhn(text: string): boolean {
  const digits = digitsOf(text);
  return digits.endsWith(luhnDigit(digits.slice(0, -1)));
}

export const spanishIdLetter = (digits: string): string => 'TRWAGMYFPDXBNJZSQVHLCKE'.charAt(Number(digits) % 23);
