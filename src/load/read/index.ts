import type { ExportNote } from '../../csv/publish.ts';
import { sameName } from '../../schema/describe.ts';
import { nearestNames } from '../../schema/nearest.ts';
import type { Context } from '../../org/context.ts';
import { bundle } from '../../core/messages.ts';
import { deletesByQuery, deletesFromTarget, type Entry, type ObjectSet, type Plan } from '../../plan/plan.ts';
import { asInTarget } from '../../transform/mapping.ts';
import { importMasker } from '../../transform/mask/import.ts';
import { withNamespaceMappings } from '../../transform/namespaces.ts';
import type { Run } from '../run.ts';
import { isWritten, type Table } from '../model/table.ts';
import { FileKeys } from './fileKeys.ts';
import { stageFiles } from './files.ts';
import { identifyByContent, linkTwins } from './identity.ts';
import { linkRows } from './link.ts';
import { applyRules } from './ruleLinks.ts';

const messages = bundle('load.read');

/** The plan with the target's namespaces mapped. */
export async function planForTarget(context: Context): Promise<Plan> {
  const [plan] = await Promise.all([
    withNamespaceMappings(context),
    ...['User', 'Group', 'RecordType', 'QueueSobject'].map((name) => context.org.catalog.describe(name)),
  ]);
  await describeEntries({ ...context, plan });
  return plan;
}

/** Asks for all the plan's describes in one request, and warns of the objects that the target lacks. */
export async function describeEntries({ org, plan, diagnostics }: Context): Promise<void> {
  const entries = plan.sets.flatMap((set) => set.entries.map((entry) => asInTarget(entry, set)));
  const names = [...entries.map(({ object }) => object), 'User', 'Group', 'RecordType', 'QueueSobject'];
  const describes = await Promise.all(names.map((name) => org.catalog.describe(name)));
  // The files' key columns will need these. A failure shows then, if they do.
  for (const { createable, referenceTo } of describes
    .slice(0, entries.length)
    .flatMap((describe) => describe?.fields ?? [])) {
    if (createable && referenceTo.length === 1) org.catalog.describe(referenceTo[0]!).catch(() => {});
  }
  for (const [index, { place, object, operation }] of entries.entries()) {
    if (describes[index] || operation === 'DeleteSource') continue;
    const nearest = nearestNames(
      object,
      (await org.catalog.objects()).map(({ name }) => name),
    );
    diagnostics.warn(messages.getMessage('warning.objectLacking', [place, object, nearest.join(', ')]));
  }
}

/** Reads a set's files into the stage, with every lookup pointing at a staged row. */
export async function stageSet(run: Run, set: ObjectSet, note?: ExportNote): Promise<void> {
  const { stage } = run;
  const fileKeys = new FileKeys(stage);
  const maskFor = await importMasker(run, run.state, set);
  await stageFiles(run, set, { maskFor, note });
  for (const table of stage.tablesOf(set)) await linkRows(run, table, fileKeys);
  stage.links.indexByParent();
  const tables = stage.tablesOf(set);
  for (const table of tables) {
    if (table.entry && !table.path) reportMissingFile(run, table, table.entry);
    await identifyByContent(run, table);
    linkTwins(run, table);
  }
  await applyRules(run, tables);
}

function reportMissingFile({ plan, diagnostics }: Run, table: Table, entry: Entry): void {
  if (table.operation === 'Readonly') return;
  const emptiedBefore = plan.sets.slice(0, table.set.number).some((set) =>
    set.entries.some((other) => {
      const { object, deleteOldData } = asInTarget(other, set);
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
