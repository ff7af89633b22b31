import type { Context } from '../../org/context.ts';
import { bundle } from '../../core/messages.ts';
import { openSource } from '../../transform/source.ts';
import type { DeleteList } from '../store/deletes/deleteList.ts';
import { Deletion } from './deletion.ts';
import { explore, refuseIfBlocked } from './explore.ts';

const messages = bundle('load.delete');

/** The rows that DeleteSource entries have just exported from `source.org`, which is where they are deleted. */
export async function selectFromSource(source: Context, list: DeleteList): Promise<Deletion> {
  const deletion = new Deletion(source, list);
  for (const set of source.plan.sets) {
    for (const [index, entry] of set.entries.entries()) {
      const describe = entry.operation === 'DeleteSource' ? await source.org.catalog.describe(entry.object) : undefined;
      const file = describe && (await openSource(source, { set, file: entry.object, entry, describe, exported: true }));
      if (!file) continue;
      for await (const page of file.pages()) {
        list.transaction(() =>
          page.forEach(
            ({ row, filtered }) =>
              filtered || list.add(describe.name, row.Id!, { kind: 'entry', set: set.number, index }),
          ),
        );
      }
    }
  }
  await explore(deletion);
  refuseIfBlocked(deletion, messages.getMessage('sourcePlace'), 'DeleteSource');
  return deletion;
}
