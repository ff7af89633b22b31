import type { Stage } from '../stage.ts';
import type { Table } from '../table.ts';
import { hasColumn, join, keyIn, type Key } from './keys.ts';

/** Finds staged rows by key. Each table is indexed for a key the first time that it is asked. */
export class FileKeys {
  readonly #stage: Stage;
  readonly #indexed = new Set<string>();

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  /** The rows that have the key, in its exact letter case if any does. */
  find(table: Table, wanted: Key): number[] {
    const key = narrowed(table, wanted);
    if (!key) return [];
    const list = `${table.id} ${key.paths.join()}`;
    if (!this.#indexed.has(list)) this.#index(table, key.paths, list);
    const rows = this.#stage.db.all<{ n: number; joined: string }>(
      'SELECT n, joined FROM fileKeys WHERE list = ? AND folded = ? LIMIT 20',
      list,
      key.joined.toLowerCase(),
    );
    const exact = rows.filter(({ joined }) => joined === key.joined);
    return (exact.length > 0 ? exact : rows).map(({ n }) => n);
  }

  #index(table: Table, paths: string[], list: string): void {
    this.#indexed.add(list);
    this.#stage.each(table, 'r.line > 0', ({ n, data }) => {
      // Children repeat the parent's `$$` cell, which may spell a number or a date otherwise than its own column.
      const spellings = [keyIn(data, paths)?.joined, join(data[`$$${paths.join('$')}`]?.split(';') ?? [])];
      for (const joined of spellings) {
        if (joined)
          this.#stage.db.run(
            'INSERT OR IGNORE INTO fileKeys VALUES (?, ?, ?, ?)',
            list,
            joined.toLowerCase(),
            n,
            joined,
          );
      }
    });
  }
}

/** The parts of the key that the table's file has columns for. */
function narrowed({ columns }: Table, key: Key): Key | undefined {
  const known = key.paths.map((path) => hasColumn(columns, path));
  if (!known.includes(false)) return key;
  const values = key.values?.filter((_, index) => known[index]) ?? [];
  return join(values)
    ? { paths: key.paths.filter((_, index) => known[index]), values, joined: join(values) }
    : undefined;
}
