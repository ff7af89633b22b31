import { Store, type Database } from '../../../core/database.ts';
import type { Row } from '../../../core/row.ts';
import type { DeleteLink, DeleteReason } from '../../model/deletes.ts';

/** The records of one wave that have the same object and reason, and so can be sent together. */
export type DeleteGroup = { wave: number; object: string; reason: DeleteReason; total: number };

/** A link between two records of the list, which are given by their numbers. */
export type NumberedLink = Pick<DeleteLink, 'kind' | 'object' | 'field'> & { child: number; parent: number };

/** Takes the step, and a `DeleteGroup` as JSON. */
const IN_GROUP = `step = ?1 AND wave = ?2 ->> 'wave' AND object = ?2 ->> 'object' AND reason = ?2 -> 'reason' AND state <> 'deleted'`;

const LINKS_IN_LIST = `
  FROM deleteLinks l JOIN pendingDeletes c ON c.id = l.child JOIN pendingDeletes p ON p.id = l.parent
  WHERE l.step = ?1 AND c.step = ?1 AND p.step = ?1`;

/** The progress of one step's deletes. Records are sent in waves, and a record's wave comes after those of its children. */
export class DeleteWaves extends Store {
  readonly #step: number;

  constructor(db: Database, step: number) {
    super(db);
    this.#step = step;
  }

  /** The links among the list's records, and a number that is higher than any record's. */
  graph(): { size: number; linkCount: number; links: IteratorObject<NumberedLink> } {
    return {
      size: this.db.number('SELECT max(n) + 1 FROM pendingDeletes'),
      linkCount: this.db.number(`SELECT count(*) ${LINKS_IN_LIST}`, this.#step),
      links: this.db.iterate(
        `SELECT c.n AS child, p.n AS parent, l.kind, l.object, l.field ${LINKS_IN_LIST}`,
        this.#step,
      ),
    };
  }

  /** Gives a wave to each record that must be sent: the named ones, and those that would block a parent's cascade. */
  assign(waveOf: (recordNumber: number) => number): void {
    const toSend = this.db.pages<{ n: number }>(
      `SELECT n FROM pendingDeletes WHERE step = ?1 AND (named OR blocksParent
         OR EXISTS (SELECT 1 FROM deleteLinks WHERE step = ?1 AND child = id AND kind = 'restrict'))`,
      this.#step,
    );
    for (const page of toSend) {
      this.db.transaction(() =>
        page.forEach(({ n }) => this.db.run('UPDATE pendingDeletes SET wave = ? WHERE n = ?', waveOf(n), n)),
      );
    }
  }

  get last(): number {
    return this.db.number('SELECT max(wave) FROM pendingDeletes WHERE step = ?', this.#step);
  }

  /** The wave's records that are not deleted yet. */
  groupsOf(wave: number): DeleteGroup[] {
    return this.db
      .all<{ object: string; reason: string; total: number }>(
        `SELECT object, reason, count(*) AS total FROM pendingDeletes
         WHERE step = ? AND wave = ? AND state <> 'deleted' GROUP BY 1, 2`,
        this.#step,
        wave,
      )
      .map((group) => ({ ...group, wave, reason: JSON.parse(group.reason) as DeleteReason }));
  }

  recordsOf(group: DeleteGroup): IteratorObject<{ n: number; id: string; lockedParents: Row }> {
    return this.db
      .pagedRows<{ n: number; id: string; lockedParents: string }>(
        `SELECT n, id, lockedParents FROM pendingDeletes WHERE ${IN_GROUP}`,
        this.#step,
        group,
      )
      .map(({ n, id, lockedParents }) => ({ n, id, lockedParents: JSON.parse(lockedParents) as Row }));
  }

  /** Notes the ids, by lookup, of the parents that the record's delete locks. */
  setLockedParents(id: string, parents: Row): void {
    this.db.run('UPDATE pendingDeletes SET lockedParents = ? WHERE id = ?', parents, id);
  }

  /** The locking lookup in which the group's records most often have the same parent. */
  mostSharedLookup(group: DeleteGroup): string | undefined {
    return this.db.value(
      `SELECT key FROM pendingDeletes, json_each(lockedParents) WHERE ${IN_GROUP}
       GROUP BY key ORDER BY count(value) - count(DISTINCT value) DESC LIMIT 1`,
      this.#step,
      group,
    );
  }

  idsByNumber(numbers: number[]): string[] {
    return this.db.column('SELECT id FROM pendingDeletes WHERE n IN (SELECT value FROM json_each(?))', numbers);
  }

  markDeleted(id: string): void {
    this.db.run("UPDATE pendingDeletes SET state = 'deleted', error = NULL WHERE id = ?", id);
  }

  markFailed(id: string, error: string): void {
    this.db.run("UPDATE pendingDeletes SET state = 'failed', error = ? WHERE id = ?", error, id);
  }

  get failedCount(): number {
    return this.db.number("SELECT count(*) FROM pendingDeletes WHERE step = ? AND state = 'failed'", this.#step);
  }

  /** Marks the records that went along with deleted ones. */
  markCascadesDeleted(): void {
    if (this.failedCount === 0) {
      this.db.run("UPDATE pendingDeletes SET state = 'deleted' WHERE step = ? AND NOT named", this.#step);
      return;
    }
    // Without INDEXED BY, SQLite reads all the links for each record.
    this.db.run(
      `WITH RECURSIVE gone (id) AS (SELECT id FROM pendingDeletes WHERE step = ?1 AND state = 'deleted'
         UNION SELECT child FROM gone CROSS JOIN deleteLinks INDEXED BY deleteLinksByParent
           ON parent = gone.id WHERE step = ?1 AND kind = 'cascade')
       UPDATE pendingDeletes SET state = 'deleted' WHERE step = ?1 AND NOT named AND state = 'pending' AND id IN gone`,
      this.#step,
    );
  }
}
