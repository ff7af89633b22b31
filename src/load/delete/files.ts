import { ATTACHMENT, deletesFiles, NOTE, VERSION } from '../../plan/files.ts';
import { deletesFromTarget, type Entry } from '../../plan/plan.ts';
import { isInScope, queryTargetFiles } from '../files/queryTargetFiles.ts';
import { matchTables } from '../match/index.ts';
import type { DeleteReason } from '../model/deletes.ts';
import type { PlannedDelete } from '../model/plannedSteps.ts';
import type { Deletion } from './deletion.ts';

/** Deleting a document deletes its links. */
const DELETED_KINDS = [VERSION, ATTACHMENT, NOTE];

/**
 * Adds to a delete step the files that `core:ExportFiles` removes: those of the records that the step deletes and,
 * before a load, those of the records that the entry matches.
 */
export async function addFileDeletes(deletion: Deletion, step: PlannedDelete, resumed: boolean): Promise<void> {
  const { context, list } = deletion;
  const { stage } = context;
  const { set, phase, position } = step;
  if (!set.entries.some(deletesFiles)) return;
  const reason = { kind: 'files', set: set.number } as const;
  if (resumed) return addSavedDeletes(deletion, reason);

  const refillsFiles = (entry: Entry): boolean => phase === 'clear' && deletesFiles(entry) && !deletesFromTarget(entry);
  if (set.entries.some(refillsFiles))
    await matchTables(context, stage.tablesOf(set), { earlier: { before: position + 1, tables: [] } });
  for (const [index, entry] of set.entries.entries()) {
    if (!deletesFiles(entry)) continue;
    const refilled = stage.tablesOf(set).filter((table) => refillsFiles(entry) && table.entry?.place === entry.place);
    function* parentIds(): Generator<string> {
      yield* list.idsFor({ kind: 'entry', set: set.number, index });
      for (const table of refilled) {
        for (const page of stage.totals.matchedRows(table)) yield* page.map(({ target }) => target);
      }
    }
    await queryTargetFiles(context, { entries: [entry], parentIds });
    for (const { object, fileObject } of DELETED_KINDS) {
      for (const file of stage.targetFiles.all(object)) {
        if (isInScope(context, entry, file)) list.add(fileObject, file.id, reason);
      }
    }
  }
}

/** An interrupted step keeps the files that it chose, because the records that they belonged to may be gone by now. */
async function addSavedDeletes(deletion: Deletion, reason: DeleteReason): Promise<void> {
  const { journal, org } = deletion.context;
  for (const { fileObject: object } of DELETED_KINDS) {
    const prefix = (await org.catalog.describe(object))?.keyPrefix;
    const ids = journal.savedDeletes.idsFor(reason).filter((id) => id.slice(0, 3) === prefix);
    await deletion.addExisting(object, ids, reason);
  }
}
