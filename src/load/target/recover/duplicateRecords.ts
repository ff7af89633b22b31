// A watched request may create its records after its rows have been sent again. This finds such duplicates.
import type { Row } from '../../../core/row.ts';
import type { FieldDescribe, ObjectDescribe } from '../../../schema/describe.ts';
import { containsValue, holdsText } from '../../model/storedValues.ts';
import type { CheckContext } from '../context.ts';
import type { PendingInsert, SentRow } from '../../store/journal/pendingWrites.ts';
import { nameOfSentRow, type LateDuplicate } from './errors.ts';
import { hasAnotherLoadsParent, haveLoadedChildren } from './otherLoads.ts';
import { identicalRows } from './pairing.ts';
import { isEqual, RecordIndex } from './recordIndex.ts';
import { allCandidates, readRecords, searchFor, type RequestSearch } from './unaccounted.ts';
import { asUserSees, filledFields, isLookup, isParentLookup } from './values.ts';

/** Changes nothing, in the org or in the journal. */
export async function findDuplicateRecords(
  context: CheckContext,
  describe: ObjectDescribe,
  watched: PendingInsert[],
): Promise<LateDuplicate[]> {
  const searches = await searchFor(context, describe, watched);
  const free = new Set(allCandidates(searches));
  if (free.size === 0) return [];
  const index = new RecordIndex([...free]);
  const duplicates: LateDuplicate[] = [];
  for (const search of searches) {
    const ours = await recordsOfRows(context, describe, search.request);
    const takeNext = (): Map<SentRow, Row> => takeSuspects(context, describe, { search, ours, index, free });
    let suspects = takeNext();
    // Other pipelines may have loaded the same rows any number of times, and a true duplicate may come after them.
    while (await areOfAnotherLoad(context, search.request, ours, suspects)) suspects = takeNext();
    for (const [row, record] of suspects) {
      const suspect = asUserSees(describe.name, record);
      const duplicateOf = ours.has(row) ? asUserSees(describe.name, ours.get(row)!).id : undefined;
      // A repeated version of one document cannot be deleted, and does no harm.
      if (suspect.id !== duplicateOf)
        duplicates.push({ ...suspect, duplicateOf, line: row.line, name: nameOfSentRow(row) });
    }
  }
  return duplicates.sort((a, b) => a.line - b.line);
}

function areOfAnotherLoad(
  context: CheckContext,
  { children }: PendingInsert,
  ours: Map<SentRow, Row>,
  suspects: Map<SentRow, Row>,
): Promise<boolean> {
  const pairs = [...suspects].flatMap(([row, suspect]) => (ours.has(row) ? { ours: ours.get(row)!, suspect } : []));
  return haveLoadedChildren(context, children, pairs);
}

/** The record that each row got when it was sent again. It shows what the org's triggers make of the row. */
async function recordsOfRows(
  context: CheckContext,
  describe: ObjectDescribe,
  request: PendingInsert,
): Promise<Map<SentRow, Row>> {
  const rowsById = new Map<string, SentRow>();
  for (const row of request.rows) {
    const id = context.journal.idMap.get(describe.name, row.identity)?.target;
    if (id) rowsById.set(id, row);
  }
  const records = await readRecords(context, describe, [request], rowsById.keys());
  return new Map(records.map((record) => [rowsById.get(record.Id!)!, record]));
}

/** Takes, out of `free`, at most one record for each row of the request. The surest signs are tried first. */
function takeSuspects(
  context: CheckContext,
  describe: ObjectDescribe,
  { search, ours, index, free }: { search: RequestSearch; ours: Map<SentRow, Row>; index: RecordIndex; free: Set<Row> },
): Map<SentRow, Row> {
  const rewritten = new Set<FieldDescribe>();
  for (const [{ record }, own] of ours) {
    for (const field of filledFields(describe, record)) if (!isEqual(field, record, own)) rewritten.add(field);
  }
  const keptLookups = describe.fields.filter((field) => isParentLookup(field) && !rewritten.has(field));

  const copiesOfRow = ({ record }: SentRow): Iterable<Row> => index.equalTo(record, filledFields(describe, record));
  const copiesOfOurRecord = (row: SentRow): Iterable<Row> =>
    ours.has(row) ? index.equalTo(ours.get(row)!, filledFields(describe, row.record)) : [];
  // A trigger may give each record another serial number or another parent, so only the other values count.
  const withKeptValues = (row: SentRow): Iterable<Row> => {
    if (!ours.has(row)) return [];
    const kept = filledFields(describe, row.record).filter((field) => !rewritten.has(field));
    const fields = kept.some(holdsText) ? kept.filter((field) => !isLookup(field)) : kept;
    // Text that a trigger only adds to, as in `Acme (17)`, still has to be there.
    const extended = [...rewritten].filter(
      (field) =>
        holdsText(field) &&
        row.record[field.name] &&
        containsValue(field, row.record[field.name], ours.get(row)![field.name]),
    );
    return index
      .containing(row.record, [...extended, ...fields])
      .filter((record) => fields.every((field) => isEqual(field, row.record, record)))
      .filter((record) => !hasAnotherLoadsParent(context, keptLookups, row, record));
  };

  const suspects = new Map<SentRow, Row>();
  const rows = identicalRows(search.request.rows).flat();
  for (const recordsLike of [copiesOfRow, copiesOfOurRecord, withKeptValues]) {
    for (const row of rows.filter((one) => !suspects.has(one))) {
      const suspect = Iterator.from(recordsLike(row)).find(
        (record) => free.has(record) && search.candidates.has(record),
      );
      if (!suspect) continue;
      suspects.set(row, suspect);
      free.delete(suspect);
    }
  }
  return suspects;
}
