// What DeleteSource deletes. A plan that also loads those records moves them, and a move must lose nothing.
import { chunks } from '../../core/chunks.ts';
import { bundle } from '../../core/messages.ts';
import type { OrgClient } from '../../org/client.ts';
import { writesRows, type Plan } from '../../plan/plan.ts';
import { FEED_ITEM, POST_TYPES } from '../../schema/byProducts.ts';
import { fieldOf, sameName, type ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import { openInputFile } from '../../transform/inputFile.ts';
import { FILTERS_AFTER_EXPORT } from '../../transform/recordFilters.ts';
import { isWritten } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';
import { findClearedLookups } from './children.ts';
import { Deletion } from './deletion.ts';
import { explore } from './explore.ts';

const messages = bundle('load.delete');

const FILE_LINK = 'ContentDocumentLink';
const IDS_AT_ONCE = 2000;

/** Works out what DeleteSource deletes from the source org. Before the load, that is a prediction. */
export async function selectFromSource(context: CheckContext, source: OrgClient): Promise<Deletion> {
  const { sourceDeletes } = context.stage;
  const deletion = new Deletion({ ...context, org: source }, sourceDeletes.only());
  sourceDeletes.forgetFrom(deletion.list.step);
  await addExportedRecords(deletion);
  await explore(deletion);
  await keepWhatTargetLacks(context, deletion);
  await findClearedLookups(deletion);
  return deletion;
}

async function addExportedRecords({ context, list }: Deletion): Promise<void> {
  for (const set of context.plan.sets) {
    for (const [index, entry] of set.entries.entries()) {
      if (entry.operation !== 'DeleteSource') continue;
      const describe = await context.org.catalog.describe(entry.object);
      const file =
        describe &&
        (await openInputFile(context, { set, file: entry.object, entry, describe, transforms: FILTERS_AFTER_EXPORT }));
      if (!file) continue;
      const reason = { kind: 'entry', set: set.number, index } as const;
      for await (const page of file.pages()) {
        list.transaction(() => {
          for (const { row, filtered } of page) if (!filtered) list.add(describe.name, row.Id!, reason);
        });
      }
    }
  }
}

/** Takes off the source's list each record that the target lacks, and the parents that would take it along. */
async function keepWhatTargetLacks(target: CheckContext, deletion: Deletion): Promise<void> {
  const { plan, diagnostics } = target;
  const { list } = deletion;
  if (!list.objects('all').some((object) => isLoaded(plan, object))) return;
  const lacking: string[] = [];
  for (const describe of await deletion.objects()) {
    await markByProducts(target, deletion, describe);
    // The plan may name records of an object that it does not load. Those are simply to be deleted.
    const ids = list
      .ids(describe.name, isLoaded(plan, describe.name) ? 'all' : 'cascaded')
      .filter((id) => !list.isByProduct(id));
    let count = 0;
    for (const chunk of chunks(ids, IDS_AT_ONCE)) {
      const missing = await notInTarget(target, chunk);
      for (const id of missing) list.keep(id);
      count += missing.size;
    }
    if (count > 0) lacking.push(messages.getMessage('recordCount', [count, describe.name]));
  }
  const kept = new Map<string, number>();
  list.dropKept(({ object }) => kept.set(object, (kept.get(object) ?? 0) + 1));
  for (const [object, count] of kept) diagnostics.warn(messages.getMessage('warning.keptInSource', [count, object]));
  if (lacking.length > 0) diagnostics.warn(messages.getMessage('warning.notInTarget', [lacking.join(', ')]));
}

const isLoaded = ({ sets }: Plan, object: string): boolean =>
  sets.some(({ entries }) => entries.some((entry) => writesRows(entry.operation) && sameName(entry.object, object)));

/** Marks the cascaded records that are not loaded by their own id, because the target creates them by itself. */
async function markByProducts(target: CheckContext, deletion: Deletion, describe: ObjectDescribe): Promise<void> {
  const { list } = deletion;
  const object = describe.name;
  const { undeletableIf } = ruleOf(object);
  if (undeletableIf && fieldOf(describe, undeletableIf)) {
    await deletion.readListed({ object, where: `${undeletableIf} = true` }, 'cascaded', ({ Id }) =>
      list.markByProduct(Id!),
    );
  } else if (object === FEED_ITEM) {
    await deletion.readListed({ object, fields: ['Type'] }, 'cascaded', ({ Id, Type }) => {
      if (!POST_TYPES.includes(Type!)) list.markByProduct(Id!);
    });
  } else if (object === FILE_LINK) {
    await markLinksOfCopiedFiles(target, deletion);
  }
}

/** Salesforce lets these links be queried only by their record or by their file. */
async function markLinksOfCopiedFiles(target: CheckContext, deletion: Deletion): Promise<void> {
  const query = { object: FILE_LINK, fields: ['ContentDocumentId'] };
  for (const object of deletion.list.parentObjectsOf(FILE_LINK, 'LinkedEntityId')) {
    const documentOfLink = new Map<string, string>();
    await deletion.readUnder(query, 'LinkedEntityId', deletion.list.ids(object, 'all'), (link) =>
      documentOfLink.set(link.Id!, link.ContentDocumentId!),
    );
    const notCopied = await notInTarget(target, [...documentOfLink.values()]);
    for (const [link, document] of documentOfLink) if (!notCopied.has(document)) deletion.list.markByProduct(link);
  }
}

/** Those of the source records that the job does not leave in the target. */
async function notInTarget({ org, stage, journal }: CheckContext, sourceIds: string[]): Promise<Set<string>> {
  const missing = new Set(sourceIds);
  const rows = stage.deletes.rowsThatStay(sourceIds);
  for (const [table, ofTable] of Map.groupBy(rows, (row) => stage.tableOf(row))) {
    if (!isWritten(table)) continue;
    const object = table.describe.name;
    // A resumed job does not match the sets that it had finished. For their rows, ask the id map and then the org.
    const sourceIdOf = new Map<string, string>();
    for (const { sourceId, isMatched: hasTarget } of ofTable) {
      const isMatched = hasTarget && !table.wasLoadedEarlier;
      if (isMatched) missing.delete(sourceId);
      const targetId = isMatched ? undefined : journal.idMap.get(object, sourceId)?.target;
      if (targetId && !stage.deletes.has(targetId)) sourceIdOf.set(targetId, sourceId);
    }
    await org.read.byIds({ object, fields: ['Id'] }, sourceIdOf.keys(), (records) => {
      for (const { Id } of records) missing.delete(sourceIdOf.get(Id!)!);
    });
  }
  return missing;
}
