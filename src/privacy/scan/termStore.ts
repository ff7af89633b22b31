import { hash, randomBytes } from 'node:crypto';
import { ScratchStore } from '../../core/database.ts';

const SCHEMA = `
  CREATE TABLE terms (hash INT, source INT);
  CREATE TABLE madeUp (text TEXT PRIMARY KEY) WITHOUT ROWID;
  PRAGMA cache_size = -4000`;

const HASHES_PER_INSERT = 2000;

/**
 * The terms that the scan searches for, each with the number of its source. Only a term's hash is kept, under a key that
 * never leaves this process, in scratch space that vanishes with it.
 */
export class TermStore extends ScratchStore {
  static override readonly schema = SCHEMA;
  readonly #key = randomBytes(16).toString('hex');
  /** For each source, the hashes that are not in the table yet. */
  readonly #waiting = new Map<number, number[]>();
  #isIndexed = false;

  add(term: string, source: number): void {
    const hashes = this.#waiting.get(source) ?? [];
    this.#waiting.set(source, hashes);
    hashes.push(this.#hashOf(term));
    if (hashes.length === HASHES_PER_INSERT) this.#insert(source, hashes);
  }

  /** Call only after the last `add`. Many scans never get this far, so the index is built on the first call. */
  sourcesOf(term: string): number[] {
    if (!this.#isIndexed) {
      for (const [source, hashes] of this.#waiting) this.#insert(source, hashes);
      this.db.exec('CREATE INDEX termsByHash ON terms (hash, source)');
      this.#isIndexed = true;
    }
    return this.db.column<number>('SELECT DISTINCT source FROM terms WHERE hash = ?', this.#hashOf(term));
  }

  /** Notes a masked value in a field that holds real ones too. */
  addMadeUp(text: string): void {
    this.db.run('INSERT OR IGNORE INTO madeUp VALUES (?)', text);
  }

  isMadeUp(text: string): boolean {
    return this.db.has('SELECT 1 FROM madeUp WHERE text = ?', text);
  }

  /** Gives the masked values that were still open when they were noted, as a counter's is, their final text. */
  resolveMadeUp(resolve: (text: string) => string): void {
    this.db.sqlite.function('resolve', (text) => resolve(String(text)));
    this.db.exec('UPDATE OR IGNORE madeUp SET text = resolve(text)');
  }

  /** 52 bits, which a number holds exactly. */
  #hashOf(term: string): number {
    return parseInt(hash('sha256', this.#key + term).slice(0, 13), 16);
  }

  #insert(source: number, hashes: number[]): void {
    this.db.run('INSERT INTO terms SELECT value, ? FROM json_each(?)', source, hashes);
    hashes.length = 0;
  }
}
