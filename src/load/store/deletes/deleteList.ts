import type { Database } from '../../../core/database.ts';
import type { Row } from '../../../core/row.ts';
import type { DeleteCount, DeleteLink, DeleteReason, DeleteScope, LookupCount } from '../../model/deletes.ts';
import { isPlaceholder, type RecordId } from '../../model/recordId.ts';

type ReasonColumns = [reason: DeleteReason['kind'], setNumber: number | null, entryIndex: number | null];
type StoredReason = { reason: DeleteReason['kind']; setNumber: number; entryIndex: number };

export const reasonColumns = (reason: DeleteReason): ReasonColumns => [
  reason.kind,
  'set' in reason ? reason.set : null,
  'index' in reason ? reason.index : null,
];

function reasonOf({ reason: kind, setNumber: set, entryIndex: index }: StoredReason): DeleteReason {
  if (kind === 'entry') return { kind, set, index };
  return kind === 'files' ? { kind, set } : { kind };
}

/** Takes `reasonColumns` as the first three parameters. */
export const HAS_REASON = 'reason = ?1 AND setNumber IS ?2 AND entryIndex IS ?3';

/** Takes the step and a `DeleteScope` as the first two parameters. */
const IN_SCOPE = `step = ?1 AND CASE ?2 WHEN 'named' THEN reason <> 'cascade' WHEN 'cascaded' THEN reason = 'cascade'
  WHEN 'exploring' THEN search = 'running'
  WHEN 'parents' THEN reason <> 'cascade' AND (activated OR id IN (SELECT parent FROM deleteLinks))
  WHEN 'activated' THEN activated ELSE true END`;

/** Takes `groupColumns` as its parameters. */
const IN_GROUP = `${HAS_REASON} AND step = ?4 AND wave = ?5 AND object = ?6 AND state <> 'deleted'`;

export type NamedRecord = { object: string; id: string; reason: DeleteReason };

/** Records of one object that can be sent together. */
export type DeleteGroup = { wave: number; object: string; reason: DeleteReason; total: number };

/** A link between two records of the list, which are given by their numbers. */
export type NumberedLink = Pick<DeleteLink, 'kind' | 'object' | 'field'> & { child: number; parent: number };

/** The records that one step deletes, and the links between them. `PendingDeletes` makes the tables. */
export class DeleteList {
  readonly step: number;
  readonly #db: Database;

  constructor(db: Database, step: number) {
    this.#db = db;
    this.step = step;
  }

  /** Makes many changes to the list faster. */
  transaction(work: () => void): void {
    this.#db.transaction(work);
  }

  // Selecting the records.

