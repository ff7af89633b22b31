import { pagesOf, sizeOfRow } from '../../core/chunks.ts';
import type { Deferral } from '../../schema/rule.ts';
import { apiOf, type Table } from '../model/table.ts';
import type { WriteContext } from '../target/context.ts';
import { writeOf, type RowWrite } from './rowWrite.ts';

/**
 * An activated order or an inactive price takes no new lines. So one that is in the target already is set back to draft,
 * or made active, and its own value becomes a deferred field that is set after the lines.
 */
export async function reopenParents(context: WriteContext, tables: Table[]): Promise<void> {
  for (const table of tables) {
    for (const deferral of table.deferrals) {
      const lineTables = tables.filter(({ describe }) => deferral.reopenFor?.includes(describe.name));
      if (lineTables.length > 0) await reopen(context, table, deferral, lineTables);
    }
  }
}

async function reopen(context: WriteContext, table: Table, deferral: Deferral, lineTables: Table[]): Promise<void> {
  const { stage, journal, writer } = context;
  const { field, initial, unless } = deferral;
  const updater = writer.updater<RowWrite>(table.describe, apiOf(table), (results) => {
    for (const [{ n, current, deferredFields }, { error }] of results) {
      // The lines of a parent that stays closed will fail, and are reported then.
      if (error) continue;
      stage.outcomes.setDeferredFields(n, deferredFields);
      stage.found.save(table, { ...current, [field]: initial });
    }
  });
  const writes = stage.toWrite
    .gainingChildren(table, lineTables)
    .filter(({ current }) => !unless.some((openValue) => openValue === current?.[field]))
    .map((row) =>
      writeOf(row, { record: { [field]: initial }, deferredFields: [...new Set([...row.deferredFields, field])] }),
    );
  for (const page of pagesOf(writes, ({ current = {} }) => sizeOfRow(current))) {
    // The journal comes first, so that a resumed run closes the parents even after a kill.
    journal.transaction(() => {
      for (const { id, identity, deferredFields } of page)
        journal.idMap.set(table.describe.name, identity, id, deferredFields);
    });
    await updater.send(page);
  }
}
