import { chunks, PAGE_ROWS } from '../../core/chunks.ts';
import type { Database } from '../../core/database.ts';
import type { Checkpoint } from '../../org/reader.ts';
import type { ChildLinks } from './childLinks.ts';
import { SetStore, type SetTables } from './setTables.ts';

/** Distinct record ids on disk, which remember the order that they were added in. */
export class IdList extends SetStore implements Iterable<string> {
  readonly queryId: number;

  constructor(db: Database, tables: SetTables, queryId: number) {
    super(db, tables);
    this.queryId = queryId;
  }

  get length(): number {
    return this.db.number(`SELECT count(*) FROM ${this.tables.lists} WHERE query = ?`, this.queryId);
  }

  /** How many of the query's first ids the list is known to have. Infinity when it has them all. */
  get knownIds(): number {
    return this.db.number(`SELECT known FROM ${this.tables.queries} WHERE query = ?`, this.queryId);
  }

  get isComplete(): boolean {
    return this.knownIds === Infinity;
  }

  markKnown(count: number): void {
    this.db.run(`UPDATE ${this.tables.queries} SET known = ? WHERE query = ?`, count, this.queryId);
  }

  markComplete(): void {
    this.markKnown(Infinity);
  }

  /** Where the read that fills this list keeps its place. */
  get checkpoint(): Checkpoint {
    const { queries } = this.tables;
    const select = `SELECT checkpoint FROM ${queries} WHERE query = ? AND checkpoint IS NOT NULL`;
    return {
      load: () => this.db.value(select, this.queryId),
      save: (note) => this.db.run(`UPDATE ${queries} SET checkpoint = ? WHERE query = ?`, note, this.queryId),
    };
  }

  has(id: string): boolean {
    return this.db.has(`SELECT 1 FROM ${this.tables.lists} WHERE query = ? AND id = ?`, this.queryId, id);
  }

  /** In the order that they were added in. */
  first(count: number): string[] {
    const sql = `SELECT id FROM ${this.tables.lists} WHERE query = ? ORDER BY n LIMIT ?`;
    return this.db.column(sql, this.queryId, count);
  }

  /** Adds the ids that the list lacks, and returns how many those were. */
  append(ids: Iterable<string>): number {
    const sql = `INSERT OR IGNORE INTO ${this.tables.lists} (query, id) SELECT ?, value FROM json_each(?)`;
    return chunks(ids, PAGE_ROWS).reduce((added, page) => added + this.db.run(sql, this.queryId, page), 0);
  }

  /** Adds another list's ids: in the order that they have in `order`, if that is given, and otherwise by id. */
  appendSorted(other: IdList, order?: IdList): void {
    const { lists } = this.tables;
    const position = `SELECT n FROM ${lists} AS sorted WHERE sorted.query = ?3 AND sorted.id = other.id`;
    const ids = `SELECT ?1, id FROM ${lists} AS other WHERE query = ?2 ORDER BY (${position}), id`;
    this.db.run(`INSERT INTO ${lists} (query, id) ${ids}`, this.queryId, other.queryId, order?.queryId);
  }

  /** Keeps only the ids that `links` joins to an id of `others`. `role` is the side that this list's ids are on. */
  keepLinked(links: ChildLinks, role: 'parent' | 'child', others: IdList): void {
    const { lists, childLinks } = this.tables;
    const otherRole = role === 'parent' ? 'child' : 'parent';
    const linked = `SELECT link.${role} FROM ${childLinks} AS link
      CROSS JOIN ${lists} AS other ON other.query = ?3 AND other.id = link.${otherRole} WHERE link.query = ?2`;
    const sql = `DELETE FROM ${lists} WHERE query = ?1 AND id NOT IN (${linked})`;
    this.db.run(sql, this.queryId, links.queryId, others.queryId);
  }

  clear(): void {
    this.db.run(`DELETE FROM ${this.tables.lists} WHERE query = ?`, this.queryId);
    this.markKnown(0);
  }

  /** In id order. It reads a page at a time, so the database may be written meanwhile. */
  *[Symbol.iterator](): Generator<string> {
    const sql = `SELECT id FROM ${this.tables.lists} WHERE query = ? AND id > ? ORDER BY id LIMIT ${PAGE_ROWS}`;
    let after: string | undefined = '';
    while (after !== undefined) {
      const page: string[] = this.db.column(sql, this.queryId, after);
      yield* page;
      after = page.at(-1);
    }
  }
}
