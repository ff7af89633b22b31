/** Predicts, for the check, what a delete step will find once the sets before it have been loaded. */
import { sameName, type ObjectDescribe } from '../../schema/describe.ts';
import { deletesAfter } from '../model/plannedSteps.ts';
import { isWritten, type Table } from '../model/table.ts';
import { fieldsOpenToUpdate, valueToWrite } from '../model/rowChanges.ts';
import type { CheckContext } from '../target/context.ts';
import { linkKindOf } from './children.ts';
import type { Deletion } from './deletion.ts';
import { deletesByFile, deletesOnlyChildren, isUnfiltered, lookupsToParent, type DeleteEntry } from './deleteEntry.ts';

/** Tells whether the `earlier` tables will point a record's lookup at another parent. */
export function movedBy({ stage }: CheckContext, earlier: Table[]): Deletion['isMoved'] {
  const updating = earlier.filter((table) => stage.totals.withAction(table, 'update') > 0);
  if (updating.length === 0) return () => false;
  return (id, lookup) =>
    stage.staged.getAll(stage.earlierRows.changing(id, updating)).some((row) => {
      const table = stage.tableOf(row);
      const field = fieldsOpenToUpdate(table, row).find(({ name }) => name === lookup);
      const parent = field && valueToWrite(table, row, field);
      return parent !== undefined && parent !== row.current?.[lookup];
    });
}

/**
 * Adds to a delete step the records that the `earlier` tables will have inserted by then, and notes those that will
 * block it. Only the org can tell which of them a WHERE clause selects, so those are counted when the step comes.
 */
export async function addPlaceholders(
  deletion: Deletion,
  deleteEntries: DeleteEntry[],
  earlier: Table[],
): Promise<void> {
  const { stage } = deletion.context;
  const writing = earlier.filter(isWritten);
  if (writing.length === 0) return;
  for (const { entry, describe, reason } of deleteEntries) {
    if (deletesOnlyChildren(entry)) continue;
    const own = writing.filter((table) => table.describe === describe);
    const file = stage.tableOfEntry(entry);
    if (deletesByFile(entry)) {
      for (const id of file ? stage.earlierRows.matchedPlaceholders(file) : [])
        deletion.list.add(describe.name, id, reason);
    } else if (isUnfiltered(entry)) {
      for (const id of own.values().flatMap((table) => stage.earlierRows.inserts(table)))
        deletion.list.add(describe.name, id, reason);
    }
  }
  // Each pass adds one more generation of children.
  let sizeBefore = 0;
  while (deletion.list.size > sizeBefore) {
    sizeBefore = deletion.list.size;
    for (const parent of await deletion.objects()) {
      for (const table of writing) addChildren(deletion, deleteEntries, table, parent);
    }
  }
}

/** Handles the records that `table` will put under those of the deleted records that are of the object `parent`. */
function addChildren(deletion: Deletion, deleteEntries: DeleteEntry[], table: Table, parent: ObjectDescribe): void {
  const { list } = deletion;
  const { stage, plan } = deletion.context;
  const object = table.describe.name;
  const childEntries = deleteEntries.filter(
    ({ describe, entry }) => describe === table.describe && deletesOnlyChildren(entry) && isUnfiltered(entry),
  );
  const mayBeDeletedAlready = deletesAfter(plan, table.set).some(
    ({ position, entries }) => position <= list.step && entries.some(({ entry }) => sameName(entry.object, object)),
  );
  for (const { field } of table.lookups.filter(({ parents }) => parents.includes(parent.name))) {
    const relationship = parent.childRelationships.find(
      (other) => other.childSObject === object && other.field === field.name,
    );
    const childEntry = childEntries.find((deleteEntry) =>
      lookupsToParent(deleteEntry, parent, deleteEntries).includes(field),
    );
    const kind = relationship && linkKindOf(relationship);
    const isDeletedToo = childEntry !== undefined || kind === 'cascade';
    for (const write of stage.earlierRows.writesUnderDeleted(table, field.name, list.step, parent.name)) {
      const link = { object, field: field.name, child: write.child, parent: write.parent };
      // An update that leaves the lookup as it is was seen in the org. An insert may be moved on by a later set.
      const isNewLink = deletion.isMoved(write.child, field.name) === (write.action === 'update');
      if (!isNewLink) continue;
      if (!isDeletedToo && kind !== 'restrict') list.addClearedLookup(link);
      else if (write.action === 'update') continue;
      else if (isDeletedToo) list.add(object, write.child, childEntry?.reason ?? { kind: 'cascade' });
      else if (!mayBeDeletedAlready) list.link({ kind: 'restrict', ...link });
    }
  }
}
