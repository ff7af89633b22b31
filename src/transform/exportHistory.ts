/** What an export has done to a file already, so that import does not do it a second time. */
import { createHash, hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { readBytes } from '../core/textFile.ts';
import type { Applied, ExportedFile } from '../csv/publish.ts';
import { CsvReader } from '../csv/reader.ts';
import type { CsvSettings, ObjectSet } from '../plan/plan.ts';

/** This is stored in users' `.subset/` folders. */
export const fingerprintOfFilter = (set: ObjectSet, filter: string): string =>
  `sourceRecordsFilter:${set.number}:${hash('sha256', filter).slice(0, 16)}`;

/** Ties the fingerprints to the content of the file at `path`. */
export const appliedTo = (path: string, csv: CsvSettings, fingerprints: string[]): Applied => ({
  fingerprints,
  content: hashOfContent(path),
  records: hashOfIds(new CsvReader(path, csv, () => true)),
});

/** A file as it is now, beside what `.subset/` has noted of it, if anything. */
export class ExportHistory {
  readonly #reader: CsvReader;
  readonly #exported?: ExportedFile;

  constructor(reader: CsvReader, exported?: ExportedFile) {
    this.#reader = reader;
    this.#exported = exported;
  }

  /** Whether export applied this `sourceRecordsFilter` to the set's rows. */
  wasFilteredBy(set: ObjectSet, filter: string): boolean {
    const { applied, filters } = this.#exported ?? {};
    if (applied) return applied.fingerprints.includes(fingerprintOfFilter(set, filter));
    return filters?.includes(filter) ?? false;
  }

  /** Compares the file with the one that export wrote. A file with corrected cells still has the `sameRecords`. */
  compare(): 'unchanged' | 'sameRecords' | 'different' {
    if (!this.#exported) return 'different';
    const { applied, seal } = this.#exported;
    const { path } = this.#reader;
    // With no hashes, only the size tells. The time that is noted with it changes when a folder is copied.
    if (!applied) return seal.startsWith(`${statSync(path).size} `) ? 'unchanged' : 'sameRecords';
    if (applied.content === hashOfContent(path)) return 'unchanged';
    return applied.records === hashOfIds(this.#reader) ? 'sameRecords' : 'different';
  }
}

export function hashOfContent(path: string): string {
  const sha256 = createHash('sha256');
  for (const bytes of readBytes(path)) sha256.update(bytes);
  return sha256.digest('hex');
}

/** A sum, so that the order of the rows does not count. In a file with no Id column, only their number does. */
function hashOfIds(reader: CsvReader): string {
  const idOf = reader.column('Id');
  let sum = 0n;
  for (const row of reader.rows()) sum += hash('sha256', String(idOf(row)), 'buffer').readBigUInt64BE();
  return sum.toString(16);
}
