import type { Row } from '../../core/row.ts';
import { ScratchStore } from '../../core/database.ts';
import type { Receiver } from './resultFiles.ts';

/** The rows of a Bulk job's result files, held on disk until all have arrived whole and their columns are known. */
export class ResultStore extends ScratchStore {
  static override readonly schema =
    'CREATE TABLE rows (part INTEGER, file TEXT, json TEXT); CREATE INDEX by_part ON rows (part)';
  /** The columns of each file, by the number of its part and then in the order of the download. */
  readonly #parts: Array<Map<string, string[]>> = [];

  receiver(part: number, file: string): Receiver {
    const files = this.#parts[part] ?? new Map<string, string[]>();
    this.#parts[part] = files;
    return {
      begin: () => this.db.run('DELETE FROM rows WHERE part = ? AND file = ?', part, file),
      rows: (rows, columns) => {
        files.set(file, columns);
        for (const row of rows) this.db.run('INSERT INTO rows VALUES (?, ?, ?)', part, file, row);
      },
    };
  }

  get columns(): string[] {
    const all = [...new Set(this.#parts.flatMap((files) => [...files.values()].flat()))];
    // In JSON an absent parent is a field of its own, which the parent's dotted columns stand for.
    return all.filter((column) => !all.some((other) => other.startsWith(`${column}.`)));
  }

  get count(): number {
    return this.db.number('SELECT count(*) FROM rows');
  }

  get size(): number {
    return this.db.number('SELECT total(length(json)) FROM rows');
  }

  *rows(): Generator<{ file: string; row: Row }> {
    const stored = this.db.iterate<{ file: string; json: string }>('SELECT file, json FROM rows ORDER BY part, rowid');
    for (const { file, json } of stored) yield { file, row: JSON.parse(json) as Row };
  }
}
