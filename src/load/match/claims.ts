import type { Row } from '../../core/row.ts';
import type { Stage } from '../store/stage.ts';
import { isWritten, type Table } from '../model/table.ts';
import type { Foresight } from './foresight.ts';

let searches = 0;

/** More candidates than these would not make a key any more ambiguous. */
const ENOUGH = 4;

/** Takes the records that a search by key finds for each row. */
export type CandidateSink = Pick<Claims, 'foresight' | 'offer'>;

/** The target rows that one search turned up for a table's rows, and who gets which. */
export class Claims {
  readonly foresight: Foresight;
  readonly #stage: Stage;
  readonly #table: Table;
  readonly #search = ++searches;

  constructor(stage: Stage, table: Table, foresight: Foresight) {
    this.foresight = foresight;
    this.#stage = stage;
    this.#table = table;
  }

  /** `rank` orders a row's candidates: by key, then by how exactly the key fits. A row that will be deleted first is none. */
  offer(n: number, record: Row, key: string, [priority, fit]: [number, number]): void {
    const { db } = this.#stage;
    const offered = db.run(
      `INSERT OR IGNORE INTO candidates SELECT ?1, ?2, ?3, ?4, ?5
       WHERE NOT EXISTS (SELECT 1 FROM doomed WHERE id = ?4 AND step < ?6) AND ${this.#unclaimed('?4')}
         AND (SELECT count(*) FROM candidates WHERE search = ?1 AND rank = ?2 AND n = ?3) < ${ENOUGH}`,
      this.#search,
      priority * 3 + fit,
      n,
      record.Id!,
      key,
      this.foresight.goneBefore,
    );
    if (offered) this.#stage.found.save(this.#table, record);
  }

  /**
   * Gives each row its best candidate, and returns how many got one. A row with two, or one that two written rows
   * want, is marked ambiguous; `anyWillDo` pairs them off instead.
   */
  settle({ round = 0, anyWillDo = false } = {}): number {
    const { db } = this.#stage;
    const ranks = db.all<{ rank: number }>(
      'SELECT DISTINCT rank FROM candidates WHERE search = ? ORDER BY 1',
      this.#search,
    );
    const open = `SELECT c.n, c.target, c.key, count(*) OVER (PARTITION BY c.n) AS choices, count(*) OVER (PARTITION BY c.target) AS rivals,
        row_number() OVER (PARTITION BY c.n ORDER BY c.target) AS choice, row_number() OVER (PARTITION BY c.target ORDER BY c.n) AS rival
      FROM candidates c JOIN rows r ON r.n = c.n
      WHERE c.search = ?1 AND c.rank = ?2 AND r.target IS NULL AND ${this.#unclaimed('c.target')}
        AND (r.ambiguous IS NULL OR ${!isWritten(this.#table)})`;
    const clear = anyWillDo ? 'choice = rival' : isWritten(this.#table) ? 'choices = 1 AND rivals = 1' : 'choices = 1';
    let matched = 0;
    for (const { rank } of ranks) {
      db.run(`CREATE TEMP TABLE open AS ${open}`, this.#search, rank);
      matched += db.run(
        `UPDATE rows SET target = open.target, round = ?, ambiguous = NULL FROM open WHERE open.n = rows.n AND ${clear}`,
        round,
      );
      if (!anyWillDo)
        db.run('UPDATE rows SET ambiguous = open.key FROM open WHERE open.n = rows.n AND rows.target IS NULL');
      db.exec('DROP TABLE open');
    }
    db.run('DELETE FROM candidates WHERE search = ?', this.#search);
    return matched;
  }

  #unclaimed(target: string): string {
    const { id } = this.#table;
    return isWritten(this.#table)
      ? `NOT EXISTS (SELECT 1 FROM rows o WHERE o.target = ${target} AND +o.tableId = ${id})`
      : 'true';
  }
}
