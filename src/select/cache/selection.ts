import type { Database } from '../../core/database.ts';
import { companionKey, idPrefixIn, type SourceObject } from '../plan/boundSet.ts';
import type { TraversalStep } from '../plan/traversalPlan.ts';
import type { ChildLinks } from './childLinks.ts';
import type { IdList } from './idList.ts';
import { SetStore, type SetTables } from './setTables.ts';

/** One time that a record was selected. A record can be selected in several passes. */
type Arrival = {
  /** Counts the arrivals of the set, in their order. */
  n: number;
  object: number;
  id: string;
  /** The step that brought the record, and the arrival that the step came from. Both are null for a starting record. */
  step: number | null;
  previous: number | null;
  startingPoint: number | null;
};

/** The arrivals with `after < n <= upTo`. */
export type ArrivalRange = { after: number; upTo: number };

/** The most ids that one read is given, and so holds in memory. */
const MAX_IDS = 50_000;
/** In place of the pass of a record that is only fetched ahead. */
const NO_PASS = -1;

/**
 * Which records are in the subset, and how each got there. A record is first queued in `toFetch`, and becomes selected
 * once the record store has it. The tables are temporary: a resumed run selects again from the cache, without the org.
 */
export class Selection extends SetStore {
  /** The objects that may have queued records. */
  readonly queuedObjects = new Set<SourceObject>();

  constructor(db: Database, tables: SetTables) {
    super(db, tables);
    const columns = 'object INTEGER, id TEXT, pass INTEGER, step INTEGER, previous INTEGER, startingPoint INTEGER';
    db.exec(`
      CREATE TEMP TABLE ${tables.selected} (n INTEGER PRIMARY KEY, ${columns}, UNIQUE (id, pass));
      CREATE INDEX ${tables.selected}_byObject ON ${tables.selected} (object);
      CREATE TEMP TABLE ${tables.toFetch} (${columns}, PRIMARY KEY (object, id, pass)) WITHOUT ROWID`);
  }

  /** Whether all records that are read of the object are selected, with no arrivals, because no step touches it. */
  isWhole(object: SourceObject): boolean {
    return this.tables.isWhole(object);
  }

  get lastArrival(): number {
    return this.db.number(`SELECT max(n) FROM ${this.tables.selected}`);
  }

  /** The next arrivals, no more than one read can be given. */
  rangeAfter(after: number): ArrivalRange {
    return { after, upTo: Math.min(this.lastArrival, after + MAX_IDS) };
  }

  /** Forgets every arrival after this one, and the queue. */
  rewind(lastArrival = 0): void {
    this.db.run(`DELETE FROM ${this.tables.selected} WHERE n > ?`, lastArrival);
    this.db.run(`DELETE FROM ${this.tables.toFetch}`);
    this.queuedObjects.clear();
  }

  /** Queues the first `count` ids of a list. */
  queueStartingRecords(object: SourceObject, list: IdList, count: number, pass: number, startingPoint: number): void {
    const records = `SELECT id, NULL AS step, NULL AS previous, ? AS startingPoint FROM (${this.#firstIds(list, count)})`;
    this.#queue(object, { firstPass: pass, pass }, records, startingPoint);
  }

  /** Queues the records that a step reaches from some arrivals. `links` are for a step that does not follow a lookup up. */
  queueAlong(step: TraversalStep, { after, upTo }: ArrivalRange, links?: ChildLinks): void {
    // A parent that came down in this phase has its own parents followed already, so it need not arrive again.
    const passes = { firstPass: step.direction === 'up' ? step.firstPass : step.pass, pass: step.pass };
    for (const object of step.into) {
      const records = `SELECT id, ? AS step, n AS previous, NULL AS startingPoint FROM (${this.#reached(step, object, links)})`;
      this.#queue(object, passes, records, step.index, after, upTo);
    }
  }

