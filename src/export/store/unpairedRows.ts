import { hash } from 'node:crypto';
import { ScratchStore } from '../../core/database.ts';

export type RowChanges = { added: number; changed: number; removed: number };

/** `key` is the row's Id or, in a file without ids, its `content`. */
export type ComparedRow = { key: string; content: string };

/** The rows that had no partner at the same place in the other version of a file. It keeps only their hashes. */
export class UnpairedRows extends ScratchStore {
  static override readonly schema = 'CREATE TABLE unpaired (key BLOB, content BLOB, isNew INT)';

  add({ key, content }: ComparedRow, version: 'old' | 'new'): void {
    this.db.run('INSERT INTO unpaired VALUES (?, ?, ?)', digest(key), digest(content), version === 'new');
  }

  /** Pairs the rows by key, since a row may only have moved. */
  changes(): RowChanges {
    return this.db.get(
      `SELECT total(max(newRows - oldRows, 0)) AS added, total(max(oldRows - newRows, 0)) AS removed,
         total(newRows > 0 AND oldRows > 0 AND differs) AS changed
       FROM (SELECT sum(isNew) AS newRows, sum(NOT isNew) AS oldRows, min(content) <> max(content) AS differs
         FROM unpaired GROUP BY key)`,
    )!;
  }
}

const digest = (text: string): Buffer => hash('sha256', text, 'buffer').subarray(0, 12);
