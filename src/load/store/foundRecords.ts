import type { Database } from '../../core/database.ts';
import type { RecordId, TargetRecord } from '../model/recordId.ts';
import type { Table } from '../model/table.ts';

// A column with no type holds a `RecordId`: text for a real id, and a number for a placeholder.
const SCHEMA = `
  CREATE TABLE found (tableId INT, id, data TEXT, PRIMARY KEY (tableId, id));
  CREATE TABLE scannedValues (scan INT, value TEXT, id TEXT, PRIMARY KEY (scan, value, id)) WITHOUT ROWID;`;

/** The target records that searches have found for each table's rows. */
export class FoundRecords {
  readonly #db: Database;
  #scans = 0;

  constructor(db: Database) {
    this.#db = db;
    this.#db.exec(SCHEMA);
  }

  save(table: Table, record: TargetRecord): void {
    this.#db.run('INSERT OR REPLACE INTO found VALUES (?, ?, ?)', table.id, record.Id!, JSON.stringify(record));
  }

  get(table: Table, id: RecordId): TargetRecord | undefined {
    const found = this.#db.get<{ data: string }>('SELECT data FROM found WHERE tableId = ? AND id = ?', table.id, id);
    return found && (JSON.parse(found.data) as TargetRecord);
  }

  hasAny(table: Table): boolean {
    return this.#db.has('SELECT 1 FROM found WHERE tableId = ?', table.id);
  }

  /** Numbers a scan: a local copy of one field of all the records of an object. */
  beginScan(): number {
    return ++this.#scans;
  }

  addScanned(scan: number, value: string, id: string): void {
    this.#db.run('INSERT OR IGNORE INTO scannedValues VALUES (?, ?, ?)', scan, value, id);
  }

  scannedIds(scan: number, value: string): string[] {
    return this.#db.column('SELECT id FROM scannedValues WHERE scan = ? AND value = ?', scan, value);
  }
}
