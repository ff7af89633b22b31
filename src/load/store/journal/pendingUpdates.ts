import { Store } from '../../../core/database.ts';

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS pendingUpdates (n INTEGER PRIMARY KEY AUTOINCREMENT, bulkJob TEXT, sentAt INT, ids TEXT);`;

export type PendingUpdate = { n: number; bulkJob: string | null; sentAt: number };

/** The update requests that have had no response, and that the org may therefore still save. */
export class PendingUpdates extends Store {
  static override readonly schema = SCHEMA;

  /** Call before sending. Returns the request's number. */
  open(ids: string[], bulkJob?: string): number {
    return this.db.number('INSERT INTO pendingUpdates VALUES (NULL, ?, ?, ?) RETURNING n', bulkJob, Date.now(), ids);
  }

  /** The org can no longer save the request. */
  close(request: number): void {
    this.db.run('DELETE FROM pendingUpdates WHERE n = ?', request);
  }

  all(): PendingUpdate[] {
    return this.db.all('SELECT n, bulkJob, sentAt FROM pendingUpdates');
  }

  /** These are few: only the requests that were in flight when a response was lost. */
  recordIds(): Set<string> {
    return new Set(this.db.column('SELECT value AS id FROM pendingUpdates, json_each(ids)'));
  }

  erase(): void {
    this.db.run('DELETE FROM pendingUpdates');
  }
}
