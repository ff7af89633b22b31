import { PAGE_ROWS } from '../../../core/chunks.ts';
import { Store } from '../../../core/database.ts';
import type { AutomationChild } from '../../model/undo.ts';

/**
 * `searchedChanges` has one row: the number of the last change in the undo log whose children have been looked for.
 * `unmatchedChildren` has one row for each of a record's new parents.
 */
const SCHEMA = `
  CREATE TABLE IF NOT EXISTS automationChildren (n INTEGER PRIMARY KEY, object TEXT, id TEXT UNIQUE, parent TEXT, field TEXT, cascades INT);
  CREATE INDEX IF NOT EXISTS automationChildrenByParent ON automationChildren (parent);
  CREATE TABLE IF NOT EXISTS searchedChanges (n INTEGER PRIMARY KEY, upTo INT);
  CREATE TABLE IF NOT EXISTS unmatchedChildren (object TEXT, parent TEXT, id TEXT, PRIMARY KEY (object, parent, id)) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS unmatchedChildrenById ON unmatchedChildren (id);`;

const INSERTED_IN_RANGE =
  'FROM changes WHERE object IN (SELECT value FROM json_each(?1)) AND n > ?2 AND n <= ?3 AND before IS NULL';

const IS_UNMATCHED = 'NOT EXISTS (SELECT 1 FROM changes WHERE changes.id = unmatchedChildren.id)';

const NOT_SEARCHED = 'before IS NULL AND n > (SELECT total(upTo) FROM searchedChanges)';

/** A part of the undo log: the changes whose numbers are above `after`, up to and including `upTo`. */
export type LogRange = { after: number; upTo: number };

/** The records that automation created under the import's records. Each was added after its parent. */
export class AutomationChildren extends Store {
  static override readonly schema = SCHEMA;

  /** Whether the import inserted the record after the last search for children. */
  isNewParent(id: string): boolean {
    return this.db.has(`SELECT 1 FROM changes WHERE id = ? AND ${NOT_SEARCHED}`, id);
  }

  newParentObjects(): string[] {
    return this.db.column(`SELECT DISTINCT object FROM changes WHERE ${NOT_SEARCHED}`);
  }

  /** The changes that this run has made so far. */
  get notSearched(): LogRange {
    return this.db.get(
      'SELECT (SELECT total(upTo) FROM searchedChanges) AS after, coalesce(max(n), 0) AS upTo FROM changes',
    )!;
  }

  /** The objects of those among the records that were inserted within the range. */
  objectsInserted({ after, upTo }: LogRange, ids: string[]): string[] {
    // CROSS JOIN makes SQLite start from the list, and not from the range.
    return this.db.column(
      `SELECT DISTINCT object FROM json_each(?) wanted CROSS JOIN changes c ON c.id = wanted.value
       WHERE before IS NULL AND +n > ? AND +n <= ?`,
      ids,
      after,
      upTo,
    );
  }

  hasInserted({ after, upTo }: LogRange, objects: string[]): boolean {
    return this.db.has(`SELECT 1 ${INSERTED_IN_RANGE}`, objects, after, upTo);
  }

  countInserted({ after, upTo }: LogRange, objects: string[]): number {
    return this.db.number(`SELECT count(*) ${INSERTED_IN_RANGE}`, objects, after, upTo);
  }

  /** The same count for each object by itself. An object with no such record is left out. */
  countsInserted({ after, upTo }: LogRange, objects: string[]): Array<{ object: string; count: number }> {
    return this.db.all(`SELECT object, count(*) AS count ${INSERTED_IN_RANGE} GROUP BY object`, objects, after, upTo);
  }

  /** Streams the records of these objects that were inserted within the range, since there may be a million. */
  *idsInserted({ after, upTo }: LogRange, objects: string[]): Generator<string> {
    for (let start = after; start < upTo; start += PAGE_ROWS) {
      const end = Math.min(start + PAGE_ROWS, upTo);
      yield* this.db.column(`SELECT id ${INSERTED_IN_RANGE}`, objects, start, end);
    }
  }

  /** No later search looks under the records that the undo log holds now. */
  markSearched(): void {
    this.db.run('INSERT OR REPLACE INTO searchedChanges SELECT 1, max(n) FROM changes');
  }

  /** False if the child is known already. */
  add({ object, id, parent, field, cascades }: AutomationChild): boolean {
    const added = this.db.run(
      'INSERT OR IGNORE INTO automationChildren VALUES (NULL, ?, ?, ?, ?, ?)',
      object,
      id,
      parent,
      field,
      cascades,
    );
    return added > 0;
  }

  has(id: string): boolean {
    return this.db.has('SELECT 1 FROM automationChildren WHERE id = ?', id);
  }

  /** Parents come before their children. A record that has since turned out to be the import's own is left out. */
  all(): IteratorObject<AutomationChild> {
    return this.db
      .pagedRows<Omit<AutomationChild, 'cascades'> & { cascades: number }>(
        'SELECT * FROM automationChildren WHERE id NOT IN (SELECT id FROM changes)',
      )
      .map((child) => ({ ...child, cascades: child.cascades === 1 }));
  }

  /** Drops the children of records that have left the undo log. */
  forgetOrphans(): void {
    this.db.run(
      `WITH RECURSIVE needed (id) AS (SELECT id FROM automationChildren WHERE parent IN (SELECT id FROM changes)
         UNION SELECT child.id FROM needed JOIN automationChildren child ON child.parent = needed.id)
       DELETE FROM automationChildren WHERE id NOT IN needed`,
    );
  }

  // The children of the job's new records that a row may still be matched to. A record that is matched enters the undo
  // log, and from then on does not count here.

  /** False if all of this is known already. */
  addUnmatched(object: string, id: string, parents: string[]): boolean {
    const added = this.db.run(
      'INSERT OR IGNORE INTO unmatchedChildren SELECT ?, value, ? FROM json_each(?)',
      object,
      id,
      parents,
    );
    return added > 0;
  }

  isUnmatched(id: string): boolean {
    return this.db.has(`SELECT 1 FROM unmatchedChildren WHERE id = ? AND ${IS_UNMATCHED}`, id);
  }

  hasUnmatched(object: string): boolean {
    return this.db.has('SELECT 1 FROM unmatchedChildren WHERE object = ?', object);
  }

  /** The records of the object that are under any of these parents. */
  unmatchedUnder(object: string, parents: string[]): string[] {
    return this.db.column(
      `SELECT DISTINCT id FROM unmatchedChildren
       WHERE object = ? AND parent IN (SELECT value FROM json_each(?)) AND ${IS_UNMATCHED}`,
      object,
      parents,
    );
  }

  /** The records of these objects that automation has created, and that no row has been matched to. */
  unmatchedIds(objects: string[]): string[] {
    return this.db.column(
      `SELECT DISTINCT id FROM unmatchedChildren
       WHERE object IN (SELECT value FROM json_each(?)) AND ${IS_UNMATCHED}`,
      objects,
    );
  }

  forgetUnmatched(): void {
    this.db.run('DELETE FROM unmatchedChildren');
  }
}
