import { Store, type Database } from '../../core/database.ts';
import type { Table } from '../model/table.ts';

/** Something that is ready to be written, such as a staged row or a record to delete. */
export type QueuedWrite = {
  /** The number by which the queue's user knows it. */
  n: number;
  /** The id of the parent whose children should share a batch. */
  parent: string | null;
  /** The ids of the records that the write locks. */
  locks: string[];
  /** About how much memory its values take. */
  bytes: number;
};

/** The lookups of a table that decide which rows share a batch, and which batches may run together. */
export type BatchLookups = { groupBy?: string; locking: string[] };

/** A primary key cannot hold NULL, so writes with no parent have an empty one, which sorts first. */
const SCHEMA = `
  CREATE TABLE writeQueue (queue INT, parent TEXT, n INT, locks TEXT, bytes INT, PRIMARY KEY (queue, parent, n)) WITHOUT ROWID`;

const PARENTS_OF_ROW = 'FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = r.n';
const LOCKING_PARENTS = `${PARENTS_OF_ROW} AND +l.field IN (SELECT value FROM json_each(?4))`;

/** An update locks its record, and the parents that the record has before the update as well as after. */
const ADD_STAGED_ROWS = `
  INSERT OR IGNORE INTO writeQueue
  SELECT ?1,
    coalesce((SELECT p.target ${PARENTS_OF_ROW} AND l.field = ?3), f.data ->> ?3, (SELECT min(p.target) ${LOCKING_PARENTS}), ''),
    r.n,
    concat_ws(',', r.target, (SELECT group_concat(p.target) ${LOCKING_PARENTS}),
      iif(f.data IS NULL, NULL, (SELECT group_concat(f.data ->> value) FROM json_each(?4)))),
    octet_length(c.data) + coalesce(octet_length(f.data), 0)
  FROM json_each(?2) wanted CROSS JOIN rows r ON r.n = wanted.value CROSS JOIN content c ON c.n = r.n
    LEFT JOIN found f ON f.tableId = r.tableId AND f.id = r.target`;

/** The writes of one kind that wait for a batch, sorted by parent. */
export class WriteQueue extends Store {
  readonly #id: number;
  #length = 0;

  constructor(db: Database, id: number) {
    super(db);
    this.#id = id;
  }

  get length(): number {
    return this.#length;
  }

  add({ n, parent, locks, bytes }: QueuedWrite): void {
    this.#length += this.db.run(
      "INSERT INTO writeQueue VALUES (?, coalesce(?, ''), ?, ?, ?)",
      this.#id,
      parent,
      n,
      locks.join(),
      bytes,
    );
  }

  /** Adds staged rows, with the locks and the size that the stage shows for them. A row that is queued already stays as it is. */
  addStagedRows(rows: Array<{ n: number }>, { groupBy, locking }: BatchLookups): void {
    const numbers = rows.map(({ n }) => n);
    this.#length += this.db.run(ADD_STAGED_ROWS, this.#id, numbers, groupBy, locking);
  }

  /** The next `count` writes after this one, or from the start. With `n` infinite, all of the parent's are passed over. */
  after(write: Pick<QueuedWrite, 'parent' | 'n'> | undefined, count: number): QueuedWrite[] {
    return this.db
      .all<{ n: number; parent: string; locks: string; bytes: number }>(
        "SELECT n, parent, locks, bytes FROM writeQueue WHERE queue = ? AND (parent, n) > (coalesce(?, ''), ?) ORDER BY parent, n LIMIT ?",
        this.#id,
        write?.parent,
        write?.n ?? -Infinity,
        count,
      )
      .map(({ n, parent, locks, bytes }) => ({
        n,
        parent: parent || null,
        locks: locks ? locks.split(',') : [],
        bytes,
      }));
  }

  remove(writes: QueuedWrite[]): void {
    for (const { parent, n } of writes) {
      this.#length -= this.db.run(
        "DELETE FROM writeQueue WHERE queue = ? AND parent = coalesce(?, '') AND n = ?",
        this.#id,
        parent,
        n,
      );
    }
  }
}

/** Keeps a job's write queues on disk, since a million rows may be ready at once. */
export class WriteQueues extends Store {
  static override readonly schema = SCHEMA;
  #created = 0;

  create(): WriteQueue {
    this.#created++;
    return new WriteQueue(this.db, this.#created);
  }

  /** Of these lookups, the one in which the table's rows most often have the same parent. */
  mostSharedLookup(table: Table, lookups: string[]): string | undefined {
    return this.db.value(
      `SELECT l.field FROM rows r CROSS JOIN links l ON l.child = r.n
       WHERE r.tableId = ? AND +l.field IN (SELECT value FROM json_each(?))
       GROUP BY l.field ORDER BY count(*) - count(DISTINCT l.parent) DESC LIMIT 1`,
      table.id,
      lookups,
    );
  }
}
