import { isRequired } from '../graph/fields.ts';
import type { RowStore } from './store.ts';
import { tableOf } from './tables.ts';

/** Bars the held rows that require an excluded row, and those that require these. Says whether there were any. */
export function dropDependents(store: RowStore): boolean {
  const { db, ledger, bound } = store;
  const statements = bound.relationships.flatMap(({ child, field }) => {
    const table = tableOf(bound, child);
    // A user who may only read sees no field as createable, and so none as required.
    if (!isRequired(table.describe, field) && (field.nillable || field.defaultedOnCreate)) return [];
    const orphans = `SELECT id, 'dropped' FROM ${store.held(table)} AND ${ledger.leavesOut(`r."${field.name}"`)}`;
    return `INSERT OR IGNORE INTO ${ledger.barred} ${orphans}`;
  });
  let rounds = 0;
  while (statements.filter((sql) => db.run(sql) > 0).length > 0) rounds++;
  return rounds > 0;
}

/** Lets the next walk find the dropped rows anew, so that it counts only those that it meets. */
export function forgetDropped({ db, ledger }: RowStore): void {
  db.run(`DELETE FROM ${ledger.barred} WHERE reason = 'dropped'`);
}
