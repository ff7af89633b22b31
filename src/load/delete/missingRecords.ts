/** `deleteMissing`: the target records that an Upsert's query selects, and that no row has matched. */
import { bundle } from '../../core/messages.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import { isWritten, placeOf, type Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';
import type { DeleteEntry } from './deleteEntry.ts';
import type { Deletion } from './deletion.ts';
import { readSelectedIds } from './entryRecords.ts';

const messages = bundle('load.delete');

/**
 * A filtered or rejected row keeps its record, and so does a row of any other entry that loads the object. What
 * automation has inserted during this job stays too.
 */
export async function readMissingIds(
  context: CheckContext,
  deleteEntry: DeleteEntry,
  onId: (id: string) => void,
): Promise<void> {
  const { stage, journal, diagnostics } = context;
  const own = stage.tables.find(({ entry }) => entry?.place === deleteEntry.entry.place);
  // Reading has refused a file that is missing or has no rows.
  if (!own || stage.staged.count(own) === 0) return;
  const ambiguous = stage.matches
    .unmatched(own, { onlyAmbiguous: true })
    .find(({ n }) => stage.matches.stateOf(n).filtered);
  if (ambiguous) {
    const { ambiguous: key } = stage.matches.stateOf(ambiguous.n);
    diagnostics.error(
      messages.createError('error.filteredRowAmbiguous', [placeOf(own), key, own.path, ambiguous.line]),
    );
  }
  const keepsRecords = (table: Table): boolean => table === own || isWritten(table);
  const isUnderWay = journal.job?.ended === false;
  await readSelectedIds(context, deleteEntry, (id) => {
    if (isUnderWay && journal.undoLog.automationChildren.has(id)) return;
    if (!stage.matches.rowsOf(id).some((row) => keepsRecords(stage.tableOf(row)))) onId(id);
  });
}

/** Refuses a delete that would take the record of a row along, as when a parent has left its file and a child has not. */
export function refuseIfRowsAreLost({ context: { stage, diagnostics }, list }: Deletion, set: ObjectSet): void {
  const lostRows = new Map<Table, number>();
  for (const { id } of list.records()) {
    const table = stage.matches
      .rowsOf(id)
      .map((row) => stage.tableOf(row))
      .find((other) => other.entry && isWritten(other) && other.set.number <= set.number);
    if (table) lostRows.set(table, (lostRows.get(table) ?? 0) + 1);
  }
  for (const [table, rows] of lostRows) {
    const tokens = [set.number, rows, table.describe.name, table.path];
    diagnostics.error(messages.createError('error.deleteMissingTakesRows', tokens));
  }
}
