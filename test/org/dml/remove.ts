import type { OrgData } from '../data.ts';
import { reject } from '../errors.ts';
import { fullId } from '../ids.ts';
import { runRules } from '../rules/table.ts';
import { existingRow } from './checks.ts';

/** The row with all that cascades from it, and the rows that are left pointing at those. */
function reach(data: OrgData, root) {
  const toDelete = new Map([[root.Id, root]]);
  const pointing = [];
  for (const id of toDelete.keys())
    for (const child of data.schema.ofId(id).children)
      for (const childId of data.store.idsWhere(child.object, child.field, id)) {
        if (!child.cascade || (child.restrict && !child.field.cascadeWins)) pointing.push({ child, childId });
        else if (!toDelete.has(childId)) toDelete.set(childId, data.row(childId));
      }
  return { toDelete, survivors: pointing.filter(({ childId }) => !toDelete.has(childId)) };
}

export function deleteRow(data: OrgData, id: unknown, erase = false) {
  const object = fullId(id) && data.schema.ofId(id as string);
  const root = existingRow(data, object, id);
  if (!object.deletable) reject('INSUFFICIENT_ACCESS_OR_READONLY', 'insufficient access rights on object id');
  const { toDelete, survivors } = reach(data, root);
  const blockers = survivors.filter(({ child }) => child.restrict);
  if (blockers.length) {
    const { child } = blockers[0];
    const ids = blockers.filter((blocker) => blocker.child === child).map((blocker) => blocker.childId);
    reject(
      'DELETE_FAILED',
      `Your attempt to delete ${root.Name ?? root.Id} could not be completed because it is associated with the following ${child.object.label.toLowerCase()}s.: ${ids.slice(0, 5).join(', ')}\n`,
    );
  }
  const context = (row) => ({
    operation: 'delete',
    object: data.schema.ofId(row.Id),
    data,
    old: row,
    cascaded: row !== root,
  });
  for (const row of toDelete.values()) runRules('beforeDelete', row, context(row));
  data.setup.beforeDelete(root, context(root));
  for (const validation of data.automation.deleteValidations) {
    const message = validation.object === object && validation.run(root, context(root));
    if (message) reject('FIELD_CUSTOM_VALIDATION_EXCEPTION', message);
  }
  for (const row of toDelete.values()) data.store.remove(data.schema.ofId(row.Id), row, erase);
  for (const { child, childId } of survivors) data.patch(childId, { [child.field.name]: null });
  for (const row of toDelete.values()) runRules('afterDelete', row, context(row));
  data.setup.afterDelete(root, context(root));
  return { id: root.Id, created: false };
}
