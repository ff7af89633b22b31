import type { OrgClient } from '../../org/client.ts';
import { FILTERS_AFTER_EXPORT } from '../../transform/recordFilters.ts';
import { openInputFile } from '../../transform/inputFile.ts';
import type { CheckContext } from '../target/context.ts';
import { findClearedLookups } from './clearedLookups.ts';
import { Deletion } from './deletion.ts';
import { explore } from './explore.ts';
import { keepWhatTargetLacks } from './keepInSource.ts';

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
