import { cached } from '../../core/cached.ts';
import type { Database } from '../../core/database.ts';
import { rowMaker, type Row } from '../../core/row.ts';
import { storageBytes } from '../../schema/rules.ts';
import { linkColumns, type SourceObject } from '../plan/boundSet.ts';
import { emptyDerivedColumns, lookupPathsOf } from '../plan/derivedColumns.ts';
import { withPlainIds } from '../plan/idLookups.ts';
import type { IdList } from './idList.ts';
import type { Rejections } from './rejections.ts';
import { SetStore, type SetTables } from './setTables.ts';

export type RecordTotals = { records: number; bytes: number };

/** A record as its table holds it: the columns for the file as a JSON array, and each link column by its name. */
type StoredRecord = Row & { _data: string };

/**
 * Every record that was read, in one table for each object. Some may not be selected in the end, under `exclude` or
 * `--fit`. Unless its name says otherwise, a method sees only the selected ones.
 */
export class RecordStore extends SetStore {
  readonly #rejections: Rejections;
  readonly #keyFinders = new Map<SourceObject, (id: string) => Row | undefined>();

  constructor(db: Database, tables: SetTables, objects: SourceObject[], rejections: Rejections) {
    super(db, tables);
    this.#rejections = rejections;
    for (const object of objects) {
      const links = linkColumns(object).map((column) => `"${column}" TEXT`);
      const columns = ['id TEXT NOT NULL UNIQUE', '_bytes INTEGER', ...links, '_data TEXT'];
      db.exec(`CREATE TABLE IF NOT EXISTS ${tables.records(object)} (${columns.join()})`);
    }
  }

  /** Stores the records' `columns` as `transform` gives them. Returns the totals of those that were new. */
  add(object: SourceObject, records: Row[], columns: string[], transform: (record: Row) => Row): RecordTotals {
    const links = linkColumns(object);
    const sql = `INSERT OR IGNORE INTO ${this.tables.records(object)} VALUES (?, ?, ${'?, '.repeat(links.length)}?)`;
    const added = { records: 0, bytes: 0 };
    for (const record of records) {
      // `transform` may change the record in place, so what selection needs is taken first.
      const id = record.Id ?? null;
      const bytes = storageBytes(object.name, record);
      const plain = withPlainIds(object, record);
      const linkValues = links.map((column) => plain[column] ?? null);
      const transformed = transform(record);
      const data = JSON.stringify(columns.map((column) => transformed[column]));
      if (this.db.run(sql, id, bytes, ...linkValues, data) === 0) continue;
      added.records++;
      added.bytes += bytes;
    }
    return added;
  }

  countStored(object: SourceObject): number {
    return this.db.number(`SELECT count(*) FROM ${this.tables.records(object)}`);
  }

  totals(object: SourceObject): RecordTotals {
    const sql = `SELECT count(*) AS records, total(_bytes) AS bytes FROM ${this.tables.selectedRecords(object)}`;
    return this.db.get<RecordTotals>(sql)!;
  }

  has(object: SourceObject, id: string): boolean {
    return this.db.has(`SELECT 1 FROM ${this.tables.selectedRecords(object)} AND id = ?`, id);
  }

  ids(object: SourceObject): Iterable<string> {
    const sql = `SELECT r.rowid AS n, r.id FROM ${this.tables.selectedRecords(object)}`;
    return this.db.pagedIds(sql);
  }

  /** In Id order, each with all of the object's columns. A column that shows an excluded record is empty. */
  *all(object: SourceObject): Generator<Row> {
    const decode = this.#decoder(object, object.columns);
    // The plus makes SQLite sort. Going by the index would read a page from disk for each record that came out of order.
    const sql = `SELECT ${selectList(object, '_data')} FROM ${this.tables.selectedRecords(object)} ORDER BY +id`;
    for (const stored of this.db.iterate<StoredRecord>(sql)) yield decode(stored);
  }

