import { hash } from 'node:crypto';
import { Store, type Database } from '../../core/database.ts';
import type { BoundSet, SourceObject } from '../plan/boundSet.ts';
import type { TraversalPlan } from '../plan/traversalPlan.ts';

/** The names of one set's tables, and the pieces of SQL that several stores of this folder need. */
export class SetTables {
  readonly queries: string;
  readonly lists: string;
  readonly childLinks: string;
  readonly parentsAsked: string;
  readonly rejected: string;
  readonly selected: string;
  readonly toFetch: string;
  readonly #prefix: string;
  readonly #bound: BoundSet;
  /** The objects that no step touches. All their records are selected, so they are not listed in `selected`. */
  readonly #wholeObjects: SourceObject[];

  constructor({ bound, steps }: TraversalPlan) {
    const { set, objects, block } = bound;
    // The names depend on what is read, so a resumed run that reads other columns or records starts with empty tables.
    const entries = set.entries.map(({ api, ...entry }) => entry);
    const terms = JSON.stringify([entries, set.subset, objects.map(({ columns }) => columns)]);
    this.#prefix = `set${set.number}_${hash('sha256', terms).slice(0, 12)}`;
    this.queries = `${this.#prefix}_queries`;
    this.lists = `${this.#prefix}_lists`;
    this.childLinks = `${this.#prefix}_childLinks`;
    this.parentsAsked = `${this.#prefix}_parentsAsked`;
    this.rejected = `${this.#prefix}_rejected`;
    this.selected = `${this.#prefix}_selected`;
    this.toFetch = `${this.#prefix}_toFetch`;
    this.#bound = bound;
    const touched = new Set(steps.flatMap(({ from, into }) => [...from, ...into]));
    this.#wholeObjects = block ? [] : objects.filter((object) => !touched.has(object));
  }

  isWhole(object: SourceObject): boolean {
    return this.#wholeObjects.includes(object);
  }

  /** How the tables refer to an object. */
  numberOf(object: SourceObject): number {
    return this.#bound.objects.indexOf(object);
  }

  records({ name }: SourceObject): string {
    return `${this.#prefix}_records_${name}`;
  }

  /** What follows FROM in a query of the object's selected records, as `r`. The query may go on with AND. */
  selectedRecords(object: SourceObject, index?: string): string {
    const indexedBy = index ? `INDEXED BY ${index}` : '';
    return `${this.records(object)} AS r ${indexedBy} WHERE ${this.isWhole(object) ? 'TRUE' : this.#isListed('r.id')}`;
  }

  /** A test of whether the record with an id, of any object, is selected. */
  isSelected(id: string): string {
    const inWholeObjects = this.#wholeObjects.map((object) => {
      const isStored = `EXISTS (SELECT 1 FROM ${this.records(object)} AS whole WHERE whole.id = ${id})`;
      return `${id} GLOB '${object.describe.keyPrefix ?? ''}*' AND ${isStored}`;
    });
    return `(${[this.#isListed(id), ...inWholeObjects].join(' OR ')})`;
  }

  /** A test of whether `exclude` keeps out the record with an id, directly or through a parent that it requires. */
  isLeftOut(id: string): string {
    return `EXISTS (SELECT 1 FROM ${this.rejected} AS rejection WHERE rejection.id = ${id} AND reason IN ('excluded', 'dropped'))`;
  }

  #isListed(id: string): string {
    return `EXISTS (SELECT 1 FROM ${this.selected} AS listed WHERE listed.id = ${id})`;
  }
}

/** A store whose tables belong to one set. */
export abstract class SetStore extends Store {
  protected readonly tables: SetTables;

  constructor(db: Database, tables: SetTables) {
    super(db);
    this.tables = tables;
  }
}
