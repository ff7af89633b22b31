import { isPlaceholder, type RecordId } from '../../model/recordId.ts';
import type { StagedRow } from '../../model/stagedRow.ts';
import type { Table } from '../../model/table.ts';
import { idList, SELECT_ROWS, RowStore, type StoredRow } from './stagedRows.ts';

const UNMATCHED = 'r.target IS NULL AND r.placeholder IS NULL';

/** The row at the other end of a link. `id` is its match. */
export type LinkedRow = {
  field: string;
  n: number;
  tableId: number;
  id: RecordId | null;
  filtered: number;
  autoCreated: number;
};

/** A row, and the record that it probably matches. */
export type Guess = { n: number; id: RecordId };

/** Narrows the rows that a search by key is made for. */
export type KeySearchScope = {
  onlyAutoCreated?: boolean;
  /** Only rows with a link to a parent that was matched in that round. */
  parent?: { links: string[]; round: number; mayBePlaceholder: boolean };
};

/** Which record of the target each row matches. */
export class RowMatches extends RowStore {
  /** Forgets the matches and the plan of a table that has both, so that it can be matched again. */
  reset(table: Table): void {
    if (!this.db.has('SELECT 1 FROM rows WHERE tableId = ? AND action IS NOT NULL', table.id)) return;
    this.db.run(
      'UPDATE rows SET target = NULL, placeholder = NULL, round = NULL, ambiguous = NULL, action = NULL, deferredFields = NULL WHERE tableId = ?',
      table.id,
    );
    this.db.run(
      'UPDATE links SET state = NULL WHERE state IS NOT NULL AND child IN (SELECT n FROM rows WHERE tableId = ?)',
      table.id,
    );
  }

  /** `round` lets the row's children be searched for in the next round. A null `id` takes the row's match away. */
  setMatch(n: number, id: RecordId | null, round: number | null = null): void {
    const [target, placeholder] = isPlaceholder(id) ? [null, id] : [id, null];
    this.db.run(
      'UPDATE rows SET target = ?, placeholder = ?, round = ?, ambiguous = NULL WHERE n = ?',
      target,
      placeholder,
      round,
      n,
    );
  }

  /** Unmatched rows have no unwritten fields, except that a record which the org creates lacks all of `ofAutoCreated`. */
  resetUnwrittenFields(table: Table, ofAutoCreated: string[]): void {
    this.db.run(
      `UPDATE rows AS r SET deferredFields = iif(autoCreated, ?2, NULL) WHERE tableId = ?1 AND ${UNMATCHED} AND (autoCreated OR deferredFields IS NOT NULL)`,
      table.id,
      ofAutoCreated.join() || null,
    );
  }

  // Rows to search for, a page at a time.

  identities(table: Table): Generator<Array<{ n: number; identity: string; sourceId: string | null }>> {
    return this.db.pages('SELECT n, identity, sourceId FROM rows WHERE tableId = ? AND identity IS NOT NULL', table.id);
  }

  /** The unmatched rows whose Salesforce id could be that of a target record. */
  unmatchedSourceIds(table: Table): Generator<Guess[]> {
    return this.db.pages(
      `SELECT n, sourceId AS id FROM rows r
       WHERE tableId = ? AND ${UNMATCHED} AND identity = sourceId AND substr(sourceId, 1, 3) = ?`,
      table.id,
      table.describe.keyPrefix,
    );
  }

  countAutoCreated(table: Table): number {
    return this.db.number('SELECT count(*) FROM rows WHERE tableId = ? AND autoCreated', table.id);
  }

  /** The rows that no key has found or made ambiguous. A row that no entry lists counts only if it has a child. */
  toSearchByKey(table: Table, { onlyAutoCreated = false, parent }: KeySearchScope): IteratorObject<StagedRow[]> {
    const pages = this.db.pages<StoredRow>(
      `${SELECT_ROWS} WHERE r.tableId = ? AND ${UNMATCHED} AND r.ambiguous IS NULL AND (NOT ? OR r.autoCreated)
         AND (? OR EXISTS (SELECT 1 FROM links WHERE parent = r.n))
         AND (NOT ? OR EXISTS (SELECT 1 FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = r.n
           AND p.round = ? AND (? OR p.target IS NOT NULL) AND +l.field IN (SELECT value FROM json_each(?))))`,
      table.id,
      onlyAutoCreated,
      table.entry !== undefined,
      parent !== undefined,
      parent?.round,
      parent?.mayBePlaceholder ?? false,
      parent?.links ?? [],
    );
    return pages.map((page) => page.map((row) => this.staged.revive(row)));
  }

  unmatched(table: Table, { onlyAmbiguous = false } = {}): IteratorObject<StagedRow> {
    const pages = this.db.pages<StoredRow>(
      `${SELECT_ROWS} WHERE r.tableId = ? AND ${UNMATCHED} AND (r.ambiguous IS NOT NULL OR NOT ?)`,
      table.id,
      onlyAmbiguous,
    );
    return this.staged.reviveEach(pages);
  }

  /** The rows that have a match. */
  matched(table: Table): IteratorObject<StagedRow> {
    const pages = this.db.pages<StoredRow>(`${SELECT_ROWS} WHERE r.tableId = ? AND NOT (${UNMATCHED})`, table.id);
    return this.staged.reviveEach(pages);
  }

