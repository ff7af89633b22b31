// An activated order or an inactive price takes no new lines. So one that is in the target already is set back to draft,
// or made active, until its lines are written.
import { pagesOf, sizeOfRow } from '../../core/chunks.ts';
import type { Deferral } from '../../schema/rule.ts';
import { fieldsOpenToUpdate } from '../model/rowChanges.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { apiOf, type Table } from '../model/table.ts';
import type { FieldValueChange } from '../store/journal/temporaryChangeLog.ts';
import type { WriteContext } from '../target/context.ts';
import { writeOf, type RowWrite } from './rowWrite.ts';

/** A parent that the job may update ends with its row's value. One that is only reused gets its own value back. */
export async function withReopenedParents(
  context: WriteContext,
  tables: Table[],
  writeLines: () => Promise<void>,
): Promise<void> {
  const { stage, writer } = context;
  const ofReusedParents: FieldValueChange[] = [];
  for (const table of tables) {
    for (const deferral of table.deferrals) {
      const { field, initial, unless, reopenFor } = deferral;
      const lineTables = tables.filter(({ describe }) => reopenFor?.includes(describe.name));
      if (lineTables.length === 0) continue;
      const closedParents = (): IteratorObject<StagedRow> =>
        stage.toWrite
          .gainingChildren(table, lineTables)
          .filter(({ current }) => !unless.some((openValue) => openValue === current?.[field]));
      const isReused = (row: StagedRow): boolean =>
        Boolean(row.current?.[field]) && !fieldsOpenToUpdate(table, row).some(({ name }) => name === field);

      for (const { target, current } of closedParents().filter(isReused)) {
        const values = { original: String(current![field]), temporary: initial ?? null };
        ofReusedParents.push({ kind: 'fieldValue', object: table.describe.name, id: target!, field, ...values });
      }
      const updated = closedParents().filter((row) => !isReused(row));
      await reopenAndDefer(context, table, deferral, updated);
    }
  }
  await writer.temporarily(ofReusedParents, writeLines);
}

/** The row's own value becomes a deferred field, which is set after the lines. */
async function reopenAndDefer(
  { stage, journal, writer }: WriteContext,
  table: Table,
  { field, initial }: Deferral,
  parents: IteratorObject<StagedRow>,
): Promise<void> {
  const updater = writer.updater<RowWrite>(table.describe, apiOf(table), (results) => {
    for (const [{ n, current, deferredFields }, { error }] of results) {
      // The lines of a parent that stays closed will fail, and are reported then.
      if (error) continue;
      stage.outcomes.setDeferredFields(n, deferredFields);
      stage.found.save(table, { ...current, [field]: initial });
    }
  });
  const writes = parents.map((row) =>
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
