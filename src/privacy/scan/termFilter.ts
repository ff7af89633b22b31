import { randomInt } from 'node:crypto';
import { MAX_TERM_LENGTH } from './terms.ts';

/** 8 MB. With more terms than that suits, the filter only lets more runs through, and the scan is slower. */
const BITS = 26;
const FNV_PRIME = 0x01000193;

const extended = (hash: number, code: number): number => Math.imul(hash ^ code, FNV_PRIME);
const bitOf = (hash: number): number => Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> (32 - BITS);

/** One bit for each term, which rules out nearly every run of words in a clear text without asking the store. */
export class TermFilter {
  readonly #bits = new Uint8Array(2 ** BITS / 8);
  readonly #seed = randomInt(2 ** 31);

  add(term: string): void {
    let hash = this.#seed;
    for (let at = 0; at < term.length; at++) hash = extended(hash, term.charCodeAt(at));
    const bit = bitOf(hash);
    this.#bits[bit >>> 3]! |= 1 << (bit & 7);
  }

  /** The runs of consecutive words that may spell a term. */
  candidatesIn(words: string[]): string[][] {
    const candidates: string[][] = [];
    for (let first = 0; first < words.length; first++) {
      let hash = this.#seed;
      let length = 0;
      for (let last = first; last < words.length && length < MAX_TERM_LENGTH; last++) {
        const word = words[last]!;
        const taken = Math.min(word.length, MAX_TERM_LENGTH - length);
        for (let at = 0; at < taken; at++) hash = extended(hash, word.charCodeAt(at));
        length += taken;
        const bit = bitOf(hash);
        if (this.#bits[bit >>> 3]! & (1 << (bit & 7))) candidates.push(words.slice(first, last + 1));
      }
    }
    return candidates;
  }
}
