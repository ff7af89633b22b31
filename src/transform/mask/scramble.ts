/**
 * Replaces letters by letters and digits by digits, and keeps all else: `AB-1234` may become `QK-9071`.
 *
 * The replacement is one-to-one, so masked keys never clash, within one export or between two. For that, the letters
 * and digits are read as one number, which a Feistel cipher shuffles. Adding 1 between the shuffle and its reverse
 * gives another number of the same form, and never the one that went in.
 */
import { createHash } from 'node:crypto';

/** A run of consecutive characters. */
type Alphabet = { has: RegExp; first: number; size: number };

/** A letter or digit of the text. `digit` is its place in its alphabet. */
type Place = { at: number; alphabet: Alphabet; digit: number; isUpperCase: boolean };

const alphabet = (has: RegExp, first: string, last: string): Alphabet => ({
  has,
  first: first.charCodeAt(0),
  size: last.charCodeAt(0) - first.charCodeAt(0) + 1,
});

/** The first that has a character is used. */
const ALPHABETS = [
  alphabet(/\p{N}/u, '0', '9'),
  alphabet(/\p{sc=Cyrillic}/u, 'а', 'я'),
  alphabet(/\p{sc=Greek}/u, 'α', 'ρ'),
  alphabet(/\p{sc=Hebrew}/u, 'א', 'ת'),
  alphabet(/\p{sc=Arabic}/u, 'ا', 'غ'),
  alphabet(/\p{sc=Thai}/u, 'ก', 'ฮ'),
  alphabet(/\p{sc=Hiragana}/u, 'あ', 'ん'),
  alphabet(/\p{sc=Katakana}/u, 'ア', 'ン'),
  alphabet(/\p{sc=Hangul}/u, '가', '힣'),
  alphabet(/\p{sc=Han}/u, '一', '龥'),
  alphabet(/[\p{L}\p{M}]/u, 'a', 'z'),
];

const ROUNDS = [0, 1, 2, 3];

/**
 * `formatOf` tells which rules a text meets, such as a checksum. The result meets the same ones as `text`: the step is
 * repeated until it does, which keeps the replacement one-to-one.
 */
export function scramble(text: string, key: Buffer, formatOf: (text: string) => string): string {
  const characters = [...text];
  const { places, outline } = placesIn(characters);
  const keyForOutline = createHash('sha256').update(key).update(outline).digest();
  const format = formatOf(text);
  // With one place there is nothing to shuffle, and a step of 1 would give the real value away.
  const step = places.length === 1 ? 1 + (keyForOutline.readUInt32BE() % (places[0]!.alphabet.size - 1)) : 1;

  shuffle(places, keyForOutline, 1);
  for (;;) {
    add(places, step);
    const next = places.map((place) => ({ ...place }));
    shuffle(next, keyForOutline, -1);
    for (const { at, alphabet: letters, digit, isUpperCase } of next) {
      const character = String.fromCharCode(letters.first + digit);
      characters[at] = isUpperCase ? character.toUpperCase() : character;
    }
    const result = characters.join('');
    if (formatOf(result) === format) return result;
  }
}

/** The `outline` is all that the places do not say of the text, but its letter case: `aa-0000` for `AB-1234`. */
function placesIn(characters: string[]): { places: Place[]; outline: string } {
  const places: Place[] = [];
  let outline = '';
  for (const [at, character] of characters.entries()) {
    const letters = ALPHABETS.find(({ has }) => has.test(character));
    const lowerCase = character.toLowerCase();
    const digit = lowerCase.charCodeAt(0) - (letters?.first ?? 0);
    // A letter such as `é` is not in the run from a to z. It counts as `a`, and the outline tells it from one.
    const isInRun = letters !== undefined && digit >= 0 && digit < letters.size;
    outline += isInRun ? String.fromCharCode(letters.first) : lowerCase;
    if (letters)
      places.push({ at, alphabet: letters, digit: isInRun ? digit : 0, isUpperCase: lowerCase !== character });
  }
  return { places, outline };
}

/** Each round moves one half of the places by amounts that follow from the other half. A `direction` of -1 undoes it. */
function shuffle(places: Place[], key: Buffer, direction: 1 | -1): void {
  const middle = Math.ceil(places.length / 2);
  const halves = [places.slice(0, middle), places.slice(middle)];
  for (const round of direction === 1 ? ROUNDS : ROUNDS.toReversed()) {
    const moved = halves[round % 2]!;
    const other = halves[1 - (round % 2)]!;
    const amounts = createHash('shake256', { outputLength: 4 * places.length })
      .update(key)
      .update(`${round}:${other.map(({ digit }) => digit).join()}`)
      .digest();
    for (const [index, place] of moved.entries()) {
      const { size } = place.alphabet;
      place.digit = (place.digit + size + direction * (amounts.readUInt32BE(4 * index) % size)) % size;
    }
  }
}

/** Adds to the number that the places spell. After the highest number comes the lowest. */
function add(places: Place[], amount: number): void {
  let carry = amount;
  for (const place of places) {
    const sum = place.digit + carry;
    place.digit = sum % place.alphabet.size;
    carry = Math.floor(sum / place.alphabet.size);
  }
}
