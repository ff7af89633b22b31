// Brings a journal of format 1 up to date, in one transaction, so that a kill leaves it either old or new.
import type { Database } from '../../../core/database.ts';
import type { Row } from '../../../core/row.ts';
import { LONGEST_CALL_MS } from '../../../org/retryTiming.ts';
import { allOf, quote } from '../../../org/soql.ts';
import { ATTACHMENT, kindNamed, LINK, VERSION } from '../../../plan/files.ts';
import type { JobStore } from './jobStore.ts';
import type { PendingWrites, SentRow } from './pendingWrites.ts';

type OldRow = Omit<SentRow, 'deferredFields'> & { later: string[] };

type OldBatch = {
  object: string;
  bulkJob: string | null;
  resent: number;
  sentAt: number;
  rows: string;
  condition: string | null;
};

/** `earlier` lists, as JSON, the files like it that the record had already. A link's `name` is its document's id. */
type OldUpload = {
  n: number;
  object: string;
  parent: string;
  name: string;
  checksum: string;
  size: number;
  earlier: string;
  sentAt: number;
};

/** Call when the stores have created their tables. */
export function migrateFromFormat1(db: Database, jobs: JobStore, pendingWrites: PendingWrites): void {
  if (!hasTable(db, 'batches')) return;
  db.transaction(() => {
    const job = jobs.get('job');
    if (job?.deleting)
      jobs.set('job', { ...job, deleting: { ...job.deleting, step: stepId(Number(job.deleting.step)) } });
    db.exec('ALTER TABLE map RENAME COLUMN later TO deferredFields');
    migrateBatches(db, pendingWrites, job?.ended ?? true);
    if (hasTable(db, 'sentFiles')) migrateUploads(db, pendingWrites, job?.ended ?? true);
  });
}

/** Format 1 numbered the steps: three to a set, with the set's clear first and its prune last. */
const stepId = (number: number): string => `${Math.floor(number / 3)}:${number % 3 === 0 ? 'clear' : 'prune'}`;

const hasTable = (db: Database, name: string): boolean => db.has('SELECT 1 FROM sqlite_schema WHERE name = ?', name);

/** Format 1 noted times by this machine's clock alone, so its requests get no window on CreatedDate. */
function addRequest(
  pendingWrites: PendingWrites,
  old: { object: string; sentAt: number; condition?: string; bulkJob?: string | null; resent?: number },
  rows: SentRow[],
): void {
  const { object, sentAt, condition, bulkJob = null, resent } = old;
  const baselineId = pendingWrites.saveBaseline(object, {
    condition,
    olderIds: [],
    trustsCreatedDate: false,
    takenAt: sentAt,
  });
  const deadline = sentAt + LONGEST_CALL_MS;
  pendingWrites.add(resent ? 'watched' : 'open', { object, bulkJob, baselineId, deadline, children: [], rows });
}

function migrateBatches(db: Database, pendingWrites: PendingWrites, jobHasEnded: boolean): void {
  for (const batch of db.all<OldBatch>('SELECT * FROM batches LEFT JOIN baselines USING (object) ORDER BY id')) {
    // Without a window, an old watch would name whatever the user has loaded since.
    const isTooOld = batch.resent && jobHasEnded && batch.sentAt + LONGEST_CALL_MS < Date.now();
    if (isTooOld) continue;
    addRequest(
      pendingWrites,
      { ...batch, condition: batch.condition || undefined },
      (JSON.parse(batch.rows) as OldRow[]).map(({ later, ...row }) => ({ ...row, deferredFields: later })),
    );
  }
  for (const { id, kind } of db.all<{ id: string; kind: string }>('SELECT id, kind FROM strays')) {
    pendingWrites.noteVerdict(kind === 'foreign' ? 'notOurs' : 'uncertain', [id]);
  }
  db.exec('DROP TABLE batches; DROP TABLE baselines; DROP TABLE strays');
}

/** An upload that got no response becomes an insert like any other. An ended job has sent its uploads again already. */
function migrateUploads(db: Database, pendingWrites: PendingWrites, jobHasEnded: boolean): void {
  for (const upload of jobHasEnded ? [] : db.all<OldUpload>('SELECT * FROM sentFiles ORDER BY n')) {
    const { n, object, parent, name, checksum, size, sentAt } = upload;
    const kind = kindNamed(object);
    const record: Row = { [kind === VERSION ? 'FirstPublishLocationId' : kind.parent]: parent, [kind.name]: name };
    if (kind === VERSION) record.Checksum = checksum;
    const earlier = (JSON.parse(upload.earlier) as string[]).map(quote);
    const condition = allOf(
      ...Object.entries(record).map(([field, value]) => `${field} = ${quote(value!)}`),
      kind === ATTACHMENT ? `BodyLength = ${size}` : undefined,
      earlier.length > 0 && kind !== LINK
        ? `${kind === VERSION ? 'ContentDocumentId' : 'Id'} NOT IN (${earlier.join()})`
        : undefined,
    );
    addRequest(pendingWrites, { object, sentAt, condition }, [
      { identity: `#upload ${n}`, line: 0, record, deferredFields: [] },
    ]);
  }
  db.exec('DROP TABLE sentFiles');
}
