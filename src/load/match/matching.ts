import type { RecordId, TargetRecord } from '../model/recordId.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { isWritten, type Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';
import type { Finding, Search } from '../store/rows/matchCandidates.ts';
import type { TargetView } from './targetView/targetView.ts';

/** What every way of matching one table's rows works with. */
export type Matching = { context: CheckContext; table: Table; target: TargetView };

export type RowIdentity = Pick<StagedRow, 'identity' | 'sourceId'>;

/** Whether the row is known by a Salesforce id, and not by its content. */
export const hasRealId = (row: RowIdentity): boolean => row.sourceId !== null && row.identity === row.sourceId;

/** Whether the table is one of `sf subset copy`, which has no plan that the user could change. */
export const isCopy = ({ set }: Table): boolean => set.subset?.namedRecords !== undefined;

/** Notes a record as a candidate for the row `n`, and keeps its values. */
export function addCandidate(
  { stage }: CheckContext,
  search: Search,
  n: number,
  record: TargetRecord,
  found: Finding,
): void {
  if (stage.candidates.add(search, n, record.Id!, found)) stage.found.save(search.table, record);
}

/** Whether an earlier set loads the record for another source record than this row, as their Salesforce ids show. */
export function isLoadedForOtherRow({ context: { stage }, table }: Matching, id: RecordId, row: RowIdentity): boolean {
  // A plan that names the key of rows which it only links to, or deletes, means any record that has that key.
  const needsOwnRecord = isWritten(table) || (table.operation === 'Readonly' && !table.entry?.externalId);
  if (table.set.number === 1 || !needsOwnRecord || !hasRealId(row)) return false;
  const holders = stage.matches.rowsOf(id).filter((holder) => {
    const other = stage.tableOf(holder);
    const isEarlierLoad = other.describe === table.describe && isWritten(other) && other.set.number < table.set.number;
    return isEarlierLoad && hasRealId(holder) && !holder.filtered;
  });
  return holders.length > 0 && holders.every(({ identity }) => identity !== row.identity);
}
