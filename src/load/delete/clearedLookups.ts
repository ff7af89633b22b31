import { PAGE_ROWS } from '../../core/chunks.ts';
import { ignoreRefusal } from '../../org/faults.ts';
import { readChildren, relationshipsUnder, type ChildLookup } from './children.ts';
import type { Deletion } from './deletion.ts';

/** Finds the records that stay, and whose lookup the org will empty. Call once the list of records to delete is final. */
export async function findClearedLookups(deletion: Deletion): Promise<void> {
  const parents = await deletion.objects();
  const relationships = await Promise.all(parents.map((parent) => relationshipsUnder(deletion, parent)));
  const lookups = relationships
    .flat()
    .filter(({ cascadeDelete, restrictedDelete }) => !cascadeDelete && !restrictedDelete);
  const isLarge = deletion.list.size > PAGE_ROWS;
  await Promise.all(
    lookups.map(async (lookup) => {
      if (isLarge && (await isEmpty(deletion, lookup))) return;
      const { childSObject: object, field } = lookup;
      await readChildren(deletion, lookup, 'all', (child) =>
        deletion.list.addClearedLookup({ object, child: child.Id!, field, parent: child[field]! }),
      );
    }),
  );
}

/** Most child objects have no records. One query shows that, where a large delete would need one for each page of ids. */
async function isEmpty({ context }: Deletion, { child }: ChildLookup): Promise<boolean> {
  if (!child?.queryable) return false;
  const first = await context.org.read.all({ object: child.name, fields: ['Id'], limit: 1 }).catch(ignoreRefusal);
  return first?.length === 0;
}
