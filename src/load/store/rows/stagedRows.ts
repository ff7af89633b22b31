import { Store, type Database } from '../../../core/database.ts';
import type { Row } from '../../../core/row.ts';
import type { StagedRow } from '../../model/stagedRow.ts';
import type { Table } from '../../model/table.ts';
import { RowKeys } from './rowKeys.ts';

// `line` is 0 for a row that comes from no file. `content` is apart from `rows`, so that changing a row's state does not
// rewrite its cells. A `+` before `tableId` keeps SQLite off that column's index, where another is more selective.
const SCHEMA = `
  CREATE TABLE rows (n INTEGER PRIMARY KEY, tableId INT, line INT, sourceId TEXT, identity TEXT, filtered INT,
    autoCreated INT DEFAULT 0, parentOnly INT DEFAULT 0, target TEXT, placeholder INT, round INT, ambiguous TEXT, action TEXT, outcome TEXT, deferredFields TEXT, waiting INT, error TEXT,
    errorFields TEXT, failedParent INT);
  CREATE INDEX rowsByTable ON rows (tableId);
  CREATE INDEX rowsBySourceId ON rows (sourceId, tableId, filtered) WHERE sourceId IS NOT NULL;
  CREATE INDEX rowsByTarget ON rows (target) WHERE target IS NOT NULL;
  CREATE INDEX rowsByPlaceholder ON rows (placeholder) WHERE placeholder IS NOT NULL;
  CREATE TABLE content (n INTEGER PRIMARY KEY, data TEXT);
  CREATE TABLE referencedParents (tableId INT, data TEXT, n INT, PRIMARY KEY (tableId, data)) WITHOUT ROWID;`;

/** Selects whole rows, as `r`, for `StagedRows.revive`. Other stores add their own WHERE clause. */
export const SELECT_ROWS = `
  SELECT r.n, r.tableId, r.line, r.sourceId, r.identity, r.action, r.outcome, r.autoCreated, r.parentOnly, r.target, r.placeholder, r.deferredFields, c.data,
    (SELECT data FROM found f WHERE f.tableId = r.tableId AND f.id = coalesce(r.target, r.placeholder)) AS current,
    (SELECT json_group_object(iif(l.kind = 'text', l.field || ' ' || l.sourceId, l.field),
      json_object('parent', p.n, 'target', p.target, 'placeholder', p.placeholder,
      'action', p.action, 'state', l.state))
      FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = r.n) AS links
  FROM rows r JOIN content c ON c.n = r.n`;

// Without the plus, SQLite plans this query again for each value, which takes seven times as long as running it.
const SELECT_ONE_ROW = `${SELECT_ROWS} WHERE r.n = +?`;

const REPEATED_IDS = 'FROM rows WHERE tableId = ?1 AND sourceId IS NOT NULL GROUP BY sourceId HAVING count(*) > 1';

export type StoredRow = Omit<StagedRow, 'data' | 'current' | 'links' | 'deferredFields'> & {
  data: string;
  links: string;
  current: string | null;
  deferredFields: string | null;
};

/** Adds rows to the stage and reads them back. */
export class StagedRows extends Store {
  static override readonly schema = SCHEMA;
  readonly keys: RowKeys;
  readonly #tables: Table[];
  #total = 0;

  constructor(db: Database, tables: Table[]) {
    super(db);
    this.#tables = tables;
    this.keys = new RowKeys(db);
  }

  get total(): number {
    return this.#total;
  }

  /** Returns the new row's number. */
  add(table: Table, data: Row, { line = 0, filtered = false, identity = null as string | null } = {}): number {
    const n = ++this.#total;
    this.db.run(
      'INSERT INTO rows (n, tableId, line, sourceId, identity, filtered) VALUES (?, ?, ?, ?, ?, ?)',
      n,
      table.id,
      line,
      data.Id,
      identity,
      filtered,
    );
    const cells = line > 0 ? withoutBlanks(data, table.blank) : data;
    this.db.run('INSERT INTO content VALUES (?, ?)', n, cells);
    return n;
  }

