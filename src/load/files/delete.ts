import type { Deletion } from '../delete/deletion.ts';
import type { DeleteReason } from '../model/deletes.ts';
import { matchTables } from '../match/index.ts';
import type { Run } from '../run.ts';
import { idsOf } from '../store/stage.ts';
import { positionOf, type PlannedDelete } from '../model/plannedSteps.ts';
import { quote } from '../../org/soql.ts';
import { deletesFromTarget, type Entry } from '../../plan/plan.ts';
import { ATTACHMENT, deletesFiles, kindNamed, LINK, NOTE, VERSION } from '../../plan/files.ts';
import { literalsOf, meetsWhere, survey } from './survey.ts';
import { openFileTables } from './tables.ts';

/**
 * Adds to a delete step the files that the add-on removes: those of the rows that the step deletes, and, ahead of a
 * load, those of the target's rows that the entry matches.
 */
export async function doomFiles(run: Run, step: PlannedDelete, deletion: Deletion, resumed: boolean): Promise<void> {
  const { stage } = run;
  const { set, position: number } = step;
  if (!set.entries.some(deletesFiles)) return;
  openFileTables(run);
  const reason = { kind: 'files', set: set.number } as const;
  if (resumed) return doomSaved(run, deletion, reason);
  const precedesLoad = number === positionOf(set, 'clear');
  const loaded = (entry: Entry): boolean => precedesLoad && deletesFiles(entry) && !deletesFromTarget(entry);
  if (set.entries.some(loaded)) await matchTables(run, stage.tablesOf(set), { goneBefore: number + 1 });
  for (const [index, entry] of set.entries.entries()) {
    if (!deletesFiles(entry)) continue;
    const tables = stage.tablesOf(set).filter((table) => loaded(entry) && table.entry?.place === entry.place);
    await survey(run, [entry], function* () {
      yield* deletion.list.idsFor({ kind: 'entry', set: set.number, index }).map(quote);
      yield* literalsOf(
        run,
        `SELECT n, target AS id FROM rows WHERE tableId IN ${idsOf(tables)} AND target IS NOT NULL AND NOT filtered`,
      );
    });
    for (const page of stage.db.pages<{ n: number; object: string; id: string }>(
      'SELECT * FROM foundFiles WHERE object <> ?',
      LINK.object,
    )) {
      for (const { object, id } of page) {
        if (object !== VERSION.object || meetsWhere(run, entry, id))
          deletion.list.add(kindNamed(object).whole, id, reason);
      }
    }
  }
}

/** An interrupted step keeps the files that it chose, whose rows may be gone by now. */
async function doomSaved({ journal, org }: Run, deletion: Deletion, reason: DeleteReason): Promise<void> {
  for (const { whole: object } of [VERSION, ATTACHMENT, NOTE]) {
    const prefix = (await org.catalog.describe(object))?.keyPrefix;
    const ids = journal.savedDeletes
      .idsFor(reason)
      .filter((id) => id.slice(0, 3) === prefix)
      .map(quote);
    await org.read.eachIn({ object, fields: ['Id'] }, 'Id', ids, (rows) =>
      rows.forEach(({ Id }) => deletion.list.add(object, Id!, reason)),
    );
  }
}
