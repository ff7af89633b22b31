import { Store } from '../../core/database.ts';
import type { LinkKind } from '../model/stagedRow.ts';
import type { Table } from '../model/table.ts';
import { idList } from './rows/stagedRows.ts';

// `field` is the name of the lookup or text field. Any other link repeats its kind there, since a primary key cannot be null.
// `position` tells apart a row's several `after` or `text` links. `state` is set later, by matching and writing.
const SCHEMA = `
  CREATE TABLE links (child INT, field TEXT, position INT DEFAULT 0, kind TEXT DEFAULT 'lookup', sourceId TEXT,
    parent INT, state TEXT, PRIMARY KEY (child, field, position)) WITHOUT ROWID`;

/**
 * The links from each staged row to the rows that it depends on.
 * A `+` before `tableId` keeps SQLite off that column's index, so that it searches by the far more selective id.
 */
export class Links extends Store {
  static override readonly schema = SCHEMA;

  /** A lookup as the file gives it. Its parent row is found afterwards. */
  addLookup(child: number, field: string, sourceId: string | null): void {
    this.db.run('INSERT INTO links (child, field, sourceId) VALUES (?, ?, ?)', child, field, sourceId);
  }

  /** Adds a lookup whose parent row is known already. */
  addLookupTo(child: number, field: string, parent: number): void {
    this.db.run('INSERT INTO links (child, field, parent) VALUES (?, ?, ?)', child, field, parent);
  }

  setParent(child: number, field: string, parent: number): void {
    this.db.run('UPDATE links SET parent = ? WHERE child = ? AND field = ?', parent, child, field);
  }

  /**
   * Sets the parent of every lookup whose id is that of a row in `parents`. A row that is loaded comes before one that
   * is filtered out, and one of a table in `preferred` before the others.
   */
  setParentsById(
    table: Table,
    field: string,
    parents: Table[],
    options: { preferred: Table[]; onlyFullIds: boolean },
  ): void {
    this.db.run(
      `UPDATE links SET parent = (
         SELECT n FROM rows p WHERE p.sourceId = links.sourceId AND +p.tableId IN (SELECT value FROM json_each(?1))
         ORDER BY p.filtered, p.tableId NOT IN (SELECT value FROM json_each(?2)), p.n LIMIT 1)
       WHERE field = ?3 AND child IN (SELECT n FROM rows WHERE tableId = ?4)
         AND sourceId IS NOT NULL AND (NOT ?5 OR length(sourceId) = 18)`,
      idList(parents),
      idList(options.preferred),
      field,
      table.id,
      options.onlyFullIds,
    );
  }

  /** Call once the lookups have their parents: indexing them all at once is the faster way. */
  indexByParent(): void {
    this.db.exec('CREATE INDEX IF NOT EXISTS linksByParent ON links (parent)');
  }

  addText({ child, field, id }: { child: number; field: string; id: string }, parent: number): void {
    this.db.run(
      "INSERT INTO links (child, field, kind, sourceId, position, parent) VALUES (?1, ?2, 'text', ?3, ?4, ?4)",
      child,
      field,
      id,
      parent,
    );
  }

  /** Adds a link that no field holds. */
  add(kind: Exclude<LinkKind, 'lookup' | 'text'>, child: number, parent: number): void {
    this.db.run(
      'INSERT OR IGNORE INTO links (child, field, kind, position, parent) VALUES (?1, ?2, ?2, ?3, ?4)',
      child,
      kind,
      kind === 'after' ? parent : 0,
      parent,
    );
  }

  /** Links each row of `table` to the first loaded row of the `earlier` tables that has the same identity. */
  addSameRecords(table: Table, earlier: Table[]): void {
    this.db.run(
      `INSERT OR IGNORE INTO links (child, field, kind, parent)
       SELECT r.n, 'sameRecord', 'sameRecord', p.n FROM rows r
       JOIN (SELECT min(n) AS n, identity FROM rows
         WHERE tableId IN (SELECT value FROM json_each(?)) AND NOT filtered GROUP BY identity) p ON p.identity = r.identity
       WHERE r.tableId = ?`,
      idList(earlier),
      table.id,
    );
  }

  hasChildren(parent: number): boolean {
    return this.db.has('SELECT 1 FROM links WHERE parent = ?', parent);
  }

  /** The rows of a table whose lookup points at this parent. */
  childrenOf(parent: number, table: Table, field: string): number[] {
    return this.db.column<number>(
      'SELECT n FROM links JOIN rows ON n = child WHERE parent = ? AND field = ? AND tableId = ?',
      parent,
      field,
      table.id,
    );
  }

  /** The ids of the records that these rows name in these lookups. A deferred lookup does not count. */
  parentIdsOf(children: number[], lookups: string[]): string[] {
    return this.db.column(
      `SELECT DISTINCT p.target FROM json_each(?) wanted CROSS JOIN links l ON l.child = wanted.value
       CROSS JOIN rows p ON p.n = l.parent
       WHERE +l.field IN (SELECT value FROM json_each(?)) AND l.state IS NULL AND p.target IS NOT NULL`,
      children,
      lookups,
    );
  }

  /** For each of these parents, and each table and lookup, the last child that is to be inserted. */
  lastNewChildren(parents: number[]): Array<{ parent: number; child: number; tableId: number; lookup: string }> {
    // CROSS JOIN makes SQLite start from the few parents.
    return this.db.all(
      `SELECT l.parent, max(l.child) AS child, r.tableId, l.field AS lookup
       FROM json_each(?) wanted CROSS JOIN links l ON l.parent = wanted.value CROSS JOIN rows r ON r.n = l.child
       WHERE r.action = 'insert' AND l.state IS NULL AND l.kind <> 'text' GROUP BY l.parent, r.tableId, l.field`,
      parents,
    );
  }

  remove(child: number, field: string): void {
    this.db.run('DELETE FROM links WHERE child = ? AND field = ?', child, field);
  }

  removeAllOf(child: number): void {
    this.db.run('DELETE FROM links WHERE child = ?', child);
  }

  /** Removes a lookup from those rows of the table that Salesforce creates by itself, or from the others. */
  removeLookup(table: Table, field: string, { autoCreated }: { autoCreated: boolean }): void {
    this.db.run(
      'DELETE FROM links WHERE field = ? AND child IN (SELECT n FROM rows WHERE tableId = ? AND autoCreated = ?)',
      field,
      table.id,
      autoCreated,
    );
  }
}
