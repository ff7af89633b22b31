import { byRank } from '../../schema/rank.ts';
import { bundle } from '../../core/messages.ts';
import { chunks } from '../../core/chunks.ts';
import type { RowError } from '../../org/writer.ts';
import { PAGE_ROWS } from '../../core/database.ts';
import { idsOf, PENDING_PARENT, type Action, type Stage } from '../store/stage.ts';
import type { Table } from '../model/table.ts';

const messages = bundle('load.write');

const SENT_ACTIONS = ['insert', 'adopt', 'update'] as const;

/** The rows of one table that need the same action. */
export type Lane = {
  id: number;
  table: Table;
  action: (typeof SENT_ACTIONS)[number];
  total: number;
  /** Rows that wait for a parent, and rows that can go. */
  waiting: number;
  ready: number;
  /** The lookup whose parent a write locks. */
  lockField: string;
  /** The parents whose children are in flight. */
  locked: Set<number>;
};

type Waiter = { n: number; tableId: number; action: Action; waiting: number };

const laneId = (tableId: number, action: Action): number =>
  tableId * SENT_ACTIONS.length + SENT_ACTIONS.indexOf(action as Lane['action']);

/** Keeps each row back until its parents exist, and hands out rows so that one parent's children travel together. */
export class Queue {
  readonly #stage: Stage;
  readonly #lanes = new Map<number, Lane>();

  constructor(stage: Stage, tables: Table[]) {
    this.#stage = stage;
    const toSend = `tableId IN ${idsOf(tables)} AND action IN ('insert', 'adopt', 'update')`;
    stage.db.run(
      `UPDATE rows SET waiting = (SELECT count(*) FROM links l JOIN rows p ON p.n = l.parent
         WHERE l.child = rows.n AND l.state IS NULL AND ${PENDING_PARENT}) WHERE ${toSend}`,
    );
    const groups = stage.db.all<{ tableId: number; action: Lane['action']; total: number; ready: number }>(
      `SELECT tableId, action, count(*) AS total, sum(waiting = 0) AS ready FROM rows WHERE ${toSend} GROUP BY 1, 2`,
    );
    for (const { tableId, action, total, ready } of groups) {
      const lane = Object.assign(this.lane(stage.tables[tableId]!, action), { total, ready, waiting: total - ready });
      const enqueue = `INSERT INTO queue SELECT ?1, ${LOCK}, n FROM rows WHERE tableId = ?3 AND action = ?4 AND waiting = 0`;
      stage.db.run(enqueue, lane.id, lane.lockField, tableId, action);
    }
  }

  get lanes(): Lane[] {
    return [...this.#lanes.values()];
  }

  lane(table: Table, action: Lane['action']): Lane {
    const id = laneId(table.id, action);
    let lane = this.#lanes.get(id);
    if (!lane) {
      lane = {
        id,
        table,
        action,
        total: 0,
        waiting: 0,
        ready: 0,
        lockField: lockFieldOf(this.#stage, table),
        locked: new Set(),
      };
      this.#lanes.set(id, lane);
    }
    return lane;
  }

  /** Up to `size` ready rows whose parent no other batch holds, and a function that frees those parents. */
  take(lane: Lane, size: number): { numbers: number[]; release: () => void } {
    const { db } = this.#stage;
    let rows: Array<{ lock: number; n: number }> = [];
    for (let from = 0; rows.length <= size;) {
      const page = db.all<{ lock: number; n: number }>(
        'SELECT lock, n FROM queue WHERE lane = ? AND lock >= ? LIMIT ?',
        lane.id,
        from,
        size + 1,
      );
      rows = rows.concat(page.filter(({ lock }) => !lane.locked.has(lock)));
      if (page.length <= size) break;
      from = page.at(-1)!.lock + 1;
    }
    // End the batch between two parents, unless that would leave it half empty.
    const split = rows[size]?.lock ? rows.findIndex(({ lock }) => lock === rows[size]!.lock) : size;
    rows = rows.slice(0, split > size / 2 ? split : size);
    db.transaction(() =>
      rows.forEach(({ lock, n }) =>
        db.run('DELETE FROM queue WHERE lane = ? AND lock = ? AND n = ?', lane.id, lock, n),
      ),
    );
    lane.ready -= rows.length;
    for (const { lock } of rows) if (lock) lane.locked.add(lock);
    return { numbers: rows.map(({ n }) => n), release: () => rows.forEach(({ lock }) => lane.locked.delete(lock)) };
  }

  put(lane: Lane, numbers: number[]): void {
    const enqueue = `INSERT INTO queue SELECT ?1, ${LOCK}, n FROM json_each(?3) CROSS JOIN rows ON n = value`;
    lane.ready += this.#stage.db.run(enqueue, lane.id, lane.lockField, JSON.stringify(numbers));
  }

  /** The rows now exist in the target, so their children wait for fewer parents. */
  arrived(numbers: number[]): void {
    // One price book may have every line item of the job as its child.
    const children = this.#stage.db.iterate<Waiter>(
      `UPDATE rows SET waiting = waiting - arrived.parents
       FROM (SELECT child, count(*) AS parents FROM json_each(?) CROSS JOIN links ON links.parent = value
         WHERE state IS NULL GROUP BY child) arrived
       WHERE n = arrived.child AND waiting > 0 RETURNING n, tableId, action, waiting`,
      JSON.stringify(numbers),
    );
    const free = children.filter(({ waiting }) => waiting === 0);
    const byLane = chunks(free, PAGE_ROWS).flatMap((some) =>
      Map.groupBy(some, ({ tableId, action }) => laneId(tableId, action)),
    );
    for (const [id, rows] of byLane) {
      const lane = this.#lanes.get(id)!;
      lane.waiting -= rows.length;
      this.put(
        lane,
        rows.map(({ n }) => n),
      );
    }
  }

  /** Marks the row failed. If it does not exist, the rows that wait for it are skipped, and so on down. */
  failed(n: number, { code, message }: Pick<RowError, 'code' | 'message'>): void {
    const { db } = this.#stage;
    const error = `${code}: ${message}`;
    db.run("UPDATE rows SET outcome = 'failed', error = ? WHERE n = ?", error, n);
    const row = this.#stage.row(n);
    const cause = messages.getMessage('parentFailed', [this.#stage.tableOf(row).describe.name, error]);
    for (const absent = row.target ? [] : [n]; absent.length > 0;) {
      const skipped = db.iterate<Waiter & { target: string | null }>(
        `UPDATE rows SET outcome = 'skipped', error = ?, waiting = NULL
         WHERE waiting > 0 AND n IN (SELECT child FROM links WHERE parent = ? AND state IS NULL) RETURNING n, tableId, action, target`,
        cause,
        absent.pop()!,
      );
      for (const child of skipped) {
        this.#lanes.get(laneId(child.tableId, child.action))!.waiting--;
        if (!child.target) absent.push(child.n);
      }
    }
  }
}

const LOCK = 'coalesce((SELECT parent FROM links WHERE child = rows.n AND field = ?2), 0)';

/** The table's closest relationship to data, since users, queues and record types are not locked. */
function lockFieldOf(stage: Stage, { describe: child, lookups, set }: Table): string {
  const edges = lookups.flatMap(({ field, parents }) =>
    stage
      .tablesOf(set)
      .filter(({ describe, rule }) => parents.includes(describe.name) && !rule.readonly)
      .map(({ describe: parent }) => ({ child, field, parent })),
  );
  return edges.sort(byRank)[0]?.field.name ?? '';
}
