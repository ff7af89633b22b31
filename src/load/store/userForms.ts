import { Store } from '../../core/database.ts';

const SCHEMA = 'CREATE TABLE userForms (digest TEXT PRIMARY KEY, form TEXT) WITHOUT ROWID';

/** The names, usernames and emails of the target's users, by their digests. */
export class UserForms extends Store {
  static override readonly schema = SCHEMA;
  /** For each object, field and salt, the reading of the target's values, which happens once. */
  readonly readings = new Map<string, Promise<void>>();

  add(digest: string, form: string): void {
    this.db.run('INSERT OR IGNORE INTO userForms VALUES (?, ?)', digest, form);
  }

  get(digest: string): string | undefined {
    return this.db.value('SELECT form FROM userForms WHERE digest = ?', digest);
  }
}
