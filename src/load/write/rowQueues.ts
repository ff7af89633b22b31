import { cached } from '../../core/cached.ts';
import { chunks, PAGE_ROWS } from '../../core/chunks.ts';
import type { SentAction } from '../model/stagedRow.ts';
import type { Table } from '../model/table.ts';
import type { WaitingRow } from '../store/rows/rowWaits.ts';
import type { Stage } from '../store/stage.ts';
import type { BatchLookups, WriteQueue } from '../store/writeQueue.ts';
import { batchLookupsOf } from './batchLookups.ts';
import { parentFailed, skipDescendants } from './failedParents.ts';

/** The rows of one table that need the same action. */
export type RowGroup = {
  table: Table;
  action: SentAction;
  total: number;
  /** How many of the rows wait for a parent. */
  waiting: number;
  /** The rows that are ready to be sent. */
  queue: WriteQueue;
  lookups: BatchLookups;
};

/** Keeps each row of a set back until its parents exist, and then adds it to the queue of its group. */
export class RowQueues {
  readonly #stage: Stage;
  readonly #groups = new Map<string, RowGroup>();

  constructor(stage: Stage, tables: Table[]) {
    this.#stage = stage;
    for (const table of tables) {
      for (const { action, total, waiting } of stage.waits.start(table)) {
        const group = Object.assign(this.group(table, action), { total, waiting });
        for (const rows of stage.waits.ready(table, action)) this.add(group, rows);
      }
    }
  }

  get groups(): RowGroup[] {
    return [...this.#groups.values()];
  }

  group(table: Table, action: SentAction): RowGroup {
    return cached(this.#groups, `${table.id} ${action}`, () => {
      const queue = this.#stage.writeQueues.create();
      return { table, action, total: 0, waiting: 0, queue, lookups: batchLookupsOf(this.#stage, table) };
    });
  }

  add({ queue, lookups }: RowGroup, rows: Array<{ n: number }>): void {
    queue.addStagedRows(rows, lookups);
  }

  /** These rows have their records. Queues the children that were waiting for nothing else. */
  releaseChildrenOf(parents: Array<{ n: number }>): void {
    this.#addReleased(this.#stage.waits.releaseChildrenOf(parents.map(({ n }) => n)));
  }

  #addReleased(released: IteratorObject<WaitingRow>): void {
    for (const page of chunks(released, PAGE_ROWS)) {
      for (const [group, rows] of Map.groupBy(page, (row) => this.#groupOf(row))) {
        group.waiting -= rows.length;
        this.add(group, rows);
      }
    }
  }

  /** Marks the row as failed. If it has no record, its children are skipped, and rows that only name it in text go ahead. */
  fail(table: Table, row: { n: number; id: string | null }, error: string, fields?: string[]): void {
    const { outcomes } = this.#stage;
    outcomes.markFailed(row.n, error, fields);
    if (row.id) return;
    const cause = { error: parentFailed(table, error), failedParent: row.n };
    const withoutRecord = skipDescendants(row.n, (parent) => {
      const skipped = [...outcomes.skipWaitingChildren(parent, cause)];
      for (const child of skipped) this.#groupOf(child).waiting--;
      return skipped;
    });
    this.#addReleased(this.#stage.waits.releaseChildrenOf([...withoutRecord], { onlyInText: true }));
  }

  #groupOf(row: WaitingRow): RowGroup {
    return this.group(this.#stage.tableOf(row), row.action);
  }
}
