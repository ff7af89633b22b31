import { storageBytes } from '../schema/rules.ts';
import { rowMaker, type Row } from '../core/row.ts';
import type { Database } from '../core/database.ts';
import { showsLeftOut } from './echoes.ts';
import type { Itinerary } from './itinerary.ts';
import { Ledger } from './ledger.ts';
import { Marks } from './marks.ts';
import { linkColumns, type BoundSet, type Table } from './tables.ts';

/**
 * The rows of one set. `selectSets` fills it. It keeps every row that was read, so that a later run on the
 * same database reads none again, and gives out those that the last walk holds. Sets may share a database.
 */
export class RowStore {
  readonly db: Database;
  readonly bound: BoundSet;
  readonly ledger: Ledger;
  readonly marks: Marks;
  /** Tables that no join touches. They hold all that was read, and need no marks. */
  readonly streamed = new Set<Table>();
  itinerary?: Itinerary;
  readonly #prefix: string;

  constructor(db: Database, bound: BoundSet) {
    this.db = db;
    this.bound = bound;
    this.#prefix = `set${bound.set.number}`;
    this.ledger = new Ledger(db, this.#prefix);
    this.marks = new Marks(this, this.#prefix);
  }

  /** Gets ready for a walk. What an earlier run read stays only if it read the same columns under the same rules. */
  open(itinerary: Itinerary, columns: string): void {
    const { set, tables, block } = this.bound;
    const joined = new Set(itinerary.steps.flatMap(({ from, into }) => [...from, ...into]));
    this.itinerary = itinerary;
    for (const table of tables) if (!block && !joined.has(table)) this.streamed.add(table);
    const queries = set.entries.map(({ api, ...entry }) => entry);
    const signature = JSON.stringify([columns, queries, set.subset, tables.map((table) => table.columns)]);
    this.db.transaction(() => {
      const fresh = this.ledger.open(signature);
      for (const table of this.bound.tables) {
        const lookups = linkColumns(table)
          .map((column) => `, "${column}" TEXT`)
          .join('');
        if (fresh) this.db.exec(`DROP TABLE IF EXISTS ${this.nameOf(table)}`);
        this.db.exec(
          `CREATE TABLE IF NOT EXISTS ${this.nameOf(table)} (id TEXT NOT NULL UNIQUE, _bytes INTEGER${lookups}, _data TEXT)`,
        );
      }
      this.marks.open();
    });
  }

  /** The SQL name of a table's rows. Each lookup is a column of the same name. */
  nameOf(table: Table): string {
    return `"${this.#prefix}_rows_${table.name}"`;
  }

  /** Stores rows as the org gave them, `columns` only, and says how many were new and what storage those take. */
  put(table: Table, rows: Row[], columns: string[], prepare?: (row: Row) => Row): { rows: number; bytes: number } {
    const lookups = linkColumns(table);
    const sql = `INSERT OR IGNORE INTO ${this.nameOf(table)} VALUES (?, ?, ${'?, '.repeat(lookups.length)}?)`;
    const added = { rows: 0, bytes: 0 };
    for (const row of rows) {
      // `prepare` may change the row in place, so the walk takes what it needs first.
      const [id, bytes, parents] = [row.Id ?? '', storageBytes(table.name, row), lookups.map((l) => row[l] ?? null)];
      const prepared = prepare?.(row) ?? row;
      if (this.db.run(sql, id, bytes, ...parents, JSON.stringify(columns.map((column) => prepared[column])))) {
        added.rows++;
        added.bytes += bytes;
      }
    }
    return added;
  }

  /** The held rows, for the FROM clause of a query that goes on with `AND`. */
  held(table: Table): string {
    return `${this.nameOf(table)} AS r WHERE ${this.holds(table, 'r.id')}`;
  }

  /** A SQL test of whether the table holds the row with an id. */
  holds(table: Table, id: string): string {
    if (!this.streamed.has(table)) return this.marks.test(id);
    return id === 'r.id' ? 'TRUE' : `EXISTS (SELECT 1 FROM ${this.nameOf(table)} AS p WHERE p.id = ${id})`;
  }

  size(table: Table): { rows: number; bytes: number } {
    const sql = `SELECT count(*) AS rows, total(_bytes) AS bytes FROM ${this.held(table)}`;
    return this.db.get<{ rows: number; bytes: number }>(sql) ?? { rows: 0, bytes: 0 };
  }

  /** The held rows in Id order, each with all of `table.columns`. What shows an excluded row is empty. */
  *rows(table: Table): Generator<Row> {
    const toRow = this.#decoder(table, table.columns);
    // The plus makes SQLite sort. Going by the index would read a page from disk for each row that came out of order.
    const sql = `SELECT _data FROM ${this.held(table)} ORDER BY +id`;
    for (const { _data } of this.db.iterate<{ _data: string }>(sql)) yield toRow(_data);
  }

  /** Gives a function that finds the Id and the key of a row, if it is held. */
  keyFinder(table: Table): (id: string) => Row | undefined {
    const columns = ['Id', ...table.key];
    const key = `'[' || ${columns.map((column) => `(_data -> ${table.columns.indexOf(column)})`).join(" || ',' || ")} || ']'`;
    // The keys alone are small enough to stay in the cache.
    const [rows, index] = [this.nameOf(table), `"${this.#prefix}_keys_${table.name}"`];
    this.db.exec(`CREATE INDEX IF NOT EXISTS ${index} ON ${rows} (id, ${key})`);
    const sql = `SELECT ${key} AS _data FROM ${rows} AS r INDEXED BY ${index} WHERE id = ? AND ${this.holds(table, 'r.id')}`;
    const toRow = this.#decoder(table, columns);
    return (id) => {
      const found = this.db.get<{ _data: string }>(sql, id);
      return found && toRow(found._data);
    };
  }

  #decoder(table: Table, columns: string[]): (data: string) => Row {
    const toRow = rowMaker(columns);
    const echoes = table.echoes?.filter(({ column }) => columns.includes(column)) ?? [];
    const tests = echoes.map(
      (echo) => `NOT ${showsLeftOut(this.ledger, echo, (path) => `r."${path}"`)} AS "${echo.column}"`,
    );
    const shown = `SELECT ${tests.join()} FROM ${this.nameOf(table)} AS r WHERE id = ?`;
    return (data) => {
      const values = JSON.parse(data) as Array<string | null>;
      const row = toRow((index) => values[index]);
      if (echoes.length === 0) return row;
      const isShown = this.db.get<Record<string, number>>(shown, row.Id ?? '');
      for (const { column } of echoes) if (!isShown?.[column]) row[column] = null;
      return row;
    };
  }
}
