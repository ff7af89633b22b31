import { bundle } from '../../core/messages.ts';
import { chunks } from '../../core/chunks.ts';
import { UnansweredError } from '../../org/errors.ts';
import { MAX_REST_ROWS, type WriteResult } from '../../org/writer.ts';
import { tableOrder, type Dependency } from '../decide.ts';
import { matchAdopted } from '../match/index.ts';
import { isEmpty, toInsert, toUpdate } from '../records.ts';
import { settleBatches } from '../target/recover/settle.ts';
import type { Run } from '../run.ts';
import type { StagedRow } from '../store/stage.ts';
import { inserts, type Table } from '../model/table.ts';
import { AT_ONCE, bulkSizes } from '../target/api.ts';
import { Queue, type Lane } from './queue.ts';
import { Inserter, itemOf, Updater, type Item, type Sender } from './send.ts';

const messages = bundle('load.write');

const MAX_RESENDS = 5;

type Flight = { lane: Lane; bulk: boolean; landing: Promise<void> };

/** Writes a set's rows, each as soon as its parents exist. Independent objects do not wait for each other. */
export class Scheduler {
  readonly #run: Run;
  readonly #queue: Queue;
  readonly #order: Int32Array;
  readonly #cyclic: Set<Table>;
  readonly #senders = new Map<Lane, Sender>();
  readonly #flights = new Set<Flight>();
  /** Rows of inserts that got no answer. Nothing more is sent until they are settled. */
  readonly #inDoubt: Array<{ lane: Lane; items: Item[] }> = [];
  readonly #errors: unknown[] = [];
  #written = 0;

  constructor(run: Run, tables: Table[], dependencies: Dependency[]) {
    this.#run = run;
    this.#queue = new Queue(run.stage, tables);
    const order = (this.#order = tableOrder(run.stage, dependencies));
    this.#cyclic = new Set(
      dependencies.filter(({ child, parent }) => order[child.id] === order[parent.id]).map(({ child }) => child),
    );
  }

