import { Store } from '../../core/database.ts';
import type { RecordId, TargetRecord } from '../model/recordId.ts';
import type { Table } from '../model/table.ts';

// A column with no type holds a `RecordId`: text for a real id, and a number for a placeholder.
const SCHEMA = `
  CREATE TABLE valueSearches (tableId INT, field TEXT, value TEXT, done INT DEFAULT 0, PRIMARY KEY (tableId, field, value)) WITHOUT ROWID;
  CREATE TABLE recordNames (tableId INT, id, name TEXT, PRIMARY KEY (tableId, id)) WITHOUT ROWID;
  CREATE INDEX recordsByName ON recordNames (tableId, name);
  CREATE TABLE recordKeys (tableId INT, key TEXT, id, PRIMARY KEY (tableId, key, id)) WITHOUT ROWID;
  CREATE TABLE recordLinks (parent, tableId INT, field TEXT, id, PRIMARY KEY (parent, tableId, field, id)) WITHOUT ROWID;`;

/** The records that some rows compete for: those with a key, those with a name, or those with a name under a parent. */
export type CandidateGroup = { key: string } | { name: string; parent?: { field: string; id: RecordId } };

/** The target records that rows may match by their values, and the searches that found them. */
export class ValueCandidates extends Store {
  static override readonly schema = SCHEMA;

  clear(): void {
    this.db.exec('DELETE FROM valueSearches; DELETE FROM recordNames; DELETE FROM recordKeys; DELETE FROM recordLinks');
  }

  /** Notes a value to search the field for. */
  addSearch(table: Table, field: string, value: string): void {
    this.db.run('INSERT OR IGNORE INTO valueSearches VALUES (?, ?, ?, 0)', table.id, field, value);
  }

  /** The noted values that the field has not been searched for. They count as searched for afterwards. */
  takeSearches(table: Table, field: string): string[] {
    return this.db.column(
      'UPDATE valueSearches SET done = 1 WHERE tableId = ? AND field = ? AND NOT done RETURNING value',
      table.id,
      field,
    );
  }

  add(table: Table, record: TargetRecord, name: string): void {
    this.db.run('INSERT OR REPLACE INTO recordNames VALUES (?, ?, ?)', table.id, record.Id, name);
    for (const { field } of table.lookups) {
      const parent = record[field.name];
      if (parent)
        this.db.run('INSERT OR IGNORE INTO recordLinks VALUES (?, ?, ?, ?)', parent, table.id, field.name, record.Id);
    }
  }

  addWithKey(table: Table, key: string, id: RecordId): void {
    this.db.run('INSERT OR IGNORE INTO recordKeys VALUES (?, ?, ?)', table.id, key, id);
  }

  /** Makes the records that the table's rows have matched known to `childrenOf`. */
  addMatchedRecords(table: Table): void {
    for (const { field } of table.lookups) {
      this.db.run(
        `INSERT OR IGNORE INTO recordLinks SELECT f.data ->> ?1, f.tableId, ?1, f.id
         FROM rows r JOIN found f ON f.tableId = r.tableId AND f.id = coalesce(r.target, r.placeholder)
         WHERE r.tableId = ?2 AND f.data ->> ?1 IS NOT NULL`,
        field.name,
        table.id,
      );
    }
  }

  hasAny(table: Table): boolean {
    return this.db.has('SELECT 1 FROM recordNames WHERE tableId = ?', table.id);
  }

  idsIn(table: Table, group: CandidateGroup): RecordId[] {
    if ('key' in group)
      return this.db.column('SELECT id FROM recordKeys WHERE tableId = ? AND key = ?', table.id, group.key);
    if (!group.parent)
      return this.db.column('SELECT id FROM recordNames WHERE tableId = ? AND name = ?', table.id, group.name);
    // CROSS JOIN makes SQLite start from the parent, since a name may be shared by a whole table.
    return this.db.column(
      `SELECT id FROM recordLinks l CROSS JOIN recordNames USING (tableId, id)
       WHERE l.parent = ? AND l.tableId = ? AND l.field = ? AND name = ?`,
      group.parent.id,
      table.id,
      group.parent.field,
      group.name,
    );
  }

  childrenOf(id: RecordId): Array<{ tableId: number; field: string; id: RecordId }> {
    return this.db.all('SELECT tableId, field, id FROM recordLinks WHERE parent = ?', id);
  }
}
