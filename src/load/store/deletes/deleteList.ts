import { Store, type Database } from '../../../core/database.ts';
import type { DeleteCount, DeleteLink, DeleteReason, DeleteScope, LookupCount } from '../../model/deletes.ts';
import type { RecordId } from '../../model/recordId.ts';
import { DeleteWaves } from './deleteWaves.ts';

/** A reason is stored as JSON, with its keys in a fixed order so that equal reasons are equal texts. */
export const reasonText = (reason: DeleteReason): string => JSON.stringify(reason, ['kind', 'set', 'index']);

/** Leaves out the records that do not exist yet, whose ids are numbers, since the org cannot be asked about those. */
const SELECT_REAL_IDS = "SELECT n, id FROM pendingDeletes WHERE typeof(id) = 'text'";

/** Takes the step and a `DeleteScope` as the first two parameters. */
const IN_SCOPE = `step = ?1 AND CASE ?2 WHEN 'named' THEN named WHEN 'cascaded' THEN NOT named
  WHEN 'exploring' THEN search = 'running'
  WHEN 'parents' THEN named AND id IN (SELECT parent FROM deleteLinks) ELSE true END`;

/** The records that one step deletes, and the links between them. `PendingDeletes` makes the tables. */
export class DeleteList extends Store {
  readonly step: number;
  readonly waves: DeleteWaves;

  constructor(db: Database, step: number) {
    super(db);
    this.step = step;
    this.waves = new DeleteWaves(db, step);
  }

  /** Makes many changes to the list faster. */
  transaction(work: () => void): void {
    this.db.transaction(work);
  }

  // Selecting the records.

  /** A record that an earlier step deletes stays that step's. A cascaded record can still become a named one. */
  add(object: string, id: RecordId, reason: DeleteReason): void {
    this.db.run(
      `INSERT INTO pendingDeletes (reason, named, id, object, step) VALUES (?1, ?1 ->> 'kind' <> 'cascade', ?2, ?3, ?4)
       ON CONFLICT (id) DO UPDATE SET reason = ?1, named = excluded.named WHERE step = ?4 AND NOT named`,
      reasonText(reason),
      id,
      object,
      this.step,
    );
  }

  link({ kind, object, child, field, parent }: DeleteLink): void {
    this.db.run(
      'INSERT OR IGNORE INTO deleteLinks VALUES (?, ?, ?, ?, ?, ?)',
      this.step,
      child,
      object,
      field,
      parent,
      kind,
    );
  }

  /** Puts the records whose children have not been looked for in the scope `exploring`. False if there are none. */
  startExploring(): boolean {
    this.db.run("UPDATE pendingDeletes SET search = 'done' WHERE step = ? AND search = 'running'", this.step);
    return (
      this.db.run("UPDATE pendingDeletes SET search = 'running' WHERE step = ? AND search = 'waiting'", this.step) > 0
    );
  }

  /** The record is activated for good, and the user may not delete such records. */
  markUndeletable(id: string): void {
    this.db.run('UPDATE pendingDeletes SET undeletable = 1 WHERE id = ?', id);
  }

  /** The org made this cascaded record by itself, so it is no reason to keep its parent. */
  markByProduct(id: string): void {
    this.db.run('UPDATE pendingDeletes SET byProduct = 1 WHERE id = ?', id);
  }

  /** Although the describe promises a cascade, this record must be deleted before its parent. */
  markBlocksParent(id: string): void {
    this.db.run('UPDATE pendingDeletes SET blocksParent = 1 WHERE id = ?', id);
  }

  /** Notes that the delete will empty this lookup, unless the record that has it is deleted too. */
  addClearedLookup({ object, child, field, parent }: Omit<DeleteLink, 'kind'>): void {
    this.db.run(
      'INSERT OR IGNORE INTO clearedLookups SELECT ?1, ?2, ?3, ?4, ?5 WHERE ?2 NOT IN (SELECT id FROM pendingDeletes)',
      this.step,
      child,
      object,
      field,
      parent,
    );
  }

