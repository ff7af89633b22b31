import { bundle } from '../../core/messages.ts';
import { deletesByQuery } from '../../plan/plan.ts';
import type { ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import type { PlannedDelete } from '../model/plannedSteps.ts';
import type { Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';
import { findClearedLookups } from './children.ts';
import { deleteQueryOf, deletesOnlyChildren, isUnfiltered, lookupsToParent, type DeleteEntry } from './deleteEntry.ts';
import { Deletion } from './deletion.ts';
import { readChildIds, readSelectedIds } from './entryRecords.ts';
import { explore, refuseIfBlocked } from './explore.ts';
import { addFileDeletes } from './files.ts';
import { readMissingIds, refuseIfRowsAreLost } from './missingRecords.ts';
import { addPlaceholders, movedBy } from './predict.ts';

const messages = bundle('load.delete');

export type SelectOptions = {
  /** A resumed step keeps the records that it selected the first time, and adds only the children that they have gained. */
  resumed: boolean;
  /** Once the load has run, `deleteMissing` takes only confirmed records, and so none that has been inserted since. */
  isAfterLoad: boolean;
  /** The tables that are not loaded yet, but will be when the step runs. */
  earlier: Table[];
};

/** Works out what a step deletes from the target: its entries' records, their children and their files. */
export async function selectFromTarget(
  context: CheckContext,
  step: PlannedDelete,
  { resumed, isAfterLoad, earlier }: SelectOptions,
): Promise<Deletion> {
  const deletion = new Deletion(context, context.stage.deletes.ofStep(step.position));
  deletion.isMoved = movedBy(context, earlier);
  const entries = await deleteEntriesOf(context, step);
  const startingEntries = entries.filter(({ entry }) => resumed || !deletesOnlyChildren(entry));
  const addRecordsOf = (deleteEntry: DeleteEntry): Promise<void> => {
    const { entry, describe, reason } = deleteEntry;
    if (resumed) return deletion.addExisting(describe.name, context.journal.savedDeletes.idsFor(reason), reason);
    const add = (id: string): void => deletion.list.add(describe.name, id, reason);
    if (!entry.deleteMissing) return readSelectedIds(context, deleteEntry, add);
    return readMissingIds(context, deleteEntry, (id) => {
      if (!isAfterLoad || context.stage.deletes.isConfirmed(id)) add(id);
    });
  };
  await Promise.all(startingEntries.map(addRecordsOf));
  const childEntries = entries.filter(({ entry }) => deletesOnlyChildren(entry) && (!resumed || isUnfiltered(entry)));
  await exploreWithChildEntries(deletion, childEntries, entries);
  await addFileDeletes(deletion, step, resumed);
  await addPlaceholders(deletion, entries, earlier);
  if (entries.some(({ entry }) => entry.deleteMissing)) refuseIfRowsAreLost(deletion, step.set);
  await findClearedLookups(deletion);
  const operation = step.phase === 'prune' ? 'DeleteHierarchy' : 'Delete';
  refuseIfBlocked(deletion, messages.getMessage('setPlace', [step.set.number]), operation);
  return deletion;
}

/** The step's entries whose records the target can delete. */
async function deleteEntriesOf({ org, diagnostics }: CheckContext, step: PlannedDelete): Promise<DeleteEntry[]> {
  const entries: DeleteEntry[] = [];
  for (const { index, entry } of step.entries) {
    const describe = await org.catalog.describe(entry.object);
    if (!describe) continue;
    if (describe.deletable && !ruleOf(describe.name).readonly)
      entries.push({ entry, describe, reason: { kind: 'entry', set: step.set.number, index } });
    else diagnostics.warn(messages.getMessage('warning.notDeletable', [entry.place]));
  }
  if (entries.length > 0 && entries.every(({ entry }) => deletesOnlyChildren(entry)))
    diagnostics.warn(messages.getMessage('warning.nothingToFollow', [step.set.number]));
  return entries;
}

/** Follows the cascades, and adds the records of the `"master": false` entries under each parent that turns up. */
async function exploreWithChildEntries(
  deletion: Deletion,
  childEntries: DeleteEntry[],
  allEntries: DeleteEntry[],
): Promise<void> {
  // A WHERE clause can be added to the query for the children. A file or a LIMIT cannot, so its records are read first.
  const candidates = new Map<DeleteEntry, Set<string>>();
  for (const child of childEntries) {
    if (deletesByQuery(child.entry) && deleteQueryOf(child.entry).limit === undefined) continue;
    const ids = new Set<string>();
    await readSelectedIds(deletion.context, child, (id) => ids.add(id));
    candidates.set(child, ids);
  }
  const addChildren = (child: DeleteEntry, parent: ObjectDescribe, lookup: string): Promise<void> => {
    const ids = candidates.get(child);
    const where = ids ? undefined : deleteQueryOf(child.entry).where;
    return readChildIds(deletion, child, { parent: parent.name, lookup, where }, (id) => {
      if (!ids || ids.has(id)) deletion.list.add(child.describe.name, id, child.reason);
    });
  };
  const addChildrenOf = (parent: ObjectDescribe): Array<Promise<void>> =>
    childEntries.flatMap((child) =>
      lookupsToParent(child, parent, allEntries).map(({ name }) => addChildren(child, parent, name)),
    );
  await explore(deletion, async () => Promise.all((await deletion.objects('exploring')).flatMap(addChildrenOf)));
}
