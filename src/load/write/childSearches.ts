import { setImmediate } from 'node:timers/promises';
import { cached } from '../../core/cached.ts';
import type { Row } from '../../core/row.ts';
import { MAX_QUERIES } from '../../org/batcher.ts';
import { matchesByKey, type Table } from '../model/table.ts';
import type { LogRange } from '../store/journal/automationChildren.ts';
import type { Baseline } from '../store/journal/pendingWrites.ts';
import { findChildrenOfNewParents, parentLookupsOf } from '../target/automationChildren.ts';
import type { CheckContext } from '../target/context.ts';
import { parentIdsOf } from '../target/recover/values.ts';

/** Batches that started together end within about this time of each other, and one search then serves them all. */
const WAIT_FOR_PARENTS_MS = 250;

/** An org that lists no automation for an object, and has created nothing under so many of its records, has none. */
const ENOUGH_PARENTS = 1000;

/** A batch that waits for a search. `readAlong` asks for what else the batch needs, so that it shares the API call. */
type WaitingBatch = { table: Table; parentObjects: string[]; readAlong: () => Promise<unknown> };

type RunningInsert = { object: string; rows: number; done: Promise<void> };

/**
 * Decides when a set looks for the records that automation has created under its new parents. No row is inserted before
 * its parents have been searched, since a trigger may act on only some of them. One search covers all parents so far,
 * for all the tables that wait, so a plain import pays about one API call for each level of parents.
 */
export class ChildSearches {
  /** The tables that still have rows to insert, those whose rows are ready first. */
  tablesToInsert = (): Table[] => [];
  readonly #context: CheckContext;
  readonly #baselines: Map<string, Baseline>;
  /** For each table, the last change in the undo log that its searches have covered. */
  readonly #searchedUpTo = new Map<Table, number>();
  /** For each table, how many parents of each object its searches have covered. */
  readonly #searchedParents = new Map<Table, Map<string, number>>();
  readonly #runningInserts = new Set<RunningInsert>();
  #waiting: WaitingBatch[] = [];
  #search?: Promise<void>;
  #hasFoundAny = false;

  /** The baselines are from before the run's first write. A table without one is never searched. */
  constructor(context: CheckContext, baselines = new Map<string, Baseline>()) {
    this.#context = context;
    this.#baselines = baselines;
  }

