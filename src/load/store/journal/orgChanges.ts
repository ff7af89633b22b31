import { hash } from 'node:crypto';
import { Store } from '../../../core/database.ts';

/** `pair` is a hash of the two values, which may be long or personal. */
const SCHEMA =
  'CREATE TABLE IF NOT EXISTS orgChanges (id TEXT, field TEXT, pair TEXT, despitePause INT, PRIMARY KEY (id, field)) WITHOUT ROWID';

/** The file gave a record's field the value `inFile`, and the org made `inOrg` of it. Both are as the org stores them. */
export type OrgChange = { id: string; field: string; inFile: string | null; inOrg: string | null };

const pairOf = ({ inFile, inOrg }: OrgChange): string => hash('sha256', JSON.stringify([inFile, inOrg]), 'base64url');

/** The values that the org's automation changed while they were loaded. Like the id map, they outlast the import. */
export class OrgChanges extends Store {
  static override readonly schema = SCHEMA;
  /** Set for an import that pauses or bypasses automation. It sends again what was changed while nothing was paused. */
  isPausing = false;

  get isEmpty(): boolean {
    return !this.db.has('SELECT 1 FROM orgChanges');
  }

  add(change: OrgChange): void {
    const { id, field } = change;
    this.db.run('INSERT OR REPLACE INTO orgChanges VALUES (?, ?, ?, ?)', id, field, pairOf(change), this.isPausing);
  }

  /** While this import is pausing, only the changes that were made despite a pause count, unless `evenIfUnpaused`. */
  has(change: OrgChange, { evenIfUnpaused = false } = {}): boolean {
    const { id, field } = change;
    return this.db.has(
      'SELECT 1 FROM orgChanges WHERE id = ? AND field = ? AND pair = ? AND despitePause >= ?',
      id,
      field,
      pairOf(change),
      this.isPausing && !evenIfUnpaused,
    );
  }

  /** Drops the values of records that no row has any longer, such as those that a refresh has replaced. */
  forgetUnmapped(): void {
    this.db.run('DELETE FROM orgChanges WHERE id NOT IN (SELECT target FROM map)');
  }

  erase(): void {
    this.db.run('DELETE FROM orgChanges');
  }
}
