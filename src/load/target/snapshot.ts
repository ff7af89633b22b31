// The snapshot holds the import's records as the org saved them, after its triggers, so that undo can tell someone's
// later edit from the import's own work.

import pMap from 'p-map';
import type { Row } from '../../core/row.ts';
import type { ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import type { RecordChange } from '../model/undo.ts';
import type { CheckContext } from './context.ts';
import type { ChangeScope, UndoLog } from '../store/journal/undoLog.ts';
import {
  countNewRecords,
  InsertTimes,
  noteAutomationChildren,
  noteChildrenOfUpdatedRecords,
} from './childrenAfterRun.ts';
import { isSavedByOther, OrgChangeFinder } from './orgChanges.ts';

const PAGES_AT_ONCE = 15;

const AUDIT_FIELDS = new Set(['CreatedDate', 'LastModifiedById', 'SystemModstamp']);

/** When the record was last saved. A few objects, such as ContentDocumentLink, have no LastModifiedDate. */
export const lastSavedOf = (record: Row): string | undefined =>
  record.LastModifiedDate ?? record.SystemModstamp ?? undefined;

/** Calls `onRecord` with each change in the scope and its record as the org has it now, unless that has been deleted. */
export async function readLoggedRecords(
  { org, journal: { undoLog } }: CheckContext,
  scope: ChangeScope,
  extraFields: string[] | ((object: string) => string[]),
  onRecord: (change: RecordChange, record: Row, describe: ObjectDescribe) => void,
): Promise<void> {
  const readPage = async ({ object, ids, loggedFields }: LoggedPage): Promise<void> => {
    const describe = await org.catalog.describe(object);
    if (!describe) return;
    const { createsRecord, undeletableIf, alwaysExported = [] } = ruleOf(describe.name);
    const alwaysRead = ['Id', 'LastModifiedDate', 'SystemModstamp', createsRecord?.field, undeletableIf];
    const extra = Array.isArray(extraFields) ? extraFields : extraFields(object);
    const names = new Set([...alwaysRead, ...alwaysExported, ...extra, ...loggedFields]);
    const fields = describe.fields
      .filter(({ name, type }) => names.has(name) && type !== 'base64')
      .map(({ name }) => name);
    await org.read.byIds({ object: describe.name, fields, preferFewerCalls: true }, ids, (records) => {
      const byId = new Map(records.map((record) => [record.Id!, record]));
      undoLog.transaction(() => {
        for (const change of undoLog.changesTo([...byId.keys()])) onRecord(change, byId.get(change.id)!, describe);
      });
    });
  };
  await pMap(undoLog.pages(scope).map(withoutValues), readPage, { concurrency: PAGES_AT_ONCE });
}

type LoggedPage = { object: string; ids: string[]; loggedFields: Set<string> };

/** The values may be large, so they stay on disk until the org has responded. */
function withoutValues({ object, changes }: { object: string; changes: Iterable<RecordChange> }): LoggedPage {
  const ids: string[] = [];
  const loggedFields = new Set<string>();
  for (const { id, after } of changes) {
    ids.push(id);
    for (const name in after) loggedFields.add(name);
  }
  return { object, ids, loggedFields };
}

/**
 * Takes the snapshot, and notes the values that automation has changed and the records that it has created. `startedAt`
 * is a time on the org's clock before the run's first write.
 */
export async function snapshotAfterLoad(
  context: CheckContext,
  { startedAt, hasFinished }: { startedAt: number; hasFinished: boolean },
): Promise<void> {
  const { org, journal } = context;
  const { undoLog } = journal;
  const inserts = new InsertTimes(undoLog.automationChildren.notSearched);
  const pendingIds = undoLog.pendingUpdates.recordIds();
  const { userId } = await org.identity();
  const orgChanges = new OrgChangeFinder(context, userId, hasFinished);
  const fieldsOf = (object: string): string[] => [...InsertTimes.FIELDS, ...orgChanges.fieldsToRead(object)];
  const onRecord = (change: RecordChange, record: Row): void => {
    orgChanges.compare(change, record);
    inserts.add(change, record);
    const isEdited = isSavedByOther(record, change.after, userId);
    if (change.before) saveUpdated(undoLog, change, record, { isEdited, isPending: pendingIds.has(change.id) });
    else saveInserted(undoLog, change, record, isEdited);
  };
  const [counts] = await Promise.all([
    countNewRecords(context, startedAt),
    readLoggedRecords(context, 'withoutSnapshot', fieldsOf, onRecord),
    orgChanges.compareUnwrittenParents(),
  ]);
  if (!journal.orgChanges.isEmpty) journal.orgChanges.forgetUnmapped();
  await noteAutomationChildren(context, inserts, counts);
  await noteChildrenOfUpdatedRecords(context);
}

/**
 * Two kinds of field keep the value that was sent. One still has its old value, and its update, which got no response,
 * may yet be saved. The other has a new value in a record that someone else has edited, so the value may be theirs.
 */
function saveUpdated(
  undoLog: UndoLog,
  change: RecordChange,
  record: Row,
  { isEdited, isPending }: { isEdited: boolean; isPending: boolean },
): void {
  const { before, after } = change;
  const keepsSentValue = (name: string): boolean => (record[name] === before![name] ? isPending : isEdited);
  const saved = Object.keys(after).map((name) => [name, keepsSentValue(name) ? after[name] : record[name]]);
  undoLog.saveSnapshot(change, Object.fromEntries(saved) as Row, lastSavedOf(record));
}

function saveInserted(undoLog: UndoLog, change: RecordChange, record: Row, isEdited: boolean): void {
  const { object, after } = change;
  const { createsRecord } = ruleOf(object);
  const createdByOrg = createsRecord && record[createsRecord.field];
  if (createdByOrg) undoLog.noteCreatedByOrg(createsRecord.object, createdByOrg);
  if (isEdited) return undoLog.markEdited(change);
  const values: Row = {};
  for (const name in record) {
    // Empty fields would fill the journal, and an audit field in the log means that the import set it.
    if (name in after || (record[name] !== null && !AUDIT_FIELDS.has(name))) values[name] = record[name]!;
  }
  undoLog.saveSnapshot(change, values, lastSavedOf(record));
}

/** A run that was killed, or lost its connection, has not looked for the children that automation gave its records. */
export async function noteChildrenOfInterruptedRun(context: CheckContext): Promise<void> {
  const { automationChildren } = context.journal.undoLog;
  const inserts = new InsertTimes(automationChildren.notSearched);
  if (automationChildren.newParentObjects().length > 0) {
    await readLoggedRecords(context, 'withoutSnapshot', InsertTimes.FIELDS, (change, record) =>
      inserts.add(change, record),
    );
  }
  await noteAutomationChildren(context, inserts, 'interrupted');
}

/**
 * A resumed job may touch its own records again, as a roll-up does, so their snapshot is taken again when it ends.
 * A record that someone has changed meanwhile keeps its snapshot, which shows the change to undo.
 */
export async function reopenSnapshot(context: CheckContext): Promise<void> {
  await readLoggedRecords(context, 'insertsWithSnapshot', [], ({ id, after }, record) => {
    const isUnchanged = Object.entries(after).every(([name, value]) => record[name] === value);
    if (isUnchanged) context.journal.undoLog.reopenSnapshot(id);
  });
}