  /** Searches under the records of earlier sets, so that the tables' keys do not find the wrong parent's children. */
  async beforeMatching(tables: Table[]): Promise<void> {
    const searched = tables.filter((table) => this.#isSearched(table));
    if (!searched.some((table) => matchesByKey(table) || table.rule.unique)) return;
    const ranges = new Map(searched.map((table) => [table, this.#notSearched(table)]));
    let hasFound = true;
    // What is found may have children of its own.
    while (hasFound) {
      const results = await Promise.all(searched.map((table) => this.#searchTable(table, ranges.get(table))));
      hasFound = results.includes(true);
    }
  }

  /**
   * The search that these staged rows must wait for, or undefined if all of their parents have been searched. Ask again
   * when it ends: a search that was under way already may not have covered them.
   */
  searchBeforeInsert(table: Table, rows: number[], readAlong: WaitingBatch['readAlong']): Promise<void> | undefined {
    if (!this.#willNeedSearch(table)) return undefined;
    const lookups = parentLookupsOf(table).map(({ name }) => name);
    const parentObjects = this.#objectsToSearch(table, this.#context.stage.links.parentIdsOf(rows, lookups));
    if (parentObjects.length === 0) return undefined;
    this.#waiting.push({ table, parentObjects, readAlong });
    this.#search ??= this.#searchForWaiting().finally(() => {
      this.#search = undefined;
      this.#waiting = [];
    });
    return this.#search;
  }

  /** Call for each batch of inserts. One that throws stays listed, since its records may be in the org unaccounted for. */
  async whileInserting(table: Table, rows: number, done: Promise<void>): Promise<void> {
    const insert = { object: table.describe.name, rows, done };
    this.#runningInserts.add(insert);
    await done;
    this.#runningInserts.delete(insert);
  }

  /** The ids of the records that automation has created under these records' parents. */
  async childrenFor(table: Table, records: Row[]): Promise<string[]> {
    const { automationChildren } = this.#context.journal.undoLog;
    const object = table.describe.name;
    if (!this.#isSearched(table) || !automationChildren.hasUnmatched(object)) return [];
    const ids = automationChildren.unmatchedUnder(object, parentIdsOf(table.describe, records));
    // A search that is under way may yet learn that one of them is the job's own.
    if (ids.length > 0) await this.#search;
    return ids;
  }

  #isSearched(table: Table): boolean {
    return table.entry !== undefined && this.#baselines.has(table.describe.name);
  }

  #notSearched(table: Table): LogRange {
    const { after, upTo } = this.#context.journal.undoLog.automationChildren.notSearched;
    return { after: this.#searchedUpTo.get(table) ?? after, upTo };
  }

  /**
   * Where the parents' object has automation, or a search has found any record, every parent is searched. Elsewhere the
   * first parents are, in case the org does not list all that it runs. Of the table's own object those are only the
   * first level, since a search for each level of a deep hierarchy would slow every import down.
   */
  #mayHaveChildren(table: Table, parentObject: string): boolean {
    if (this.#hasFoundAny || this.#context.stage.mayCreateRecords?.(parentObject)) return true;
    const searched = this.#searchedParents.get(table)?.get(parentObject) ?? 0;
    return searched < (parentObject === table.describe.name ? 1 : ENOUGH_PARENTS);
  }

  /** The objects of those among the parents that must be searched under. */
  #objectsToSearch(table: Table, parents: string[]): string[] {
    return this.#context.journal.undoLog.automationChildren
      .objectsInserted(this.#notSearched(table), parents)
      .filter((object) => this.#mayHaveChildren(table, object));
  }

  /** Those of the table's parent objects whose new records are still searched under. */
  #searchedObjects(table: Table): string[] {
    const objects = parentLookupsOf(table).flatMap(({ referenceTo }) => referenceTo);
    return objects.filter((object) => this.#mayHaveChildren(table, object));
  }

  #willNeedSearch(table: Table): boolean {
    const { automationChildren } = this.#context.journal.undoLog;
    return (
      this.#isSearched(table) && automationChildren.hasInserted(this.#notSearched(table), this.#searchedObjects(table))
    );
  }

  async #searchForWaiting(): Promise<void> {
    const parents = this.#insertsOf(this.#waiting[0]!.parentObjects).map(({ done }) => done);
    await Promise.race([Promise.allSettled(parents), this.#context.org.http.pause(WAIT_FOR_PARENTS_MS)]);
    // The batches that those parents have released join this search.
    await setImmediate();
    const batches = [...this.#waiting];
    const tables = new Set(batches.map(({ table }) => table));
    // A table that will need a search later costs no call here.
    for (const table of this.tablesToInsert())
      if (tables.size % MAX_QUERIES !== 0 && this.#willNeedSearch(table)) tables.add(table);
    await Promise.all([
      ...tables.values().map((table) => this.#searchTable(table)),
      ...batches.map(({ readAlong }) => readAlong()),
    ]);
  }

  async #searchTable(table: Table, range = this.#notSearched(table)): Promise<boolean> {
    const object = table.describe.name;
    const baseline = this.#baselines.get(object)!;
    const { automationChildren } = this.#context.journal.undoLog;
    const found = await findChildrenOfNewParents(this.#context, table, {
      baseline,
      range,
      parentObjects: this.#searchedObjects(table),
      rowsUnderWay: this.#insertsOf([object]).reduce((sum, { rows }) => sum + rows, 0),
    });
    if (found) {
      // The job's own record looks like a trigger's until the response to its insert has come.
      await Promise.all(this.#insertsOf([object]).map(({ done }) => done));
      this.#hasFoundAny ||= automationChildren.unmatchedIds([object]).length > 0;
    }
    this.#searchedUpTo.set(table, range.upTo);
    const searched = cached(this.#searchedParents, table, () => new Map<string, number>());
    for (const parents of automationChildren.countsInserted(range, this.#searchedObjects(table)))
      searched.set(parents.object, (searched.get(parents.object) ?? 0) + parents.count);
    return found;
  }

  #insertsOf(objects: string[]): RunningInsert[] {
    return [...this.#runningInserts].filter(({ object }) => objects.includes(object));
  }
}
