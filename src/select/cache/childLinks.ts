import type { Database } from '../../core/database.ts';
import { SetStore, type SetTables } from './setTables.ts';

/** The children that one query gives for each parent, and the parents whose children are all known. */
export class ChildLinks extends SetStore {
  readonly queryId: number;

  constructor(db: Database, tables: SetTables, queryId: number) {
    super(db, tables);
    this.queryId = queryId;
  }

  add(parent: string, child: string): void {
    this.db.run(`INSERT OR IGNORE INTO ${this.tables.childLinks} VALUES (?, ?, ?)`, this.queryId, parent, child);
  }

  countChildren(parent: string): number {
    const sql = `SELECT count(*) FROM ${this.tables.childLinks} WHERE query = ? AND parent = ?`;
    return this.db.number(sql, this.queryId, parent);
  }

  markAsked(parents: string[]): void {
    const sql = `INSERT OR IGNORE INTO ${this.tables.parentsAsked} SELECT ?, value FROM json_each(?)`;
    this.db.run(sql, this.queryId, parents);
  }
}