  /** A record that an earlier step deletes stays that step's. A cascaded record can still become a named one. */
  add(object: string, id: RecordId, reason: DeleteReason): void {
    this.#db.run(
      `INSERT INTO pendingDeletes (reason, setNumber, entryIndex, id, object, step) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
       ON CONFLICT (id) DO UPDATE SET reason = ?1, setNumber = ?2, entryIndex = ?3 WHERE step = ?6 AND reason = 'cascade'`,
      ...reasonColumns(reason),
      id,
      object,
      this.step,
    );
  }

  link({ kind, object, child, field, parent }: DeleteLink): void {
    this.#db.run(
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
    this.#db.run("UPDATE pendingDeletes SET search = 'done' WHERE step = ? AND search = 'running'", this.step);
    return (
      this.#db.run("UPDATE pendingDeletes SET search = 'running' WHERE step = ? AND search = 'waiting'", this.step) > 0
    );
  }

  /** The record must go back to draft before it can be deleted. */
  markActivated(id: string): void {
    this.#db.run('UPDATE pendingDeletes SET activated = 1 WHERE id = ?', id);
  }

  /** The record is activated for good, and the user may not delete such records. */
  markUndeletable(id: string): void {
    this.#db.run('UPDATE pendingDeletes SET undeletable = 1 WHERE id = ?', id);
  }

  /** The org made this cascaded record by itself, so it is no reason to keep its parent. */
  markByProduct(id: string): void {
    this.#db.run('UPDATE pendingDeletes SET byProduct = 1 WHERE id = ?', id);
  }

  /** Although the describe promises a cascade, this record must be deleted before its parent. */
  markBlocksParent(id: string): void {
    this.#db.run('UPDATE pendingDeletes SET blocksParent = 1 WHERE id = ?', id);
  }

  /** Notes that the delete will empty this lookup, unless the record that has it is deleted too. */
  addClearedLookup({ object, child, field, parent }: Omit<DeleteLink, 'kind'>): void {
    this.#db.run(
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
    this.#db.run('INSERT OR IGNORE INTO notToDelete VALUES (?)', id);
  }

  /** Keeps each linked child that is neither named nor a by-product. */
  keepUnnamedChildren(): void {
    this.#db.run(
      `INSERT OR IGNORE INTO notToDelete SELECT child FROM deleteLinks
       WHERE step = ? AND child NOT IN (SELECT id FROM pendingDeletes WHERE reason <> 'cascade' OR byProduct)`,
      this.step,
    );
  }

  keepUndeletable(): void {
    this.#db.run(
      'INSERT OR IGNORE INTO notToDelete SELECT id FROM pendingDeletes WHERE step = ? AND undeletable',
      this.step,
    );
  }

  /** Takes the kept records off the list, with all their ancestors and the cascades that no named record causes any more. */
  dropKept(onKept: (record: NamedRecord) => void): void {
    this.#db.run(
      `WITH RECURSIVE kept (id) AS (SELECT id FROM notToDelete
         UNION SELECT parent FROM kept JOIN deleteLinks ON step = ? AND child = kept.id)
       INSERT OR IGNORE INTO notToDelete SELECT id FROM kept`,
      this.step,
    );
    const named = this.#db.pages<StoredReason & { n: number; object: string; id: string }>(
      "SELECT * FROM pendingDeletes WHERE +step = ? AND reason <> 'cascade' AND id IN notToDelete",
      this.step,
    );
    for (const page of named) for (const row of page) onKept({ object: row.object, id: row.id, reason: reasonOf(row) });
    this.#db.run(
      'INSERT INTO keptDeletes SELECT step, reason, setNumber, entryIndex FROM pendingDeletes WHERE +step = ? AND id IN notToDelete',
      this.step,
    );
    if (this.#db.run('DELETE FROM pendingDeletes WHERE +step = ? AND id IN notToDelete', this.step) === 0) return;
    // `+step` makes SQLite follow the links by their parent.
    this.#db.run(
      `WITH RECURSIVE reached (id) AS (SELECT id FROM pendingDeletes WHERE step = ?1 AND reason <> 'cascade'
         UNION SELECT child FROM reached JOIN deleteLinks ON parent = reached.id WHERE +step = ?1 AND kind = 'cascade')
       DELETE FROM pendingDeletes WHERE step = ?1 AND id NOT IN reached`,
      this.step,
    );
    this.#db.run('DELETE FROM deleteLinks WHERE step = ? AND parent NOT IN (SELECT id FROM pendingDeletes)', this.step);
  }

  /** For `onKept`: counts the record's children that are kept. `+step` makes SQLite search by the parent. */
  keptChildrenOf(id: string): Array<{ object: string; records: number }> {
    return this.#db.all(
      `SELECT object, count(DISTINCT child) AS records FROM deleteLinks
       WHERE parent = ? AND +step = ? AND child IN notToDelete GROUP BY 1`,
      id,
      this.step,
    );
  }

  // Reading the list.

  get size(): number {
    return this.#db.number('SELECT count(*) FROM pendingDeletes WHERE step = ?', this.step);
  }

  objects(scope: DeleteScope): string[] {
    return this.#db
      .all<{ object: string }>(`SELECT DISTINCT object FROM pendingDeletes WHERE ${IN_SCOPE}`, this.step, scope)
      .map(({ object }) => object);
  }

  ids(object: string, scope: DeleteScope): IteratorObject<string> {
    return idsIn(
      this.#db.pages(`SELECT n, id FROM pendingDeletes WHERE ${IN_SCOPE} AND object = ?3`, this.step, scope, object),
    );
  }

  idsFor(reason: DeleteReason): IteratorObject<string> {
    const columns = reasonColumns(reason);
    return idsIn(
      this.#db.pages(`SELECT n, id FROM pendingDeletes WHERE ${HAS_REASON} AND +step = ?4`, ...columns, this.step),
    );
  }

  namedRecords(): IteratorObject<NamedRecord> {
    return this.#db
      .iterate<StoredReason & { object: string; id: string }>(
        "SELECT * FROM pendingDeletes WHERE step = ? AND reason <> 'cascade'",
        this.step,
      )
      .map((row) => ({ object: row.object, id: row.id, reason: reasonOf(row) }));
  }

  isByProduct(id: string): boolean {
    return this.#db.get('SELECT 1 FROM pendingDeletes WHERE id = ? AND byProduct', id) !== undefined;
  }

  /** The objects of the listed records that have children by this lookup. */
  parentObjectsOf(object: string, field: string): string[] {
    return this.#db
      .all<{ object: string }>(
        `SELECT DISTINCT p.object FROM deleteLinks l JOIN pendingDeletes p ON p.id = l.parent
         WHERE l.step = ? AND l.object = ? AND l.field = ?`,
        this.step,
        object,
        field,
      )
      .map((parent) => parent.object);
  }

  /** Whether the record is named, and is still in the org. */
  isLeftToDelete(id: string): boolean {
    return (
      this.#db.get("SELECT 1 FROM pendingDeletes WHERE id = ? AND reason <> 'cascade' AND state <> 'deleted'", id) !==
      undefined
    );
  }

  counts(): DeleteCount[] {
    return this.#db
      .all<{ object: string; rows: number; cascade: number }>(
        "SELECT object, count(*) AS rows, reason = 'cascade' AS cascade FROM pendingDeletes WHERE step = ? GROUP BY 3, 1",
        this.step,
      )
      .map(({ object, rows, cascade }) => ({ object, rows, cascade: cascade === 1 }));
  }

  /** The lookups by which records that stay would block the delete. */
  blockers(): LookupCount[] {
    return this.#db.all(
      `SELECT object, field, count(*) AS rows FROM deleteLinks
       WHERE step = ? AND kind = 'restrict' AND child NOT IN (SELECT id FROM pendingDeletes) GROUP BY 1, 2`,
      this.step,
    );
  }

  undeletableCounts(): Array<{ object: string; rows: number }> {
    return this.#db.all(
      'SELECT object, count(*) AS rows FROM pendingDeletes WHERE step = ? AND undeletable GROUP BY 1',
      this.step,
    );
  }

  /** The lookups, on records that no step deletes, that point at the list's records or at those that are deleted by now. */
  clearedLookups(parents: 'selected' | 'deleted' = 'selected'): LookupCount[] {
    return this.#db.all(
      `SELECT l.object, l.field, count(*) AS rows FROM clearedLookups l JOIN pendingDeletes p ON p.id = l.parent
       WHERE l.step = ? AND l.child NOT IN (SELECT id FROM pendingDeletes) AND (? = 'selected' OR p.state = 'deleted') GROUP BY 1, 2`,
      this.step,
      parents,
    );
  }

  /** Whether the list has a record, or clears a lookup, that the user has not agreed to. */
  get needsConfirmation(): boolean {
    const unconfirmed = this.#db.get(
      `SELECT 1 FROM pendingDeletes WHERE step = ?1 AND id NOT IN confirmedDeletes
       UNION ALL SELECT 1 FROM clearedLookups
       WHERE step = ?1 AND (child, field) NOT IN confirmedLookups AND child NOT IN confirmedDeletes`,
      this.step,
    );
    return unconfirmed !== undefined;
  }

  // Deleting. Records are sent in waves, children before their parents.

  /** The links among the list's records, and a number that is higher than any record's. */
  graph(): { size: number; links: Iterable<NumberedLink> } {
    const links = this.#db.iterate<NumberedLink>(
      `SELECT c.n AS child, p.n AS parent, l.kind, l.object, l.field
       FROM deleteLinks l JOIN pendingDeletes c ON c.id = l.child JOIN pendingDeletes p ON p.id = l.parent
       WHERE l.step = ?1 AND c.step = ?1 AND p.step = ?1`,
      this.step,
    );
    return { size: this.#db.number('SELECT max(n) + 1 FROM pendingDeletes'), links };
  }

  /** Gives a wave to each record that must be sent: the named ones, and those that would block a parent's cascade. */
  assignWaves(waveOf: (recordNumber: number) => number): void {
    const toSend = this.#db.pages<{ n: number }>(
      `SELECT n FROM pendingDeletes WHERE step = ?1 AND (reason <> 'cascade' OR blocksParent
         OR EXISTS (SELECT 1 FROM deleteLinks WHERE step = ?1 AND child = id AND kind = 'restrict'))`,
      this.step,
    );
    for (const page of toSend) {
      this.transaction(() =>
        page.forEach(({ n }) => this.#db.run('UPDATE pendingDeletes SET wave = ? WHERE n = ?', waveOf(n), n)),
      );
    }
  }

  get lastWave(): number {
    return this.#db.number('SELECT max(wave) FROM pendingDeletes WHERE step = ?', this.step);
  }

  /** The wave's records that are not deleted yet. */
  groupsOfWave(wave: number): DeleteGroup[] {
    return this.#db
      .all<StoredReason & { object: string; total: number }>(
        `SELECT object, reason, setNumber, entryIndex, count(*) AS total FROM pendingDeletes
         WHERE step = ? AND wave = ? AND state <> 'deleted' GROUP BY 1, 2, 3, 4`,
        this.step,
        wave,
      )
      .map((row) => ({ wave, object: row.object, reason: reasonOf(row), total: row.total }));
  }

  recordsOfGroup(group: DeleteGroup): IteratorObject<{ n: number; id: string; lockedParents: Row }> {
    return this.#db
      .pages<{ n: number; id: string; lockedParents: string }>(
        `SELECT n, id, lockedParents FROM pendingDeletes WHERE ${IN_GROUP}`,
        ...this.#groupColumns(group),
      )
      .flatMap((page) =>
        page.map(({ n, id, lockedParents }) => ({ n, id, lockedParents: JSON.parse(lockedParents) as Row })),
      );
  }

  /** Notes the ids, by lookup, of the parents that the record's delete locks. */
  setLockedParents(id: string, parents: Row): void {
    this.#db.run('UPDATE pendingDeletes SET lockedParents = ? WHERE id = ?', JSON.stringify(parents), id);
  }

  /** The locking lookup in which the group's records most often have the same parent. */
  mostSharedLookup(group: DeleteGroup): string | undefined {
    return this.#db.get<{ key: string }>(
      `SELECT key FROM pendingDeletes, json_each(lockedParents) WHERE ${IN_GROUP}
       GROUP BY key ORDER BY count(value) - count(DISTINCT value) DESC LIMIT 1`,
      ...this.#groupColumns(group),
    )?.key;
  }

  idsByNumber(numbers: number[]): string[] {
    return this.#db
      .all<{ id: string }>(
        'SELECT id FROM pendingDeletes WHERE n IN (SELECT value FROM json_each(?))',
        JSON.stringify(numbers),
      )
      .map(({ id }) => id);
  }

  markDeleted(id: string): void {
    this.#db.run("UPDATE pendingDeletes SET state = 'deleted', error = NULL WHERE id = ?", id);
  }

  markFailed(id: string, error: string): void {
    this.#db.run("UPDATE pendingDeletes SET state = 'failed', error = ? WHERE id = ?", error, id);
  }

  get failedCount(): number {
    return this.#db.number("SELECT count(*) FROM pendingDeletes WHERE step = ? AND state = 'failed'", this.step);
  }

  /** Marks the records that went along with deleted ones. */
  markCascadesDeleted(): void {
    if (this.failedCount === 0) {
      this.#db.run("UPDATE pendingDeletes SET state = 'deleted' WHERE step = ? AND reason = 'cascade'", this.step);
      return;
    }
    this.#db.run(
      `WITH RECURSIVE gone (id) AS (SELECT id FROM pendingDeletes WHERE step = ?1 AND state = 'deleted'
         UNION SELECT child FROM gone JOIN deleteLinks ON parent = gone.id WHERE +step = ?1 AND kind = 'cascade')
       UPDATE pendingDeletes SET state = 'deleted' WHERE step = ?1 AND reason = 'cascade' AND state = 'pending' AND id IN gone`,
      this.step,
    );
  }

  #groupColumns({ reason, wave, object }: DeleteGroup): Array<string | number | null> {
    return [...reasonColumns(reason), this.step, wave, object];
  }
}

/** Leaves out the records that do not exist yet, since the org cannot be asked about those. */
const idsIn = (pages: Generator<Array<{ n: number; id: RecordId }>>): IteratorObject<string> =>
  pages.flatMap((page) => page.flatMap(({ id }) => (isPlaceholder(id) ? [] : id)));
