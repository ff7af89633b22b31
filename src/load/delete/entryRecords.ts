// Reads the ids of the target records that one entry deletes.
import { isListFileTitle } from '../../automation/listFile.ts';
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import { RequestFailedError } from '../../org/errors.ts';
import { fieldOf } from '../../schema/describe.ts';
import { isUndeletable, ruleOf } from '../../schema/rules.ts';
import { withNearest } from '../../source/nearestField.ts';
import type { CheckContext } from '../target/context.ts';
import { deleteQueryOf, deletesByFile, type DescribedEntry } from './deleteEntry.ts';
import type { Deletion } from './deletion.ts';

const messages = bundle('load.delete');

type OnId = (id: string) => void;

/** The records that the entry's query selects, or that match its file's rows. */
export async function readSelectedIds(context: CheckContext, deleteEntry: DescribedEntry, onId: OnId): Promise<void> {
  const { stage, org } = context;
  const { entry } = deleteEntry;
  const query = queryOf(deleteEntry);
  const onRecords = (records: Row[]): void =>
    records.filter((record) => mayDelete(deleteEntry, record)).forEach(({ Id }) => onId(Id!));
  if (deletesByFile(entry)) {
    const table = stage.tableOfEntry(entry);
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

/** The entry's records whose `lookup` points at one of the `parent` records that are being explored. */
export function readChildIds(
  deletion: Deletion,
  deleteEntry: DescribedEntry,
  { parent, lookup, where }: { parent: string; lookup: string; where?: string },
  onId: OnId,
): Promise<void> {
  const onRecord = (record: Row): void => {
    if (mayDelete(deleteEntry, record)) onId(record.Id!);
  };
  return deletion
    .readUnder({ ...queryOf(deleteEntry), where }, lookup, deletion.list.ids(parent, 'exploring'), onRecord)
    .catch((error: unknown) => reportRejectedQuery(deletion.context, deleteEntry, error));
}

/** Selects the fields that `mayDelete` reads. */
function queryOf({ describe }: DescribedEntry): { object: string; fields: string[] } {
  const field = describe.name === 'ContentDocument' ? 'Title' : ruleOf(describe.name).undeletableIf;
  return { object: describe.name, fields: field && fieldOf(describe, field) ? ['Id', field] : ['Id'] };
}

/** The job's own list of paused automation must outlast the job's deletes. */
const mayDelete = ({ describe }: DescribedEntry, record: Row): boolean =>
  !isUndeletable(describe.name, record) && !isListFileTitle(record.Title);

/** A query that the org rejects is a mistake in the plan, and is reported with the entry's place. */
async function reportRejectedQuery(
  { diagnostics, org }: CheckContext,
  { entry }: DescribedEntry,
  error: unknown,
): Promise<void> {
  if (!(error instanceof RequestFailedError && error.status === 400)) throw error;
  const cause = await withNearest(org.catalog, entry.object, error.detail, deleteQueryOf(entry).where ?? '');
  diagnostics.error(messages.createError('error.deleteQueryRejected', [entry.place, cause]));
}
