import { tableOrder, type Dependency } from '../match/cycles.ts';
import { isWritten, type Table } from '../model/table.ts';
import type { WriteContext } from '../target/context.ts';
import type { ChildSearches } from './childSearches.ts';
import { setDeferredFields, startSyncs } from './deferredFields.ts';
import { withReopenedParents } from './reopenParents.ts';
import { Scheduler } from './scheduler.ts';
import { deleteSurplusRecords } from './surplusRecords.ts';

/** Carries out the action that each row of a set has been given. */
export async function writeRows(
  context: WriteContext,
  tables: Table[],
  dependencies: Dependency[],
  searches: ChildSearches,
): Promise<void> {
  const order = tableOrder(context.stage, dependencies);
  const parentsFirst = tables.toSorted((a, b) => order[a.id]! - order[b.id]!);
  const written = parentsFirst.filter(isWritten);
  await withReopenedParents(context, written, async () => {
    const scheduler = new Scheduler(context, parentsFirst, dependencies, searches);
    // Starting a sync replaces an opportunity's lines with copies of its quote's. Those lines are looked for afterwards.
    const syncedLines = scheduler.groups.filter(
      ({ table, action }) => action === 'matchAfterParent' && table.rule.autoCreation?.bySync,
    );
    if (syncedLines.length > 0) {
      await scheduler.writeAll({ except: syncedLines });
      await startSyncs(context, written);
    }
    await scheduler.writeAll();

    for (const table of written) await deleteSurplusRecords(context, table);
    await setDeferredFields(context, written);
  });
}
