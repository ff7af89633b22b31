import { Store } from '../../core/database.ts';
import type { Row } from '../../core/row.ts';
import { LINK, VERSION } from '../../plan/files.ts';

/** An entry that copies files: its set's number, and its position in the set. */
type FileEntry = { set: number; entry: number };

/** `folder` is where the record's bytes are downloaded to, if it has any. */
type FileRecord = { record: Row; folder: string | null };

type Download = { n: number; object: string; id: string; folder: string };

/** The records of the files, attachments and notes that an export copies. They are read anew in every run. */
export class FileStore extends Store {
  static override readonly schema = `
    CREATE TEMP TABLE files (n INTEGER PRIMARY KEY, setNumber INT, entry INT, object TEXT, id TEXT, document TEXT,
      folder TEXT, data TEXT, UNIQUE (setNumber, entry, object, id));
    CREATE INDEX filesByObject ON files (setNumber, object, id);
    CREATE INDEX filesByDocument ON files (setNumber, entry, object, document);
    CREATE TEMP TABLE downloads (n INTEGER PRIMARY KEY, object TEXT, id TEXT, folder TEXT, UNIQUE (folder, id))`;

  add({ set, entry }: FileEntry, object: string, files: FileRecord[]): void {
    const sql = 'INSERT OR IGNORE INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)';
    this.db.transaction(() => {
      for (const { record, folder } of files) {
        const document = record.ContentDocumentId ?? null;
        this.db.run(sql, set, entry, object, record.Id, document, folder, record);
        if (folder) this.db.run('INSERT OR IGNORE INTO downloads VALUES (NULL, ?, ?, ?)', object, record.Id, folder);
      }
    });
  }

  /** The ids of the documents that are linked to the entry's records. */
  linkedDocuments({ set, entry }: FileEntry): Iterable<string> {
    const sql =
      'SELECT min(n) AS n, document AS id FROM files WHERE setNumber = ? AND entry = ? AND object = ? GROUP BY document';
    return this.db.pagedIds(sql, set, entry, LINK.object);
  }

  /** Removes the links to documents that are not copied, because they are too large or fail `sourceWhere`. */
  removeLinksWithoutVersion({ set, entry }: FileEntry): void {
    const sql = `DELETE FROM files WHERE setNumber = ?1 AND entry = ?2 AND object = ?3
      AND document NOT IN (SELECT document FROM files WHERE setNumber = ?1 AND entry = ?2 AND object = ?4)`;
    this.db.run(sql, set, entry, LINK.object, VERSION.object);
  }

  /** In Id order. A record that two entries of the set copy comes once, as the first of them read it. */
  *records(set: number, object: string): Generator<Row> {
    const sql = 'SELECT data, min(entry) FROM files WHERE setNumber = ? AND object = ? GROUP BY id ORDER BY id';
    for (const { data } of this.db.iterate<{ data: string }>(sql, set, object)) yield JSON.parse(data) as Row;
  }

  get downloadCount(): number {
    return this.db.number('SELECT count(*) FROM downloads');
  }

  downloads(): Iterable<Download> {
    return this.db.pagedRows('SELECT * FROM downloads');
  }

  hasDownload(folder: string, id: string): boolean {
    return this.db.has('SELECT 1 FROM downloads WHERE folder = ? AND id = ?', folder, id);
  }
}
