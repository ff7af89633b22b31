import { Store } from '../../../core/database.ts';
import type { Table } from '../../model/table.ts';

/** More rows than these would not make a key any more ambiguous. */
const MAX_ROWS_FOR_KEY = 200;

const SCHEMA = `
  CREATE TABLE rowKeys (tableId INT, paths TEXT, lowerCase TEXT, n INT, value TEXT,
    PRIMARY KEY (tableId, paths, lowerCase, n)) WITHOUT ROWID`;

/** An index of staged rows by the value of a key, in any letter case. */
export class RowKeys extends Store {
  static override readonly schema = SCHEMA;

  add(table: Table, paths: string[], value: string, n: number): void {
    this.db.run(
      'INSERT OR IGNORE INTO rowKeys VALUES (?, ?, ?, ?, ?)',
      table.id,
      paths.join(),
      value.toLowerCase(),
      n,
      value,
    );
  }

  find(table: Table, paths: string[], value: string): Array<{ n: number; value: string }> {
    return this.db.all(
      'SELECT n, value FROM rowKeys WHERE tableId = ? AND paths = ? AND lowerCase = ? LIMIT ?',
      table.id,
      paths.join(),
      value.toLowerCase(),
      MAX_ROWS_FOR_KEY,
    );
  }
}
