import { Store } from '../../../core/database.ts';

const SCHEMA =
  'CREATE TABLE IF NOT EXISTS refusedOwners (object TEXT, owner TEXT, PRIMARY KEY (object, owner)) WITHOUT ROWID';

/** The users whom the org has refused as owners. Verify cannot find that out by itself, since it writes nothing. */
export class RefusedOwnerLog extends Store {
  static override readonly schema = SCHEMA;

  add(object: string, ownerId: string): void {
    this.db.run('INSERT OR IGNORE INTO refusedOwners VALUES (?, ?)', object, ownerId);
  }

  has(object: string, ownerId: string): boolean {
    return this.db.has('SELECT 1 FROM refusedOwners WHERE object = ? AND owner = ?', object, ownerId);
  }

  erase(): void {
    this.db.exec('DELETE FROM refusedOwners');
  }
}
