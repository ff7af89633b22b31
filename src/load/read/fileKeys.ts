import type { Table } from '../model/table.ts';
import type { Stage } from '../store/stage.ts';
import { columnsOf, hasColumn, keyIn, staleKeyIn, type Key } from './keys.ts';

/** Finds a file's rows by key. A table is indexed for a key the first time that it is searched by it. */
export class FileKeys {
  readonly #stage: Stage;
  /** For each table and key that is indexed, the parts of the key that the table's file has columns for. */
  readonly #indexed = new Map<string, string[]>();

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  /** The rows that have the key, as far as their file gives it, and in its exact letter case if any does. */
  find(table: Table, wanted: Key): number[] {
    const { staged } = this.#stage;
    const paths = this.#index(table, wanted.paths);
    const key = paths.length === wanted.paths.length ? wanted : keyIn(columnsOf(wanted), paths);
    if (!key) return [];
    const inAnyCase = staged.keys.find(table, paths, key.joined);
    const exact = inAnyCase.filter(({ value }) => value === key.joined);
    const found = (exact.length > 0 ? exact : inAnyCase).map(({ n }) => n);
    if (found.length < 2) return found;
    // A row that was copied and edited may still carry the `$$` cell of its original.
    const consistent = staged.getAll(found).filter(({ data }) => !staleKeyIn(data, paths));
    return consistent.length > 0 ? consistent.map(({ n }) => n) : found;
  }

  #index(table: Table, wanted: string[]): string[] {
    const name = `${table.id} ${wanted.join()}`;
    const known = this.#indexed.get(name);
    if (known) return known;
    const { staged } = this.#stage;
    const paths = wanted.filter((path) => hasColumn(table.columns, path));
    this.#indexed.set(name, paths);
    for (const { n, data } of staged.fromFile(table)) {
      // Children repeat the parent's `$$` cell, whatever its other columns say.
      for (const key of [keyIn(data, paths), staleKeyIn(data, paths)])
        if (key) staged.keys.add(table, paths, key.joined, n);
    }
    return paths;
  }
}
