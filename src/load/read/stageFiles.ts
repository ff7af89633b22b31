import type { ExportNote } from '../../csv/publish.ts';
import { csvNamesIn, findCsv } from '../../csv/text.ts';
import { bundle } from '../../core/messages.ts';
import { deletesByQuery, deletesFromTarget, type Entry, type ObjectSet } from '../../plan/plan.ts';
import { inOtherNamespace } from '../../plan/namespaces.ts';
import { checkTextIdKeys } from '../../plan/textIdKeys.ts';
import { sameName, type ObjectDescribe } from '../../schema/describe.ts';
import { idFieldsOf } from '../../schema/textIds.ts';
import { inTarget } from '../../plan/bind.ts';
import type { ImportTransform } from '../../transform/rowTransform.ts';
import { openInputFile } from '../../transform/inputFile.ts';
import type { CheckContext } from '../target/context.ts';
import { isWritten } from '../model/table.ts';
import { bindTable } from './bindTable.ts';
import { checkKey } from './entryKey.ts';
import { referenceOnlyTable } from './referenceOnly.ts';
import { stageRows } from './stageRows.ts';
import { reportUnreadColumns } from './unreadColumns.ts';

const messages = bundle('load.read');

/** What reading any file takes: the job's transforms, and what exports have done to the files already. */
export type Reading = { transforms: ImportTransform[]; note?: ExportNote };

/** Stages the files of a set's entries, then those of the parents that it does not list. */
export async function stageFiles(context: CheckContext, set: ObjectSet, reading: Reading): Promise<void> {
  for (const entry of set.entries) {
    if (!deletesByQuery(entry) && entry.operation !== 'DeleteSource') await stageEntry(context, set, entry, reading);
  }
  const parents = await Promise.all(unlistedParents(context, set).map((name) => parentFile(context, set, name)));
  for (const { describe, file } of parents.filter((found) => found !== undefined)) {
    const input = await openInputFile(context, { set, file, describe, ...reading });
    if (input) await stageRows(context, referenceOnlyTable(context, set, describe, input), input);
  }
}

async function stageEntry(context: CheckContext, set: ObjectSet, planned: Entry, reading: Reading): Promise<void> {
  const entry = inTarget(planned);
  const describe = await context.org.catalog.describe(entry.object);
  const file = planned.object;
  if (!describe) return refuseIfMisspelt(context, set, planned);
  const input = await openInputFile(context, { set, file, entry: planned, describe, ...reading });
  const table = await bindTable(context, { set, entry, describe }, input);
  await checkTextIdKeys(entry, describe, context.org.catalog, context.diagnostics);
  if (input) await stageRows(context, table, input);
  // The header of a file with no rows can do no harm.
  if (context.stage.staged.count(table) === 0) return;
  await checkKey(context, table);
  if (isWritten(table)) reportUnreadColumns(context, table);
}

/** An object that neither the target nor the folder knows is misspelt, and records must not be deleted to make room for it. */
function refuseIfMisspelt(
  { plan, diagnostics }: CheckContext,
  set: ObjectSet,
  { object, operation, place }: Entry,
): void {
  const deletesFirst = plan.sets
    .slice(0, set.number)
    .flatMap(({ entries }) => entries)
    .some((entry) => entry.deleteOldData || deletesFromTarget(entry));
  if (deletesFirst && (operation === 'Insert' || operation === 'Upsert') && !findCsv(set.folder, object))
    diagnostics.error(messages.createError('error.unknownAfterDelete', [place, object]));
}

/** The objects that the set's rows can point at, and that no entry names. */
function unlistedParents({ stage }: CheckContext, set: ObjectSet): string[] {
  const listed = stage.tablesOf(set);
  const links = listed.flatMap(({ lookups, describe, entry }) => [...lookups, ...idFieldsOf(describe, entry)]);
  const parents = new Set(links.flatMap((link) => link.parents));
  return [...parents].filter((name) => !listed.some(({ describe }) => sameName(describe.name, name)));
}

/** The file that may hold an unlisted parent's rows. `Kiln__c.csv` serves for `clay__Kiln__c` if the target has no `Kiln__c`. */
async function parentFile(
  { org: { catalog } }: CheckContext,
  { folder }: ObjectSet,
  object: string,
): Promise<{ describe: ObjectDescribe; file: string } | undefined> {
  // Users and queues may share one file.
  const hasOwnFile = object === 'User' || object === 'Group' || findCsv(folder, object);
  const file = hasOwnFile ? object : inOtherNamespace(object, csvNamesIn(folder), []);
  if (!file || (!hasOwnFile && (await catalog.describe(file)))) return undefined;
  const describe = await catalog.describe(object);
  return describe && { describe, file };
}