  async writeAll(): Promise<void> {
    for (;;) {
      if (this.#errors.length === 0 && this.#inDoubt.length === 0) this.#launchAll();
      if (this.#flights.size > 0) await Promise.race([...this.#flights].map(({ landing }) => landing));
      else if (this.#errors.length > 0) throw this.#errors[0];
      else if (this.#inDoubt.length > 0) await this.#settle();
      else return;
    }
  }

  /** Frees the rows that wait for one which no lane writes. */
  open(gate: number): void {
    this.#queue.arrived([gate]);
  }

  #launchAll(): void {
    const parentsFirst = this.#openLanes().sort((a, b) => this.#order[a.table.id]! - this.#order[b.table.id]!);
    for (const lane of parentsFirst) while (this.#mayLaunch(lane) && this.#launch(lane));
    // With nothing in flight, no more rows can come to fill a batch.
    if (this.#flights.size === 0) parentsFirst.some((lane) => lane.ready > 0 && this.#launch(lane));
  }

  #openLanes(): Lane[] {
    const { lanes } = this.#queue;
    if (!this.#run.plan.keepObjectOrder) return lanes;
    const [flying] = this.#flights;
    const [first] = lanes.filter(({ ready }) => ready > 0).sort((a, b) => a.table.id - b.table.id);
    return lanes.filter(({ table }) => table === (flying?.lane ?? first)?.table);
  }

  /** A full batch goes at once. A partial one waits while more rows may come, which saves calls. */
  #mayLaunch(lane: Lane): boolean {
    const flights = [...this.#flights];
    const most = this.#bulkSizes(lane)?.most;
    if (lane.ready === 0 || flights.length >= (this.#run.plan.api.serial ? 1 : AT_ONCE.rest)) return false;
    if (most && flights.filter(({ bulk }) => bulk).length >= AT_ONCE.bulk) return false;
    if (lane.waiting === 0 || lane.ready >= (most ?? this.#sender(lane).size)) return true;
    const cycle = this.#order[lane.table.id];
    return (
      lane.action !== 'update' &&
      this.#cyclic.has(lane.table) &&
      !flights.some(
        (flight) =>
          flight.lane.table === lane.table ||
          (this.#order[flight.lane.table.id]! < cycle! && this.#cyclic.has(flight.lane.table)),
      )
    );
  }

  #bulkSizes({ total, table, action }: Lane): ReturnType<typeof bulkSizes> {
    return action === 'adopt' ? undefined : bulkSizes(total, table.entry?.api ?? {}, this.#run.plan.allOrNone);
  }

  #launch(lane: Lane): boolean {
    const sizes = this.#bulkSizes(lane);
    const useBulk = sizes !== undefined && lane.ready >= sizes.least;
    const { numbers, release } = this.#queue.take(lane, useBulk ? sizes.most : this.#sender(lane).size);
    if (numbers.length === 0) return false;
    const bulk = useBulk && numbers.length >= sizes.least;
    const landing = this.#fly(lane, numbers, bulk)
      .catch((error: unknown) => void this.#errors.push(error))
      .finally(() => {
        release();
        this.#flights.delete(flight);
      });
    const flight = { lane, bulk, landing };
    this.#flights.add(flight);
    return true;
  }

  async #fly(lane: Lane, numbers: number[], bulk: boolean): Promise<void> {
    const { table, action } = lane;
    const { stage } = this.#run;
    if (action === 'adopt') return this.#adopt(table, stage.rows(numbers));
    const draft = (row: StagedRow): Item =>
      itemOf(row, action === 'insert' ? toInsert(table, row, stage.fallbackOwner) : toUpdate(table, row));
    const items = chunks(numbers, MAX_REST_ROWS)
      .flatMap((some) => stage.rows(some).map(draft))
      .toArray();
    if (action === 'update') return this.#update(table, items, bulk);
    await this.#sender(lane)
      .deliver(items, bulk)
      .catch((error: unknown) => {
        if (!(error instanceof UnansweredError)) throw error;
        this.#inDoubt.push({ lane, items });
      });
  }

  async #update(table: Table, all: Item[], bulk: boolean): Promise<void> {
    const sender = this.#sender(this.#queue.lane(table, 'update'));
    const items = Map.groupBy(all, ({ record }) => isEmpty(record));
    sender.done((items.get(true) ?? []).map((item) => [item, { id: item.row.target! }]));
    await sender.deliver(items.get(false) ?? [], bulk);
  }

  async #adopt(table: Table, rows: StagedRow[]): Promise<void> {
    const { stage, journal } = this.#run;
    await matchAdopted(this.#run, table, rows);
    const searched = stage.rows(rows.map(({ n }) => n));
    const found = searched.filter(({ target }) => target);
    journal.db.transaction(() => {
      for (const row of found) {
        const { record, later } = toUpdate(table, row);
        // Until its own values are written, a later run must still complete it.
        if (row.identity)
          journal.remember(table.describe.name, row.identity, row.target!, [...Object.keys(record), ...later]);
        if (row.made) journal.undoLog.noteInsert(table.describe.name, row.target!, {});
      }
    });
    for (const { n, target } of searched) {
      if (target) continue;
      if (inserts(table) && table.rule.madeByOrg?.orInsert) {
        stage.db.run("UPDATE rows SET action = 'insert', outcome = 'inserted' WHERE n = ?", n);
        this.#queue.put(this.#queue.lane(table, 'insert'), [n]);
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

  #sender(lane: Lane): Sender {
    let sender = this.#senders.get(lane);
    if (!sender) {
      sender = new (lane.action === 'insert' ? Inserter : Updater)(this.#run, lane.table, (results) =>
        this.#record(lane, results),
      );
      this.#senders.set(lane, sender);
    }
    return sender;
  }

  #record({ action, table }: Lane, results: Array<[Item, WriteResult]>): void {
    const { stage, journal, progress } = this.#run;
    const record = ([{ row, record, later }, result]: [Item, WriteResult]): void => {
      if (result.error) return this.#queue.failed(row.n, result.error);
      const outcome =
        action === 'insert' ? 'inserted' : isEmpty(record) && later.length === 0 ? 'unchanged' : 'updated';
      stage.db.run(
        'UPDATE rows SET target = ?, outcome = ?, later = ? WHERE n = ?',
        result.id,
        outcome,
        later.join() || null,
        row.n,
      );
      if (action !== 'insert' && row.identity) journal.remember(table.describe.name, row.identity, result.id, later);
    };
    stage.db.transaction(() => {
      journal.db.transaction(() => results.forEach(record));
      if (action === 'insert') this.#queue.arrived(results.flatMap(([{ row }, { error }]) => (error ? [] : row.n)));
    });
    progress.detail(messages.getMessage('progress.written', [table.describe.name, (this.#written += results.length)]));
  }

  async #settle(): Promise<void> {
    const landed = await settleBatches(this.#run);
    for (const { lane, items } of this.#inDoubt.splice(0)) {
      const { resent } = this.#sender(lane) as Inserter;
      const answered = new Set(
        this.#run.stage
          .rows(items.map(({ row }) => row.n))
          .flatMap(({ n, target, outcome }) => (target || outcome === 'failed' ? n : [])),
      );
      for (const item of items.filter(({ row }) => !answered.has(row.n))) {
        const id = landed.get(`${lane.table.describe.name} ${item.row.identity}`);
        const resends = (resent.get(item.row.n) ?? 0) + 1;
        if (id) this.#record(lane, [[item, { id }]]);
        else if (resends > MAX_RESENDS)
          throw messages.createError('error.keepsGoingUnanswered', [lane.table.describe.name]);
        else {
          resent.set(item.row.n, resends);
          this.#queue.put(lane, [item.row.n]);
        }
      }
    }
  }
}
