/** `deleteMissing`: the target records that an Upsert's query selects, and that no row has matched. */
import { bundle } from '../../core/messages.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import { isPlaceholder, type RecordId } from '../model/recordId.ts';
import { isWritten, placeOf, type Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';
import type { DescribedEntry } from './deleteEntry.ts';
import type { Deletion } from './deletion.ts';
import { readSelectedIds } from './entryRecords.ts';

const messages = bundle('load.delete');

/**
 * A filtered or rejected row keeps its record, and so does a row of any other entry that loads the object. What
 * automation has inserted during this job stays too.
 */
export async function readMissingIds(
  context: CheckContext,
  deleteEntry: DescribedEntry,
  onId: (id: string) => void,
): Promise<void> {
  const { stage, journal, diagnostics } = context;
  const own = stage.tableOfEntry(deleteEntry.entry);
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
  // Only matching could tell which record a filtered row keeps, since the id map does not have such rows.
  const unmatched = finishedTablesOf(context, own.describe.name).find((table) => stage.staged.hasFiltered(table));
  if (unmatched) {
    diagnostics.info(messages.getMessage('warning.deleteMissingPutOff', [placeOf(own), placeOf(unmatched)]));
    return;
  }
  const keepsRecords = (table: Table): boolean => table === own || isWritten(table);
  const isUnderWay = journal.job?.ended === false;
  await readSelectedIds(context, deleteEntry, (id) => {
    if (isUnderWay && journal.undoLog.automationChildren.has(id)) return;
    if (!tablesWithRowOf(context, id).some(keepsRecords)) onId(id);
  });
}

const finishedTablesOf = ({ stage }: CheckContext, object: string): Table[] =>
  stage.tables.filter((table) => table.wasLoadedEarlier && isWritten(table) && table.describe.name === object);

/** A resumed job does not match the sets that it has finished, so the id map says which records their rows have. */
function tablesWithRowOf(context: CheckContext, id: RecordId): Table[] {
  const { stage, journal } = context;
  const matched = stage.matches.rowsOf(id).map((row) => stage.tableOf(row));
  if (isPlaceholder(id) || !stage.tables.some((table) => table.wasLoadedEarlier)) return matched;
  const finished = journal.idMap
    .rowsOf(id)
    .flatMap(({ object, identity }) =>
      finishedTablesOf(context, object).filter((table) => stage.staged.hasIdentity(table, identity)),
    );
  return [...matched, ...finished];
}

/** Refuses a delete that would take the record of a row along, as when a parent has left its file and a child has not. */
export function refuseIfRowsAreLost({ context, list }: Deletion, set: ObjectSet): void {
  const lostRows = new Map<Table, number>();
  for (const { id } of list.records()) {
    const table = tablesWithRowOf(context, id).find(
      (other) => other.entry && isWritten(other) && other.set.number <= set.number,
    );
    if (table) lostRows.set(table, (lostRows.get(table) ?? 0) + 1);
  }
  for (const [table, rows] of lostRows) {
    const tokens = [set.number, rows, table.describe.name, table.path];
    context.diagnostics.error(messages.createError('error.deleteMissingTakesRows', tokens));
  }
}