  /** The row for a parent that no file holds. Children that say the same of their parent share one. */
  addReferencedParent(table: Table, data: Row, identity: string | null): number {
    const text = JSON.stringify(data);
    const known = this.db.number('SELECT n FROM referencedParents WHERE tableId = ? AND data = ?', table.id, text);
    if (known) return known;
    const n = this.add(table, data, { identity });
    this.db.run('INSERT INTO referencedParents VALUES (?, ?, ?)', table.id, text, n);
    return n;
  }

  /** Removes each row that repeats an earlier one whole, Id and all, and returns their numbers. */
  removeRepeats(table: Table): number[] {
    return this.db.column<number>(
      `DELETE FROM rows WHERE n IN (
         SELECT n FROM (SELECT n, row_number() OVER (PARTITION BY data ORDER BY n) AS copy
           FROM rows JOIN content USING (n) WHERE tableId = ?1 AND sourceId IN (SELECT sourceId ${REPEATED_IDS}))
         WHERE copy > 1)
       RETURNING n`,
      table.id,
    );
  }

  firstRepeatedId(table: Table): { sourceId: string; firstLine: number; lastLine: number } | undefined {
    return this.db.get(`SELECT sourceId, min(line) AS firstLine, max(line) AS lastLine ${REPEATED_IDS}`, table.id);
  }

  setIdentity(n: number, identity: string): void {
    this.db.run('UPDATE rows SET identity = ? WHERE n = ?', identity, n);
  }

  /** Adds `mark` and a number to the identity of the second and later of the rows that share one. */
  numberIdenticalRows(table: Table, mark: string): void {
    this.db.run(
      `UPDATE rows SET identity = identity || ? || same.position
       FROM (SELECT n, row_number() OVER (PARTITION BY identity ORDER BY n) AS position FROM rows WHERE tableId = ?) same
       WHERE same.n = rows.n AND same.position > 1`,
      mark,
      table.id,
    );
  }

  /** For two tables that read one file: gives each row of `to` the identity of the same line in `from`. */
  copyIdentities(from: Table, to: Table): void {
    this.db.run(
      `WITH earlier AS MATERIALIZED (SELECT line, identity FROM rows WHERE tableId = ?)
       UPDATE rows SET identity = earlier.identity FROM earlier WHERE rows.tableId = ? AND rows.line = earlier.line`,
      from.id,
      to.id,
    );
  }

  markFiltered(n: number): void {
    this.db.run('UPDATE rows SET filtered = 1 WHERE n = ?', n);
  }

  markAutoCreated(n: number): void {
    this.db.run('UPDATE rows SET autoCreated = 1 WHERE n = ?', n);
  }

  /** Marks all rows but those with the source ids, and their descendants by the given lookups. */
  markParentOnlyExcept(sourceIds: string[], lookups: Array<{ table: Table; field: string }>): void {
    this.db.run(
      `WITH RECURSIVE kept (n) AS (
         SELECT n FROM rows WHERE sourceId IN (SELECT value FROM json_each(?))
         UNION SELECT l.child FROM kept CROSS JOIN links l ON l.parent = kept.n CROSS JOIN rows c ON c.n = l.child
         WHERE format('%d.%s', c.tableId, l.field) IN (SELECT value FROM json_each(?)))
       UPDATE rows SET parentOnly = 1 WHERE n NOT IN kept`,
      sourceIds,
      lookups.map(({ table, field }) => `${table.id}.${field}`),
    );
  }

  /** Copies each value of the column `from` that is one of the `codes`, in capitals, into the column `to`. */
  copyCodes(table: Table, from: string, to: string, codes: string[]): void {
    this.db.run(
      `UPDATE content SET data = json_set(data, '$.' || ?1, upper(trim(data ->> ?2)))
       WHERE n IN (SELECT n FROM rows WHERE tableId = ?3) AND upper(trim(data ->> ?2)) IN (SELECT value FROM json_each(?4))`,
      to,
      from,
      table.id,
      codes,
    );
  }

