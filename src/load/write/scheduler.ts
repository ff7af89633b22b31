import { bundle } from '../../core/messages.ts';
import { chunks } from '../../core/chunks.ts';
import { MAX_REST_ROWS, type WriteResult } from '../../org/writer.ts';
import { tableOrder, type Dependency } from '../decide.ts';
import { matchAfterParent } from '../match/autoCreated.ts';
import { isEmpty, toInsert, toUpdate } from '../records.ts';
import type { Run } from '../run.ts';
import type { StagedRow } from '../store/stage.ts';
import { apiOf, inserts, type Table } from '../model/table.ts';
import { AT_ONCE, bulkSizes } from '../target/api.ts';
import { Dispatcher, type Lane } from '../target/dispatcher.ts';
import type { OnResults, Sender } from '../target/writer.ts';
import { Queue, type RowGroup } from './queue.ts';
import { RefusedOwners } from './refusedOwners.ts';
import { itemOf, type Item } from './send.ts';

const messages = bundle('load.write');

type GroupLane = Lane & Pick<RowGroup, 'table'>;

/** Writes a set's rows, each as soon as its parents exist. Independent objects do not wait for each other. */
export class Scheduler {
  readonly #run: Run;
  readonly #queue: Queue;
  readonly #order: Int32Array;
  /** For each table on a cycle, the tables whose running batches are worth waiting for. */
  readonly #waitsInCycle = new Map<Table, Set<Table>>();
  readonly #senders = new Map<RowGroup, Sender<Item>>();
  readonly #refusedOwners: RefusedOwners;
  readonly #dispatcher: Dispatcher<GroupLane>;
  #written = 0;

