import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite';
import { cached } from './cached.ts';
import { PAGE_BYTES, PAGE_ROWS } from './chunks.ts';

/** Wide rows are slow to work through, and V8 frees a page much later once it has lived that long. So their pages are small. */
const WIDE_ROW_BYTES = 10_000;
const WIDE_PAGE_BYTES = 1_000_000;

type Cells = unknown[];

/** A statement gets a boolean as 0 or 1, undefined as NULL, and a list or an object as JSON. `json_each(?)` reads a list. */
type SqlValue = string | number | boolean | null | undefined | object;

function bound(value: SqlValue): SQLInputValue {
  if (typeof value === 'boolean') return Number(value);
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return value ?? null;
  return JSON.stringify(value);
}

function loadSqlite(): typeof import('node:sqlite') {
  // Node 22 warns, as it loads the module, that it is experimental. Users can do nothing about that.
  const emitWarning = process.emitWarning.bind(process);
  process.emitWarning = () => {};
  try {
    return process.getBuiltinModule('node:sqlite');
  } finally {
    process.emitWarning = emitWarning;
  }
}

/**
 * Node 22.19 cannot bind a numbered parameter such as `?1`. So each becomes a plain `?`, and
 * `positions` says which value it takes: `?2, ?1, ?` gives [1, 0, 2]. The SQL must have no other question mark.
 */
function withPlainParameters(sql: string): { plainSql: string; positions: number[] } {
  const positions: number[] = [];
  let highest = 0;
  const plainSql = sql.replace(/\?(\d*)/g, (_, digits: string) => {
    const number = digits ? Number(digits) : highest + 1;
    highest = Math.max(highest, number);
    positions.push(number - 1);
    return '?';
  });
  return { plainSql, positions };
}

/** A prepared statement. Node's own row objects are slow to make and large, so these are built from arrays of cells. */
class Statement {
  readonly #native: StatementSync;
  readonly #positions: number[];
  #names?: string[];
  #template?: Record<string, unknown>;

  constructor(sqlite: DatabaseSync, sql: string) {
    const { plainSql, positions } = withPlainParameters(sql);
    this.#positions = positions;
    this.#native = sqlite.prepare(plainSql);
    this.#native.setReturnArrays(true);
  }