  sourceIdsOnLines(table: Table, lines: number[]): string[] {
    return this.db.column(
      'SELECT sourceId FROM rows WHERE tableId = ? AND line IN (SELECT value FROM json_each(?)) AND identity = sourceId',
      table.id,
      lines,
    );
  }

  count(table: Table): number {
    return this.db.number('SELECT count(*) FROM rows WHERE tableId = ?', table.id);
  }

  countWithValue(table: Table, column: string): number {
    const path = `$.${JSON.stringify(column)}`;
    return this.db.number(
      'SELECT count(data ->> ?) FROM rows JOIN content USING (n) WHERE tableId = ?',
      path,
      table.id,
    );
  }

  isFiltered(n: number): boolean {
    return this.db.number('SELECT filtered FROM rows WHERE n = ?', n) === 1;
  }

  /** Which of the tables has real ids that begin with this key prefix. */
  tableWithIdPrefix(tables: Table[], prefix: string): Table | undefined {
    const row = this.db.get<{ tableId: number }>(
      `SELECT tableId FROM rows WHERE sourceId > ?1 AND sourceId < ?1 || '~' AND identity = sourceId
         AND +tableId IN (SELECT value FROM json_each(?2)) LIMIT 1`,
      prefix,
      idList(tables),
    );
    return row && this.#tables[row.tableId];
  }

  /** Whether a loaded row of these tables points at the parent and has this value, in any letter case. */
  hasChildWithValue(parent: number, tables: Table[], column: string, value: string): boolean {
    return this.db.has(
      `SELECT 1 FROM links l JOIN rows r ON r.n = l.child JOIN content c USING (n)
       WHERE l.parent = ? AND +r.tableId IN (SELECT value FROM json_each(?)) AND NOT r.filtered AND lower(c.data ->> ?) = lower(?)`,
      parent,
      idList(tables),
      column,
      value,
    );
  }

  /** Under each parent of the lookup, the first loaded row for each of the column's values. */
  firstOfEachValue(table: Table, lookup: string, column: string): StagedRow[] {
    const rows = this.db.all<{ n: number }>(
      `SELECT min(r.n) AS n FROM rows r JOIN content c USING (n) JOIN links l ON l.child = r.n AND l.field = ?1
       WHERE r.tableId = ?2 AND NOT r.filtered AND c.data ->> ?3 IS NOT NULL GROUP BY l.parent, lower(c.data ->> ?3)`,
      lookup,
      table.id,
      column,
    );
    return this.getAll(rows.map(({ n }) => n));
  }

  withSourceId(tables: Table[], sourceId: string): StagedRow[] {
    const rows = this.db.all<StoredRow>(`${SELECT_ROWS} WHERE r.sourceId = ?`, sourceId);
    return tables.flatMap(({ id }) => rows.filter(({ tableId }) => tableId === id)).map((row) => this.revive(row));
  }

  // The next methods read a page at a time, so the rows may be changed meanwhile.

  all(table: Table): IteratorObject<StagedRow> {
    return this.reviveEach(this.db.pages(`${SELECT_ROWS} WHERE r.tableId = ?`, table.id));
  }

  fromFile(table: Table): IteratorObject<StagedRow> {
    return this.reviveEach(this.db.pages(`${SELECT_ROWS} WHERE r.tableId = ? AND r.line > 0`, table.id));
  }

  unfiltered(table: Table): IteratorObject<StagedRow> {
    return this.reviveEach(this.db.pages(`${SELECT_ROWS} WHERE r.tableId = ? AND NOT r.filtered`, table.id));
  }

  hasIdentity(table: Table, identity: string): boolean {
    // Few jobs need this index.
    this.db.run('CREATE INDEX IF NOT EXISTS rowsByIdentityAlone ON rows (identity)');
    return this.db.has('SELECT 1 FROM rows WHERE identity = ? AND +tableId = ?', identity, table.id);
  }