  constructor(run: Run, tables: Table[], dependencies: Dependency[]) {
    this.#run = run;
    this.#queue = new Queue(run.stage, tables);
    this.#refusedOwners = new RefusedOwners(run);
    this.#dispatcher = new Dispatcher(run.plan.api.serial ? 1 : AT_ONCE.rest);
    const order = (this.#order = tableOrder(run.stage, dependencies));
    const cyclic = new Set(
      dependencies.filter(({ child, parent }) => order[child.id] === order[parent.id]).map(({ child }) => child),
    );
    for (const table of cyclic) {
      const earlierCycles = [...ancestorsOf(table, dependencies)].filter(
        (ancestor) => cyclic.has(ancestor) && order[ancestor.id] !== order[table.id],
      );
      this.#waitsInCycle.set(table, new Set([table, ...earlierCycles]));
    }
  }

  async writeAll(): Promise<void> {
    await this.#dispatcher.sendAll(() => this.#openLanes());
    this.#refusedOwners.report();
  }

  /** Frees the rows that wait for one which no lane writes. */
  open(gate: number): void {
    this.#queue.arrived([gate]);
  }

  /** The lanes that may start a batch now, parents first. */
  #openLanes(): GroupLane[] {
    const ready = this.#queue.groups.filter(({ queue }) => queue.length > 0);
    const [running] = this.#dispatcher.runningLanes;
    const currentTable = running?.table.id ?? Math.min(...ready.map(({ table }) => table.id));
    return ready
      .filter(({ table }) => !this.#run.plan.keepObjectOrder || table.id === currentTable)
      .sort((a, b) => this.#order[a.table.id]! - this.#order[b.table.id]!)
      .map((group) => this.#laneOf(group));
  }

  #laneOf(group: RowGroup): GroupLane {
    const { table, action, total, queue } = group;
    return {
      table,
      queue,
      restSize: () => this.#sender(group).restSize(),
      bulkSizes: action === 'adopt' ? undefined : bulkSizes(total, apiOf(table), this.#run.plan.allOrNone),
      expectsMoreWrites: () => this.#expectsMoreRows(group),
      send: (numbers, bulk) => this.#send(group, numbers, bulk),
    };
  }

  /** In a hierarchy the waiting rows may wait for the ready ones, so only a running batch is worth waiting for. */
  #expectsMoreRows({ table, action, waiting }: RowGroup): boolean {
    if (waiting === 0) return false;
    const worthWaitingFor = this.#waitsInCycle.get(table);
    if (action === 'update' || !worthWaitingFor) return true;
    return this.#dispatcher.runningLanes.some((lane) => worthWaitingFor.has(lane.table));
  }

  async #send(group: RowGroup, numbers: number[], bulk: boolean): Promise<void> {
    const { table, action } = group;
    const { stage } = this.#run;
    if (action === 'adopt') return this.#adopt(table, stage.rows(numbers));
    const draft = (row: StagedRow): Item => {
      const item = itemOf(row, action === 'insert' ? toInsert(table, row, stage.fallbackOwner) : toUpdate(table, row));
      return table.fileKind ? { ...item, ...stage.files.uploadOf(row.n, table) } : item;
    };
    const items = chunks(numbers, MAX_REST_ROWS)
      .flatMap((some) => stage.rows(some).map(draft))
      .toArray();
    if (action === 'update') return this.#update(table, items, bulk);
    await this.#sender(group).send(items, { bulk });
  }

  async #update(table: Table, all: Item[], bulk: boolean): Promise<void> {
    const group = this.#queue.group(table, 'update');
    const items = Map.groupBy(all, ({ record, path }) => isEmpty(record) && !path);
    this.#record(
      group,
      (items.get(true) ?? []).map((item) => [item, { id: item.id }]),
    );
    await this.#sender(group).send(items.get(false) ?? [], { bulk });
  }

  async #adopt(table: Table, rows: StagedRow[]): Promise<void> {
    const { stage, journal } = this.#run;
    await matchAfterParent(this.#run, table, rows);
    const searched = stage.rows(rows.map(({ n }) => n));
    const found = searched.filter(({ target }) => target);
    journal.transaction(() => {
      for (const row of found) {
        const { record, later } = toUpdate(table, row);
        // Until its own values are written, a later run must still complete it.
        if (row.identity)
          journal.idMap.set(table.describe.name, row.identity, row.target!, [...Object.keys(record), ...later]);
        if (row.made) journal.undoLog.noteInsert(table.describe.name, row.target!, {});
      }
    });
    for (const { n, target } of searched) {
      if (target) continue;
      if (inserts(table) && table.rule.madeByOrg?.orInsert) {
        stage.db.run("UPDATE rows SET action = 'insert', outcome = 'inserted' WHERE n = ?", n);
        this.#queue.put(this.#queue.group(table, 'insert'), [n]);
      } else this.#queue.failed(n, { code: 'NOT_MADE', message: messages.getMessage('notMade') });
    }
    await this.#update(
      table,
      found.map((row) => itemOf(row, toUpdate(table, row))),
      false,
    );
    // Children may count on the values that the update has just given.
    this.#queue.arrived(found.map(({ n }) => n));
  }

  #sender(group: RowGroup): Sender<Item> {
    let sender = this.#senders.get(group);
    if (!sender) {
      const { writer } = this.#run;
      const { describe } = group.table;
      const api = apiOf(group.table);
      const onResults: OnResults<Item> = (results) => this.#record(group, results);
      sender =
        group.action === 'insert'
          ? writer.inserter(describe, api, onResults)
          : writer.updater(describe, api, onResults);
      this.#senders.set(group, sender);
    }
    return sender;
  }

  #record(group: RowGroup, all: Array<[Item, WriteResult]>): void {
    const { action, table } = group;
    const resend = new Set(this.#refusedOwners.rowsToResend(table, all));
    this.#queue.put(group, [...resend]);
    const results = all.filter(([{ n }]) => !resend.has(n));
    const { stage, journal, progress } = this.#run;
    const record = ([{ n, identity, record, later }, result]: [Item, WriteResult]): void => {
      if (result.error) return this.#queue.failed(n, result.error);
      const outcome =
        action === 'insert' ? 'inserted' : isEmpty(record) && later.length === 0 ? 'unchanged' : 'updated';
      stage.db.run(
        'UPDATE rows SET target = ?, outcome = ?, later = ? WHERE n = ?',
        result.id,
        outcome,
        later.join() || null,
        n,
      );
      if (action !== 'insert' && identity) journal.idMap.set(table.describe.name, identity, result.id, later);
    };
    stage.db.transaction(() => {
      journal.transaction(() => results.forEach(record));
      if (action === 'insert') this.#queue.arrived(results.flatMap(([{ n }, { error }]) => (error ? [] : n)));
    });
    progress.detail(messages.getMessage('progress.written', [table.describe.name, (this.#written += results.length)]));
  }
}

function ancestorsOf(table: Table, dependencies: Dependency[]): Set<Table> {
  const ancestors = new Set([table]);
  for (const ancestor of ancestors) {
    for (const { child, parent } of dependencies) if (child === ancestor) ancestors.add(parent);
  }
  return ancestors;
}
