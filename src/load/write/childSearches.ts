import { setImmediate } from 'node:timers/promises';
import type { Row } from '../../core/row.ts';
import { matchesByKey, type Table } from '../model/table.ts';
import type { LogRange } from '../store/journal/automationChildren.ts';
import type { Baseline } from '../store/journal/pendingWrites.ts';
import { findChildrenOfNewParents, parentLookupsOf } from '../target/automationChildren.ts';
import type { CheckContext } from '../target/context.ts';
import { parentIdsOf } from '../target/recover/values.ts';

/** Batches that started together end within about this time of each other, and one search then serves them all. */
const WAIT_FOR_PARENTS_MS = 250;

/** Salesforce's limit for a composite request. */
const QUERIES_A_CALL = 5;

/** A batch that waits for a search. `readAlong` asks for what else the batch needs, so that it shares the API call. */
type WaitingBatch = { table: Table; readAlong: () => Promise<unknown> };

/**
 * Decides when a set looks for the records that automation has created under its new parents. No row is inserted before
 * its parents have been searched, since a trigger may act on only some of them. One search covers all parents so far,
 * for all the tables that wait, so a plain import pays about one API call for each level of parents.
 */
export class ChildSearches {
  /** The tables that have rows to insert whose parents all exist. */
  readyTables = (): Table[] => [];
  readonly #context: CheckContext;
  readonly #baselines: Map<string, Baseline>;
  /** For each table, the last change in the undo log that its searches have covered. */
  readonly #searchedUpTo = new Map<Table, number>();
  /** The tables that have been searched under parents of their own object. */
  readonly #searchedHierarchies = new Set<Table>();
  readonly #runningInserts = new Map<Promise<void>, string>();
  readonly #waiting: WaitingBatch[] = [];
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

  /** Resolves when the parents of these records, which are about to be inserted, have been searched. */
  async beforeInsert(table: Table, records: Row[], readAlong: WaitingBatch['readAlong']): Promise<void> {
    if (!this.#isSearched(table)) return;
    const parents = parentIdsOf(table.describe, records);
    while (this.#needsSearch(table, parents)) {
      this.#waiting.push({ table, readAlong });
      this.#search ??= this.#searchForWaiting().finally(() => (this.#search = undefined));
      await this.#search;
    }
  }

  /** Call for each batch of inserts. One that throws stays listed, since its records may be in the org unaccounted for. */
  async whileInserting(table: Table, insert: Promise<void>): Promise<void> {
    this.#runningInserts.set(insert, table.describe.name);
    await insert;
    this.#runningInserts.delete(insert);
  }

  /** The ids of the records that automation has created under these records' parents. */
  async childrenFor(table: Table, records: Row[]): Promise<string[]> {
    if (!this.#isSearched(table)) return [];
    const ids = this.#context.journal.undoLog.unmatchedChildren.under(
      table.describe.name,
      parentIdsOf(table.describe, records),
    );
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
   * A search for each level of a deep hierarchy would slow every import down. So below the first level, a parent of the
   * row's own object counts only if the object has automation, or a search has found any record.
   */
  #needsSearch(table: Table, parents: string[]): boolean {
    const { automationChildren } = this.#context.journal.undoLog;
    const isAutomated = this.#hasFoundAny || this.#context.stage.mayCreateRecords?.(table.describe.name);
    const skipsHierarchy = this.#searchedHierarchies.has(table) && !isAutomated;
    return automationChildren
      .objectsInserted(this.#notSearched(table), parents)
      .some((object) => !(skipsHierarchy && object === table.describe.name));
  }

  async #searchForWaiting(): Promise<void> {
    const lookups = parentLookupsOf(this.#waiting[0]!.table);
    const parents = this.#insertsOf(lookups.flatMap(({ referenceTo }) => referenceTo));
    await Promise.race([Promise.allSettled(parents), this.#context.org.http.pause(WAIT_FOR_PARENTS_MS)]);
    // The batches that those parents have released join this search.
    await setImmediate();
    const batches = this.#waiting.splice(0);
    const tables = new Set(batches.map(({ table }) => table));
    // A table whose rows are ready will need a search soon, and here it costs no call.
    for (const table of this.readyTables())
      if (tables.size < QUERIES_A_CALL && this.#isSearched(table)) tables.add(table);
    await Promise.all([
      ...tables.values().map((table) => this.#searchTable(table)),
      ...batches.map(({ readAlong }) => readAlong()),
    ]);
  }

  async #searchTable(table: Table, range = this.#notSearched(table)): Promise<boolean> {
    const { automationChildren } = this.#context.journal.undoLog;
    const object = table.describe.name;
    const found = await findChildrenOfNewParents(this.#context, table, this.#baselines.get(object)!, range);
    // The job's own record looks like a trigger's until the response to its insert has come.
    if (found) await Promise.all(this.#insertsOf([object]));
    this.#hasFoundAny ||= found;
    this.#searchedUpTo.set(table, range.upTo);
    if (automationChildren.countInserted(range, [object]) > 0) this.#searchedHierarchies.add(table);
    return found;
  }

  #insertsOf(objects: string[]): Array<Promise<void>> {
    return [...this.#runningInserts].filter(([, object]) => objects.includes(object)).map(([insert]) => insert);
  }
}
