import { cached } from '../../core/cached.ts';
import { closure } from '../../schema/relationships.ts';
import type { Dependency } from '../match/cycles.ts';
import { apiOf, type Table } from '../model/table.ts';
import type { WriteContext } from '../target/context.ts';
import { bulkSizes } from '../target/batchSizes.ts';
import { rowDispatcher, type Dispatcher, type Lane } from '../target/dispatcher.ts';
import { ChildSearches } from './childSearches.ts';
import { defersOnlyLookups, laneFor } from './deferredFields.ts';
import { RowQueues, type RowGroup } from './rowQueues.ts';
import { RowSender } from './rowSender.ts';

type TableLane = Lane & { table: Table };

/** Writes a set's rows, each as soon as its parents exist. Independent objects do not wait for each other. */
export class Scheduler {
  readonly #context: WriteContext;
  /** The tables that the most others wait for come first. */
  readonly #byUrgency: Table[];
  /** For each table, its parent tables, their parents, and so on. A table on a cycle is its own ancestor. */
  readonly #ancestors: Map<Table, Set<Table>>;
  readonly #queues: RowQueues;
  readonly #cycleLanes = new Map<Table, TableLane>();
  readonly #sender: RowSender;
  readonly #dispatcher: Dispatcher<TableLane>;

  constructor(
    context: WriteContext,
    parentsFirst: Table[],
    dependencies: Dependency[],
    searches = new ChildSearches(context),
  ) {
    this.#context = context;
    this.#ancestors = new Map(parentsFirst.map((table) => [table, ancestorsOf(table, dependencies)]));
    const dependants = (table: Table): number => parentsFirst.filter((other) => this.#isAncestor(table, other)).length;
    this.#byUrgency = parentsFirst.toSorted((a, b) => dependants(b) - dependants(a));
    this.#queues = new RowQueues(context.stage, parentsFirst);
    searches.tablesToInsert = () =>
      this.groups
        .filter((group) => group.action === 'insert' && hasUnsentRows(group))
        .sort((a, b) => b.queue.length - a.queue.length)
        .map(({ table }) => table);
    this.#sender = new RowSender(context, this.#queues, searches);
    this.#dispatcher = rowDispatcher(context);
  }

  get groups(): RowGroup[] {
    return this.#queues.groups;
  }

  /** Writes all that can be written. The rows of the groups in `except`, and their children, stay for another call. */
  async writeAll({ except = [] as RowGroup[] } = {}): Promise<void> {
    await this.#dispatcher.sendAll(() => this.#openLanes(except));
    this.#sender.report();
  }

  /** The lanes that may start a batch now, the most urgent first. */
  #openLanes(except: RowGroup[]): TableLane[] {
    let ready = this.groups.filter((group) => group.queue.length > 0 && !except.includes(group));
    if (this.#context.plan.keepObjectOrder) {
      const [running] = this.#dispatcher.runningLanes;
      const currentTableId = running?.table.id ?? Math.min(...ready.map(({ table }) => table.id));
      ready = ready.filter(({ table }) => table.id === currentTableId);
    }
    const position = ({ table }: RowGroup): number => this.#byUrgency.indexOf(table);
    const lanes = ready.sort((a, b) => position(a) - position(b)).map((group) => this.#laneOf(group));
    return this.#context.plan.keepObjectOrder ? lanes : [...lanes, ...this.#lanesToCloseCycles()];
  }

  /** Once a table and all that it depends on are written, its deferred lookups are set beside the other tables' rows. */
  #lanesToCloseCycles(): TableLane[] {
    const unfinished = new Set(
      [...this.groups.filter(hasUnsentRows), ...this.#dispatcher.runningLanes].map(({ table }) => table),
    );
    for (const [table, ancestors] of this.#ancestors) {
      const isDue = ancestors.has(table) && defersOnlyLookups(table) && ancestors.isDisjointFrom(unfinished);
      if (isDue) cached(this.#cycleLanes, table, () => ({ table, ...laneFor(this.#context, table, () => true) }));
    }
    return [...this.#cycleLanes.values()];
  }

  #laneOf(group: RowGroup): TableLane {
    const { table, action, total, queue } = group;
    return {
      table,
      queue,
      restSize: () => this.#sender.restSize(group),
      bulkSizes:
        action === 'matchAfterParent' ? undefined : bulkSizes(total, apiOf(table), this.#context.plan.allOrNone),
      expectsMoreWrites: () => this.#expectsMoreRows(group),
      prepareFor: (numbers) => this.#sender.prepareFor(group, numbers),
      send: (numbers, bulk) => this.#sender.send(group, numbers, bulk),
    };
  }

  /**
   * Rows that wait will usually come and fill a batch. In a hierarchy, though, they may be waiting for the very rows that
   * are ready. There it pays to wait only for a running batch of the same table, or of a hierarchy above it.
   */
  #expectsMoreRows({ table, action, waiting }: RowGroup): boolean {
    if (waiting === 0) return false;
    if (action === 'update' || !this.#isAncestor(table, table)) return true;
    const isHierarchyAbove = (other: Table): boolean =>
      this.#isAncestor(other, other) && this.#isAncestor(other, table) && !this.#isAncestor(table, other);
    return this.#dispatcher.runningLanes.some((lane) => lane.table === table || isHierarchyAbove(lane.table));
  }

  #isAncestor(ancestor: Table, of: Table): boolean {
    return this.#ancestors.get(of)!.has(ancestor);
  }
}

const hasUnsentRows = ({ queue, waiting }: RowGroup): boolean => queue.length + waiting > 0;

function ancestorsOf(table: Table, dependencies: Dependency[]): Set<Table> {
  const parentsOf = (of: Table): Table[] =>
    dependencies.filter(({ child }) => child === of).map(({ parent }) => parent);
  return closure(parentsOf(table), parentsOf);
}
