import { Store } from '../../core/database.ts';
import type { Table } from '../model/table.ts';
import { idList } from './rows/stagedRows.ts';

// `id` has 18 characters. `isShort` tells that the text has only the first 15, and so no checksum.
const SCHEMA = `
  CREATE TABLE textIds (n INTEGER PRIMARY KEY, child INT, field TEXT, id TEXT, isShort INT, UNIQUE (child, field, id));
  CREATE TABLE textImages (child INT, field TEXT, images INT);`;

/** ?2 is whether a record that needs no update counts too. */
const IS_LOADED = "r.tableId = ?1 AND NOT r.filtered AND r.action <> 'none' AND (?2 OR r.action <> 'keep')";

export type TextId = { n: number; child: number; tableId: number; field: string; id: string; isShort: number };

/** A staged row that has a given Salesforce id. */
export type NamedRow = { n: number; tableId: number; filtered: number; line: number };

/** How many ids or images a field has, with the first line that has one. */
export type FieldCount = { field: string; count: number; line: number };

/** The ids and images in the rows' text. An id that names a staged row is also a link of the kind `text`. */
export class TextIds extends Store {
  static override readonly schema = SCHEMA;

  add(child: number, field: string, id: string, { isShort }: { isShort: boolean }): void {
    this.db.run('INSERT OR IGNORE INTO textIds VALUES (NULL, ?, ?, ?, ?)', child, field, id, isShort);
  }

  addImages(child: number, field: string, images: number): void {
    this.db.run('INSERT INTO textImages VALUES (?, ?, ?)', child, field, images);
  }

  /** For a word that turns out to be no id. */
  remove({ n }: TextId): void {
    this.db.run('DELETE FROM textIds WHERE n = ?', n);
  }

  all(): IteratorObject<TextId> {
    return this.db.pagedRows(
      'SELECT t.*, r.tableId FROM textIds t CROSS JOIN rows r ON r.n = t.child WHERE NOT r.filtered',
    );
  }

  rowsWithId(id: string): NamedRow[] {
    return this.db.all('SELECT n, tableId, filtered, line FROM rows WHERE sourceId = ? AND identity = sourceId', id);
  }

  /** The 4th to 6th characters of the files' ids. They name the Salesforce instance on which a record was created. */
  instances(): Set<string> {
    return new Set(
      this.db.column('SELECT DISTINCT substr(sourceId, 4, 3) AS instance FROM rows WHERE identity = sourceId'),
    );
  }

  /** The rows of these tables that some text names. */
  namedRowsOf(tables: Table[]): Generator<Array<{ n: number; tableId: number; identity: string }>> {
    return this.db.pages(
      `SELECT n, tableId, identity FROM rows r WHERE +tableId IN (SELECT value FROM json_each(?))
         AND EXISTS (SELECT 1 FROM links WHERE parent = r.n AND kind = 'text')`,
      idList(tables),
    );
  }

  /** The ids that stay: their record is not in the target and will not be, or comes too late for one of `setOnce`. */
  untranslated(table: Table, withUnchanged: boolean, setOnce: string[]): Array<FieldCount & { id: string }> {
    return this.db.all(
      `SELECT t.field, count(*) AS count, min(r.line) AS line, t.id
       FROM textIds t CROSS JOIN rows r ON r.n = t.child
         LEFT JOIN links l ON l.child = t.child AND l.field = t.field AND l.sourceId = t.id
         LEFT JOIN rows p ON p.n = l.parent
       WHERE ${IS_LOADED} AND p.target IS NULL AND (coalesce(p.action, 'none') = 'none'
         OR l.state = 'deferred' AND t.field IN (SELECT value FROM json_each(?3)))
       GROUP BY t.field`,
      table.id,
      withUnchanged,
      setOnce,
    );
  }

  images(table: Table, withUnchanged: boolean): FieldCount[] {
    return this.db.all(
      `SELECT t.field, sum(t.images) AS count, min(r.line) AS line
       FROM textImages t CROSS JOIN rows r ON r.n = t.child WHERE ${IS_LOADED} GROUP BY t.field`,
      table.id,
      withUnchanged,
    );
  }
}
