import { sameName, type ObjectDescribe } from '../../schema/describe.ts';
import { promisedId } from '../match/promised.ts';
import { openFields, wanted } from '../records.ts';
import type { Run } from '../run.ts';
import { idsOf } from '../store/stage.ts';
import { deletesAfter } from '../model/plannedSteps.ts';
import { inserts, type Table } from '../model/table.ts';
import type { Deletion } from './deletion.ts';
import { isKeyed, isLimited, isUnfiltered, lookupsDown, type Target } from './targets.ts';

/** Tells whether the `earlier` tables, which are not loaded yet, will give a row another parent in a field. */
export function movedBy({ stage }: Run, earlier: Table[]): Deletion['isMoved'] {
  const updating = earlier.filter((table) => stage.count(table, "r.action = 'update'") > 0);
  const updates = `SELECT n FROM rows WHERE target = ? AND action = 'update' AND +tableId IN ${idsOf(updating)}`;
  return (id, name) =>
    updating.length > 0 &&
    stage.db.all<{ n: number }>(updates, id).some(({ n }) => {
      const row = stage.row(n);
      const field = openFields(stage.tableOf(row), row).find((open) => open.name === name);
      const parent = field && wanted(stage.tableOf(row), row, field);
      return parent !== undefined && parent !== row.current?.[name];
    });
}

/**
 * Adds to a delete step the rows that the `earlier` tables will have inserted by then, and notes those that will block
 * it. Only the org can tell which of them a filter selects, so those are counted when the step comes.
 */
export async function doomPromised(run: Run, deletion: Deletion, targets: Target[], earlier: Table[]): Promise<void> {
  const { db } = run.stage;
  const tables = earlier.filter(inserts);
  for (const { entry, describe, reason } of targets.filter((target) => !isLimited(target))) {
    const own = tables.filter((table) => table.describe === describe);
    const keyed = run.stage.tables.filter((table) => table.entry?.place === entry.place);
    if (own.length === 0 || !(isKeyed(entry) || isUnfiltered(entry))) continue;
    const named = isKeyed(entry)
      ? `SELECT n, target AS id FROM rows WHERE tableId IN ${idsOf(keyed)} AND NOT filtered AND target LIKE '(%'`
      : `SELECT n, ${promisedId('n')} AS id FROM rows WHERE tableId IN ${idsOf(own)} AND action = 'insert'`;
    for (const page of db.pages<{ n: number; id: string }>(named))
      db.transaction(() => page.forEach(({ id }) => deletion.list.add(describe.name, id, reason)));
  }
  const size = (): number => deletion.list.size;
  for (let before = 0; tables.length > 0 && before < size();) {
    before = size();
    for (const parent of await deletion.objects())
      for (const table of tables) doomChildren(run, deletion, targets, table, parent);
  }
}

function doomChildren(
  { stage: { db }, plan }: Run,
  deletion: Deletion,
  targets: Target[],
  table: Table,
  parent: ObjectDescribe,
): void {
  const object = table.describe.name;
  const followers = targets.filter(
    (target) => target.describe === table.describe && isLimited(target) && isUnfiltered(target.entry),
  );
  const mayBeGone = deletesAfter(plan, table.set).some(
    ({ position, entries }) =>
      position <= deletion.list.step && entries.some(({ entry }) => sameName(entry.object, object)),
  );
  const children = `SELECT r.n, ${promisedId('r.n')} AS id, d.id AS parent
    FROM rows r JOIN links l ON l.child = r.n JOIN rows p ON p.n = l.parent
    CROSS JOIN doomed d ON d.id = coalesce(p.target, ${promisedId('p.n')})
    WHERE r.tableId = ? AND r.action = 'insert' AND l.field = ? AND d.step = ? AND d.object = ?`;
  for (const { field } of table.lookups.filter(({ parents }) => parents.includes(parent.name))) {
    const { cascadeDelete, restrictedDelete } =
      parent.childRelationships.find((other) => other.childSObject === object && other.field === field.name) ?? {};
    const follower = followers.find((target) => lookupsDown(target, parent, targets).includes(field));
    const goesToo = follower !== undefined || (cascadeDelete && !restrictedDelete);
    if (!goesToo && (!restrictedDelete || mayBeGone)) continue;
    type Child = { n: number; id: string; parent: string };
    for (const page of db.pages<Child>(children, table.id, field.name, deletion.list.step, parent.name)) {
      db.transaction(() => {
        for (const child of page.filter(({ id }) => !deletion.isMoved(id, field.name))) {
          if (goesToo) deletion.list.add(object, child.id, follower?.reason ?? { kind: 'cascade' });
          else
            deletion.list.link({ kind: 'restrict', object, child: child.id, field: field.name, parent: child.parent });
        }
      });
    }
  }
}
