import { isRequired } from '../schema/fields.ts';
import { atOrBelow, type Relationship } from '../schema/relationships.ts';
import type { Context } from '../org/context.ts';
import { quote } from '../org/soql.ts';
import { blaming } from './blame.ts';
import { otherHalfOf, type Echo } from './echoes.ts';
import type { RowStore } from './store.ts';
import type { BoundSet } from './tables.ts';

/** A SQL test of whether a row cannot be without its parent. Undefined if every row can. */
function needsParent({ tables }: BoundSet, { child, field }: Relationship): string | undefined {
  const describe = tables.find(({ name }) => name === child)?.describe;
  // A read-only lookup that is never empty, such as a history row's parent, counts as required too.
  if (!describe || isRequired(describe, field) || !(field.nillable || field.defaultedOnCreate)) return 'TRUE';
  const half = otherHalfOf(describe);
  return half?.lookup === field.name ? `r."${half.flag}" = 'true'` : undefined;
}

/** The objects that `exclude` may leave rows out of. */
export const guardedObjects = (bound: BoundSet): Set<string> =>
  atOrBelow(
    bound.relationships.filter((relationship) => needsParent(bound, relationship)),
    bound.block?.exclusions.map(({ table }) => table.name) ?? [],
  );

/** Bars the held rows that require an excluded row, and those that require these. Says whether there were any. */
export function dropDependents(store: RowStore): boolean {
  const { db, ledger, bound } = store;
  const statements = bound.relationships.flatMap((relationship) => {
    const table = bound.tables.find(({ name }) => name === relationship.child);
    const needs = needsParent(bound, relationship);
    if (!table || !needs) return [];
    const orphans = `${store.held(table)} AND ${needs} AND ${ledger.leavesOut(`r."${relationship.field.name}"`)}`;
    return `INSERT OR IGNORE INTO ${ledger.barred} SELECT id, 'dropped' FROM ${orphans}`;
  });
  let rounds = 0;
  while (statements.filter((sql) => db.run(sql) > 0).length > 0) rounds++;
  return rounds > 0;
}

/** Lets the next walk find the dropped rows anew, so that it counts only those that it meets. */
export function forgetDropped({ db, ledger }: RowStore): void {
  db.run(`DELETE FROM ${ledger.barred} WHERE reason = 'dropped'`);
}

/** Bars the excluded rows that the echoes show and that no walk has met. `idsAt` gives SQL for the `id`s at a path. */
export async function screenEchoes(
  context: Context,
  { db, ledger, marks, bound }: RowStore,
  echoes: Echo[],
  idsAt: (path: string) => string,
): Promise<void> {
  const ways = new Map(echoes.flatMap((echo) => echo.ways.map(({ path, parents }) => [path, parents])));
  const known = `${marks.test('w.id')} OR w.id IN (SELECT id FROM ${ledger.barred})`;
  const reads = (bound.block?.exclusions ?? []).map(async ({ table: { name, describe }, place, where }) => {
    const selects = [...ways].flatMap(([path, parents]) => (path && parents.includes(name) ? idsAt(path) : []));
    if (selects.length === 0) return;
    const unmet = ledger.piece(`${place} among ${selects.join()}`);
    const ids = `SELECT ?, id FROM (${selects.join(' UNION ')}) AS w WHERE id GLOB ? AND NOT (${known})`;
    ledger.clear(unmet);
    db.run(`INSERT INTO ${ledger.lists} (piece, id) ${ids}`, unmet, `${describe.keyPrefix ?? ''}*`);
    const read = { object: name, fields: ['Id'], where };
    const reading = context.org.read.eachIn(read, 'Id', ledger.ids(unmet).map(quote), (rows) =>
      ledger.bar(
        rows.flatMap(({ Id }) => Id ?? []),
        'excluded',
      ),
    );
    await blaming(context, { object: name, parts: [{ place, where }] }, reading);
  });
  await Promise.all(reads);
}