  hasFiltered(table: Table): boolean {
    return this.db.has('SELECT 1 FROM rows WHERE tableId = ? AND filtered', table.id);
  }

  withoutIdentity(table: Table): IteratorObject<StagedRow> {
    return this.reviveEach(
      this.db.pages(`${SELECT_ROWS} WHERE r.tableId = ? AND r.line > 0 AND r.identity IS NULL`, table.id),
    );
  }

  /** The rows that have a value or a link in this field. */
  withValue(table: Table, field: string): IteratorObject<StagedRow> {
    return this.reviveEach(
      this.db.pages(
        `${SELECT_ROWS} WHERE r.tableId = ?
           AND (EXISTS (SELECT 1 FROM links WHERE child = r.n AND field = ?) OR c.data ->> ? IS NOT NULL)`,
        table.id,
        field,
        field,
      ),
    );
  }

  /** Pages of the rows whose lookup has no parent row yet. */
  unlinked(table: Table, field: string): IteratorObject<StagedRow[]> {
    return this.db
      .pages<StoredRow>(
        `${SELECT_ROWS} WHERE r.tableId = ? AND EXISTS (SELECT 1 FROM links WHERE child = r.n AND field = ? AND parent IS NULL)`,
        table.id,
        field,
      )
      .map((page) => page.map((row) => this.revive(row)));
  }

  /** One row at a time: a row of 800 fields takes several times more memory as an object than as text. */
  reviveEach(pages: Generator<StoredRow[]>): IteratorObject<StagedRow> {
    return pages.flatMap((page) => page).map((row) => this.revive(row));
  }

  get(n: number): StagedRow {
    return this.revive(this.db.get<StoredRow>(SELECT_ONE_ROW, n)!);
  }

  /** The rows with these numbers, in the same order. */
  getAll(numbers: number[]): StagedRow[] {
    return this.db
      .all<StoredRow>(`${SELECT_ROWS} JOIN json_each(?) wanted ON wanted.value = r.n ORDER BY wanted.key`, numbers)
      .map((row) => this.revive(row));
  }

  /** A row's cells, with the empty ones that the stage leaves out. */
  cellsOf(table: Table, { line, data }: { line: number; data: string }): Row {
    const stored = JSON.parse(data) as Row;
    return table.blank && line > 0 ? Object.assign({ ...table.blank }, stored) : stored;
  }

  /** Turns the result of `SELECT_ROWS` into a row. */
  revive(row: StoredRow): StagedRow {
    const { n, tableId, line, sourceId, identity, action, outcome, autoCreated, target, placeholder } = row;
    const data = this.cellsOf(this.#tables[tableId]!, row);
    const links = JSON.parse(row.links) as StagedRow['links'];
    const current = row.current ? (JSON.parse(row.current) as StagedRow['current']) : undefined;
    const deferredFields = row.deferredFields ? row.deferredFields.split(',') : [];
    return {
      n,
      tableId,
      line,
      sourceId,
      identity,
      action,
      outcome,
      autoCreated,
      parentOnly: row.parentOnly,
      target,
      placeholder,
      data,
      links,
      current,
      deferredFields,
    };
  }
}

/** A store that owns some columns of `rows`, and reads whole rows through `staged`. */
export abstract class RowStore extends Store {
  protected readonly staged: StagedRows;

  constructor(db: Database, staged: StagedRows) {
    super(db);
    this.staged = staged;
  }
}

/** Tables as a parameter for `IN (SELECT value FROM json_each(?))`. */
export const idList = (tables: Table[]): number[] => tables.map(({ id }) => id);

function withoutBlanks(data: Row, blank?: Row): Row {
  if (!blank) return data;
  const kept: Row = {};
  for (const column in data) if (data[column] !== blank[column]) kept[column] = data[column]!;
  return kept;
}
