// DeleteSource: deletes from the source org the records that the job has exported.
import { bundle } from '../../core/messages.ts';
import type { OrgClient } from '../../org/client.ts';
import { writesRows, type Plan } from '../../plan/plan.ts';
import { FEED_ITEM, POST_TYPES } from '../../schema/byProducts.ts';
import { fieldOf, sameName, type ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import { openSource } from '../../transform/source.ts';
import type { Run } from '../run.ts';
import { findClearedLookups } from './clearedLookups.ts';
import { Deletion } from './deletion.ts';
import { execute } from './execute.ts';
import { explore, refuseIfBlocked } from './explore.ts';
import { notInTarget } from './notInTarget.ts';

const messages = bundle('load.delete');

const FILE_LINK = 'ContentDocumentLink';

/** Predicts what goes from the source if the load does what the check expects. */
export async function checkSourceDeletion(run: Run, source: OrgClient): Promise<Deletion> {
  const deletion = await selectFromSource(run, source);
  refuseIfBlocked(deletion, messages.getMessage('sourcePlace'), 'DeleteSource');
  return deletion;
}

/** Call after the load. The source may have changed since the check, so the records are selected again. */
export async function deleteFromSource(
  run: Run,
  source: OrgClient,
  confirm: (deletions: Deletion[]) => Promise<void>,
): Promise<void> {
  run.stage.sourceDeletes.markConfirmed();
  const deletion = await selectFromSource(run, source);
  if (deletion.list.needsConfirmation) await confirm([deletion]);
  await execute(deletion, () => ({ api: run.plan.api }));
}

/** A plan that loads the records which it deletes moves them. Then no record goes that would take along one which the target lacks. */
async function selectFromSource(run: Run, source: OrgClient): Promise<Deletion> {
  const list = run.stage.sourceDeletes.only();
  run.stage.sourceDeletes.forgetFrom(list.step);
  const deletion = new Deletion({ ...run, org: source, writer: run.writer.forOrg(source) }, list);
  await addExportedRecords(deletion);
  await explore(deletion);
  if (list.objects('all').some((object) => isLoaded(run.plan, object))) await keepWhatTargetLacks(run, deletion);
  await findClearedLookups(deletion);
  return deletion;
}

const isLoaded = ({ sets }: Plan, object: string): boolean =>
  sets.some(({ entries }) => entries.some((entry) => writesRows(entry.operation) && sameName(entry.object, object)));

async function addExportedRecords({ context, list }: Deletion): Promise<void> {
  for (const set of context.plan.sets) {
    for (const [index, entry] of set.entries.entries()) {
      if (entry.operation !== 'DeleteSource') continue;
      const describe = await context.org.catalog.describe(entry.object);
      const file =
        describe && (await openSource(context, { set, file: entry.object, entry, describe, exported: true }));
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

async function keepWhatTargetLacks(run: Run, deletion: Deletion): Promise<void> {
  const { list } = deletion;
  const lacking: string[] = [];
  for (const object of await deletion.objects()) {
    await markByProducts(run, deletion, object);
    // The plan may name records of an object that it does not load. Those are simply to be deleted.
    const ids = list.ids(object.name, isLoaded(run.plan, object.name) ? 'all' : 'cascaded');
    let count = 0;
    for await (const id of notInTarget(
      run,
      ids.filter((candidate) => !list.isByProduct(candidate)),
    )) {
      list.keep(id);
      count++;
    }
    if (count > 0) lacking.push(messages.getMessage('recordCount', [count, object.name]));
  }
  const kept = new Map<string, number>();
  list.dropKept(({ object }) => kept.set(object, (kept.get(object) ?? 0) + 1));
  for (const [object, count] of kept)
    run.diagnostics.warn(messages.getMessage('warning.keptInSource', [count, object]));
  if (lacking.length > 0) run.diagnostics.warn(messages.getMessage('warning.notInTarget', [lacking.join(', ')]));
}

/** Marks the cascaded records that are not loaded by their own id, because the target makes them by itself. */
async function markByProducts(run: Run, deletion: Deletion, describe: ObjectDescribe): Promise<void> {
  const { list } = deletion;
  const object = describe.name;
  const cascaded = { object, scope: 'cascaded' } as const;
  const { undeletableIf } = ruleOf(object);
  if (undeletableIf && fieldOf(describe, undeletableIf)) {
    const query = { object, fields: ['Id'], where: `${undeletableIf} = true` };
    await deletion.read(query, 'Id', cascaded, ({ Id }) => list.markByProduct(Id!));
  } else if (object === FEED_ITEM) {
    await deletion.read({ object, fields: ['Id', 'Type'] }, 'Id', cascaded, ({ Id, Type }) => {
      if (!POST_TYPES.includes(Type!)) list.markByProduct(Id!);
    });
  } else if (object === FILE_LINK) {
    await markLinksOfCopiedFiles(run, deletion);
  }
}

async function markLinksOfCopiedFiles(run: Run, deletion: Deletion): Promise<void> {
  const query = { object: FILE_LINK, fields: ['Id', 'ContentDocumentId'] };
  for (const object of deletion.list.parentObjectsOf(FILE_LINK, 'LinkedEntityId')) {
    const links: Array<{ id: string; document: string }> = [];
    await deletion.read(query, 'LinkedEntityId', { object }, ({ Id, ContentDocumentId }) =>
      links.push({ id: Id!, document: ContentDocumentId! }),
    );
    const notCopied = new Set(
      await Array.fromAsync(
        notInTarget(
          run,
          links.map(({ document }) => document),
        ),
      ),
    );
    for (const { id, document } of links) if (!notCopied.has(document)) deletion.list.markByProduct(id);
  }
}
