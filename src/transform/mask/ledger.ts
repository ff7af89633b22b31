import { bundle } from '../../core/messages.ts';
import { Database } from '../../core/database.ts';

const messages = bundle('masks');

/** A value for a digest, given how many values the series has handed out and how many tries were taken already. */
type Maker = (digest: Buffer, index: number, attempt: number) => string;

/** U+FFFF cannot be stored in Salesforce, so no real text looks like a promise. */
const PROMISE = /\uFFFF([^\uFFFF]+)\uFFFF([0-9a-f]{64})/g;
const MAX_ATTEMPTS = 1000;

/**
 * Masks that depend on the other rows: sequences, and unique values too small to carry a tag. Rows arrive in any order,
 * so such a cell first holds a promise, which has only a digest in it. Promises are redeemed in a stable order.
 */
export class Ledger {
  readonly #series = new Map<string, { make: Maker; unique: boolean; size: number }>();
  #database?: Database;

  get isEmpty(): boolean {
    return this.#series.size === 0;
  }

  /** Returns the function that makes the series' promises. */
  open(name: string, unique: boolean, make: Maker): (digest: Buffer) => string {
    if (!this.#series.has(name)) this.#series.set(name, { make, unique, size: 0 });
    return (digest) => `\uFFFF${name}\uFFFF${digest.toString('hex')}`;
  }

  redeem(cell: string): string {
    return cell.replace(PROMISE, (promise, name: string, digest: string) => this.#valueOf(name, digest) ?? promise);
  }

  #valueOf(name: string, digest: string): string | undefined {
    const series = this.#series.get(name);
    if (!series) return undefined;
    const database = (this.#database ??= openBook());
    const given = database.get<{ value: string }>('SELECT value FROM book WHERE name = ? AND digest = ?', name, digest);
    if (given) return given.value;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const value = series.make(Buffer.from(digest, 'hex'), series.size, attempt);
      if (series.unique && database.get('SELECT 1 FROM book WHERE name = ? AND value = ?', name, value)) continue;
      database.run('INSERT INTO book VALUES (?, ?, ?)', name, digest, value);
      series.size++;
      return value;
    }
    throw messages.createError('error.maskExhausted', [name, series.size]);
  }
}

function openBook(): Database {
  const database = new Database();
  database.exec(`CREATE TABLE book (name, digest, value COLLATE NOCASE, PRIMARY KEY (name, digest)) WITHOUT ROWID;
    CREATE INDEX taken ON book (name, value); BEGIN`);
  return database;
}
