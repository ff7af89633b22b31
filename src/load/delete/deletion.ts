import type { ObjectDescribe } from '../../schema/describe.ts';
import type { Context } from '../../org/context.ts';
import { quote } from '../../org/soql.ts';
import type { Row } from '../../core/row.ts';
import type { Database } from '../../core/database.ts';

export type DeleteCount = { object: string; rows: number; cascade: boolean };

/** The rows that one step will delete: those that it names, each under its entry's number, and those that go with them. */
export class Deletion {
  readonly context: Context;
  readonly db: Database;
  readonly step: number;
  /** Whether a load that comes before the step gives the row another parent in this field. */
  isMoved: (id: string, field: string) => boolean = () => false;

  constructor(context: Context, db: Database, step: number) {
    this.context = context;
    this.db = db;
    this.step = step;
  }

  /** With no entry, the row goes by cascade. A row that an earlier step deletes stays that step's. */
  add(object: string, id: string, entry: number | null): void {
    this.db.run(
      `INSERT INTO doomed (id, object, step, entry) VALUES (?1, ?2, ?3, ?4)
       ON CONFLICT (id) DO UPDATE SET entry = coalesce(entry, ?4) WHERE step = ?3`,
      id,
      object,
      this.step,
      entry,
    );
  }

  link(kind: 'cascade' | 'restrict' | 'lookup', object: string, child: string, field: string, parent: string): void {
    this.db.run(
      'INSERT OR IGNORE INTO doomedLinks VALUES (?, ?, ?, ?, ?, ?)',
      this.step,
      child,
      object,
      field,
      parent,
      kind,
    );
  }

  /** The objects that have rows here which meet the condition. */
  async objects(condition = 'true'): Promise<ObjectDescribe[]> {
    const names = this.db.all<{ object: string }>(
      `SELECT DISTINCT object FROM doomed WHERE step = ? AND ${condition}`,
      this.step,
    );
    const describes = await Promise.all(names.map(({ object }) => this.context.org.catalog.describe(object)));
    return describes.filter((describe) => describe !== undefined);
  }

  /** Reads the rows whose `field` points at, or is the id of, one of this step's rows of `of`. */
  read(
    read: { object: string; fields: string[]; where?: string },
    field: string,
    of: { object: string; condition?: string },
    onRow: (row: Row) => void,
  ): Promise<void> {
    const sql = `SELECT n, id FROM doomed WHERE step = ? AND object = ? AND ${of.condition ?? 'true'}`;
    const ids = this.db
      .pages<{ n: number; id: string }>(sql, this.step, of.object)
      .flatMap((page) => page.map(({ id }) => quote(id)));
    return this.context.org.read.eachIn(read, field, ids, (rows) =>
      this.db.transaction(() => rows.filter(({ Id }) => !this.isMoved(Id!, field)).forEach(onRow)),
    );
  }

  counts(): DeleteCount[] {
    return this.db
      .all<{ object: string; rows: number; cascade: number }>(
        'SELECT object, count(*) AS rows, entry IS NULL AS cascade FROM doomed WHERE step = ? GROUP BY 3, 1',
        this.step,
      )
      .map(({ object, rows, cascade }) => ({ object, rows, cascade: cascade === 1 }));
  }

  /** The relationships by which rows that stay would block the delete. */
  blockers(): Array<{ object: string; field: string; rows: number }> {
    return this.db.all(
      `SELECT childObject AS object, field, count(*) AS rows FROM doomedLinks
       WHERE step = ? AND kind = 'restrict' AND child NOT IN (SELECT id FROM doomed) GROUP BY 1, 2`,
      this.step,
    );
  }
}
