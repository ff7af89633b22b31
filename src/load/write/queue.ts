import { bundle } from '../../core/messages.ts';
import { chunks } from '../../core/chunks.ts';
import type { RowError } from '../../org/writer.ts';
import { PAGE_ROWS } from '../../core/database.ts';
import { idsOf, PENDING_PARENT, type Action, type Stage } from '../store/stage.ts';
import type { BatchLookups, WriteQueue } from '../store/writeQueue.ts';
import type { Table } from '../model/table.ts';
import { batchLookupsOf } from './batchLookups.ts';

const messages = bundle('load.write');

const SENT_ACTIONS = ['insert', 'adopt', 'update'] as const;

/** The rows of one table that need the same action. */
export type RowGroup = {
  table: Table;
  action: (typeof SENT_ACTIONS)[number];
  total: number;
  /** How many of the rows wait for a parent. */
  waiting: number;
  /** The rows that can go. */
  queue: WriteQueue;
  lookups: BatchLookups;
};

type Waiter = { n: number; tableId: number; action: Action; waiting: number };

const groupId = (tableId: number, action: Action): number =>
  tableId * SENT_ACTIONS.length + SENT_ACTIONS.indexOf(action as RowGroup['action']);

/** Keeps each row back until its parents exist, and then queues it. */
export class Queue {
  readonly #stage: Stage;
  readonly #groups = new Map<number, RowGroup>();

  constructor(stage: Stage, tables: Table[]) {
    this.#stage = stage;
    const toSend = `tableId IN ${idsOf(tables)} AND action IN ('insert', 'adopt', 'update')`;
    stage.db.run(
      `UPDATE rows SET waiting = (SELECT count(*) FROM links l JOIN rows p ON p.n = l.parent
         WHERE l.child = rows.n AND l.state IS NULL AND ${PENDING_PARENT} AND p.target IS NULL) WHERE ${toSend}`,
    );
    const groups = stage.db.all<{ tableId: number; action: RowGroup['action']; total: number; ready: number }>(
      `SELECT tableId, action, count(*) AS total, sum(waiting = 0) AS ready FROM rows WHERE ${toSend} GROUP BY 1, 2`,
    );
    for (const { tableId, action, total, ready } of groups) {
      const group = Object.assign(this.group(stage.tables[tableId]!, action), { total, waiting: total - ready });
      const readyRows = 'SELECT n FROM rows WHERE tableId = ? AND action = ? AND waiting = 0';
      for (const page of stage.db.pages<{ n: number }>(readyRows, tableId, action)) {
        this.put(
          group,
          page.map(({ n }) => n),
        );
      }
    }
  }

  get groups(): RowGroup[] {
    return [...this.#groups.values()];
  }

  group(table: Table, action: RowGroup['action']): RowGroup {
    const id = groupId(table.id, action);
    let group = this.#groups.get(id);
    if (!group) {
      const queue = this.#stage.writeQueues.create();
      group = { table, action, total: 0, waiting: 0, queue, lookups: batchLookupsOf(this.#stage, table) };
      this.#groups.set(id, group);
    }
    return group;
  }

  put({ queue, lookups }: RowGroup, numbers: number[]): void {
    queue.addStagedRows(numbers, lookups);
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
    const byGroup = chunks(free, PAGE_ROWS).flatMap((some) =>
      Map.groupBy(some, ({ tableId, action }) => groupId(tableId, action)),
    );
    for (const [id, rows] of byGroup) {
      const group = this.#groups.get(id)!;
      group.waiting -= rows.length;
      this.put(
        group,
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
        this.#groups.get(groupId(child.tableId, child.action))!.waiting--;
        if (!child.target) absent.push(child.n);
      }
    }
  }
}
