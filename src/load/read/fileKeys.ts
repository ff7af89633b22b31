import type { Stage } from '../store/stage.ts';
import type { Table } from '../model/table.ts';
import { columnsOf, hasColumn, keyIn, staleKeyIn, type Key } from './keys.ts';

/** More rows than these would not make a key any more ambiguous. */
export const ENOUGH = 200;

/** Finds staged rows by key. Each table is indexed for a key the first time that it is asked. */
export class FileKeys {
  readonly #stage: Stage;
  /** For each index made, the parts of the key that the table's file has columns for. */
  readonly #indexed = new Map<string, string[]>();

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  /** The rows that have the key, as far as their file gives it, and in its exact letter case if any does. */
  find(table: Table, wanted: Key): number[] {
    const list = `${table.id} ${wanted.paths.join()}`;
    const paths = this.#indexed.get(list) ?? this.#index(table, wanted.paths, list);
    const key = paths.length === wanted.paths.length ? wanted : keyIn(columnsOf(wanted), paths);
    if (!key) return [];
    const alike = this.#stage.db.all<{ n: number; joined: string }>(
      `SELECT n, joined FROM fileKeys WHERE list = ? AND folded = ? LIMIT ${ENOUGH}`,
      list,
      key.joined.toLowerCase(),
    );
    const exact = alike.filter(({ joined }) => joined === key.joined);
    const found = (exact.length > 0 ? exact : alike).map(({ n }) => n);
    if (found.length < 2) return found;
    // A copied and edited row may still carry the `$$` cell of its original.
    const consistent = this.#stage.rows(found).filter(({ data }) => !staleKeyIn(data, paths));
    return consistent.length > 0 ? consistent.map(({ n }) => n) : found;
  }

  #index(table: Table, wanted: string[], list: string): string[] {
    const paths = wanted.filter((path) => hasColumn(table.columns, path));
    this.#indexed.set(list, paths);
    const insert = 'INSERT OR IGNORE INTO fileKeys VALUES (?, ?, ?, ?)';
    this.#stage.each(table, 'r.line > 0', ({ n, data }) => {
      // Children repeat the parent's `$$` cell, whatever its other columns say.
      for (const key of [keyIn(data, paths), staleKeyIn(data, paths)])
        if (key) this.#stage.db.run(insert, list, key.joined.toLowerCase(), n, key.joined);
    });
    return paths;
  }
}
