import { Store } from '../../core/database.ts';
import type { Row } from '../../core/row.ts';

const SCHEMA = `
  CREATE TABLE targetFiles (n INTEGER PRIMARY KEY, object TEXT, id TEXT UNIQUE, checksum TEXT, record TEXT);
  CREATE TABLE targetFileParents (parent TEXT, id TEXT, PRIMARY KEY (parent, id)) WITHOUT ROWID;
  CREATE TABLE targetFileConditions (condition TEXT, id TEXT, PRIMARY KEY (condition, id)) WITHOUT ROWID;
  CREATE TABLE downloadedChecksums (id TEXT PRIMARY KEY, checksum TEXT) WITHOUT ROWID;`;

const SELECT_FILES = `
  SELECT n, object, f.id, record, coalesce(f.checksum, d.checksum) AS checksum
  FROM targetFiles f LEFT JOIN downloadedChecksums d ON d.id = f.id`;

/** A file, link, attachment or note in the target. A document has its ContentDocument's `id` and its latest version's `record`. */
export type TargetFile = { object: string; id: string; checksum: string | null; record: Row };

type StoredFile = Omit<TargetFile, 'record'> & { n: number; record: string };

const revive = (file: StoredFile): TargetFile => ({ ...file, record: JSON.parse(file.record) as Row });

/** What the latest query found of the target's files. */
export class TargetFiles extends Store {
  static override readonly schema = SCHEMA;

  /** Keeps only the checksums that took a download. */
  forget(): void {
    this.db.run('DELETE FROM targetFiles');
    this.db.run('DELETE FROM targetFileParents');
    this.db.run('DELETE FROM targetFileConditions');
  }

  add({ object, id, checksum, record }: TargetFile): void {
    this.db.run('INSERT OR IGNORE INTO targetFiles VALUES (NULL, ?, ?, ?, ?)', object, id, checksum, record);
  }

  addParent(id: string, parent: string): void {
    this.db.run('INSERT OR IGNORE INTO targetFileParents VALUES (?, ?)', parent, id);
  }

  /** The document meets an entry's `targetWhere`. */
  markMeets(id: string, condition: string): void {
    this.db.run('INSERT OR IGNORE INTO targetFileConditions VALUES (?, ?)', condition, id);
  }

  setDownloadedChecksum(id: string, checksum: string): void {
    this.db.run('INSERT OR REPLACE INTO downloadedChecksums VALUES (?, ?)', id, checksum);
  }

  get(id: string | null | undefined): TargetFile | undefined {
    const file = this.db.get<StoredFile>(`${SELECT_FILES} WHERE f.id = ?`, id);
    return file && revive(file);
  }

  all(object: string): IteratorObject<TargetFile> {
    return this.db.pagedRows<StoredFile>(`${SELECT_FILES} WHERE object = ?`, object).map(revive);
  }

  /** Oldest first. */
  onParent(object: string, parent: string): TargetFile[] {
    return this.db
      .all<StoredFile>(
        `${SELECT_FILES} WHERE object = ? AND f.id IN (SELECT id FROM targetFileParents WHERE parent = ?) ORDER BY f.id`,
        object,
        parent,
      )
      .map(revive);
  }

  meets(id: string, condition: string): boolean {
    return this.db.has('SELECT 1 FROM targetFileConditions WHERE condition = ? AND id = ?', condition, id);
  }
}
