import { Store } from '../../../core/database.ts';

const SCHEMA =
  'CREATE TABLE IF NOT EXISTS map (object TEXT, identity TEXT, target TEXT, deferredFields TEXT, PRIMARY KEY (object, identity)) WITHOUT ROWID';

/** `deferredFields` names the deferred fields that the record still lacks, with commas between them. */
export type MappedRecord = { target: string; deferredFields: string | null };

export type MappedRow = { identity: string; target: string };

/** Which record of the target org each row became. A row is known by its object and its identity. */
export class IdMap extends Store {
  static override readonly schema = SCHEMA;
  /** Set by `--restart`. The map then seems empty, but is erased only when the job begins, so that a refusal changes nothing. */
  isIgnored = false;

  hasObject(object: string): boolean {
    return !this.isIgnored && this.db.has('SELECT 1 FROM map WHERE object = ? LIMIT 1', object);
  }

  count(object: string): number {
    return this.db.number('SELECT count(*) FROM map WHERE object = ?', object);
  }

  *pagesOf(object: string): Generator<MappedRow[]> {
    let after = '';
    for (;;) {
      const page = this.db.all<MappedRow>(
        'SELECT identity, target FROM map WHERE object = ? AND identity > ? ORDER BY identity LIMIT 2000',
        object,
        after,
      );
      if (page.length === 0) return;
      after = page.at(-1)!.identity;
      yield page;
    }
  }

  objects(): string[] {
    // Each step jumps to the next object in the primary key, where DISTINCT would read every row.
    return this.db.column(
      `WITH RECURSIVE objects(name) AS (SELECT min(object) FROM map
         UNION ALL SELECT (SELECT min(object) FROM map WHERE object > name) FROM objects WHERE name IS NOT NULL)
       SELECT name FROM objects WHERE name IS NOT NULL`,
    );
  }

  hasRecord(id: string): boolean {
    return this.rowsOf(id).length > 0;
  }

  /** The rows that became this record. */
  rowsOf(id: string): Array<{ object: string; identity: string }> {
    // Few runs need this index, and every insert would pay for it.
    this.db.run('CREATE INDEX IF NOT EXISTS mapByTarget ON map (target)');
    return this.db.all('SELECT object, identity FROM map WHERE target = ?', id);
  }

  get(object: string, identity: string): MappedRecord | undefined {
    if (this.isIgnored) return undefined;
    return this.db.get('SELECT target, deferredFields FROM map WHERE object = ? AND identity = ?', object, identity);
  }

  set(object: string, identity: string, id: string, deferredFields: string[]): void {
    this.db.run('INSERT OR REPLACE INTO map VALUES (?, ?, ?, ?)', object, identity, id, deferredFields.join() || null);
  }

  forget(object: string, identity: string): void {
    this.db.run('DELETE FROM map WHERE object = ? AND identity = ?', object, identity);
  }

  erase(): void {
    this.db.run('DELETE FROM map');
  }
}
