import { createHmac, randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { writeFileAtomically } from '../../core/atomicFile.ts';
import type { State } from '../../core/state.ts';

const FILE = 'mask-secret';
const PREFIX = 'secret:';

/** The secrets among the fingerprints of a `_masked` cell. A slice of masked files has two if it has added a mask under another. */
export const secretsIn = (fingerprints: string[]): string[] =>
  [...new Set(fingerprints.filter((one) => one.startsWith(PREFIX)))].sort();

/** Whether this folder masks with a random secret of its own, which no other checkout has. */
export const usesOwnSecret = (state: State): boolean =>
  !process.env.SF_SUBSET_MASK_SECRET && existsSync(state.path(FILE));

/** The key of every mask. Without it, nobody can test a guess at a real value. */
export class Secret {
  readonly #state: State;
  #key = process.env.SF_SUBSET_MASK_SECRET;
  /** Whether the user gave it, and so can give the same one on another machine. */
  readonly isGiven = Boolean(this.#key);

  constructor(state: State) {
    this.#state = state;
  }

  digest(text: string | Buffer): Buffer {
    this.#key ||= this.#keptKey();
    return createHmac('sha256', this.#key).update(text).digest();
  }

  /** Tells two secrets apart, and is too short to confirm a guess at one. */
  get fingerprint(): string {
    return PREFIX + this.digest('\0fingerprint').toString('hex', 0, 2);
  }

  #keptKey(): string {
    const path = this.#state.path(FILE);
    if (!existsSync(path)) writeFileAtomically(path, randomBytes(32).toString('hex'), 0o600);
    const key = readFileSync(path, 'utf8');
    // With an empty key, anyone could test a guess.
    if (!key.trim()) throw this.#state.damaged(FILE);
    return key;
  }
}
