import type { Deletion } from '../delete/deletion.ts';
import { matchTables } from '../match/index.ts';
import type { Run } from '../run.ts';
import { idsOf } from '../store/stage.ts';
import { stepNumbers, type DeleteStep } from '../steps.ts';
import { quote } from '../../org/soql.ts';
import { deletesFromTarget, type Entry } from '../../plan/plan.ts';
import { ATTACHMENT, deletesFiles, kindNamed, LINK, NOTE, VERSION } from '../../plan/files.ts';
import { literalsOf, meetsWhere, survey } from './survey.ts';
import { FILES_ENTRY, openFileTables } from './tables.ts';

/**
 * Adds to a delete step the files that the add-on removes: those of the rows that the step deletes, and, ahead of a
 * load, those of the target's rows that the entry matches.
 */
export async function doomFiles(run: Run, step: DeleteStep, deletion: Deletion, resumed: boolean): Promise<void> {
  const { stage } = run;
  const { set, number } = step;
  if (!set.entries.some(deletesFiles)) return;
  openFileTables(run);
  if (resumed) return doomSaved(run, deletion);
  const precedesLoad = number === stepNumbers(set).clear;
  const loaded = (entry: Entry): boolean => precedesLoad && deletesFiles(entry) && !deletesFromTarget(entry);
  if (set.entries.some(loaded)) await matchTables(run, stage.tablesOf(set), { goneBefore: number + 1 });
  for (const [index, entry] of set.entries.entries()) {
    if (!deletesFiles(entry)) continue;
    const tables = stage.tablesOf(set).filter((table) => loaded(entry) && table.entry?.place === entry.place);
    await survey(run, [entry], function* () {
      yield* literalsOf(run, `SELECT n, id FROM doomed WHERE step = ${number} AND entry = ${index}`);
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
          deletion.add(kindNamed(object).whole, id, FILES_ENTRY);
      }
    }
  }
}

/** An interrupted step keeps the files that it chose, whose rows may be gone by now. */
async function doomSaved({ journal, org }: Run, deletion: Deletion): Promise<void> {
  for (const { whole: object } of [VERSION, ATTACHMENT, NOTE]) {
    const prefix = (await org.catalog.describe(object))?.keyPrefix;
    const pages = journal.db.pages<{ n: number; id: string }>(
      'SELECT n, id FROM deletes WHERE entry = ? AND id GLOB ?',
      FILES_ENTRY,
      `${prefix}*`,
    );
    const ids = pages.flatMap((page) => page.map(({ id }) => quote(id)));
    await org.read.eachIn({ object, fields: ['Id'] }, 'Id', ids, (rows) =>
      rows.forEach(({ Id }) => deletion.add(object, Id!, FILES_ENTRY)),
    );
  }
}
