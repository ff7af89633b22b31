import type { Edge } from '../schema/rank.ts';
import type { BoundCriterion } from './block.ts';
import { conjoin, type Member } from './conjunction.ts';
import type { Launch } from './flow.ts';
import { Tree } from './hierarchy.ts';
import { tablesOf, type Origin } from './itinerary.ts';
import { firstAmong, readIds, readWhole } from './lists.ts';
import { anyRow, criterionRows, inOrder, meeting, ownRows, queryRows, type Question } from './questions.ts';
import type { Source } from './source.ts';
import { tableOf, type Table } from './tables.ts';

/** One table's starting rows from one origin: the first `quota` of a list. */
type Start = { origin: Origin; table: Table; list?: number; quota: number };

/** Finds the starting rows of a set. */
export class Starts {
  readonly all: Start[];
  readonly #source: Source;
  readonly #origins: Origin[];
  readonly #ordered: boolean;
  readonly #ownLists = new Map<BoundCriterion, Promise<number>>();

  /** With `ordered`, each list has a lasting order, so that part of it can be taken. */
  constructor(source: Source, origins: Origin[], ordered: boolean) {
    this.#source = source;
    this.#origins = origins;
    this.#ordered = ordered;
    this.all = origins.flatMap((origin) => tablesOf(origin).map((table) => ({ origin, table, quota: Infinity })));
  }

  get ofCriteria(): Start[] {
    return this.all.filter(({ origin }) => 'criteria' in origin);
  }

  /** Takes only so many of the criteria's rows: the first of each list in turn, then the second, and so on. */
  take(count: number): void {
    for (const [index, start] of this.ofCriteria.entries()) {
      start.quota = Math.max(0, Math.ceil((count - index) / this.ofCriteria.length));
    }
  }

  /** Whether every list of the criteria is known to end within its quota. */
  get complete(): boolean {
    const { ledger } = this.#source.store;
    return this.ofCriteria.every(
      ({ list, quota }) => list !== undefined && ledger.depthOf(list) === Infinity && ledger.length(list) <= quota,
    );
  }

  rowsOf({ table, list, quota }: Start): number {
    const { store } = this.#source;
    if (store.streamed.has(table)) return store.db.number(`SELECT count(*) FROM ${store.nameOf(table)}`);
    const first = `SELECT id FROM ${store.ledger.lists} WHERE piece = ? ORDER BY n LIMIT ?`;
    const sql = `SELECT count(*) FROM (${first}) AS s WHERE ${store.marks.test('s.id')}`;
    return store.db.number(sql, list ?? null, quota === Infinity ? -1 : quota);
  }

  launches(): Launch[] {
    const { marks, streamed } = this.#source.store;
    return this.#origins.flatMap((origin, index) => {
      const starts = this.all.filter((start) => start.origin === origin);
      const depth = Math.max(...starts.map(({ quota }) => quota));
      const run = async (): Promise<void> => {
        const lists = await this.#lists(origin, depth);
        for (const start of starts) {
          start.list = lists.get(start.table);
          if (start.list === undefined || streamed.has(start.table)) continue;
          marks.wantList(start.table, start.list, origin.stage, index, start.quota);
        }
      };
      return depth > 0 ? { tables: tablesOf(origin), run } : [];
    });
  }

  async #lists(origin: Origin, depth: number): Promise<Map<Table, number>> {
    const source = this.#source;
    const asker = `origin ${this.#origins.indexOf(origin)}`;
    const read = (table: Table, question: Question): Promise<number> =>
      source.hasExclusions(table)
        ? readIds(source, table, { ...question, asker })
        : readWhole(source, table, { ...question, asker }, !source.store.streamed.has(table));
    if ('table' in origin)
      return new Map([[origin.table, await read(origin.table, queryRows(origin.table, origin.entry))]]);

    const { criteria, routes } = origin;
    const [only] = criteria;
    if (!only || criteria.length > 1) return this.#conjoin(criteria, routes);
    if (only.hierarchy) return new Map([[only.table, await this.#ownList(only)]]);
    // One row more than is taken shows whether the list ends there.
    const list = this.#ordered
      ? readIds(source, only.table, { ...this.#questionOf(only), asker }, depth + 1)
      : read(only.table, this.#questionOf(only));
    return new Map([[only.table, await list]]);
  }

  #questionOf(criterion: BoundCriterion): Question {
    const question = criterionRows(this.#source.store.bound, criterion);
    return this.#ordered || criterion.limit !== undefined ? inOrder(question, criterion) : question;
  }

  /** The rows that a criterion selects by itself. Several groups may ask. */
  #ownList(criterion: BoundCriterion): Promise<number> {
    const list = this.#ownLists.get(criterion) ?? this.#readOwnList(criterion);
    this.#ownLists.set(criterion, list);
    list.catch(() => this.#ownLists.delete(criterion));
    return list;
  }

  async #readOwnList(criterion: BoundCriterion): Promise<number> {
    const source = this.#source;
    const { ledger } = source.store;
    const { limit = Infinity, ...question } = this.#questionOf(criterion);
    if (!criterion.hierarchy)
      return readIds(source, criterion.table, { ...this.#questionOf(criterion), asker: criterion.place });
    const list = ledger.piece(`${criterion.place} ordered: ${this.#ordered}`);
    if (ledger.depthOf(list) === Infinity) return list;
    const final = await new Tree(source, criterion, criterion.hierarchy).walk();
    ledger.clear(list);
    await firstAmong(source, question, final, list, limit);
    ledger.finish(list);
    return list;
  }

  async #conjoin(criteria: BoundCriterion[], routes: Edge[]): Promise<Map<Table, number>> {
    const { ledger, bound } = this.#source.store;
    const group = `${criteria.map(({ position }) => position).join(' AND ')} ordered: ${this.#ordered}`;
    const results = new Map(criteria.map(({ table }) => [table, ledger.piece(`${table.name} of ${group}`)]));
    if ([...results.values()].every((list) => ledger.depthOf(list) === Infinity)) return results;

    const standsAlone = ({ hierarchy, limit, orderBy }: BoundCriterion): boolean =>
      Boolean(hierarchy) || limit !== undefined || (this.#ordered && Boolean(orderBy));
    const between = routes.flatMap(({ child, parent }) => [tableOf(bound, child.name), tableOf(bound, parent.name)]);
    const members = [...new Set([...results.keys(), ...between])].map(async (table): Promise<Member> => {
      const own = criteria.filter((criterion) => criterion.table === table);
      const question = own.reduce(meeting, own.length > 0 ? ownRows(bound, table) : anyRow(table));
      const lists = await Promise.all(own.filter(standsAlone).map((criterion) => this.#ownList(criterion)));
      return { table, question, lists, isCriterion: own.length > 0 };
    });
    await conjoin(this.#source, await Promise.all(members), routes, results);
    return results;
  }
}
