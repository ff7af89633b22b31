import { Store } from '../../core/database.ts';
import type { Row } from '../../core/row.ts';

/** The full-text table keeps no text, only the `n` of each record that has a word. */
const SCHEMA = `
  CREATE TABLE indexedRecords (n INTEGER PRIMARY KEY, list INT, id TEXT, UNIQUE (list, id));
  CREATE TABLE indexedValues (n INT, field TEXT, value TEXT, PRIMARY KEY (n, field));
  CREATE VIRTUAL TABLE indexedWords USING fts5(words, content = '', detail = none, tokenize = "ascii tokenchars '_'");`;

const VALUES = 'indexedRecords JOIN indexedValues USING (n)';

/** Lists of records that can be searched by word. A word consists of letters, digits and underscores. */
export class IndexedRecords extends Store {
  static override readonly schema = SCHEMA;
  #lists = 0;

  /** Returns the new list's number. */
  beginList(): number {
    return ++this.#lists;
  }

  /** Does nothing if the list has the id already. */
  add(list: number, id: string, record: Row, words: string[]): void {
    const n = this.db.number('INSERT OR IGNORE INTO indexedRecords VALUES (NULL, ?, ?) RETURNING n', list, id);
    if (n === 0) return;
    for (const field in record) this.db.run('INSERT INTO indexedValues VALUES (?, ?, ?)', n, field, record[field]);
    this.db.run('INSERT INTO indexedWords (rowid, words) VALUES (?, ?)', n, words.join(' '));
  }

  has(list: number, id: string): boolean {
    return this.db.has('SELECT 1 FROM indexedRecords WHERE list = ? AND id = ?', list, id);
  }

  get(list: number, id: string): Row {
    const values = this.db.all<{ field: string; value: string | null }>(
      `SELECT field, value FROM ${VALUES} WHERE list = ? AND id = ?`,
      list,
      id,
    );
    return Object.fromEntries(values.map(({ field, value }) => [field, value]));
  }

  valueIn(list: number, id: string, field: string): string | null | undefined {
    return this.db.value(`SELECT value FROM ${VALUES} WHERE list = ? AND id = ? AND field = ?`, list, id, field);
  }

  /** The ids of the records that have all of the words, in ascending order. */
  idsWith(list: number, words: string[]): string[] {
    if (words.length === 0) return this.db.column('SELECT id FROM indexedRecords WHERE list = ? ORDER BY id', list);
    return this.db.column(
      `SELECT id FROM indexedWords CROSS JOIN indexedRecords ON n = indexedWords.rowid
       WHERE indexedWords MATCH ? AND +list = ? ORDER BY id`,
      words.map((word) => `"${word}"`).join(' '),
      list,
    );
  }
}
