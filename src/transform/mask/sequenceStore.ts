import { Database } from '../../core/database.ts';
import { bundle } from '../../core/messages.ts';

const messages = bundle('masks');

/**
 * Makes the value for a digest. `index` counts the sequence's values so far, and `attempt` the tries for this one.
 * `proposal` is the masked value that the token came with, if any.
 */
type ValueMaker = (digest: Buffer, index: number, attempt: number, proposal?: string) => string;

/** Salesforce cannot store U+FFFF or U+FFFE, so no real text looks like a token. */
const TOKEN = /\uFFFF([^\uFFFF]+)\uFFFF([0-9a-f]{64})(?:\uFFFE([^\uFFFE]*)\uFFFE)?/g;
const MAX_ATTEMPTS = 1000;

export const holdsToken = (text: string): boolean => text.includes('\uFFFF');

const SCHEMA = `
  CREATE TABLE allocated (sequence, digest, value COLLATE NOCASE, PRIMARY KEY (sequence, digest)) WITHOUT ROWID;
  CREATE INDEX allocatedValues ON allocated (sequence, value);
  BEGIN`;

/**
 * Hands out the masked values that depend on the other rows: counters, and unique values that are too short for a tag.
 * Rows arrive in any order, so such a cell first holds a token with only the real value's digest in it. Tokens are
 * resolved afterwards, in a stable order.
 */
export class SequenceAllocator {
  readonly #sequences = new Map<string, { make: ValueMaker; unique: boolean; size: number }>();
  #db?: Database;

  get isEmpty(): boolean {
    return this.#sequences.size === 0;
  }

  /** Returns the function that makes the sequence's tokens. */
  open(name: string, { unique }: { unique: boolean }, make: ValueMaker): (digest: Buffer, proposal?: string) => string {
    if (!this.#sequences.has(name)) this.#sequences.set(name, { make, unique, size: 0 });
    return (digest, proposal) =>
      `\uFFFF${name}\uFFFF${digest.toString('hex')}${proposal === undefined ? '' : `\uFFFE${proposal}\uFFFE`}`;
  }

  /** Replaces each token in the cell by its value. */
  resolve(cell: string): string {
    if (this.isEmpty) return cell;
    return cell.replace(
      TOKEN,
      (token, name: string, digest: string, proposal?: string) => this.#valueOf(name, digest, proposal) ?? token,
    );
  }

  #valueOf(name: string, digest: string, proposal?: string): string | undefined {
    const sequence = this.#sequences.get(name);
    if (!sequence) return undefined;
    if (!this.#db) {
      this.#db = new Database();
      this.#db.exec(SCHEMA);
    }
    const db = this.#db;
    const known = db.value('SELECT value FROM allocated WHERE sequence = ? AND digest = ?', name, digest);
    if (known !== undefined) return known;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const value = sequence.make(Buffer.from(digest, 'hex'), sequence.size, attempt, proposal);
      if (sequence.unique && db.has('SELECT 1 FROM allocated WHERE sequence = ? AND value = ?', name, value)) continue;
      db.run('INSERT INTO allocated VALUES (?, ?, ?)', name, digest, value);
      sequence.size++;
      return value;
    }
    throw messages.createError('error.maskExhausted', [name, sequence.size]);
  }
}