  /** Has records fetched that steps are going to reach. They are selected only when a step does. */
  fetchAhead(object: SourceObject, ids: string[], step?: TraversalStep): void {
    const sql = `INSERT OR IGNORE INTO ${this.tables.toFetch} (object, id, pass, step) SELECT ?, value, ${NO_PASS}, ? FROM json_each(?)`;
    const added = this.db.run(sql, this.tables.numberOf(object), step?.index, ids);
    if (added > 0) this.queuedObjects.add(object);
  }

  /** Selects the queued records that the record store has, and says whether there were any. */
  selectStored(object: SourceObject): boolean {
    const { selected, toFetch, rejected } = this.tables;
    const number = this.tables.numberOf(object);
    const isStored = `EXISTS (SELECT 1 FROM ${this.tables.records(object)} AS r WHERE r.id = queued.id)`;
    const isRejected = `EXISTS (SELECT 1 FROM ${rejected} AS rejection WHERE rejection.id = queued.id)`;
    const ready = `SELECT NULL, * FROM ${toFetch} AS queued WHERE object = ? AND pass <> ${NO_PASS} AND ${isStored} AND NOT ${isRejected}`;
    const arrivals = this.db.run(`INSERT OR IGNORE INTO ${selected} ${ready}`, number);
    this.db.run(`DELETE FROM ${toFetch} AS queued WHERE object = ? AND (${isStored} OR ${isRejected})`, number);
    return arrivals > 0;
  }

  /** The next queued records, each with the step that wants it. */
  queued(object: SourceObject): Array<Pick<Arrival, 'id' | 'step'>> {
    const sql = `SELECT id, step FROM ${this.tables.toFetch} WHERE object = ? GROUP BY id LIMIT ${MAX_IDS}`;
    return this.db.all(sql, this.tables.numberOf(object));
  }

  /** For each object with queued records, by its number, the passes that they are queued for. */
  queuedPasses(): Array<{ object: number; pass: number }> {
    return this.db.all(`SELECT DISTINCT object, pass FROM ${this.tables.toFetch} WHERE pass <> ${NO_PASS}`);
  }

  /** Adds all queued ids to `list`. */
  listQueued(list: IdList, object: SourceObject): void {
    const { lists, toFetch } = this.tables;
    const sql = `INSERT OR IGNORE INTO ${lists} (query, id) SELECT ?, id FROM ${toFetch} WHERE object = ?`;
    this.db.run(sql, list.queryId, this.tables.numberOf(object));
  }

  /** The parents among some arrivals whose children the source has not been asked for. */
  parentsToAsk(step: TraversalStep, { after, upTo }: ArrivalRange, links: ChildLinks): string[] {
    const asked = `SELECT 1 FROM ${this.tables.parentsAsked} AS asked WHERE asked.query = ${links.queryId} AND asked.parent = s.parent`;
    const sql = `SELECT DISTINCT parent FROM (${this.#startsOf(step)}) AS s WHERE parent IS NOT NULL AND NOT EXISTS (${asked})`;
    return this.db.column(sql, after, upTo);
  }

  /** How many of a list's first `count` ids are selected. */
  countSelected(list: IdList, count: number): number {
    const isSelected = this.tables.isSelected('first.id');
    return this.db.number(`SELECT count(*) FROM (${this.#firstIds(list, count)}) AS first WHERE ${isSelected}`);
  }

  /** How many selected records of an object a step reaches, whether or not it was the first to. */
  countReached(step: TraversalStep, object: SourceObject, links?: ChildLinks): number {
    const ids = `SELECT DISTINCT id FROM (${this.#reached(step, object, links)})`;
    const sql = `SELECT count(*) FROM (${ids}) AS reached WHERE ${this.tables.isSelected('reached.id')}`;
    return this.db.number(sql, 0, this.lastArrival);
  }

