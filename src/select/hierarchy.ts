import { bundle } from '../core/messages.ts';
import { literal } from '../org/soql.ts';
import { fullId } from '../core/ids.ts';
import type { Row } from '../core/row.ts';
import { hasMasks } from '../transform/mask/plan.ts';
import type { BoundCriterion, BoundHierarchy } from './block.ts';
import { anyRow, meeting, type Question } from './questions.ts';
import { idsOf, type Source } from './source.ts';
import type { Table } from './tables.ts';

const messages = bundle('select');

const NAMES_A_QUERY = 200;

/** One criterion's way through a tree of composites, lists and leaves. Its sets of ids are lists in the ledger. */
export class Tree {
  readonly #source: Source;
  readonly #table: Table;
  readonly #place: string;
  readonly #hierarchy: BoundHierarchy;

  constructor(source: Source, { table, place }: BoundCriterion, hierarchy: BoundHierarchy) {
    this.#source = source;
    this.#table = table;
    this.#place = `${place}.hierarchy`;
    this.#hierarchy = hierarchy;
  }

  /** Returns the final list. */
  async walk(): Promise<number> {
    const { ledger } = this.#source.store;
    const final = this.#list('final');
    if (ledger.depthOf(final) === Infinity) return final;
    const { select, traverse } = this.#hierarchy;
    const initial = this.#empty('initial');
    const named = await this.#named();
    if (select === 'EntityID') ledger.append(initial, [...named.keys()]);
    else await this.#members(await this.#checkKinds(named), (id) => ledger.append(initial, [id]));

    ledger.clear(final);
    let [level, next] = [this.#empty('level'), this.#empty('next level')];
    for (const id of ledger.ids(initial)) for (const list of [final, level]) ledger.append(list, [id]);
    while (traverse && ledger.length(level) > 0) {
      const composites = await this.#composites(level);
      await this.#members(composites, (id) => ledger.append(final, [id]) && ledger.append(next, [id]));
      ledger.clear(level);
      [level, next] = [next, level];
    }
    await this.#source.screen(this.#table, anyRow(this.#table), 'Id', () => ledger.ids(final));
    ledger.finish(final);
    return final;
  }

  /** The keys of the initial and the final list, as an export would show them. */
  async keys(): Promise<{ initial: string[]; final: string[] }> {
    const { store, reading, context } = this.#source;
    // An estimate applies no masks, and any key might repeat a masked value.
    const key = hasMasks(context) && !reading.prepare ? 'Id' : this.#hierarchy.key.name;
    const [initial, final] = [this.#list('initial'), this.#list('final')];
    const shown = new Map<string, string>();
    const ids = [...store.ledger.ids(final)].filter((id) => store.ledger.barOf(id) !== 'excluded');
    const note = (rows: Row[]): void => {
      for (const row of rows) shown.set(row.Id ?? '', (reading.prepare?.(this.#table.name, row) ?? row)[key] ?? '');
    };
    // A mask may rest on the row's other columns.
    const fields = [...new Set(['Id', key, ...(reading.prepare ? this.#table.columns : [])])];
    if (key === 'Id') for (const id of ids) shown.set(id, id);
    else await this.#source.keys(anyRow(this.#table), fields, note, { field: 'Id', ids });
    const keysOf = (list: number): string[] => [...store.ledger.ids(list)].flatMap((id) => shown.get(id) ?? []).sort();
    return { initial: keysOf(initial), final: keysOf(final) };
  }

  /** The ids of the named rows, each with its name as the plan spells it. */
  async #named(): Promise<Map<string, string>> {
    const { key, values } = this.#hierarchy;
    const isId = key.type === 'id' || key.type === 'reference';
    const literalOf = (value: string): string | undefined => {
      const exact = isId ? fullId(value) : value;
      return exact && literal(exact, key.type);
    };
    const folded = (value: string): string | undefined =>
      isId || key.caseSensitive ? literalOf(value) : literalOf(value)?.toLowerCase();
    const spellings = new Map(values.map((value) => [folded(value), value]));
    const named = new Map<string, string>();
    const note = (rows: Row[]): void => {
      for (const row of rows) named.set(row.Id ?? '', spellings.get(folded(row[key.name] ?? '')) ?? '');
    };
    const literals = values.flatMap((value) => literalOf(value) ?? []);
    const wheres = Array.from({ length: Math.ceil(literals.length / NAMES_A_QUERY) }, (_, index) => {
      return `${key.name} IN (${literals.slice(index * NAMES_A_QUERY, (index + 1) * NAMES_A_QUERY).join()})`;
    });
    await Promise.all(wheres.map((where) => this.#source.keys(this.#meeting(where), ['Id', key.name], note)));
    const found = new Set([...named.values()].map(folded));
    const unknown = values.filter((value) => !folded(value) || !found.has(folded(value)));
    if (unknown.length === 0) return named;
    throw messages.createError('error.noSuchEntity', [this.#place, this.#table.name, key.name, unknown.join(', ')]);
  }

  async #checkKinds(named: Map<string, string>): Promise<number> {
    const { ledger } = this.#source.store;
    const { select } = this.#hierarchy;
    const all = this.#empty('named');
    ledger.append(all, [...named.keys()]);
    const right = await (select === 'EntityList' ? this.#lists(all) : this.#composites(all));
    const wrong = [...named].filter(([id]) => !ledger.has(right, id)).map(([, name]) => name);
    if (wrong.length === 0) return all;
    const kind = select === 'EntityList' ? 'list' : 'composite';
    throw messages.createError('error.wrongEntityKind', [this.#place, select, kind, wrong.join(', ')], [kind]);
  }

  /** A row that meets both conditions is a list, and so is never opened on the way. */
  async #composites(among: number): Promise<number> {
    const { ledger } = this.#source.store;
    const { composite } = this.#hierarchy;
    const [candidates, lists] = await Promise.all([
      composite ? this.#filter('candidates', among, composite) : among,
      this.#lists(among),
    ]);
    const composites = this.#empty('composites');
    for (const id of ledger.ids(candidates)) if (!ledger.has(lists, id)) ledger.append(composites, [id]);
    return composites;
  }

  async #lists(among: number): Promise<number> {
    const { list } = this.#hierarchy;
    return list ? this.#filter('lists', among, list) : this.#empty('lists');
  }

  async #filter(name: string, among: number, where: string): Promise<number> {
    const { ledger } = this.#source.store;
    const list = this.#empty(name);
    const within = { field: 'Id', ids: ledger.ids(among) };
    await this.#source.keys(this.#meeting(where), ['Id'], (rows) => ledger.append(list, idsOf(rows)), within);
    return list;
  }

  #members(groups: number, onMember: (id: string) => unknown): Promise<void> {
    const { object, parent, child } = this.#hierarchy.link;
    const within = { field: parent, ids: this.#source.store.ledger.ids(groups) };
    const onRows = (rows: Row[]): void => idsOf(rows, child).forEach((id) => onMember(id));
    return this.#source.keys({ object, parts: [] }, ['Id', child], onRows, within);
  }

  #meeting(where: string): Question {
    return meeting(anyRow(this.#table), { place: this.#place, where });
  }

  #list(name: string): number {
    return this.#source.store.ledger.piece(`${this.#place} ${name}`);
  }

  #empty(name: string): number {
    const list = this.#list(name);
    this.#source.store.ledger.clear(list);
    return list;
  }
}
