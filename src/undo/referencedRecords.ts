import type { Deletion } from '../load/delete/deletion.ts';
import { explore } from '../load/delete/explore.ts';
import { namesOf } from '../schema/describe.ts';
import { addAutomationChildren, markPlatformRecords } from './byProducts.ts';
import type { UndoContext } from './context.ts';

/** Takes out of the deletion every record whose delete would cascade to, or be blocked by, a record that stays. */
export async function keepReferencedRecords(
  context: UndoContext,
  deletion: Deletion,
  importEnded?: string,
): Promise<void> {
  const { list } = deletion;
  const { undoLog } = context.journal;
  await addAutomationChildren(context, deletion);
  await explore(deletion);
  await markPlatformRecords(context, deletion, importEnded);
  await linkKeptRecords(context, deletion);
  list.keepUnnamedChildren();
  list.keepUndeletable();
  do {
    list.dropKept(({ object, id }) => {
      if (!undoLog.has(id)) return;
      const children = list.keptChildrenOf(id);
      const mayHaveUnreadable = deletion.unreadableChildren.values().some((parents) => parents.has(object));
      const cause = children.length === 0 && mayHaveUnreadable ? 'unreadable' : 'needed';
      context.undoPlan.keep({ object, id, cause }, children);
    });
  } while (keepChildrenOfKeptParents(context, deletion));
}

/** A record that automation created is deleted only along with its parent. Says whether any more have to stay. */
function keepChildrenOfKeptParents({ journal, stage: { deletes } }: UndoContext, { list }: Deletion): boolean {
  let keptAny = false;
  for (const { id, parent } of journal.undoLog.automationChildren.all()) {
    if (!deletes.has(id) || deletes.has(parent)) continue;
    list.keep(id);
    keptAny = true;
  }
  return keptAny;
}

/** A record that stays must keep the parents that it has now, because deleting them would clear its lookups. */
async function linkKeptRecords({ org, undoPlan }: UndoContext, deletion: Deletion): Promise<void> {
  for (const { object, ids } of undoPlan.keptByObject()) {
    const { fields = [] } = (await org.catalog.describe(object)) ?? {};
    const lookups = fields.filter((field) => field.type === 'reference' && (field.createable || field.updateable));
    await deletion.linkLookups(object, namesOf(lookups), ids);
  }
}
