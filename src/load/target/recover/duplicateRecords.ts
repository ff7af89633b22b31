// A watched request may create its records after its rows have been sent again. This finds such duplicates.
import type { Row } from '../../../core/row.ts';
import { holdsText, type FieldDescribe, type ObjectDescribe } from '../../../schema/describe.ts';
import { containsValue } from '../../model/storedValues.ts';
import type { CheckContext } from '../context.ts';
import type { PendingInsert, SentRow } from '../../store/journal/pendingWrites.ts';
import { nameOfSentRow, type LateDuplicate } from './errors.ts';
import { hasAnotherLoadsParent, haveLoadedChildren } from './otherLoads.ts';
import { identicalRows } from './pairing.ts';
import { isEqual } from './recordIndex.ts';
import { selectSentFields, UnaccountedRecords } from './unaccounted.ts';
import { asUserSees, filledFields, isLookup, isParentLookup } from './values.ts';

/** Changes nothing, in the org or in the journal. */
export async function findDuplicateRecords(
  context: CheckContext,
  describe: ObjectDescribe,
  watched: PendingInsert[],
): Promise<LateDuplicate[]> {
  const records = new UnaccountedRecords(context, describe, watched);
  await records.search();
  const free = records.candidatesOf();
  if (free.size === 0) return [];
  const duplicates: LateDuplicate[] = [];
  for (const request of watched) {
    const ours = await recordsOfRows(records, request);
    const areOfAnotherLoad = (suspects: Map<SentRow, string>): Promise<boolean> => {
      const pairs = [...suspects].flatMap(([row, id]) =>
        ours.has(row) ? { ours: ours.get(row)!.Id!, suspect: id } : [],
      );
      return haveLoadedChildren(context, request.children, pairs);
    };
    let suspects = takeSuspects(records, request, ours, free);
    // Other pipelines may have loaded the same rows any number of times, and a true duplicate may come after them.
    while (await areOfAnotherLoad(suspects)) suspects = takeSuspects(records, request, ours, free);
    for (const [row, id] of suspects) {
      const suspect = asUserSees(describe.name, records.index.get(id));
      const duplicateOf = ours.has(row) ? asUserSees(describe.name, ours.get(row)!).id : undefined;
      // A repeated version of one document cannot be deleted, and does no harm.
      if (suspect.id !== duplicateOf)
        duplicates.push({ ...suspect, duplicateOf, line: row.line, name: nameOfSentRow(row) });
    }
  }
  return duplicates.sort((a, b) => a.line - b.line);
}

/** The record that each row got when it was sent again. It shows what the org's triggers make of the row. */
async function recordsOfRows(
  { context, describe }: UnaccountedRecords,
  request: PendingInsert,
): Promise<Map<SentRow, Row>> {
  const rowsById = new Map<string, SentRow>();
  for (const row of request.rows) {
    const id = context.journal.idMap.get(describe.name, row.identity)?.target;
    if (id) rowsById.set(id, row);
  }
  const records = await context.org.read.allByValues(selectSentFields(describe, [request]), 'Id', rowsById.keys());
  return new Map([...records].map(([id, record]) => [rowsById.get(id)!, record]));
}

/** Takes, out of `free`, at most one record for each row of the request. The surest signs are tried first. */
function takeSuspects(
  records: UnaccountedRecords,
  request: PendingInsert,
  ours: Map<SentRow, Row>,
  free: Set<string>,
): Map<SentRow, string> {
  const { context, describe, index } = records;
  const rewritten = new Set<FieldDescribe>();
  for (const [{ record }, own] of ours) {
    for (const field of filledFields(describe, record)) {
      if (!isEqual(field, record[field.name], own[field.name])) rewritten.add(field);
    }
  }
  const keptLookups = describe.fields.filter((field) => isParentLookup(field) && !rewritten.has(field));

  const copiesOfRow = ({ record }: SentRow): Iterable<string> => index.equalTo(record, filledFields(describe, record));
  const copiesOfOurRecord = (row: SentRow): Iterable<string> =>
    ours.has(row) ? index.equalTo(ours.get(row)!, filledFields(describe, row.record)) : [];
  // A trigger may give each record another serial number or another parent, so only the other values count.
  const withKeptValues = (row: SentRow): Iterable<string> => {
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
    return index.containing(row.record, [...extended, ...fields]).filter((id) => {
      const record = index.get(id);
      const hasKeptValues = fields.every((field) => isEqual(field, row.record[field.name], record[field.name]));
      return hasKeptValues && !hasAnotherLoadsParent(context, keptLookups, row, record);
    });
  };

  const suspects = new Map<SentRow, string>();
  const rows = identicalRows(request.rows).flat();
  for (const recordsLike of [copiesOfRow, copiesOfOurRecord, withKeptValues]) {
    for (const row of rows.filter((one) => !suspects.has(one))) {
      const suspect = Iterator.from(recordsLike(row)).find((id) => free.has(id) && records.isCandidate(request, id));
      if (!suspect) continue;
      suspects.set(row, suspect);
      free.delete(suspect);
    }
  }
  return suspects;
}
