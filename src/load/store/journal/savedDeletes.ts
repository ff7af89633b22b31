import { Store } from '../../../core/database.ts';
import type { DeleteReason } from '../../model/deletes.ts';

/** `entry` is the position of the plan entry in its set, or -1 for the files add-on. */
const SCHEMA = 'CREATE TABLE IF NOT EXISTS deletes (n INTEGER PRIMARY KEY, entry INT, id TEXT)';

const entryColumn = (reason: DeleteReason): number => (reason.kind === 'entry' ? reason.index : -1);

/** The records that the latest delete step named, so that a resumed step deletes those and no others. */
export class SavedDeletes extends Store {
  static override readonly schema = SCHEMA;

  replace(records: Iterable<{ id: string; reason: DeleteReason }>): void {
    this.erase();
    for (const { id, reason } of records)
      this.db.run('INSERT INTO deletes (entry, id) VALUES (?, ?)', entryColumn(reason), id);
  }

  idsFor(reason: DeleteReason): IteratorObject<string> {
    return this.db.pagedIds('SELECT n, id FROM deletes WHERE entry = ?', entryColumn(reason));
  }

  erase(): void {
    this.db.exec('DELETE FROM deletes');
  }
}
