import { createHmac, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import type { State } from '../../core/state.ts';

const FILE = 'mask-secret';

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

  #keptKey(): string {
    const path = this.#state.path(FILE);
    if (!existsSync(path)) {
      writeFileSync(`${path}.new`, randomBytes(32).toString('hex'), { mode: 0o600, flush: true });
      renameSync(`${path}.new`, path);
    }
    return readFileSync(path, 'utf8');
  }
}
