import type { SQLInputValue } from 'node:sqlite';
import type { RowInContext } from '../../schema/rules.ts';
import type { Row } from '../../core/row.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import { Database } from '../../core/database.ts';
import type { Table } from '../model/table.ts';

/** `adopt`: the row will exist once its parents do, and is found then. `none`: it is not there, and will not be. */
export type Action = 'insert' | 'update' | 'adopt' | 'keep' | 'none';
/** Holds what is foreseen until the row is sent, so the counts always add up. */
export type Outcome = 'inserted' | 'updated' | 'unchanged' | 'skipped' | 'failed';

/** `deferred`: on a cycle, so set afterwards. `unusable`: the parent exists, but the org would refuse it. */
export type Link = { parent: number; target: string | null; action: Action; state: null | 'deferred' | 'unusable' };

export type StagedRow = {
  n: number;
  tableId: number;
  line: number;
  sourceId: string | null;
  /** How the id map knows the row. */
  identity: string | null;
  action: Action;
  outcome: Outcome;
  /** Whether the org makes the row by itself. */
  made: number;
  target: string | null;
  /** Fields still to be set after the row is written. */
  later: string[];
  data: Row;
  /** The matched target row's values. */
  current?: Row;
  links: Record<string, Link | undefined>;
};

/** Links that are no lookups: to the row whose insert makes this one, and to the same row in an earlier entry. */
export const MAKER = '^maker';
export const TWIN = '^twin';

/** SQL for a row `p` that others must wait for. */
export const PENDING_PARENT = "p.action IN ('insert', 'adopt')";

const PAGES_AT_ONCE = 8;

const SCHEMA = `
  CREATE TABLE rows (n INTEGER PRIMARY KEY, tableId INT, line INT, sourceId TEXT, identity TEXT, filtered INT,
    made INT DEFAULT 0, target TEXT, round INT, ambiguous TEXT, action TEXT, outcome TEXT, later TEXT, waiting INT, error TEXT);
  CREATE INDEX rowsByTable ON rows (tableId);
  CREATE INDEX rowsBySourceId ON rows (sourceId) WHERE sourceId IS NOT NULL;
  CREATE INDEX rowsByTarget ON rows (target) WHERE target IS NOT NULL;
  CREATE TABLE content (n INTEGER PRIMARY KEY, data TEXT);
  CREATE TABLE links (child INT, field TEXT, sourceId TEXT, parent INT, state TEXT, PRIMARY KEY (child, field)) WITHOUT ROWID;
  CREATE TABLE fileKeys (list TEXT, folded TEXT, n INT, joined TEXT, PRIMARY KEY (list, folded, n)) WITHOUT ROWID;
  CREATE TABLE found (tableId INT, id TEXT, data TEXT, PRIMARY KEY (tableId, id));
  CREATE TABLE candidates (search INT, rank INT, n INT, target TEXT, key TEXT, PRIMARY KEY (search, rank, n, target)) WITHOUT ROWID;
  CREATE TABLE queue (lane INT, lock INT, n INT, PRIMARY KEY (lane, lock, n)) WITHOUT ROWID;
  CREATE TABLE doomed (n INTEGER PRIMARY KEY, id TEXT UNIQUE, object TEXT, step INT, entry INT, explored INT DEFAULT 0,
    active INT, byProduct INT, wave INT, done INT, error TEXT);
  CREATE INDEX doomedByObject ON doomed (step, object);
  CREATE INDEX doomedByWave ON doomed (step, wave) WHERE wave IS NOT NULL;
  CREATE TABLE confirmed (id TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE doomedLinks (step INT, child TEXT, childObject TEXT, field TEXT, parent TEXT, kind TEXT,
    PRIMARY KEY (step, child, field)) WITHOUT ROWID;
  CREATE INDEX doomedLinksByParent ON doomedLinks (parent);`;

const SELECT_ROWS = `
  SELECT r.n, r.tableId, r.line, r.sourceId, r.identity, r.action, r.outcome, r.made, r.target, r.later, c.data,
    (SELECT data FROM found f WHERE f.tableId = r.tableId AND f.id = r.target) AS current,
    (SELECT json_group_object(l.field, json_object('parent', p.n, 'target', p.target, 'action', p.action, 'state', l.state))
      FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = r.n) AS links
  FROM rows r JOIN content c ON c.n = r.n`;

type StoredRow = Omit<StagedRow, 'data' | 'current' | 'links' | 'later'> & {
  data: string;
  links: string;
  current: string | null;
  later: string | null;
};

