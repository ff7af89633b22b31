import type { UndoContext } from './context.ts';

/**
 * A lookup cannot be restored to a parent that has been deleted since. An optional lookup is cleared, as the delete
 * would have left it. A required one keeps the import's parent, and its record counts as changed.
 */
export async function dropDeletedParents(context: UndoContext): Promise<void> {
  const { undoPlan } = context;
  for (const { object, restores } of undoPlan.restores()) {
    const describe = await context.org.catalog.describe(object);
    const lookups = describe?.fields.filter(({ type }) => type === 'reference') ?? [];
    const formerParents = restores.flatMap(({ values }) => lookups.flatMap(({ name }) => values[name] ?? []));
    const deleted = await findDeleted(context, new Set(formerParents));
    for (const { id, values } of restores) {
      const broken = lookups.filter(({ name }) => values[name] && deleted.has(values[name]));
      if (broken.length === 0) continue;
      for (const { name, nillable } of broken) {
        if (nillable) {
          values[name] = null;
        } else {
          delete values[name];
          undoPlan.keep({ object, id, cause: 'changed' });
        }
      }
      if (Object.keys(values).length > 0) undoPlan.setRestore({ object, id, values });
      else undoPlan.dropRestore(id);
    }
  }
}

/** A record of an object that the user cannot query is taken to exist. */
async function findDeleted({ org }: UndoContext, ids: Set<string>): Promise<Set<string>> {
  const deleted = new Set<string>();
  const objects = ids.size > 0 ? await org.catalog.objects() : [];
  for (const [prefix, sought] of Map.groupBy(ids, (id) => id.slice(0, 3))) {
    const object = objects.find(({ keyPrefix, queryable }) => queryable && keyPrefix === prefix);
    if (!object) continue;
    const existing = await org.read.allByValues({ object: object.name, fields: ['Id'] }, 'Id', sought);
    for (const id of sought) if (!existing.has(id)) deleted.add(id);
  }
  return deleted;
}