  /** How many records each step was the first to bring. */
  countFirstArrivals(): Array<{ step: number; records: number }> {
    const firstArrivals = `SELECT step, min(n) FROM ${this.tables.selected} GROUP BY id`;
    return this.db.all(`SELECT step, count(*) AS records FROM (${firstArrivals}) WHERE step IS NOT NULL GROUP BY step`);
  }

  /** The arrivals that lead from a starting record to this one. Empty if the record has none. */
  chainTo(id: string): Arrival[] {
    const { selected } = this.tables;
    const sql = `WITH RECURSIVE chain AS (
        SELECT * FROM ${selected} WHERE n = (SELECT min(n) FROM ${selected} WHERE id = ?)
        UNION ALL SELECT earlier.* FROM chain JOIN ${selected} AS earlier ON earlier.n = chain.previous)
      SELECT * FROM chain ORDER BY n`;
    return this.db.all(sql, id);
  }

  #firstIds({ queryId }: IdList, count: number): string {
    const limit = count === Infinity ? '' : `LIMIT ${count}`;
    return `SELECT id FROM ${this.tables.lists} WHERE query = ${queryId} ORDER BY n ${limit}`;
  }

  /** Queues records for `pass`, unless they have arrived in a pass from `firstPass` to that one. */
  #queue(
    object: SourceObject,
    { firstPass, pass }: Pick<TraversalStep, 'firstPass' | 'pass'>,
    records: string,
    ...values: number[]
  ): void {
    const { selected, toFetch } = this.tables;
    const earlier = `SELECT 1 FROM ${selected} AS old WHERE old.id = wanted.id AND old.pass BETWEEN ${firstPass} AND ${pass}`;
    const sql = `INSERT OR IGNORE INTO ${toFetch}
      SELECT ${this.tables.numberOf(object)}, id, ${pass}, step, previous, startingPoint
      FROM (${records}) AS wanted WHERE NOT EXISTS (${earlier})`;
    if (this.db.run(sql, ...values) > 0) this.queuedObjects.add(object);
  }

  /** A query for each `id` of an object that a step reaches, with the arrival `n` that it comes from. Takes a range. */
  #reached(step: TraversalStep, object: SourceObject, links?: ChildLinks): string {
    const starts = this.#startsOf(step);
    if (links) {
      // CROSS JOIN makes SQLite go from the few new arrivals to their links, and not the other way.
      return `SELECT link.child AS id, s.n FROM (${starts}) AS s
        CROSS JOIN ${this.tables.childLinks} AS link ON link.query = ${links.queryId} AND link.parent = s.key`;
    }
    const prefix = step.relationship ? idPrefixIn(step.relationship.field, object.describe) : '';
    return `SELECT key AS id, n FROM (${starts}) WHERE substr(key, 1, ${prefix.length}) = '${prefix}'`;
  }

  /**
   * A query for the arrivals that a step starts from. Takes a range. `parent` is the id that the source is asked about,
   * and `key` is what links are filed under. They differ only for a companion: a product's id, and that with a currency.
   */
  #startsOf({ direction, relationship, from, firstPass, pass }: TraversalStep): string {
    const { selected } = this.tables;
    const objects = from.map((object) => this.tables.numberOf(object)).join();
    const inScope = `a.object IN (${objects}) AND a.n > ? AND a.n <= ? AND a.pass BETWEEN ${firstPass} AND ${pass}`;
    if (direction === 'down') return `SELECT n, id AS key, id AS parent FROM ${selected} AS a WHERE ${inScope}`;
    const child = from[0]!;
    const [lookup, ...others] = relationship ? [relationship.field.name] : companionKey(child);
    const key = [`r."${lookup}"`, ...others.map((column) => `ifnull(r."${column}", '')`)].join(' || ');
    return `SELECT a.n, ${key} AS key, r."${lookup}" AS parent
      FROM ${selected} AS a CROSS JOIN ${this.tables.records(child)} AS r ON r.id = a.id WHERE ${inScope}`;
  }
}