  /** A record's Id and key. */
  keyOf(object: SourceObject, id: string): Row | undefined {
    return cached(this.#keyFinders, object, () => this.#keyFinder(object))(id);
  }

  /** The first three characters of the ids in a lookup, which tell the parents' objects. */
  parentPrefixes(child: SourceObject, lookup: string): string[] {
    const sql = `SELECT DISTINCT substr(r."${lookup}", 1, 3) AS prefix
      FROM ${this.tables.selectedRecords(child)} AND r."${lookup}" IS NOT NULL`;
    return this.db.column(sql);
  }

  /** Adds to `list` the ids in a lookup that begin with `prefix`, and whose records are neither selected nor left out. */
  listOutsideParents(list: IdList, child: SourceObject, lookup: string, prefix = ''): void {
    const sql = `INSERT OR IGNORE INTO ${this.tables.lists} (query, id) SELECT ?, id FROM (${this.#outsideParents(child, lookup)})`;
    this.db.run(sql, list.queryId, `${prefix}*`);
  }

  /** Whether `listOutsideParents` would find any. */
  hasOutsideParents(child: SourceObject, lookup: string, prefix: string): boolean {
    return this.db.has(this.#outsideParents(child, lookup), `${prefix}*`);
  }

  /** Counts the children whose lookup points at one of the parents, and names one of those parents. */
  countChildren(child: SourceObject, lookup: string, parents: IdList): { children: number; parentId: string | null } {
    const sql = `SELECT count(*) AS children, min(r."${lookup}") AS parentId FROM ${this.tables.selectedRecords(child)}
      AND r."${lookup}" IN (SELECT id FROM ${this.tables.lists} WHERE query = ?)`;
    return this.db.get(sql, parents.queryId)!;
  }

  countChildrenOfLeftOut(child: SourceObject, lookup: string): number {
    const tables = this.tables;
    return this.db.number(
      `SELECT count(*) FROM ${tables.selectedRecords(child)} AND ${tables.isLeftOut(`r."${lookup}"`)}`,
    );
  }

  #keyFinder(object: SourceObject): (id: string) => Row | undefined {
    const columns = ['Id', ...object.key];
    const cells = columns.map((column) => `(_data -> ${object.columns.indexOf(column)})`);
    const key = `'[' || ${cells.join(" || ',' || ")} || ']'`;
    // An index of the keys is small enough to stay in memory, where whole records are not.
    const table = this.tables.records(object);
    this.db.exec(`CREATE INDEX IF NOT EXISTS ${table}_keys ON ${table} (id, ${key})`);
    // Without the plus, SQLite plans this query again for each id.
    const sql = `SELECT ${selectList(object, key)} FROM ${this.tables.selectedRecords(object, `${table}_keys`)} AND id = +?`;
    const decode = this.#decoder(object, columns);
    return (id) => {
      const stored = this.db.get<StoredRecord>(sql, id);
      return stored && decode(stored);
    };
  }

  #outsideParents(child: SourceObject, lookup: string): string {
    const tables = this.tables;
    const parents = `SELECT DISTINCT r."${lookup}" AS id FROM ${tables.selectedRecords(child)} AND r."${lookup}" GLOB ?`;
    return `SELECT id FROM (${parents}) AS parent WHERE NOT ${tables.isSelected('parent.id')} AND NOT ${tables.isLeftOut('parent.id')}`;
  }

  #decoder({ derivedColumns }: SourceObject, columns: string[]): (stored: StoredRecord) => Row {
    const toRow = rowMaker(columns);
    return (stored) => {
      const cells = JSON.parse(stored._data) as Array<string | null>;
      const record = toRow((index) => cells[index]);
      return derivedColumns ? emptyDerivedColumns(record, derivedColumns, stored, this.#rejections.isLeftOut) : record;
    };
  }
}

const selectList = ({ derivedColumns = [] }: SourceObject, data: string): string =>
  [`${data} AS _data`, ...lookupPathsOf(derivedColumns).map((path) => `"${path}"`)].join();
