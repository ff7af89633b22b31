import { Store } from '../../../core/database.ts';
import type { Row } from '../../../core/row.ts';
import { VERSION } from '../../../plan/files.ts';
import type { Action, Outcome, StagedRow } from '../../model/stagedRow.ts';
import type { Table } from '../../model/table.ts';
import { idList } from './stagedRows.ts';

const SCHEMA = `
  CREATE TABLE fileContents (n INTEGER PRIMARY KEY, checksum TEXT, size INT, path TEXT, uploads INT, predicted TEXT);
  CREATE INDEX fileContentsBySize ON fileContents (size);`;

/** What a file holds. A note or a web link has its content in a cell, and so has no `path`. */
export type FileContent = { checksum: string; size: number; path: string | null };

/** A row that a file row is linked to. */
export type FileParent = Pick<StagedRow, 'n' | 'tableId' | 'target' | 'action' | 'outcome'> & {
  error: string | null;
  filtered: number;
};

/** With `uploads`, the row's bytes are sent along with its values. */
export type FileDecision = {
  action: Action;
  outcome: Outcome;
  target?: string;
  error?: string;
  failedParent?: number;
  uploads?: boolean;
};

/** The staged rows of files, attachments and notes: their contents, and what matching them by checksum decides. */
export class FileRows extends Store {
  static override readonly schema = SCHEMA;

  setContent(n: number, { checksum, size, path }: FileContent): void {
    this.db.run('INSERT INTO fileContents (n, checksum, size, path) VALUES (?, ?, ?, ?)', n, checksum, size, path);
  }

  contentOf(n: number): FileContent {
    return this.db.get<FileContent>('SELECT checksum, size, path FROM fileContents WHERE n = ?', n)!;
  }

  hasContentOfSize(table: Table, size: number): boolean {
    return this.db.has(
      'SELECT 1 FROM fileContents CROSS JOIN rows USING (n) WHERE size = ? AND tableId = ?',
      size,
      table.id,
    );
  }

  /** The row with this id in its CSV file. A row that is loaded comes before one that is filtered out. */
  findBySourceId(tables: Table[], sourceId: string | null | undefined): FileParent | undefined {
    return this.db.get(
      'SELECT * FROM rows WHERE sourceId = ? AND +tableId IN (SELECT value FROM json_each(?)) ORDER BY filtered, n',
      sourceId,
      idList(tables),
    );
  }

  /** The row that this lookup of a row points at. */
  parentOf(n: number, field: string): FileParent | undefined {
    return this.db.get('SELECT p.* FROM links JOIN rows p ON p.n = parent WHERE child = ? AND field = ?', n, field);
  }

  /** The rows that a document's ContentDocumentLink rows share it with. */
  parentsOfDocument(document: number): FileParent[] {
    return this.db.all(
      `SELECT p.* FROM links toDocument
       CROSS JOIN links toParent ON toParent.child = toDocument.child AND toParent.field = 'LinkedEntityId'
       JOIN rows p ON p.n = toParent.parent WHERE toDocument.parent = ? ORDER BY toDocument.child`,
      document,
    );
  }

  versionOf(document: number, versions: Table): FileParent | undefined {
    return this.db.get(
      'SELECT r.* FROM links CROSS JOIN rows r ON r.n = child WHERE parent = ? AND tableId = ?',
      document,
      versions.id,
    );
  }

  /** The target records of the rows that the tables' rows belong to. */
  parentRecordIds(tables: Table[]): IteratorObject<string> {
    return this.db.pagedIds(
      `SELECT n, target AS id FROM rows WHERE target IS NOT NULL AND n IN (
           SELECT parent FROM rows r CROSS JOIN links ON child = r.n
           WHERE r.tableId IN (SELECT value FROM json_each(?)) AND field IN ('ParentId', 'LinkedEntityId'))`,
      idList(tables),
    );
  }

  forgetDecisions(table: Table): void {
    this.db.run(
      "UPDATE rows SET action = iif(filtered, 'none', NULL), outcome = 'skipped', target = NULL, error = NULL WHERE tableId = ?",
      table.id,
    );
  }

  decide(n: number, { action, outcome, target, error, failedParent, uploads = false }: FileDecision): void {
    this.db.run('UPDATE fileContents SET uploads = ?, predicted = ? WHERE n = ?', uploads, outcome, n);
    this.db.run(
      'UPDATE rows SET action = ?, outcome = ?, target = ?, error = ?, failedParent = ? WHERE n = ?',
      action,
      outcome,
      target,
      error,
      failedParent,
      n,
    );
  }

  /** Gives the document of an uploaded version the id that the org created. */
  setDocumentOf(versionId: string, documentId: string): void {
    this.db.run(
      `UPDATE rows SET target = ? WHERE n IN (
         SELECT parent FROM rows version CROSS JOIN links ON child = version.n WHERE version.target = ? AND field = 'ContentDocumentId')`,
      documentId,
      versionId,
    );
  }

  /** What the writer needs to send the row's bytes. By `computed` it recognises the file if the response is lost. */
  uploadOf(n: number, { fileKind }: Table): { path: string; computed: Row } | undefined {
    const { path, checksum, size } =
      this.db.get<FileContent>('SELECT * FROM fileContents WHERE n = ? AND uploads', n) ?? {};
    if (!path) return undefined;
    return { path, computed: fileKind === VERSION ? { Checksum: checksum! } : { BodyLength: String(size) } };
  }

  /** A saved row counts as matching predicted, whatever request it took: a new version is inserted, but updates a file. */
  keepPredictedOutcomes(table: Table): void {
    this.db.run(
      'UPDATE rows SET outcome = predicted FROM fileContents f WHERE f.n = rows.n AND tableId = ? AND target IS NOT NULL AND error IS NULL',
      table.id,
    );
  }

  /** The files that the job is going to upload, in all sets so far. */
  uploadTotals(): { count: number; bytes: number } {
    return this.db.get(
      `SELECT count(*) AS count, total(size) AS bytes FROM fileContents WHERE uploads AND path IS NOT NULL`,
    )!;
  }
}