  /** Returns the number of rows changed. */
  run(values: SqlValue[]): number {
    return Number(this.#native.run(...this.#parameters(values)).changes);
  }

  first(values: SqlValue[]): Cells | undefined {
    return this.#native.get(...this.#parameters(values)) as Cells | undefined;
  }

  all(values: SqlValue[]): Cells[] {
    return this.#native.all(...this.#parameters(values)) as unknown as Cells[];
  }

  *rows<T>(values: SqlValue[]): Generator<T> {
    for (const cells of this.#native.iterate(...this.#parameters(values)))
      yield this.rowOf<T>(cells as unknown as Cells);
  }

  rowOf<T>(cells: Cells): T {
    this.#names ??= this.#native.columns().map(({ name }) => name);
    this.#template ??= Object.fromEntries(this.#names.map((name) => [name, null]));
    const row = { ...this.#template };
    for (let index = 0; index < cells.length; index++) row[this.#names[index]!] = cells[index];
    return row as T;
  }

  #parameters(values: SqlValue[]): SQLInputValue[] {
    return this.#positions.map((position) => bound(values[position]));
  }
}

/** A SQLite database that prepares each statement once. */
export class Database {
  readonly sqlite: DatabaseSync;
  readonly #statements = new Map<string, Statement>();

  /** With no path, the database is scratch space on disk that vanishes with the process, even after a kill. */
  constructor(path = '') {
    this.sqlite = new (loadSqlite().DatabaseSync)(path);
    if (!path) this.sqlite.exec('PRAGMA page_size = 16384; PRAGMA synchronous = OFF; PRAGMA cache_size = -12000');
  }

  exec(sql: string): void {
    this.sqlite.exec(sql);
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: SqlValue[]): number {
    return this.#prepared(sql).run(values);
  }

  get<T>(sql: string, ...values: SqlValue[]): T | undefined {
    const statement = this.#prepared(sql);
    const cells = statement.first(values);
    return cells && statement.rowOf<T>(cells);
  }

  all<T>(sql: string, ...values: SqlValue[]): T[] {
    const statement = this.#prepared(sql);
    return statement.all(values).map((cells) => statement.rowOf<T>(cells));
  }

  /** Whether the query gives any row. */
  has(sql: string, ...values: SqlValue[]): boolean {
    return this.#prepared(sql).first(values) !== undefined;
  }

  /** The first column of every row. */
  column<T = string>(sql: string, ...values: SqlValue[]): T[] {
    return this.#prepared(sql)
      .all(values)
      .map((cells) => cells[0] as T);
  }

  /** The first column of the first row. */
  value<T = string>(sql: string, ...values: SqlValue[]): T | undefined {
    return this.#prepared(sql).first(values)?.[0] as T | undefined;
  }

  /** A value such as a count. No row, or NULL, gives 0. */
  number(sql: string, ...values: SqlValue[]): number {
    return Number(this.value(sql, ...values) ?? 0);
  }

  /** Streams a result. Do not change the rows that it selects until it ends: `pages` is for that. */
  *iterate<T>(sql: string, ...values: SqlValue[]): Generator<T> {
    yield* new Statement(this.sqlite, sql).rows<T>(values);
  }

  /**
   * Streams a `SELECT n, … WHERE …` in pages of bounded rows and bytes, by its positive integer column `n`. Rows may be
   * changed meanwhile. An index must give the rows in the order of `n`, or every page sorts them all again.
   */
  *pages<T extends { n: number }>(sql: string, ...values: SqlValue[]): Generator<T[]> {
    const statement = this.#prepared(`SELECT * FROM (${sql}) WHERE n > ? ORDER BY n LIMIT ${PAGE_ROWS}`);
    let after = 0;
    for (;;) {
      const page = firstPage(statement.rows<T>([...values, after]));
      if (page.length === 0) return;
      after = page.at(-1)!.n;
      yield page;
    }
  }

  /** The rows of `pages`, one by one. */
  pagedRows<T>(sql: string, ...values: SqlValue[]): IteratorObject<T> {
    return this.pages<T & { n: number }>(sql, ...values).flatMap((page) => page);
  }

  /** Like `pagedRows`, for the ids of a `SELECT n, id …`. */
  pagedIds<Id = string>(sql: string, ...values: SqlValue[]): IteratorObject<Id> {
    return this.pagedRows<{ id: Id }>(sql, ...values).map(({ id }) => id);
  }

  transaction<T>(work: () => T): T {
    if (this.sqlite.isTransaction) return work();
    this.exec('BEGIN');
    try {
      const result = work();
      this.exec('COMMIT');
      return result;
    } catch (error) {
      // SQLite has rolled back by itself after some errors, such as a full disk.
      if (this.sqlite.isTransaction) this.exec('ROLLBACK');
      throw error;
    }
  }

  /** A transaction that is on disk when it returns, even if the power fails. */
  durableTransaction<T>(work: () => T): T {
    this.exec('PRAGMA synchronous = FULL');
    const result = this.transaction(work);
    this.exec('PRAGMA synchronous = NORMAL');
    return result;
  }

  close(): void {
    this.sqlite.close();
  }

  #prepared(sql: string): Statement {
    return cached(this.#statements, sql, () => new Statement(this.sqlite, sql));
  }
}

/** Owns some tables of a database that it shares with other stores. Other code calls its named methods, and writes no SQL. */
export abstract class Store {
  /** The statements that create the store's tables, if it has any of its own. */
  static readonly schema: string = '';
  protected readonly db: Database;

  constructor(db: Database) {
    this.db = db;
    db.exec(new.target.schema);
  }
}

/** A store with a database of its own, which vanishes when it is closed. */
export abstract class ScratchStore extends Store {
  constructor() {
    super(new Database());
    // Never committed: scratch space needs no commit, and each one would write its pages out.
    this.db.exec('BEGIN');
  }

  close(): void {
    this.db.close();
  }
}

function firstPage<T extends Record<string, unknown>>(rows: Iterable<T>): T[] {
  const page: T[] = [];
  let size = 0;
  for (const row of rows) {
    page.push(row);
    for (const column in row) {
      const value = row[column];
      if (typeof value === 'string') size += value.length;
    }
    const isWide = size / page.length > WIDE_ROW_BYTES;
    if (size >= (isWide ? WIDE_PAGE_BYTES : PAGE_BYTES)) break;
  }
  return page;
}
