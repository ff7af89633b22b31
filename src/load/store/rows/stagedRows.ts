import type { Database } from '../../../core/database.ts';
import type { Row } from '../../../core/row.ts';
import type { StagedRow } from '../../model/stagedRow.ts';
import type { Table } from '../../model/table.ts';

const SCHEMA = `
  CREATE TABLE rows (n INTEGER PRIMARY KEY, tableId INT, line INT, sourceId TEXT, identity TEXT, filtered INT,
    made INT DEFAULT 0, target TEXT, round INT, ambiguous TEXT, action TEXT, outcome TEXT, later TEXT, waiting INT, error TEXT);
  CREATE INDEX rowsByTable ON rows (tableId);
  CREATE INDEX rowsBySourceId ON rows (sourceId) WHERE sourceId IS NOT NULL;
  CREATE INDEX rowsByTarget ON rows (target) WHERE target IS NOT NULL;
  CREATE TABLE content (n INTEGER PRIMARY KEY, data TEXT);`;

/** Selects whole rows, as `r`, for `StagedRows.revive`. Other stores add their own WHERE clause. */
export const SELECT_ROWS = `
  SELECT r.n, r.tableId, r.line, r.sourceId, r.identity, r.action, r.outcome, r.made, r.target, r.later, c.data,
    (SELECT data FROM found f WHERE f.tableId = r.tableId AND f.id = r.target) AS current,
    (SELECT json_group_object(l.field, json_object('parent', p.n, 'target', p.target, 'action', p.action, 'state', l.state))
      FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = r.n) AS links
  FROM rows r JOIN content c ON c.n = r.n`;

export type StoredRow = Omit<StagedRow, 'data' | 'current' | 'links' | 'later'> & {
  data: string;
  links: string;
  current: string | null;
  later: string | null;
};

/** Adds rows to the stage and reads them back. */
export class StagedRows {
  readonly #db: Database;
  readonly #tables: Table[];
  #total = 0;

  constructor(db: Database, tables: Table[]) {
    this.#db = db;
    this.#tables = tables;
    this.#db.exec(SCHEMA);
  }

  get total(): number {
    return this.#total;
  }

  /** Returns the new row's number. */
  add(table: Table, data: Row, { line = 0, filtered = false, identity = null as string | null } = {}): number {
    const n = ++this.#total;
    this.#db.run(
      'INSERT INTO rows (n, tableId, line, sourceId, identity, filtered) VALUES (?, ?, ?, ?, ?, ?)',
      n,
      table.id,
      line,
      data.Id ?? null,
      identity,
      Number(filtered),
    );
    const cells = line > 0 ? withoutBlanks(data, table.blank) : data;
    this.#db.run('INSERT INTO content VALUES (?, ?)', n, JSON.stringify(cells));
    return n;
  }

  get(n: number): StagedRow {
    return this.revive(this.#db.get<StoredRow>(`${SELECT_ROWS} WHERE r.n = ?`, n)!);
  }

  /** The rows with these numbers, in the same order. */
  getAll(numbers: number[]): StagedRow[] {
    return this.#db
      .all<StoredRow>(
        `${SELECT_ROWS} JOIN json_each(?) wanted ON wanted.value = r.n ORDER BY wanted.key`,
        JSON.stringify(numbers),
      )
      .map((row) => this.revive(row));
  }

  /** A row's cells, with the empty ones that the stage leaves out. */
  cellsOf(table: Table, { line, data }: { line: number; data: string }): Row {
    const stored = JSON.parse(data) as Row;
    return table.blank && line > 0 ? Object.assign({ ...table.blank }, stored) : stored;
  }

  /** Turns the result of `SELECT_ROWS` into a row. */
  revive(row: StoredRow): StagedRow {
    const { n, tableId, line, sourceId, identity, action, outcome, made, target } = row;
    const data = this.cellsOf(this.#tables[tableId]!, row);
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
