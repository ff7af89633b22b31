// Finds the records that the org should not have.
import type { Row } from '../core/row.ts';
import { findLateDuplicates } from '../load/target/recover/lateDuplicates.ts';
import { copiesFiles } from '../plan/files.ts';
import { fieldOf } from '../schema/describe.ts';
import { isAutoCreated, isUndeletable, ruleOf } from '../schema/rules.ts';
import { deleteQueryOf, deletesByFile } from '../load/delete/deleteEntry.ts';
import { readMissingIds } from '../load/delete/missingRecords.ts';
import type { CheckContext } from '../load/target/context.ts';
import { positionOf, type PlannedDelete } from '../load/model/plannedSteps.ts';
import { isWritten } from '../load/model/table.ts';
import type { Report } from './differences.ts';

/** Reports the records that a delete's query selects, and that neither a later set nor its automation creates again. */
export async function reportExtraRecords(
  context: CheckContext,
  { set, position, entries }: PlannedDelete,
  report: Report,
): Promise<void> {
  const { stage, org, journal, diagnostics } = context;
  for (const { entry } of entries) {
    const { where, limit, offset } = deleteQueryOf(entry);
    const describe = await org.catalog.describe(entry.object);
    if (!describe) continue;
    const reportRecord = (id: string): void => {
      if (journal.undoLog.automationChildren.has(id)) return;
      report({ set: set.number, object: describe.name, kind: 'extra', row: id, targetId: id });
    };
    if (entry.deleteMissing) {
      await readMissingIds(context, { entry, describe }, reportRecord);
      diagnostics.refuseIfAny();
      continue;
    }
    // Such an entry deletes only some of what its query selects.
    const leavesSome = deletesByFile(entry) || limit !== undefined || offset || entry.master === false;
    if (leavesSome) continue;
    const refills = stage.tables.filter(
      (table) => table.describe === describe && isWritten(table) && positionOf(table.set, 'load') > position,
    );
    const isLoadedAgain = (id: string): boolean =>
      stage.matches.rowsOf(id).some((row) => refills.includes(stage.tableOf(row)));
    const { alwaysExported = [] } = ruleOf(describe.name);
    const isPlatformRecord = (record: Row): boolean =>
      isUndeletable(describe.name, record) || isAutoCreated(describe, record);
    const fields = ['Id', ...alwaysExported.filter((name) => fieldOf(describe, name))];
    await org.read.each({ object: describe.name, fields, where }, (records) => {
      for (const record of records) {
        const id = record.Id!;
        if (!isPlatformRecord(record) && !isLoadedAgain(id)) reportRecord(id);
      }
    });
  }
}

/** Reports the records that an insert with no response created after its rows had been sent again. */
export async function reportLateDuplicates(context: CheckContext, report: Report): Promise<void> {
  for (const { object, id, duplicateOf, line, name } of await findLateDuplicates(context)) {
    const table = context.stage.tables.find(({ entry, describe }) => entry && describe.name === object);
    const set = table?.set ?? context.plan.sets.find(copiesFiles);
    report({ set: set?.number ?? 1, object, kind: 'duplicate', row: name, line, targetId: id, duplicateOf });
  }
}