/** A job's rows and the links between them, on disk. Everything that a lookup points at is a row here. */
export class Stage {
  readonly db = new Database();
  readonly tables: Table[] = [];
  /** The user who stands in for owners that the target lacks, if the plan names one. */
  fallbackOwner?: string;
  #rows = 0;

  constructor() {
    this.db.exec(SCHEMA);
    // Never committed: scratch space needs no commit, and each one would write its pages out.
    this.db.exec('BEGIN');
  }

  addTable(table: Omit<Table, 'id'>): Table {
    const added = { ...table, id: this.tables.length };
    this.tables.push(added);
    return added;
  }

  tablesOf(set: ObjectSet): Table[] {
    return this.tables.filter((table) => table.set === set);
  }

  tableOf(row: { tableId: number }): Table {
    return this.tables[row.tableId]!;
  }

  addRow(table: Table, data: Row, { line = 0, filtered = false, identity = null as string | null } = {}): number {
    const n = ++this.#rows;
    const insert = 'INSERT INTO rows (n, tableId, line, sourceId, identity, filtered) VALUES (?, ?, ?, ?, ?, ?)';
    this.db.run(insert, n, table.id, line, data.Id ?? null, identity, Number(filtered));
    this.db.run(
      'INSERT INTO content VALUES (?, ?)',
      n,
      JSON.stringify(line > 0 ? withoutBlanks(data, table.blank) : data),
    );
    return n;
  }

  /** A row's cells, from what `content` holds of them. */
  dataOf(table: Table, { line, data }: { line: number; data: string }): Row {
    const stored = JSON.parse(data) as Row;
    return table.blank && line > 0 ? Object.assign({ ...table.blank }, stored) : stored;
  }

  /** Call once the links are made: indexing them all at once is the faster way. */
  indexLinks(): void {
    this.db.exec('CREATE INDEX IF NOT EXISTS linksByParent ON links (parent)');
  }

  /** The table's rows that meet a condition on `r`. They may be changed meanwhile. */
  *pages(table: Table, condition = 'true', ...values: SQLInputValue[]): Generator<StagedRow[]> {
    const sql = `${SELECT_ROWS} WHERE r.tableId = ? AND (${condition})`;
    for (const page of this.db.pages<StoredRow>(sql, table.id, ...values)) yield page.map((row) => this.#revive(row));
  }

  /** Runs `visit` on each such row, a page to a transaction. */
  each(table: Table, condition: string, visit: (row: StagedRow) => void): void {
    for (const page of this.pages(table, condition)) this.db.transaction(() => page.forEach(visit));
  }

  rows(numbers: number[]): StagedRow[] {
    const sql = `${SELECT_ROWS} JOIN json_each(?) wanted ON wanted.value = r.n ORDER BY wanted.key`;
    return this.db.all<StoredRow>(sql, JSON.stringify(numbers)).map((row) => this.#revive(row));
  }

  row(n: number): StagedRow {
    return this.#revive(this.db.get<StoredRow>(`${SELECT_ROWS} WHERE r.n = ?`, n)!);
  }

  count(table: Table, condition = 'true'): number {
    return this.db.number(`SELECT count(*) FROM rows r WHERE r.tableId = ? AND (${condition})`, table.id);
  }

  /** The table's share, by its size, of the pages that may be in memory while all tables ask the org at once. */
  pagesAtOnce(table: Table): number {
    return Math.ceil((PAGES_AT_ONCE * this.count(table)) / this.#rows) || 1;
  }

  /** The row as the standard objects' rules read it. */
  inContext(row: StagedRow): RowInContext {
    const values = ({ data, links }: StagedRow): Row => ({
      ...data,
      ...Object.fromEntries(Object.entries(links).map(([field, link]) => [field, `#${link?.parent}`])),
    });
    return { row: values(row), parent: (field) => row.links[field] && values(this.row(row.links[field].parent)) };
  }

  #revive(row: StoredRow): StagedRow {
    const { n, tableId, line, sourceId, identity, action, outcome, made, target } = row;
    const data = this.dataOf(this.tableOf(row), row);
    const links = JSON.parse(row.links) as StagedRow['links'];
    const current = row.current ? (JSON.parse(row.current) as Row) : undefined;
    const later = row.later ? row.later.split(',') : [];
    return { n, tableId, line, sourceId, identity, action, outcome, made, target, data, links, current, later };
  }
}

function withoutBlanks(data: Row, blank?: Row): Row {
  if (!blank) return data;
  const kept: Row = {};
  for (const column in data) if (data[column] !== blank[column]) kept[column] = data[column]!;
  return kept;
}

/** Tables as a SQL list. */
export const idsOf = (tables: Table[]): string => `(${tables.map(({ id }) => id).join(',')})`;
