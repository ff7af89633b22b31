import type { Edge } from '../schema/rank.ts';
import { narrowed, type Relationship } from '../schema/relationships.ts';
import { ruleOf } from '../schema/rules.ts';
import type { Entry } from '../plan/plan.ts';
import type { BoundCriterion } from './block.ts';
import type { Direction, SetSelection } from './result.ts';
import { companionKey, tableOf, type BoundSet, type Table } from './tables.ts';

/**
 * Which joins a walk makes, and in which phases, depends on the schema alone. So a row needs only a stage, the number
 * of the half-phase that holds it, and every step can run as soon as it has rows, with no wait for the phase before.
 */
export type Step = {
  name: string;
  direction: Direction;
  /** Unset for the step that brings each row's companion. */
  relationship?: Relationship;
  from: Table[];
  into: Table[];
  /** The first and last stage of the rows that it starts from. */
  stages: [number, number];
  /** The stage of the rows that it brings. */
  stage: number;
};

/** Starting rows: all rows of an entry's query, or those that meet ANDed criteria joined by `routes`. */
export type Origin = { stage: number } & (
  { table: Table; entry: Entry } | { criteria: BoundCriterion[]; routes: Edge[] }
);

type Phase = {
  /** The stage of the rows that come down. Those that come up have the next. */
  stage: number;
  /** The first stage whose rows bring children. */
  floor: number;
  started: Iterable<string>;
  down: Relationship[];
  up: Relationship[];
  /** Whether rows that come up bring their children too. */
  again?: boolean;
};

/** A set's whole walk, as starting rows and steps. */
export class Itinerary {
  readonly origins: Origin[] = [];
  readonly steps: Step[] = [];
  outcome: Pick<SetSelection, 'integrity' | 'fallback'> = { integrity: 'none' };
  readonly bound: BoundSet;
  #stages = 0;

  constructor(bound: BoundSet) {
    this.bound = bound;
  }

  /** Reserves the two stages of a phase, and returns the first. */
  newPhase(): number {
    return (this.#stages += 2);
  }

  addPhase({ stage, floor, started, down, up, again }: Phase): void {
    const tables = (names: string[]): Table[] => names.map((name) => tableOf(this.bound, name));
    const upStage = again ? stage : stage + 1;
    for (const relationship of down) {
      const { name, child, parents } = relationship;
      const ends = { from: tables(parents), into: tables([child]) };
      this.steps.push({ name, direction: 'down', relationship, ...ends, stages: [floor, stage], stage });
    }

    // How each object's rows arrive in this phase: down a field, or by any other way, written as ''.
    const ways = new Map([...started].map((object) => [object, new Set([''])]));
    const arrive = (object: string, way: string): unknown => ways.set(object, (ways.get(object) ?? new Set()).add(way));
    for (const { child, field } of down) arrive(child, field.name);
    const rising = { direction: 'up', stages: [stage, upStage], stage: upStage } satisfies Partial<Step>;
    const [left, withCompanions] = [new Set(up), new Set(this.#tablesWithCompanions())];
    for (let before = -1; before < this.steps.length;) {
      before = this.steps.length;
      for (const table of withCompanions) {
        if (!ways.has(table.name)) continue;
        const name = `${table.name} (${ruleOf(table.name).companion?.name})`;
        this.steps.push({ ...rising, name, from: [table], into: [table] });
        withCompanions.delete(table);
        arrive(table.name, '');
      }
      for (const relationship of left) {
        const { name, child, field, parents } = relationship;
        if (![...(ways.get(child) ?? [])].some((way) => way !== field.name)) continue;
        this.steps.push({ ...rising, name, relationship, from: tables([child]), into: tables(parents) });
        left.delete(relationship);
        for (const parent of parents) arrive(parent, '');
      }
    }
  }

  /** Adds all rows of the entries' queries, and returns their objects. */
  addWhole(stage: number, chosen: (entry: Entry, table: Table) => boolean): string[] {
    const origins = this.bound.tables.flatMap((table) =>
      table.entries.filter((entry) => chosen(entry, table)).map((entry) => ({ stage, table, entry })),
    );
    this.origins.push(...origins);
    return origins.map(({ table }) => table.name);
  }

  /** The tables that can get rows. */
  get reached(): Set<Table> {
    return new Set([...this.origins.flatMap(tablesOf), ...this.steps.flatMap(({ into }) => into)]);
  }

  #tablesWithCompanions(): Table[] {
    const isNarrowed = ({ query, master, sourceRecordsFilter }: Entry): boolean =>
      master === false || Boolean(query.where ?? query.limit ?? sourceRecordsFilter);
    // Without a block, only rows that will be inserted need theirs, and a whole table has them already.
    const needs = (entry: Entry): boolean =>
      isNarrowed(entry) && (entry.operation === 'Insert' || entry.operation === 'Upsert');
    return this.bound.tables.filter(
      (table) => companionKey(table).length > 0 && (this.bound.block ?? table.entries.some(needs)),
    );
  }
}

export const tablesOf = (origin: Origin): Table[] =>
  'table' in origin ? [origin.table] : [...new Set(origin.criteria.map(({ table }) => table))];

/** Takes out of `unused` the relationships that rows can flow down from the covered objects, and covers their children. */
export function sweepDown(unused: Set<Relationship>, covered: Set<string>): Relationship[] {
  const level = [...unused].filter(({ parents }) => parents.some((parent) => covered.has(parent)));
  for (const relationship of level) {
    unused.delete(relationship);
    covered.add(relationship.child);
  }
  return level.length > 0 ? [...level, ...sweepDown(unused, covered)] : [];
}

export const withParents = (relationships: Relationship[], keep: (parent: string) => boolean): Relationship[] =>
  relationships.flatMap((relationship) => narrowed(relationship, keep) ?? []);
