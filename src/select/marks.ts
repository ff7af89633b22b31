import type { Step } from './itinerary.ts';
import type { RowStore } from './store.ts';
import { companionKey, type Table } from './tables.ts';

/** A held row at one stage. It came by `step` from the mark `source`, or else it is a starting row of `origin`. */
type Mark = { n: number; tbl: number; id: string; step: number | null; source: number | null; origin: number };

/** The marks after the first number, up to the second. */
export type Span = [number, number];

const JOB_SIZE = 50_000;

/**
 * The rows that the walk holds, in the order of their arrival. A row is first wanted, and is marked once it is in the
 * store. None of this needs to last: a walk over a full store makes it again without the org.
 */
export class Marks {
  readonly name: string;
  /** The tables that may have wanted rows. */
  readonly pending = new Set<Table>();
  readonly #wanted: string;
  readonly #store: RowStore;

  constructor(store: RowStore, prefix: string) {
    this.#store = store;
    this.name = `${prefix}_marks`;
    this.#wanted = `${prefix}_wanted`;
  }

  open(): void {
    const cause = 'step INTEGER, source INTEGER, origin INTEGER';
    this.#store.db.exec(`
      PRAGMA temp.cache_size = -16000;
      CREATE TEMP TABLE IF NOT EXISTS ${this.name} (n INTEGER PRIMARY KEY, tbl INTEGER, id TEXT, stage INTEGER, ${cause}, UNIQUE (id, stage));
      CREATE INDEX IF NOT EXISTS ${this.name}_by_table ON ${this.name} (tbl);
      CREATE TEMP TABLE IF NOT EXISTS ${this.#wanted} (tbl INTEGER, id TEXT, stage INTEGER, ${cause}, PRIMARY KEY (tbl, id, stage)) WITHOUT ROWID`);
    this.rewind(0);
  }

  get last(): number {
    return this.#store.db.number(`SELECT max(n) FROM ${this.name}`);
  }

  /** Forgets all that came after a mark. */
  rewind(last: number): void {
    this.#store.db.run(`DELETE FROM ${this.name} WHERE n > ?`, last);
    this.#store.db.run(`DELETE FROM ${this.#wanted}`);
    this.pending.clear();
  }

  /** A SQL test of whether the row with an id is held. */
  test(id: string): string {
    return `EXISTS (SELECT 1 FROM ${this.name} AS held WHERE held.id = ${id})`;
  }

  first(id: string): Mark | undefined {
    return this.#store.db.get(`SELECT * FROM ${this.name} WHERE id = ? ORDER BY n LIMIT 1`, id);
  }

  at(n: number): Mark | undefined {
    return this.#store.db.get(`SELECT * FROM ${this.name} WHERE n = ?`, n);
  }

  /** Wants the first rows of a list. */
  wantList(table: Table, piece: number, stage: number, origin: number, count: number): void {
    const first = `SELECT id FROM ${this.#store.ledger.lists} WHERE piece = ? ORDER BY n LIMIT ?`;
    const select = `SELECT id, NULL AS step, NULL AS source, ? AS origin FROM (${first})`;
    this.#want(table, [stage, stage], select, origin, piece, count === Infinity ? -1 : count);
  }

  /** Wants the rows that a step reaches from a span of marks. A step that is not a plain way up reads `piece`. */
  wantAlong(step: Step, index: number, span: Span, piece?: number): void {
    // A row that came down in this phase goes up from there already.
    const stages: [number, number] = [step.direction === 'up' ? step.stages[0] : step.stage, step.stage];
    for (const table of step.into) {
      const select = `SELECT id, ? AS step, n AS source, NULL AS origin FROM (${this.reached(step, table, piece)})`;
      this.#want(table, stages, select, index, ...span);
    }
  }

  /** SQL for the `id` of each row of a table that a step reaches, with the mark `n` that it comes from. Takes a span. */
  reached(step: Step, table: Table, piece?: number): string {
    const sources = this.#sources(step);
    if (piece !== undefined) {
      const edges = `${this.#store.ledger.edges} AS e ON e.piece = ${piece} AND e.parent = s.key`;
      return `SELECT e.child AS id, s.n FROM (${sources}) AS s CROSS JOIN ${edges}`;
    }
    const isPolymorphic = (step.relationship?.field.referenceTo.length ?? 0) > 1;
    const ofTable = isPolymorphic ? `substr(key, 1, 3) = '${table.describe.keyPrefix}'` : 'key IS NOT NULL';
    return `SELECT key AS id, n FROM (${sources}) WHERE ${ofTable}`;
  }

  /** The ids in a span whose edges the org has still to be asked for. */
  unopened(step: Step, span: Span, piece: number): string[] {
    const { db, ledger } = this.#store;
    const known = `SELECT 1 FROM ${ledger.opened} AS o WHERE o.piece = ${piece} AND o.parent = s.asked`;
    const sql = `SELECT DISTINCT asked FROM (${this.#sources(step)}) AS s WHERE asked IS NOT NULL AND NOT EXISTS (${known})`;
    return db.all<{ asked: string }>(sql, ...span).map(({ asked }) => asked);
  }

  /** A span that is small enough to hold in memory. */
  spanAfter(n: number): Span {
    return [n, Math.min(this.last, n + JOB_SIZE)];
  }

  /** Marks the wanted rows that are in the store, and says whether there were any. */
  promote(table: Table): boolean {
    const { db, ledger } = this.#store;
    const tbl = this.#numberOf(table);
    const stored = `EXISTS (SELECT 1 FROM ${this.#store.nameOf(table)} AS r WHERE r.id = w.id)`;
    const barred = `EXISTS (SELECT 1 FROM ${ledger.barred} AS b WHERE b.id = w.id)`;
    const ready = `SELECT NULL, * FROM ${this.#wanted} AS w WHERE tbl = ? AND ${stored} AND NOT ${barred}`;
    const marked = db.run(`INSERT OR IGNORE INTO ${this.name} ${ready}`, tbl);
    db.run(`DELETE FROM ${this.#wanted} AS w WHERE tbl = ? AND (${stored} OR ${barred})`, tbl);
    return marked > 0;
  }

  /** Wanted rows that are not in the store, each with the step that wants it. */
  missing(table: Table): Array<{ id: string; step: number | null }> {
    const sql = `SELECT id, step FROM ${this.#wanted} WHERE tbl = ? GROUP BY id LIMIT ?`;
    return this.#store.db.all(sql, this.#numberOf(table), JOB_SIZE);
  }

  /** Copies the wanted ids to a list. */
  listMissing(table: Table, piece: number): void {
    const { db, ledger } = this.#store;
    const sql = `INSERT OR IGNORE INTO ${ledger.lists} (piece, id) SELECT ?, id FROM ${this.#wanted} WHERE tbl = ?`;
    db.run(sql, piece, this.#numberOf(table));
  }

  /** Wants rows at `stage`, unless they have a mark at a stage from `first` to that one. */
  #want(table: Table, [first, stage]: [number, number], select: string, ...values: number[]): void {
    const tbl = this.#numberOf(table);
    const isNew = `NOT EXISTS (SELECT 1 FROM ${this.name} AS old WHERE old.id = x.id AND old.stage BETWEEN ${first} AND ${stage})`;
    const rows = `SELECT ${tbl}, id, ${stage}, step, source, origin FROM (${select}) AS x WHERE ${isNew}`;
    if (this.#store.db.run(`INSERT OR IGNORE INTO ${this.#wanted} ${rows}`, ...values) > 0) this.pending.add(table);
  }

  /** SQL for the marks that a step starts from: the `key` that it joins on, and the id that the org is `asked` about. */
  #sources({ direction, relationship, from, stages: [first, last] }: Step): string {
    const tables = from.map((table) => this.#numberOf(table)).join();
    const scope = `m.tbl IN (${tables}) AND m.n > ? AND m.n <= ? AND m.stage BETWEEN ${first} AND ${last}`;
    const [table] = from;
    if (direction === 'down' || !table) return `SELECT n, id AS key, id AS asked FROM ${this.name} AS m WHERE ${scope}`;
    const [asked, ...same] = (relationship ? [relationship.field.name] : companionKey(table)).map((c) => `r."${c}"`);
    const key = [asked, ...same.map((column) => `ifnull(${column}, '')`)].join(' || ');
    const rows = `${this.name} AS m CROSS JOIN ${this.#store.nameOf(table)} AS r ON r.id = m.id`;
    return `SELECT m.n, ${key} AS key, ${asked} AS asked FROM ${rows} WHERE ${scope}`;
  }

  #numberOf(table: Table): number {
    return this.#store.bound.tables.indexOf(table);
  }
}
