/** All the SQL of a source folder. */
import { ScratchStore } from '../../core/database.ts';

/** Which of a table's files a row is from, and which line of that. */
export type Place = { part: number; line: number };

/** A row of a file. `cells` is a JSON array in the order of the table's columns, with null for those that the file lacks. */
export type FolderRow = Place & { n: number; id: string; isDeleted: number; cells: string };

/** The rows of one table are numbered from `first` to `last`, with no other table's among them. */
export type RowRange = { table: number; first: number; last: number };

type IndexValue = (cell: string | null, place: Place) => string | null;

/**
 * A source folder's rows, in scratch space that vanishes with the process. An *index* lists rows by a value, and a
 * *result* lists the rows that one read has found, by their sort key.
 */
export class FolderStore extends ScratchStore {
  static override readonly schema = `
    PRAGMA journal_mode = OFF;
    CREATE TABLE rows (n INTEGER PRIMARY KEY, tbl INT, id TEXT, part INT, line INT, isDeleted INT, cells TEXT, UNIQUE (tbl, id));
    CREATE TABLE repeats (tbl INT, id TEXT, part INT, line INT, cells TEXT, PRIMARY KEY (tbl, id, part));
    CREATE TABLE indexed (idx INT, value TEXT, n INT, PRIMARY KEY (idx, value, n)) WITHOUT ROWID;
    CREATE TABLE results (result INT, sortKey BLOB, n INT, PRIMARY KEY (result, sortKey)) WITHOUT ROWID`;
  #lastNumber = 0;
  /** What the SQL function `index_value` does for the index that is being built. */
  #indexValueOf: IndexValue = () => null;

  constructor() {
    super();
    this.db.sqlite.function('index_value', (cell, part, line) =>
      this.#indexValueOf(cell as string | null, { part, line } as Place),
    );
  }

  /** A number for a new table, index or result. */
  newNumber(): number {
    this.#lastNumber++;
    return this.#lastNumber;
  }

  get lastRow(): number {
    return this.db.number('SELECT max(n) FROM rows');
  }

  /** Of two rows with one id, the first stays. With `keepsRepeats`, the second is kept aside. */
  addRows(table: number, rows: Array<Omit<FolderRow, 'n'>>, { keepsRepeats = false }): void {
    for (const { id, part, line, isDeleted, cells } of rows) {
      const added = this.db.run(
        'INSERT OR IGNORE INTO rows VALUES (NULL, ?, ?, ?, ?, ?, ?)',
        table,
        id,
        part,
        line,
        isDeleted,
        cells,
      );
      if (added === 0 && keepsRepeats)
        this.db.run('INSERT OR IGNORE INTO repeats VALUES (?, ?, ?, ?, ?)', table, id, part, line, cells);
    }
  }

  /** The rows that later files have for an id. */
  repeats(table: number, id: string): IteratorObject<Place & { cells: string }> {
    return this.db.iterate('SELECT part, line, cells FROM repeats WHERE tbl = ? AND id = ? ORDER BY part', table, id);
  }

  row(table: number, id: string): FolderRow | undefined {
    return this.db.get('SELECT * FROM rows WHERE tbl = ? AND id = ?', table, id);
  }

  allRows({ first, last }: RowRange): IteratorObject<FolderRow> {
    return this.db.iterate<FolderRow>('SELECT * FROM rows WHERE n BETWEEN ? AND ?', first, last);
  }

  /** CROSS JOIN, here and below, makes SQLite start from the short list. */
  rowsWithIds(table: number, ids: string[]): IteratorObject<FolderRow> {
    return this.db.iterate<FolderRow>(
      'SELECT rows.* FROM json_each(?) AS wanted CROSS JOIN rows ON tbl = ? AND rows.id = wanted.value',
      ids,
      table,
    );
  }

  /** Indexes a column by what `valueIn` makes of its cells, and returns the index's number. */
  indexColumn({ first, last }: RowRange, column: number, valueIn: IndexValue): number {
    const index = this.newNumber();
    this.#indexValueOf = valueIn;
    // OR IGNORE leaves out the rows with no value.
    this.db.run(
      'INSERT OR IGNORE INTO indexed SELECT ?, index_value(cells ->> ?, part, line), n FROM rows WHERE n BETWEEN ? AND ? ORDER BY 2, 3',
      index,
      `$[${column}]`,
      first,
      last,
    );
    return index;
  }

  addToIndex(index: number, values: string[]): void {
    this.db.run('INSERT OR IGNORE INTO indexed SELECT ?, value, 0 FROM json_each(?)', index, values);
  }

  isInIndex(index: number, value: string): boolean {
    return this.db.has('SELECT 1 FROM indexed WHERE idx = ? AND value = ?', index, value);
  }

  rowsWithValues(index: number, values: string[]): IteratorObject<FolderRow> {
    return this.db.iterate<FolderRow>(
      `SELECT rows.* FROM json_each(?) AS wanted
       CROSS JOIN indexed ON idx = ? AND indexed.value = wanted.value CROSS JOIN rows ON rows.n = indexed.n`,
      values,
      index,
    );
  }

  addToResult(result: number, rows: Array<{ n: number; sortKey: Uint8Array }>): void {
    for (const { n, sortKey } of rows)
      this.db.run('INSERT OR IGNORE INTO results VALUES (?, ?, ?)', result, sortKey, n);
  }

  /** The rows in the order of their sort keys. The result is then gone. */
  *takeResult(result: number): Generator<FolderRow> {
    try {
      yield* this.db.iterate<FolderRow>(
        'SELECT rows.* FROM results CROSS JOIN rows USING (n) WHERE result = ? ORDER BY sortKey',
        result,
      );
    } finally {
      this.db.run('DELETE FROM results WHERE result = ?', result);
    }
  }
}
