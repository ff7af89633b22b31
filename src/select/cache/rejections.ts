import type { Database } from '../../core/database.ts';
import type { SourceObject } from '../plan/boundSet.ts';
import type { RequiredLookup } from '../plan/excludable.ts';
import type { IdList } from './idList.ts';
import { SetStore, type SetTables } from './setTables.ts';

type RejectionReason =
  /** It meets a condition of `exclude`. */
  | 'excluded'
  /** It requires a record that is excluded or dropped. */
  | 'dropped'
  /** The source did not return it when asked by id. */
  | 'absent'
  /** Its object's LIMIT is used up. */
  | 'overLimit';

/** The records that are never selected, each with the reason. */
export class Rejections extends SetStore {
  constructor(db: Database, tables: SetTables) {
    super(db, tables);
    db.exec(`CREATE TABLE IF NOT EXISTS ${tables.rejected} (id TEXT PRIMARY KEY, reason TEXT) WITHOUT ROWID`);
  }

  add(ids: string[], reason: RejectionReason): void {
    const sql = `INSERT OR IGNORE INTO ${this.tables.rejected} SELECT value, ? FROM json_each(?)`;
    this.db.run(sql, reason, ids);
  }

  /** Rejects the candidates that were not read because the LIMIT had no room for them. */
  addOverLimit(object: SourceObject, candidates: IdList): void {
    const { rejected, lists } = this.tables;
    const stored = `SELECT id FROM ${this.tables.records(object)}`;
    const unread = `SELECT id, 'overLimit' FROM ${lists} WHERE query = ? AND id NOT IN (${stored})`;
    this.db.run(`INSERT OR IGNORE INTO ${rejected} ${unread}`, candidates.queryId);
  }

  /** Drops the selected records whose required parent is left out, and returns how many were new. */
  dropOrphans(child: SourceObject, { field, flag }: RequiredLookup): number {
    const tables = this.tables;
    const isRequired = flag ? `r."${flag}" = 'true'` : 'TRUE';
    const orphans = `${tables.selectedRecords(child)} AND ${isRequired} AND ${tables.isLeftOut(`r."${field.name}"`)}`;
    return this.db.run(`INSERT OR IGNORE INTO ${tables.rejected} SELECT id, 'dropped' FROM ${orphans}`);
  }

  /** Lets the next traversal find the dropped records anew, so that it counts only those that it meets. */
  forgetDropped(): void {
    this.db.run(`DELETE FROM ${this.tables.rejected} WHERE reason = 'dropped'`);
  }

  reasonFor(id: string): RejectionReason | undefined {
    const sql = `SELECT reason FROM ${this.tables.rejected} WHERE id = ?`;
    return this.db.value<RejectionReason>(sql, id);
  }

  /** Whether `exclude` keeps out the record, directly or through a parent that it requires. */
  readonly isLeftOut = (id: string): boolean => this.db.number(`SELECT ${this.tables.isLeftOut('?')}`, id) === 1;

  get hasAbsent(): boolean {
    return this.db.has(`SELECT 1 FROM ${this.tables.rejected} WHERE reason = 'absent'`);
  }

  countDropped(object: SourceObject): number {
    const stored = `SELECT id FROM ${this.tables.records(object)}`;
    return this.db.number(
      `SELECT count(*) FROM ${this.tables.rejected} WHERE reason = 'dropped' AND id IN (${stored})`,
    );
  }
}
