// Compares the undo log with the org, to decide what undo deletes, restores and leaves alone.
import type { Row } from '../core/row.ts';
import { sameValue } from '../load/model/storedValues.ts';
import { Deletion } from '../load/delete/deletion.ts';
import type { RecordChange } from '../load/model/undo.ts';
import { readFingerprints } from '../load/target/fingerprints.ts';
import { lastSavedOf, readLoggedRecords } from '../load/target/snapshot.ts';
import { LONGEST_CALL_MS } from '../org/retryTiming.ts';
import { fieldOf, type ObjectDescribe } from '../schema/describe.ts';
import { looksMasked } from '../schema/encryptedText.ts';
import { isUndeletable, ruleOf } from '../schema/rules.ts';
import { dropDeletedParents } from './deletedParents.ts';
import { keepReferencedRecords } from './referencedRecords.ts';
import type { UndoContext } from './context.ts';

/** A record that the last import wrote, and what the org holds of it now. */
type LoggedRecord = { change: RecordChange; record: Row; describe: ObjectDescribe };

export type UndoForecast = {
  deletion: Deletion;
  /** How many inserted records stay only because they have changed since. `--force` deletes those. */
  forcibleCount: number;
};

/** `unansweredIds` are the records whose last update got no response. */
type PlanOptions = { force: boolean; ignoredChildren: string[]; unansweredIds: Set<string> };

/** Works out which of the last import's records can be deleted, and which of its values can be restored. */
export async function planUndo(
  context: UndoContext,
  { force, ignoredChildren, unansweredIds }: PlanOptions,
): Promise<UndoForecast> {
  const { undoPlan } = context;
  const { deletes } = context.stage;
  const deletion = new Deletion(context, deletes.only());
  deletion.ignoredChildren = ignoredChildren;
  // A lookup that is about to be restored is no reason to keep the parent that it has now.
  deletion.isMoved = (id, field) => undoPlan.restoresField(String(id), field);
  await checkFingerprints(context);

  let forcibleCount = 0;
  let importEnded = context.journal.undoLog.lastSaved;
  const extraFields = ['CreatedById', 'CreatedDate', 'LastModifiedById'];
  await readLoggedRecords(context, 'all', extraFields, (change, record, describe) => {
    const { object, id, before, after } = change;
    const logged = { change, record, describe };
    if (before) return planRestore(context, logged, before);
    // Such a record, a person account's contact for one, is deleted with the record that it is part of.
    if (isUndeletable(object, record)) return;

    const lacksLastUpdate = unansweredIds.has(id) && isNeverUpdated(logged);
    if (lacksLastUpdate || isAsImported(logged) || isAsLastUndoFoundIt(context, logged)) {
      // Where the import set audit fields, LastModifiedDate is the source's, and only SystemModstamp is the import's.
      const saved = after.LastModifiedDate && record.SystemModstamp;
      if (importEnded && saved && saved > importEnded) importEnded = saved;
      deletion.list.add(object, id, { kind: 'undo' });
    } else if (force) {
      deletion.list.add(object, id, { kind: 'forced' });
    } else {
      forcibleCount++;
      undoPlan.keep({ object, id, cause: 'changed' });
    }
  });
  await dropDeletedParents(context);
  await keepReferencedRecords(context, deletion, importEnded);
  return { deletion, forcibleCount };
}

async function checkFingerprints(context: UndoContext): Promise<void> {
  const { undoLog } = context.journal;
  const checks = undoLog
    .fingerprintedRecords()
    .map(({ object, ids }) =>
      readFingerprints(context, object, ids, (id, fingerprint) =>
        context.undoPlan.noteFingerprintCheck(id, undoLog.hasFingerprint(id, fingerprint)),
      ),
    );
  await Promise.all(checks);
}

/** Restores each field that still has the import's value. */
function planRestore({ undoPlan }: UndoContext, logged: LoggedRecord, before: Row): void {
  const { object, id } = logged.change;
  const values: Row = {};
  for (const [field, oldValue] of Object.entries(before)) {
    if (!(field in logged.record) || oldValue === logged.record[field]) continue;
    if (!hasImportedValue(logged, field)) undoPlan.keep({ object, id, cause: 'changed' });
    else if (isIrreversible(logged, field, oldValue)) undoPlan.keep({ object, id, cause: 'irreversible' });
    else values[field] = oldValue;
  }
  if (Object.keys(values).length > 0) undoPlan.setRestore({ object, id, values });
}

function isIrreversible({ record, describe }: LoggedRecord, field: string, oldValue: string | null): boolean {
  const { activation, neverUnchecked = [] } = ruleOf(describe.name);
  if (field === 'Status' && activation?.reversible === false) return true;
  // Without View Encrypted Data, the import saw only a mask such as *****6789 of the old value.
  if (looksMasked(fieldOf(describe, field)!, oldValue)) return true;
  return neverUnchecked.includes(field) && record[field] === 'true';
}

/** Whether nobody has saved an inserted record since the import. */
function isAsImported(logged: LoggedRecord): boolean {
  const { change, record } = logged;
  if (change.wasEdited) return false;
  // With no time to compare, as after an import that was killed, the only sign of an edit is who saved the record.
  const isUnsaved = change.lastSaved
    ? change.lastSaved === lastSavedOf(record)
    : record.LastModifiedById === record.CreatedById;
  return isUnsaved && Object.keys(change.after).every((field) => hasImportedValue(logged, field));
}

/** The undo log holds the values of an update from before it is sent, and the org may never have saved them. */
const isNeverUpdated = ({ change, record }: LoggedRecord): boolean =>
  !change.hasSnapshot &&
  record.LastModifiedDate === record.CreatedDate &&
  record.LastModifiedById === record.CreatedById;

/** An undo that stopped part way has touched the parents of the records that it deleted, as a roll-up does. */
function isAsLastUndoFoundIt({ undoPlan }: UndoContext, { change, record, describe }: LoggedRecord): boolean {
  if (undoPlan.fingerprintCheck(change.id) !== 'unchanged') return false;
  // A fingerprint leaves out lookups to the import's records. A delete may have cleared them, but has not moved them.
  const lookups = describe.fields.filter(({ name, type }) => type === 'reference' && name in change.after);
  return lookups.every(({ name }) => !record[name] || record[name] === change.after[name]);
}

function hasImportedValue({ change, record, describe }: LoggedRecord, name: string): boolean {
  const field = fieldOf(describe, name);
  return !field || field.type === 'base64' || sameValue(field, change.after[name], record[name]);
}

/** Returns the records whose update the org may still save. A Bulk job is asked, and a REST call has a time limit. */
export async function recordsWithPendingUpdates({ writer, journal }: UndoContext): Promise<Set<string>> {
  const { pendingUpdates } = journal.undoLog;
  for (const { n, bulkJob, sentAt } of pendingUpdates.all()) {
    const hasEnded = bulkJob ? await writer.hasJobEnded(bulkJob) : Date.now() > sentAt + LONGEST_CALL_MS;
    if (hasEnded) pendingUpdates.close(n);
  }
  // A late update of a record that the import inserted does not matter, since undo deletes that record.
  return new Set([...pendingUpdates.recordIds()].filter((id) => journal.undoLog.changeTo(id)?.before));
}
