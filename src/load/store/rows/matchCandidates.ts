import { Store } from '../../../core/database.ts';
import type { RecordId } from '../../model/recordId.ts';
import { isWritten, type Table } from '../../model/table.ts';

// A column with no type holds a `RecordId`: text for a real id, and a number for a placeholder.
const SCHEMA = `
  CREATE TABLE candidates (search INT, rank INT, n INT, id, key TEXT, isDoubtful INT, PRIMARY KEY (search, rank, n, id)) WITHOUT ROWID;
  CREATE TABLE contested (n INT, id, key TEXT, isDoubtful INT, choices INT, rivals INT, choice INT, rival INT);`;

/** More candidates than these would not make a key any more ambiguous. */
const MAX_CANDIDATES = 4;

/** Whether no row of the table ?1 has matched the record `c.id`. The `+` keeps SQLite on the index of ids. */
const IS_FREE = `NOT EXISTS (SELECT 1 FROM rows o WHERE o.target = c.id AND +o.tableId = ?1)
  AND NOT EXISTS (SELECT 1 FROM rows o WHERE o.placeholder = c.id AND +o.tableId = ?1)`;

/** One search for the records of one table's rows. */
export type Search = { id: number; table: Table };

/** How a record was found. A lower `rank` is a better candidate. A doubtful one has the key, but contradicts the row. */
export type Finding = { key: string; rank: number; isDoubtful?: boolean };

/** The records that a search has found for each row, until each row is given one of them. */
export class MatchCandidates extends Store {
  static override readonly schema = SCHEMA;
  #searches = 0;

  beginSearch(table: Table): Search {
    return { id: ++this.#searches, table };
  }

  /** Returns false if the record is taken, or the row has enough candidates. */
  add(search: Search, n: number, id: RecordId, { key, rank, isDoubtful = false }: Finding): boolean {
    const added = this.db.run(
      `INSERT OR IGNORE INTO candidates SELECT ?2, ?3, ?4, c.id, ?6, ?7 FROM (SELECT ?5 AS id) c
       WHERE ${IS_FREE} AND (SELECT count(*) FROM candidates WHERE search = ?2 AND rank = ?3 AND n = ?4) < ${MAX_CANDIDATES}`,
      exclusiveTo(search),
      search.id,
      rank,
      n,
      id,
      key,
      isDoubtful,
    );
    return added > 0;
  }

  /**
   * Gives each row its best candidate, and returns how many got one. A row with two equally good candidates is marked
   * ambiguous, and so are two written rows that want the same record. `anyWillDo` pairs them off instead. A row
   * with a doubtful candidate is marked ambiguous too, so that matching by values decides.
   */
  assign(search: Search, { round = 0, anyWillDo = false } = {}): number {
    const ranks = this.db.all<{ rank: number }>(
      'SELECT DISTINCT rank FROM candidates WHERE search = ? ORDER BY 1',
      search.id,
    );
    let matched = 0;
    for (const { rank } of ranks) {
      // A parent that is only linked to may try its next key, although a better one was ambiguous.
      this.db.run(
        `INSERT INTO contested SELECT c.n, c.id, c.key, c.isDoubtful, count(*) OVER (PARTITION BY c.n), count(*) OVER (PARTITION BY c.id),
           row_number() OVER (PARTITION BY c.n ORDER BY c.id), row_number() OVER (PARTITION BY c.id ORDER BY c.n)
         FROM candidates c JOIN rows r ON r.n = c.n
         WHERE c.search = ?2 AND c.rank = ?3 AND r.target IS NULL AND r.placeholder IS NULL
           AND (?1 IS NULL OR r.ambiguous IS NULL AND ${IS_FREE})`,
        exclusiveTo(search),
        search.id,
        rank,
      );
      matched += this.db.run(
        `UPDATE rows SET target = iif(typeof(c.id) = 'text', c.id, NULL), placeholder = iif(typeof(c.id) = 'text', NULL, c.id),
           round = ?2, ambiguous = NULL
         FROM contested c WHERE c.n = rows.n AND NOT c.isDoubtful AND iif(?3, choice = rival, choices = 1 AND (?1 IS NULL OR rivals = 1))`,
        exclusiveTo(search),
        round,
        anyWillDo,
      );
      if (!anyWillDo) {
        this.db.run(
          'UPDATE rows SET ambiguous = c.key FROM contested c WHERE c.n = rows.n AND target IS NULL AND placeholder IS NULL',
        );
      }
      this.db.run('DELETE FROM contested');
    }
    this.db.run('DELETE FROM candidates WHERE search = ?', search.id);
    return matched;
  }
}

/** Each written row needs a record of its own. Rows that are only linked to may share one, which null stands for. */
const exclusiveTo = ({ table }: Search): number | null => (isWritten(table) ? table.id : null);
