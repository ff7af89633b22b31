import { Store } from '../../core/database.ts';
import type { RecordId, TargetRecord } from '../model/recordId.ts';
import type { Table } from '../model/table.ts';

// A column with no type holds a `RecordId`: text for a real id, and a number for a placeholder.
const SCHEMA = `
  CREATE TABLE found (tableId INT, id, data TEXT, PRIMARY KEY (tableId, id));
  CREATE TABLE indexedIds (list INT, text TEXT, id, PRIMARY KEY (list, text, id)) WITHOUT ROWID;`;

/** Finds the ids of records by some text of theirs, such as a key. It is kept on disk. */
export type IdIndex<Id = RecordId> = { add(text: string, id: Id): void; idsWith(text: string): Id[] };

/** The target records that searches have found for each table's rows. */
export class FoundRecords extends Store {
  static override readonly schema = SCHEMA;
  #indexes = 0;

  save(table: Table, record: TargetRecord): void {
    this.db.run('INSERT OR REPLACE INTO found VALUES (?, ?, ?)', table.id, record.Id, record);
  }

  get(table: Table, id: RecordId): TargetRecord | undefined {
    const found = this.db.get<{ data: string }>('SELECT data FROM found WHERE tableId = ? AND id = ?', table.id, id);
    return found && (JSON.parse(found.data) as TargetRecord);
  }

  hasAny(table: Table): boolean {
    return this.db.has('SELECT 1 FROM found WHERE tableId = ?', table.id);
  }

  newIndex<Id extends RecordId>(): IdIndex<Id> {
    const list = ++this.#indexes;
    return {
      add: (text, id) => this.db.run('INSERT OR IGNORE INTO indexedIds VALUES (?, ?, ?)', list, text, id),
      idsWith: (text) => this.db.column<Id>('SELECT id FROM indexedIds WHERE list = ? AND text = ?', list, text),
    };
  }
}