  // Taking records off the list: mark them with the `keep` methods, then call `dropKept`.

  keep(id: string): void {
    this.db.run('INSERT OR IGNORE INTO notToDelete VALUES (?)', id);
  }

  /** Keeps each linked child that is neither named nor a by-product. */
  keepUnnamedChildren(): void {
    this.db.run(
      `INSERT OR IGNORE INTO notToDelete SELECT child FROM deleteLinks
       WHERE step = ? AND child NOT IN (SELECT id FROM pendingDeletes WHERE named OR byProduct)`,
      this.step,
    );
  }

  keepUndeletable(): void {
    this.db.run(
      'INSERT OR IGNORE INTO notToDelete SELECT id FROM pendingDeletes WHERE step = ? AND undeletable',
      this.step,
    );
  }

  /** Takes the kept records off the list, with all their ancestors and the cascades that no named record causes any more. */
  dropKept(onKept: (record: { object: string; id: string }) => void): void {
    this.db.run(
      `WITH RECURSIVE kept (id) AS (SELECT id FROM notToDelete
         UNION SELECT parent FROM kept CROSS JOIN deleteLinks ON step = ? AND child = kept.id)
       INSERT OR IGNORE INTO notToDelete SELECT id FROM kept`,
      this.step,
    );
    const named = this.db.pages<{ n: number; object: string; id: string }>(
      'SELECT n, object, id FROM pendingDeletes WHERE +step = ? AND named AND id IN notToDelete',
      this.step,
    );
    for (const page of named) page.forEach(onKept);
    this.db.run(
      'INSERT INTO keptDeletes SELECT step, reason FROM pendingDeletes WHERE +step = ? AND id IN notToDelete',
      this.step,
    );
    if (this.db.run('DELETE FROM pendingDeletes WHERE +step = ? AND id IN notToDelete', this.step) === 0) return;
    // Without INDEXED BY here and CROSS JOIN above, SQLite reads all the links for each record.
    this.db.run(
      `WITH RECURSIVE reached (id) AS (SELECT id FROM pendingDeletes WHERE step = ?1 AND named
         UNION SELECT child FROM reached CROSS JOIN deleteLinks INDEXED BY deleteLinksByParent
           ON parent = reached.id WHERE step = ?1 AND kind = 'cascade')
       DELETE FROM pendingDeletes WHERE step = ?1 AND id NOT IN reached`,
      this.step,
    );
    this.db.run('DELETE FROM deleteLinks WHERE step = ? AND parent NOT IN (SELECT id FROM pendingDeletes)', this.step);
  }

  /** For `onKept`: counts the record's children that are kept. `+step` makes SQLite search by the parent. */
  keptChildrenOf(id: string): Array<{ object: string; records: number }> {
    return this.db.all(
      `SELECT object, count(DISTINCT child) AS records FROM deleteLinks
       WHERE parent = ? AND +step = ? AND child IN notToDelete GROUP BY 1`,
      id,
      this.step,
    );
  }

  // Reading the list.

  get size(): number {
    return this.db.number('SELECT count(*) FROM pendingDeletes WHERE step = ?', this.step);
  }

  objects(scope: DeleteScope): string[] {
    return this.db.column(`SELECT DISTINCT object FROM pendingDeletes WHERE ${IN_SCOPE}`, this.step, scope);
  }

  ids(object: string, scope: DeleteScope): IteratorObject<string> {
    return this.db.pagedIds(`${SELECT_REAL_IDS} AND ${IN_SCOPE} AND object = ?3`, this.step, scope, object);
  }

  idsFor(reason: DeleteReason): IteratorObject<string> {
    return this.db.pagedIds(`${SELECT_REAL_IDS} AND reason = ? AND +step = ?`, reasonText(reason), this.step);
  }

  /** The named records and the cascaded ones, a page at a time. */
  records(): IteratorObject<{ id: RecordId; object: string }> {
    return this.db.pagedRows('SELECT n, id, object FROM pendingDeletes WHERE +step = ?', this.step);
  }

