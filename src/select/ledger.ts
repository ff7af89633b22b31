import { hash } from 'node:crypto';
import type { Checkpoint } from '../org/reader.ts';
import type { Database } from '../core/database.ts';

/**
 * Why a row is never held: `exclude` names it, it requires such a row, the org did not return it,
 * or its object's LIMIT was used up.
 */
type Bar = 'excluded' | 'dropped' | 'absent' | 'beyond';

/** A condition may quote a value that is masked. */
const digest = (question: string): string => hash('sha256', question);

/** What the org has answered so far, apart from the rows themselves. It outlasts a killed run. */
export class Ledger {
  /** Each question put to the org. `depth` is how many of its rows are known: infinite when all are. */
  readonly pieces: string;
  /** The ids that a piece selects, in order. */
  readonly lists: string;
  /** The children that a piece gives each parent. */
  readonly edges: string;
  /** The parents whose edges are all known. */
  readonly opened: string;
  readonly barred: string;
  readonly #db: Database;

  constructor(db: Database, prefix: string) {
    this.#db = db;
    this.pieces = `${prefix}_pieces`;
    this.lists = `${prefix}_lists`;
    this.edges = `${prefix}_edges`;
    this.opened = `${prefix}_opened`;
    this.barred = `${prefix}_barred`;
  }

  /** Returns true if it begins empty, as it does when the last run had another signature. */
  open(signature: string): boolean {
    this.#db.exec(`
      CREATE TABLE IF NOT EXISTS ${this.pieces} (piece INTEGER PRIMARY KEY, question TEXT UNIQUE, depth REAL DEFAULT 0, checkpoint TEXT);
      CREATE TABLE IF NOT EXISTS ${this.lists} (n INTEGER PRIMARY KEY, piece INTEGER, id TEXT, UNIQUE (piece, id));
      CREATE TABLE IF NOT EXISTS ${this.edges} (piece INTEGER, parent TEXT, child TEXT, PRIMARY KEY (piece, parent, child)) WITHOUT ROWID;
      CREATE TABLE IF NOT EXISTS ${this.opened} (piece INTEGER, parent TEXT, PRIMARY KEY (piece, parent)) WITHOUT ROWID;
      CREATE TABLE IF NOT EXISTS ${this.barred} (id TEXT PRIMARY KEY, reason TEXT) WITHOUT ROWID`);
    if (this.#db.get(`SELECT 1 FROM ${this.pieces} WHERE question = ?`, digest(signature))) return false;
    for (const table of [this.pieces, this.lists, this.edges, this.opened, this.barred]) {
      this.#db.exec(`DELETE FROM ${table}`);
    }
    this.piece(signature);
    return true;
  }

  piece(question: string): number {
    this.#db.run(`INSERT OR IGNORE INTO ${this.pieces} (question) VALUES (?)`, digest(question));
    return this.#db.number(`SELECT piece FROM ${this.pieces} WHERE question = ?`, digest(question));
  }

  depthOf(piece: number): number {
    return this.#db.number(`SELECT depth FROM ${this.pieces} WHERE piece = ?`, piece);
  }

  finish(piece: number, depth = Infinity): void {
    this.#db.run(`UPDATE ${this.pieces} SET depth = ? WHERE piece = ?`, depth, piece);
  }

  checkpoint(piece: number): Checkpoint {
    const select = `SELECT checkpoint FROM ${this.pieces} WHERE piece = ?`;
    return {
      load: () => this.#db.get<{ checkpoint: string | null }>(select, piece)?.checkpoint ?? undefined,
      save: (note) => this.#db.run(`UPDATE ${this.pieces} SET checkpoint = ? WHERE piece = ?`, note, piece),
    };
  }

  /** Adds the ids that the list lacks, and returns how many those were. */
  append(piece: number, ids: string[]): number {
    const sql = `INSERT OR IGNORE INTO ${this.lists} (piece, id) SELECT ?, value FROM json_each(?)`;
    return this.#db.run(sql, piece, JSON.stringify(ids));
  }

  clear(piece: number): void {
    this.#db.run(`DELETE FROM ${this.lists} WHERE piece = ?`, piece);
    this.finish(piece, 0);
  }

  length(piece: number): number {
    return this.#db.number(`SELECT count(*) FROM ${this.lists} WHERE piece = ?`, piece);
  }

  has(piece: number, id: string): boolean {
    return this.#db.get(`SELECT 1 FROM ${this.lists} WHERE piece = ? AND id = ?`, piece, id) !== undefined;
  }

  /** A list's ids, a page at a time, so that the ledger may change meanwhile. */
  *ids(piece: number): Generator<string> {
    const sql = `SELECT id FROM ${this.lists} WHERE piece = ? AND id > ? ORDER BY id LIMIT 2000`;
    for (let after: string | undefined = ''; after !== undefined;) {
      const page: string[] = this.#db.all<{ id: string }>(sql, piece, after).map(({ id }) => id);
      yield* page;
      after = page.at(-1);
    }
  }

  /** Notes a parent's child, unless the parent has `cap` of them already. */
  link(piece: number, parent: string, child: string, cap?: number): void {
    const count = `SELECT count(*) FROM ${this.edges} WHERE piece = ? AND parent = ?`;
    if (cap !== undefined && (this.barOf(child) === 'excluded' || this.#db.number(count, piece, parent) >= cap)) return;
    this.#db.run(`INSERT OR IGNORE INTO ${this.edges} VALUES (?, ?, ?)`, piece, parent, child);
  }

  noteOpened(piece: number, parents: string[]): void {
    const sql = `INSERT OR IGNORE INTO ${this.opened} SELECT ?, value FROM json_each(?)`;
    this.#db.run(sql, piece, JSON.stringify(parents));
  }

  bar(ids: string[], reason: Bar): void {
    this.#db.run(`INSERT OR IGNORE INTO ${this.barred} SELECT value, ? FROM json_each(?)`, reason, JSON.stringify(ids));
  }

  barOf(id: string): Bar | undefined {
    return this.#db.get<{ reason: Bar }>(`SELECT reason FROM ${this.barred} WHERE id = ?`, id)?.reason;
  }

  /** A SQL test of whether `exclude` keeps out the row with an id, directly or through a parent that it requires. */
  leavesOut(id: string): string {
    return `EXISTS (SELECT 1 FROM ${this.barred} AS b WHERE b.id = ${id} AND reason IN ('excluded', 'dropped'))`;
  }
}