  /** The unmatched rows of `table` that `earlier` holds too and has matched. */
  matchedInEarlier(table: Table, earlier: Table): Guess[] {
    return this.db.all(
      `WITH earlier AS MATERIALIZED (SELECT identity, coalesce(target, placeholder) AS id FROM rows WHERE tableId = ?)
       SELECT n, id FROM rows r JOIN earlier USING (identity) WHERE r.tableId = ? AND ${UNMATCHED} AND id IS NOT NULL`,
      earlier.id,
      table.id,
    );
  }

  /**
   * The sets of rows whose identities differ only after `mark`, as those of identical rows do. Only sets with a match,
   * and with a parent or a child, are given.
   */
  identicalRowSets(table: Table, mark: string): number[][] {
    const hasAny = this.db.has('SELECT 1 FROM rows WHERE tableId = ? AND instr(identity, ?)', table.id, mark);
    if (!hasAny) return [];
    const sets = this.db.all<{ numbers: string }>(
      `SELECT json_group_array(n) AS numbers FROM rows r WHERE tableId = ?1 AND NOT filtered AND NOT autoCreated
       GROUP BY substr(identity, 1, instr(identity || ?2, ?2) - 1)
       HAVING count(*) > 1 AND count(coalesce(target, placeholder)) > 0
         AND max(EXISTS (SELECT 1 FROM links WHERE child = r.n) OR EXISTS (SELECT 1 FROM links WHERE parent = r.n))`,
      table.id,
      mark,
    );
    return sets.map(({ numbers }) => JSON.parse(numbers) as number[]);
  }

  // Single rows and records.

  /** `ambiguous` is the row's key if that fits several records, or if several rows share it. */
  stateOf(n: number): { id: RecordId | null; ambiguous: string | null; filtered: number; error: string | null } {
    return this.db.get(
      'SELECT coalesce(target, placeholder) AS id, ambiguous, filtered, error FROM rows WHERE n = ?',
      n,
    )!;
  }

  /** The rows that have matched the record, or will insert it. */
  rowsOf(id: RecordId): Array<Pick<StagedRow, 'n' | 'tableId' | 'identity' | 'sourceId'> & { filtered: number }> {
    return isPlaceholder(id)
      ? this.db.all('SELECT n, tableId, identity, sourceId, filtered FROM rows WHERE placeholder = ?1 OR n = ?1', id)
      : this.db.all('SELECT n, tableId, identity, sourceId, filtered FROM rows WHERE target = ?', id);
  }

  /** Those of the records that no row has matched. */
  withoutRow(ids: string[]): string[] {
    return this.db.column(
      'SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM rows WHERE target = +value)',
      ids,
    );
  }

  /** Whether the record is a sandbox's copy of one of the job's rows. */
  isSourceId(id: RecordId): boolean {
    return this.db.has('SELECT 1 FROM rows WHERE sourceId = ? AND identity = sourceId', id);
  }

  /** Unmatches the rows that a table in `failing` could not insert, unless a table in `earlier` has a record for them. */
  unmatchFailedIn(table: Table, failing: Table[], earlier: Table[]): void {
    this.db.run(
      `UPDATE rows SET target = NULL, ambiguous = NULL WHERE tableId = ? AND identity IN (
         SELECT identity FROM rows WHERE tableId IN (SELECT value FROM json_each(?)) AND target IS NULL AND error IS NOT NULL
         EXCEPT SELECT identity FROM rows WHERE tableId IN (SELECT value FROM json_each(?)) AND target IS NOT NULL)`,
      table.id,
      idList(failing),
      idList(earlier),
    );
  }

  /** With `inText`, the rows that the row's text names are given too. */
  parentsOf(n: number, { inText = false } = {}): LinkedRow[] {
    return this.db.all(
      `SELECT l.field, p.n, p.tableId, coalesce(p.target, p.placeholder) AS id, p.filtered, p.autoCreated
       FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = ? AND (? OR l.kind <> 'text')`,
      n,
      inText,
    );
  }

  childrenOf(n: number): LinkedRow[] {
    return this.db.all(
      `SELECT l.field, c.n, c.tableId, coalesce(c.target, c.placeholder) AS id, c.filtered, c.autoCreated
       FROM links l JOIN rows c ON c.n = l.child WHERE l.parent = ? AND l.kind <> 'text'`,
      n,
    );
  }

  // Whole tables.

  /** The tables that the table's rows point at, by lookup. */
  parentTablesOf(table: Table): Array<{ field: string; tableId: number }> {
    return this.db.all(
      'SELECT DISTINCT l.field, p.tableId FROM rows r JOIN links l ON l.child = r.n JOIN rows p ON p.n = l.parent WHERE r.tableId = ?',
      table.id,
    );
  }

  /** The records of the table's rows that needed no write, and that a written row of any set points at. */
  keptParentsOfSentRows(table: Table): IteratorObject<string> {
    return this.db.pagedIds(
      `SELECT n, target AS id FROM rows r WHERE tableId = ? AND action = 'keep' AND EXISTS (
         SELECT 1 FROM rows p CROSS JOIN links l ON l.parent = p.n CROSS JOIN rows c ON c.n = l.child
         WHERE p.target = r.target AND c.action IN ('insert', 'update', 'matchAfterParent'))`,
      table.id,
    );
  }

  /** How many loaded rows are ambiguous, with the key and line of the first. */
  ambiguousRows(table: Table): { count: number; key: string; line: number } {
    return this.db.get(
      'SELECT count(*) AS count, ambiguous AS key, min(line) AS line FROM rows WHERE tableId = ? AND ambiguous IS NOT NULL AND NOT filtered',
      table.id,
    )!;
  }
}
