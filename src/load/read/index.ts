/** Reads the CSV files into the stage: each file's rows, then their links, then their identities, then the objects' rules. */
import type { ExportNote } from '../../csv/publish.ts';
import { sameName } from '../../schema/describe.ts';
import { bundle } from '../../core/messages.ts';
import { deletesByQuery, deletesFromTarget, type Entry, type ObjectSet } from '../../plan/plan.ts';
import { inTarget } from '../../plan/bind.ts';
import { prepareImportTransforms } from '../../transform/transforms.ts';
import type { CheckContext } from '../target/context.ts';
import { isWritten, placeOf, type Table } from '../model/table.ts';
import { FileKeys } from './fileKeys.ts';
import { stageFiles, type Reading } from './stageFiles.ts';
import { identifyByContent, linkSameRecords } from './identity.ts';
import { linkRows } from './linkRows.ts';
import { applyObjectRules } from './objectRules.ts';
import { markParentOnlyRows } from './parentOnlyRows.ts';
import { linkTextIds } from './textIds.ts';

const messages = bundle('load.read');
const deleteMessages = bundle('load.delete');

/** `shiftDays` comes from `shiftDaysOf`. */
export type StagingOptions = { note?: ExportNote; shiftDays?: number };

/** Reads every set's files into the stage, with every lookup pointing at a staged row. */
export async function stageSets(context: CheckContext, { note, shiftDays }: StagingOptions): Promise<void> {
  const { plan, org, diagnostics, state } = context;
  const transforms = await prepareImportTransforms({ plan, org, catalog: org.catalog, diagnostics, state, shiftDays });
  for (const set of plan.sets) await stageSet(context, set, { transforms, note });
  await linkTextIds(context);
}

async function stageSet(context: CheckContext, set: ObjectSet, reading: Reading): Promise<void> {
  const { stage } = context;
  const fileKeys = new FileKeys(stage);
  await stageFiles(context, set, reading);
  for (const table of stage.tablesOf(set)) await linkRows(context, table, fileKeys);
  stage.links.indexByParent();
  markParentOnlyRows(stage, set);
  const tables = stage.tablesOf(set);
  for (const table of tables) {
    if (table.entry?.deleteMissing) refuseIfNoRows(context, table);
    else if (table.entry && !table.path) reportMissingFile(context, table, table.entry);
    await identifyByContent(context, table);
    linkSameRecords(stage, table);
  }
  await applyObjectRules(context, tables);
}

function refuseIfNoRows({ stage, diagnostics }: CheckContext, table: Table): void {
  if (stage.staged.count(table) > 0) return;
  diagnostics.error(deleteMessages.createError('error.deleteMissingWithoutRows', [placeOf(table), table.set.folder]));
}

function reportMissingFile({ plan, diagnostics }: CheckContext, table: Table, entry: Entry): void {
  if (table.operation === 'Readonly') return;
  const emptiedBefore = plan.sets.slice(0, table.set.number).some((set) =>
    set.entries.some((other) => {
      const { object, deleteOldData } = inTarget(other);
      return (
        sameName(object, entry.object) &&
        (deleteOldData || (deletesFromTarget(other) && (set !== table.set || deletesByQuery(other))))
      );
    }),
  );
  const tokens = [entry.place, table.set.folder];
  if (emptiedBefore && isWritten(table)) diagnostics.error(messages.createError('error.fileMissing', tokens));
  else diagnostics.warn(messages.getMessage('warning.fileMissing', tokens));
}
