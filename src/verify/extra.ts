import { fieldOf } from '../schema/describe.ts';
import { ruleOf } from '../schema/rules.ts';
import { isKeyed, queryOf } from '../load/delete/targets.ts';
import type { Run } from '../load/run.ts';
import { idsOf } from '../load/store/stage.ts';
import { positionOf, type PlannedDelete } from '../load/model/plannedSteps.ts';
import { isWritten } from '../load/model/table.ts';
import type { Report } from '../load/model/difference.ts';

/** Reports the rows that a delete's query selects and that no later load accounts for. */
export async function findExtraRows(
  { stage, org }: Run,
  { set, position, entries }: PlannedDelete,
  report: Report,
): Promise<void> {
  for (const { entry } of entries) {
    const { where, limit, offset } = queryOf(entry);
    const describe = await org.catalog.describe(entry.object);
    const leavesSome = isKeyed(entry) || limit !== undefined || offset || entry.master === false;
    if (!describe || leavesSome) continue;
    const refills = stage.tables.filter(
      (table) => table.describe === describe && isWritten(table) && positionOf(table.set, 'load') > position,
    );
    const refilled = `SELECT 1 FROM rows WHERE target = ? AND +tableId IN ${idsOf(refills)}`;
    const { undeletableIf = '', madeByOrg, carry = [] } = ruleOf(describe.name);
    const fields = ['Id', ...carry.filter((name) => fieldOf(describe, name))];
    await org.read.each({ object: describe.name, fields, where }, (rows) => {
      for (const row of rows) {
        const isTheOrgs = row[undeletableIf] === 'true' || madeByOrg?.when({ row, parent: () => undefined });
        if (isTheOrgs || stage.db.get(refilled, row.Id!)) continue;
        report({ set: set.number, object: describe.name, kind: 'extra', row: row.Id!, targetId: row.Id! });
      }
    });
  }
}
