/**
 * Reference data is never overwritten. But a plan that wipes accounts empties each product's lookup to its supplier,
 * and the job must set that lookup again. So it counts as a field that the record still lacks.
 */
import type { StagedRow } from '../model/stagedRow.ts';
import { isReferenceData, type Table } from '../model/table.ts';
import type { Stage } from '../store/stage.ts';
import type { CheckContext } from '../target/context.ts';

/** Call between matching and planning. The delete steps with a number lower than `step` count. */
export function markClearedLookups(stage: Stage, tables: Table[], step: number): void {
  for (const table of tables) {
    for (const { row, fields } of rowsWithClearedLookups(stage, table, step))
      stage.outcomes.setDeferredFields(row.n, fields);
  }
}

/** Call before the delete step runs. A run that resumes after it could not tell which lookups it had emptied. */
export function saveClearedLookups({ stage, journal }: CheckContext, step: number): void {
  for (const table of stage.tables) {
    for (const { row, fields } of rowsWithClearedLookups(stage, table, step + 1))
      journal.idMap.set(table.describe.name, row.identity!, row.target!, fields);
  }
}

/** `fields` holds those that the record lacked already, too. */
function* rowsWithClearedLookups(
  stage: Stage,
  table: Table,
  beforeStep: number,
): Generator<{ row: StagedRow; fields: string[] }> {
  if (!isReferenceData(table)) return;
  for (const { n, cleared } of stage.deletes.rowsWithClearedLookups(table.id, beforeStep)) {
    const row = stage.staged.get(n);
    const fields = cleared.filter((field) => row.links[field]);
    if (fields.length > 0) yield { row, fields: [...new Set([...row.deferredFields, ...fields])] };
  }
}
