// Reads the ids of the target records that one entry deletes.
import { isListFileTitle } from '../../automation/listFile.ts';
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { RequestFailedError } from '../../org/errors.ts';
import { fieldOf } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import { withNearest } from '../../source/nearestField.ts';
import type { CheckContext } from '../target/context.ts';
import { deleteQueryOf, deletesByFile, type DeleteEntry } from './deleteEntry.ts';
import type { Deletion } from './deletion.ts';

const messages = bundle('load.delete');

type OnId = (id: string) => void;

/** The records that the entry's query selects, or that match its file's rows. */
export async function readSelectedIds(context: CheckContext, deleteEntry: DeleteEntry, onId: OnId): Promise<void> {
  const { stage, org } = context;
  const { entry } = deleteEntry;
  const { query, onRecord } = deletableRecords(deleteEntry, onId);
  const onRecords = (records: Row[]): void => records.forEach(onRecord);
  if (deletesByFile(entry)) {
    const table = stage.tables.find((candidate) => candidate.entry?.place === entry.place);
    if (!table) return;
    const ids = Iterator.from(stage.totals.matchedRows(table)).flatMap((page) => page.map(({ target }) => target));
    return org.read.byIds(query, ids, onRecords);
  }
  const { where, orderBy, limit, offset } = deleteQueryOf(entry);
  // Without Id in its order, a LIMIT could select other records each time.
  const needsId = limit !== undefined && !(orderBy && /\bId\b/i.test(orderBy));
  const order = needsId ? [orderBy, 'Id'].filter(Boolean).join(', ') : orderBy;
  await org.read
    .each({ ...query, where, orderBy: order, limit, offset, api: entry.api }, onRecords)
    .catch((error: unknown) => reportRejectedQuery(context, deleteEntry, error));
}

/** The records that an interrupted run selected for the entry, and that the org still has. */
export function readSavedIds(
  { journal, org }: CheckContext,
  { describe, reason }: DeleteEntry,
  onId: OnId,
): Promise<void> {
  const ids = journal.savedDeletes.idsFor(reason);
  return org.read.byIds({ object: describe.name, fields: ['Id'] }, ids, (records) =>
    records.forEach(({ Id }) => onId(Id!)),
  );
}

/** The entry's records whose `lookup` points at one of the `parent` records that are being explored. */
export function readChildIds(
  deletion: Deletion,
  deleteEntry: DeleteEntry,
  { parent, lookup, where }: { parent: string; lookup: string; where?: string },
  onId: OnId,
): Promise<void> {
  const { query, onRecord } = deletableRecords(deleteEntry, onId);
  return deletion
    .read({ ...query, where }, lookup, { object: parent, scope: 'exploring' }, onRecord)
    .catch((error: unknown) => reportRejectedQuery(deletion.context, deleteEntry, error));
}

/** Passes over the records that cannot be deleted by themselves, such as the contact of a person account. */
function deletableRecords(
  { describe }: DeleteEntry,
  onId: OnId,
): { query: { object: string; fields: string[] }; onRecord: (record: Row) => void } {
  if (describe.name === 'ContentDocument') {
    // The job's own list of paused automation must outlast the job's deletes.
    const onRecord = ({ Id, Title }: Row): void => {
      if (!isListFileTitle(Title)) onId(Id!);
    };
    return { query: { object: describe.name, fields: ['Id', 'Title'] }, onRecord };
  }
  const { undeletableIf } = ruleOf(describe.name);
  const flag = undeletableIf && fieldOf(describe, undeletableIf)?.name;
  return {
    query: { object: describe.name, fields: flag ? ['Id', flag] : ['Id'] },
    onRecord(record) {
      if (!flag || record[flag] !== 'true') onId(record.Id!);
    },
  };
}

/** A query that the org rejects is a mistake in the plan, and is reported with the entry's place. */
async function reportRejectedQuery(
  { diagnostics, org }: CheckContext,
  { entry }: DeleteEntry,
  error: unknown,
): Promise<void> {
  if (!(error instanceof RequestFailedError && error.status === 400)) throw error;
  const cause = await withNearest(org.catalog, entry.object, error.detail, deleteQueryOf(entry).where ?? '');
  diagnostics.error(messages.createError('error.deleteQueryRejected', [entry.place, cause]));
}
