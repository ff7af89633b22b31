/** What an export has done to a file already, so that import does not do it a second time. */
import { createHash, hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { readBytes } from '../core/textFile.ts';
import type { Applied, ExportedFile } from '../csv/publish.ts';
import { CsvReader } from '../csv/reader.ts';
import type { CsvSettings, ObjectSet } from '../plan/plan.ts';
import { sameName } from '../schema/describe.ts';

/** Stands for one set's `sourceRecordsFilter`. */
const filterFingerprint = (set: ObjectSet, filter: string): string =>
  `sourceRecordsFilter:${set.number}:${hash('sha256', filter).slice(0, 16)}`;

/** The fingerprint of the filter that every row which the set exports of the object has passed, if there is one. */
export function exportedFilter(set: ObjectSet, object: string): string | undefined {
  const entries = set.entries.filter((entry) => sameName(entry.object, object) && !entry.useSourceCsvFile);
  const [filter, ...others] = new Set(entries.map(({ sourceRecordsFilter }) => sourceRecordsFilter));
  return filter && others.length === 0 ? filterFingerprint(set, filter) : undefined;
}

/** Ties the fingerprints to the content of the file at `path`. */
export const appliedTo = (path: string, csv: CsvSettings, fingerprints: string[]): Applied => ({
  fingerprints,
  content: hashOfContent(path),
  records: hashOfIds(new CsvReader(path, csv, () => true)),
});

/** How a file compares with the one that export wrote. A file with corrected cells still has the `sameRecords`. */
export type Likeness = 'unchanged' | 'sameRecords' | 'different';

export function compareWithExport(reader: CsvReader, { applied, seal }: ExportedFile): Likeness {
  // With no hashes, only the size tells. The time that is noted with it changes when a folder is copied.
  if (!applied) return seal.startsWith(`${statSync(reader.path).size} `) ? 'unchanged' : 'sameRecords';
  if (applied.content === hashOfContent(reader.path)) return 'unchanged';
  return applied.records === hashOfIds(reader) ? 'sameRecords' : 'different';
}

export const wasFilteredBy = ({ applied, filters }: ExportedFile, set: ObjectSet, filter: string): boolean =>
  (applied ? applied.fingerprints.includes(filterFingerprint(set, filter)) : filters?.includes(filter)) ?? false;

function hashOfContent(path: string): string {
  const sha256 = createHash('sha256');
  for (const bytes of readBytes(path)) sha256.update(bytes);
  return sha256.digest('hex');
}

/** A sum, so that the order of the rows does not count. In a file with no Id column, only their number does. */
function hashOfIds(reader: CsvReader): string {
  const idAt = reader.header?.names.findIndex((name) => sameName(name, 'Id')) ?? -1;
  let sum = 0n;
  for (const page of reader.pages()) {
    for (const { cells } of page) sum += hash('sha256', cells[idAt] ?? '', 'buffer').readBigUInt64BE();
  }
  return sum.toString(16);
}
