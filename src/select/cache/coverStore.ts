import { PAGE_ROWS } from '../../core/chunks.ts';
import { ScratchStore } from '../../core/database.ts';

// `reached` has the records that a walk has come to at one level, each with the `origin` that it came from and the ids
// on the way. `links` has a level's lookups, in the order that they were read.
// CROSS JOIN fixes the order of a join, so that SQLite searches the second table by its primary key.
const SCHEMA = `
  CREATE TABLE reached (level INT, id TEXT, origin TEXT, chain TEXT, sortKey TEXT, PRIMARY KEY (level, id, origin)) WITHOUT ROWID;
  CREATE TABLE links (n INTEGER PRIMARY KEY, level INT, near TEXT, far TEXT, UNIQUE (level, near, far));
  CREATE TABLE recordValues (level INT, id TEXT, value TEXT, PRIMARY KEY (level, id, value)) WITHOUT ROWID`;

/** The records that a walk along a route has come to. */
export type Level = number;

/**
 * Scratch space for the walks of `cover`, which may pass millions of records. It is apart from an export's workspace,
 * because the values in it are not masked.
 */
export class CoverStore extends ScratchStore {
  static override readonly schema = SCHEMA;
  #lastLevel = 0;

  newLevel(): Level {
    return ++this.#lastLevel;
  }

  /** Starts a walk at a record. */
  addStart(level: Level, id: string, origin: string): void {
    this.db.run("INSERT OR IGNORE INTO reached VALUES (?1, ?2, ?3, ?2, '')", level, id, origin);
  }

  /** `near` is a record of the level before, and `far` one of this level. */
  addLink(level: Level, near: string, far: string): void {
    this.db.run('INSERT OR IGNORE INTO links (level, near, far) VALUES (?, ?, ?)', level, near, far);
  }

  /** Fills a level by its links. Its records sort by id or, with `keepsOrder`, as their links were added. */
  followLinks(from: Level, to: Level, keepsOrder: boolean): void {
    this.db.run(
      `INSERT OR IGNORE INTO reached
       SELECT ?2, far, origin, chain || ',' || far, sortKey || format('%09d', place * ?3) || far AS key
       FROM (SELECT near, far, row_number() OVER (PARTITION BY near ORDER BY n) AS place FROM links WHERE level = ?2)
       CROSS JOIN reached ON level = ?1 AND id = near ORDER BY key`,
      from,
      to,
      keepsOrder,
    );
  }

  remove(level: Level, id: string): void {
    this.db.run('DELETE FROM reached WHERE level = ? AND id = ?', level, id);
  }

  addValue(level: Level, id: string, value: string): void {
    this.db.run('INSERT OR IGNORE INTO recordValues VALUES (?, ?, ?)', level, id, value);
  }

  countIds(level: Level): number {
    return this.db.number('SELECT count(DISTINCT id) FROM reached WHERE level = ?', level);
  }

  /** It reads a page at a time, so the store may be written meanwhile. */
  *ids(level: Level): Generator<string> {
    const sql = 'SELECT DISTINCT id FROM reached WHERE level = ? AND id > ? ORDER BY id LIMIT ?';
    let page = this.db.column(sql, level, '', PAGE_ROWS);
    while (page.length > 0) {
      yield* page;
      page = this.db.column(sql, level, page.at(-1), PAGE_ROWS);
    }
  }

  /** For each origin and value, the ids on the way to the first record that has the value, with commas between them. */
  firstChains(level: Level): Iterable<{ origin: string; value: string; chain: string }> {
    return this.db.iterate(
      `SELECT origin, value, chain, min(sortKey) FROM reached CROSS JOIN recordValues USING (level, id)
       WHERE level = ? GROUP BY origin, value ORDER BY origin, value`,
      level,
    );
  }

  /** The lowest `count` ids of each origin. */
  firstIdsByOrigin(level: Level, count: number): Iterable<{ origin: string; id: string }> {
    return this.db.iterate(
      `SELECT origin, id FROM (SELECT *, row_number() OVER (PARTITION BY origin ORDER BY id) AS place FROM reached WHERE level = ?)
       WHERE place <= ?`,
      level,
      count,
    );
  }
}
