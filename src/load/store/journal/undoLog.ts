import { Store, type Database } from '../../../core/database.ts';
import type { Row } from '../../../core/row.ts';
import type { RecordChange, ReplacedFile } from '../../model/undo.ts';
import { AutomationChildren } from './automationChildren.ts';
import { PendingUpdates } from './pendingUpdates.ts';

/** In place of a time stamp: the snapshot found that someone else had edited the inserted record. */
const EDITED = 'edited';

/** `before` is NULL for an insert. `stamp` is NULL until the snapshot, and then empty if the record has no time stamp. */
type StoredChange = {
  n: number;
  object: string;
  id: string;
  before: string | null;
  after: string;
  stamp: string | null;
};

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS changes (n INTEGER PRIMARY KEY, object TEXT, id TEXT UNIQUE, before TEXT, after TEXT, stamp TEXT);
  CREATE INDEX IF NOT EXISTS changesByObject ON changes (object);
  CREATE TABLE IF NOT EXISTS earlierChanges (n INTEGER PRIMARY KEY, object TEXT, id TEXT, before TEXT, after TEXT, stamp TEXT);
  CREATE TABLE IF NOT EXISTS replacedFiles (n INTEGER PRIMARY KEY, object TEXT, id TEXT UNIQUE, checksum TEXT, record TEXT);
  CREATE TABLE IF NOT EXISTS fingerprints (n INTEGER PRIMARY KEY, object TEXT, id TEXT UNIQUE, fingerprint TEXT);`;

const parse = (json: string): Row => JSON.parse(json) as Row;

const changeOf = ({ n, object, id, before, after, stamp }: StoredChange): RecordChange => ({
  n,
  object,
  id,
  before: before === null ? undefined : parse(before),
  after: parse(after),
  hasSnapshot: stamp !== null,
  lastSaved: stamp && stamp !== EDITED ? stamp : undefined,
  wasEdited: stamp === EDITED,
});

/** Which of the log's changes to read. */
export type ChangeScope = 'all' | 'withoutSnapshot' | 'insertsWithSnapshot';

/** What the last import changed in one target org, so that undo can take it back. The tables are in the journal's file. */
export class UndoLog extends Store {
  static override readonly schema = SCHEMA;
  readonly automationChildren: AutomationChildren;
  readonly pendingUpdates: PendingUpdates;

  constructor(db: Database) {
    super(db);
    this.automationChildren = new AutomationChildren(db);
    this.pendingUpdates = new PendingUpdates(db);
  }

  /** Makes many changes to the log at once, which is also faster. */
  transaction(work: () => void): void {
    this.db.transaction(work);
  }

  // While an import runs.

  /** Starts the log of a new import. The previous import's changes are set aside, and the result says if there were any. */
  startImport(): boolean {
    const hasPreviousImport = !this.isEmpty;
    if (hasPreviousImport) {
      this.forgetPreviousImport();
      this.db.run('INSERT INTO earlierChanges SELECT * FROM changes');
      this.db.run('DELETE FROM changes');
    }
    this.automationChildren.forgetUnmatched();
    return hasPreviousImport;
  }

  noteInsert(object: string, id: string, record: Row): void {
    this.db.run('INSERT OR IGNORE INTO changes (object, id, after) VALUES (?, ?, ?)', object, id, record);
  }

  /** Notes a record that the org created as part of an inserted one, such as a person account's contact. */
  noteCreatedByOrg(object: string, id: string): void {
    this.db.run("INSERT OR IGNORE INTO changes (object, id, after, stamp) VALUES (?, ?, '{}', '')", object, id);
  }

  /** Call before sending. Of several updates to a field, the value from before the first is kept. */
  noteUpdate(object: string, id: string, before: Row, after: Row): void {
    const known = this.changeTo(id);
    // A record that automation created during this import has no earlier values to go back to.
    const wasInserted = known ? !known.before : this.automationChildren.isUnmatched(id);
    this.db.run(
      `INSERT INTO changes (object, id, before, after) VALUES (?1, ?2, ?3, ?4)
       ON CONFLICT (id) DO UPDATE SET before = ?3, after = ?4, stamp = NULL`,
      object,
      id,
      wasInserted ? null : JSON.stringify({ ...before, ...known?.before }),
      { ...known?.after, ...after },
    );
  }

  saveSnapshot({ n }: RecordChange, values: Row, lastSaved: string | undefined): void {
    this.db.run('UPDATE changes SET after = ?, stamp = ? WHERE n = ?', values, lastSaved ?? '', n);
  }

  /** In place of the snapshot of an inserted record that someone else has edited. */
  markEdited({ n }: RecordChange): void {
    this.db.run('UPDATE changes SET stamp = ? WHERE n = ?', EDITED, n);
  }

  /** The record's snapshot is taken again at the end of this run. */
  reopenSnapshot(id: string): void {
    this.db.run('UPDATE changes SET stamp = NULL WHERE id = ?', id);
  }

  forgetPreviousImport(): void {
    this.db.run('DELETE FROM earlierChanges');
  }

  /** An import that has changed nothing leaves the previous import as the one to undo. The result says if that is so. */
  finalize(): boolean {
    // An update is noted before it is sent, and the org may have rejected it.
    this.db.run(`DELETE FROM changes WHERE before <> '{}' AND stamp IS NOT NULL AND NOT EXISTS
      (SELECT 1 FROM json_each(before) WHERE before -> fullkey IS NOT after -> fullkey)`);
    const isPreviousBack = this.isEmpty && this.db.run('INSERT INTO changes SELECT * FROM earlierChanges') > 0;
    this.forgetPreviousImport();
    this.automationChildren.forgetOrphans();
    this.db.run(
      'DELETE FROM fingerprints WHERE id NOT IN (SELECT id FROM changes) AND id NOT IN (SELECT id FROM automationChildren)',
    );
    return isPreviousBack;
  }

  /** For an org that has been recreated under the same id. */
  erase(): void {
    this.db.run('DELETE FROM changes');
    this.forgetPreviousImport();
    this.automationChildren.markSearched();
    this.automationChildren.forgetUnmatched();
    this.pendingUpdates.erase();
  }

  // Reading the changes.

  get isEmpty(): boolean {
    return !this.db.has('SELECT 1 FROM changes');
  }

  /** Whether the job, in this run or an interrupted one, inserted or updated the record. */
  has(id: string): boolean {
    return this.db.has('SELECT 1 FROM changes WHERE id = ?', id);
  }

  /** Whether the job, in this run or an interrupted one, inserted the record or made the org create it. */
  wasInserted(id: string): boolean {
    return this.db.has('SELECT 1 FROM changes WHERE id = ? AND before IS NULL', id);
  }

  changeTo(id: string): RecordChange | undefined {
    const stored = this.db.get<StoredChange>('SELECT * FROM changes WHERE id = ?', id);
    return stored && changeOf(stored);
  }

  /** The changes to these records, which are parsed one at a time. */
  changesTo(ids: string[]): IteratorObject<RecordChange> {
    return this.db
      .all<StoredChange>('SELECT c.* FROM json_each(?) wanted CROSS JOIN changes c ON c.id = wanted.value', ids)
      .values()
      .map(changeOf);
  }

  /** Each page holds changes of one object, which are parsed one at a time. The log may be changed meanwhile. */
  *pages(scope: ChangeScope): Generator<{ object: string; changes: Iterable<RecordChange> }> {
    for (const object of this.db.column('SELECT DISTINCT object FROM changes')) {
      const pages = this.db.pages<StoredChange>(
        `SELECT * FROM changes WHERE object = ? AND CASE ? WHEN 'withoutSnapshot' THEN stamp IS NULL
           WHEN 'insertsWithSnapshot' THEN before IS NULL AND stamp NOT IN ('', '${EDITED}') ELSE true END`,
        object,
        scope,
      );
      for (const page of pages) yield { object, changes: page.values().map(changeOf) };
    }
  }

  /** The log may be changed meanwhile. */
  insertsOf(object: string): IteratorObject<RecordChange[]> {
    return this.db
      .pages<StoredChange>('SELECT * FROM changes WHERE object = ? AND before IS NULL', object)
      .map((page) => page.map(changeOf));
  }

  /** The records of the object that the job updated, and did not insert. */
  updatedIds(object: string): IteratorObject<string> {
    return this.db.pagedIds('SELECT n, id FROM changes WHERE object = ? AND before IS NOT NULL', object);
  }

  forget(id: string): void {
    this.db.run('DELETE FROM changes WHERE id = ?', id);
  }

  /** The latest time at which the import saved a record, if it got as far as its snapshot. */
  get lastSaved(): string | undefined {
    return this.db.value<string | null>('SELECT max(stamp) FROM changes WHERE stamp <> ?', EDITED) || undefined;
  }

  /** Drops the changes that undo has taken back. */
  forgetUndone(isLeft: (id: string) => boolean): void {
    for (const page of this.db.pages<{ n: number; id: string }>('SELECT n, id FROM changes')) {
      this.transaction(() => {
        for (const { id } of page) if (!isLeft(id)) this.forget(id);
      });
    }
  }

  // Fingerprints of records, by which undo sees an edit where the snapshot cannot show it. See load/target/fingerprints.ts.

  saveFingerprint(object: string, id: string, fingerprint: string): void {
    this.db.run('INSERT OR REPLACE INTO fingerprints VALUES (NULL, ?, ?, ?)', object, id, fingerprint);
  }

  hasFingerprint(id: string, fingerprint: string): boolean {
    return this.db.has('SELECT 1 FROM fingerprints WHERE id = ? AND fingerprint = ?', id, fingerprint);
  }

  fingerprintedRecords(): Array<{ object: string; ids: Iterable<string> }> {
    return this.db.column('SELECT DISTINCT object FROM fingerprints').map((object) => ({
      object,
      ids: this.db.pagedIds('SELECT n, id FROM fingerprints WHERE object = ?', object),
    }));
  }

  // Files whose bytes the import replaced. The earlier bytes are in the state folder.

  noteReplacedFile({ object, id, checksum, record }: ReplacedFile): void {
    this.transaction(() => {
      this.noteUpdate(object, id, {}, {});
      this.db.run('INSERT INTO replacedFiles VALUES (NULL, ?, ?, ?, ?)', object, id, checksum, record);
    });
  }

  /** False if the import has not replaced the file's bytes before. */
  noteReplacedAgain(id: string, checksum: string): boolean {
    return this.db.run('UPDATE replacedFiles SET checksum = ? WHERE id = ?', checksum, id) > 0;
  }

  replacedFiles(): IteratorObject<ReplacedFile> {
    return this.db
      .pagedRows<Omit<ReplacedFile, 'record'> & { record: string }>('SELECT * FROM replacedFiles')
      .map((file) => ({ ...file, record: parse(file.record) }));
  }

  forgetReplacedFile(id: string): void {
    this.db.run('DELETE FROM replacedFiles WHERE id = ?', id);
  }
}
