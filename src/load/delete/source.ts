import type { Context } from '../../org/context.ts';
import { bundle } from '../../core/messages.ts';
import { openSource } from '../../transform/source.ts';
import type { Database } from '../../core/database.ts';
import { Deletion } from './deletion.ts';
import { explore, refuseIfBlocked } from './explore.ts';

const messages = bundle('load.delete');

/** Comes after every step of the target, whose rows share the stage. */
const SOURCE_STEP = 1_000_000;

/** The rows that DeleteSource entries have just exported from `source.org`, which is where they are deleted. */
export async function selectFromSource(source: Context, db: Database): Promise<Deletion> {
  const deletion = new Deletion(source, db, SOURCE_STEP);
  for (const set of source.plan.sets) {
    for (const [index, entry] of set.entries.entries()) {
      const describe = entry.operation === 'DeleteSource' ? await source.org.catalog.describe(entry.object) : undefined;
      const file = describe && (await openSource(source, { set, file: entry.object, entry, describe, exported: true }));
      if (!file) continue;
      for await (const page of file.pages()) {
        db.transaction(() =>
          page.forEach(
            ({ row, filtered }) => filtered || deletion.add(describe.name, row.Id!, sourceEntry(set.number, index)),
          ),
        );
      }
    }
  }
  await explore(deletion);
  refuseIfBlocked(deletion, messages.getMessage('sourcePlace'), 'DeleteSource');
  return deletion;
}

/** One step holds the entries of all sets, so each needs a number of its own. */
export const sourceEntry = (set: number, index: number): number => set * 10_000 + index;