  namedRecords(): IteratorObject<{ id: string; reason: DeleteReason }> {
    return this.db
      .iterate<{ id: string; reason: string }>(
        'SELECT id, reason FROM pendingDeletes WHERE step = ? AND named',
        this.step,
      )
      .map(({ id, reason }) => ({ id, reason: JSON.parse(reason) as DeleteReason }));
  }

  isByProduct(id: string): boolean {
    return this.db.has('SELECT 1 FROM pendingDeletes WHERE id = ? AND byProduct', id);
  }

  /** The objects of the listed records that have children by this lookup. */
  parentObjectsOf(object: string, field: string): string[] {
    return this.db.column(
      `SELECT DISTINCT p.object FROM deleteLinks l JOIN pendingDeletes p ON p.id = l.parent
         WHERE l.step = ? AND l.object = ? AND l.field = ?`,
      this.step,
      object,
      field,
    );
  }

  /** Whether the record is named, and is still in the org. */
  isLeftToDelete(id: string): boolean {
    return this.db.has("SELECT 1 FROM pendingDeletes WHERE id = ? AND named AND state <> 'deleted'", id);
  }

  counts(): DeleteCount[] {
    return this.db
      .all<{ object: string; rows: number; cascade: number }>(
        'SELECT object, count(*) AS rows, NOT named AS cascade FROM pendingDeletes WHERE step = ? GROUP BY 3, 1',
        this.step,
      )
      .map(({ object, rows, cascade }) => ({ object, rows, cascade: cascade === 1 }));
  }

  /** The lookups by which records that stay would block the delete. */
  blockers(): LookupCount[] {
    return this.db.all(
      `SELECT object, field, count(*) AS rows FROM deleteLinks
       WHERE step = ? AND kind = 'restrict' AND child NOT IN (SELECT id FROM pendingDeletes) GROUP BY 1, 2`,
      this.step,
    );
  }

  undeletableCounts(): Array<{ object: string; rows: number }> {
    return this.db.all(
      'SELECT object, count(*) AS rows FROM pendingDeletes WHERE step = ? AND undeletable GROUP BY 1',
      this.step,
    );
  }

  /** The lookups, on records that no step deletes, that point at the list's records or at those that are deleted by now. */
  clearedLookups(parents: 'selected' | 'deleted' = 'selected'): LookupCount[] {
    return this.db.all(
      `SELECT l.object, l.field, count(*) AS rows FROM clearedLookups l JOIN pendingDeletes p ON p.id = l.parent
       WHERE l.step = ? AND l.child NOT IN (SELECT id FROM pendingDeletes) AND (? = 'selected' OR p.state = 'deleted') GROUP BY 1, 2`,
      this.step,
      parents,
    );
  }

  /** Each of the lookups that `clearedLookups` counts, with those of one record next to each other. */
  eachClearedLookup(): IteratorObject<Omit<DeleteLink, 'kind'> & { parentObject: string }> {
    return this.db.iterate(
      `SELECT l.object, l.child, l.field, l.parent, p.object AS parentObject
       FROM clearedLookups l JOIN pendingDeletes p ON p.id = l.parent
       WHERE l.step = ? AND l.child NOT IN (SELECT id FROM pendingDeletes) ORDER BY l.child`,
      this.step,
    );
  }

  /** Whether the list has a record, or clears a lookup, that the user has not agreed to. */
  get needsConfirmation(): boolean {
    return this.db.has(
      `SELECT 1 FROM pendingDeletes WHERE step = ?1 AND id NOT IN confirmedDeletes
       UNION ALL SELECT 1 FROM clearedLookups l WHERE step = ?1 AND child NOT IN confirmedDeletes
         AND NOT EXISTS (SELECT 1 FROM confirmedLookups WHERE child = l.child AND field = l.field)`,
      this.step,
    );
  }
}
