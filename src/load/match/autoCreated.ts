/** Matches the records that Salesforce creates by itself, such as a person account's contact or a campaign's statuses. */
import { fieldOf } from '../../schema/describe.ts';
import { matchedId } from '../model/recordId.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import type { Table } from '../model/table.ts';
import type { Key } from '../read/keys.ts';
import type { CheckContext } from '../target/context.ts';
import type { Guess } from '../store/rows/rowMatches.ts';
import { matchGuesses } from './byId.ts';
import { addCandidatesByKey } from './byKey.ts';
import type { Matching } from './matching.ts';
import { autoCreatedKey, keyOf, UNIQUE_PRIORITY } from './rowKeys.ts';
import { TargetView } from './targetView/targetView.ts';

/** Finds the records of rows that were waiting for another row to be inserted. */
export async function matchAfterParent(context: CheckContext, table: Table, rows: StagedRow[]): Promise<void> {
  const matching = { context, table, target: new TargetView(context, table) };
  const sameRecords = rows.flatMap(({ n, links }) =>
    links.sameRecord?.target ? [{ n, id: links.sameRecord.target }] : [],
  );
  await matchGuesses(matching, [[...sameRecords, ...(await idsHeldByCreators(context, rows))]]);
  await matchByAutoCreatedKey(matching, rows);
  // The file's status "Invited" takes over a new campaign's default status "Sent". An older campaign's are somebody's.
  const { reuseBy = [] } = table.rule.autoCreation ?? {};
  if (!canOverwriteSurplus(table)) return;
  const underNewParents = rows.filter((row) => hasNewParent(context, table, row));
  await pairOff(matching, underNewParents, (row) => keyOf(table, row, reuseBy), 0);
}

/** Matches the rows whose creator holds their id, as a person account holds its contact's in `PersonContactId`. */
export async function matchThroughCreators(matching: Matching, rows: StagedRow[], round: number): Promise<number> {
  const own = rows.filter(({ links }) => !links.sameRecord);
  return matchGuesses(matching, [await idsHeldByCreators(matching.context, own)], round);
}

export const matchByAutoCreatedKey = (matching: Matching, rows: StagedRow[], round = 0): Promise<number> =>
  pairOff(matching, rows, (row) => autoCreatedKey(matching.table, row), round);

async function idsHeldByCreators({ stage, org }: CheckContext, rows: StagedRow[]): Promise<Guess[]> {
  const created = rows.filter(({ links }) => links.createdBy?.target);
  if (created.length === 0) return [];
  const { describe, rule } = stage.tableOf(stage.staged.get(created[0]!.links.createdBy!.parent));
  const field = rule.createsRecord && fieldOf(describe, rule.createsRecord.field)?.name;
  if (!field) return [];
  const byCreator = Map.groupBy(created, ({ links }) => links.createdBy!.target!);
  const creators = await org.read.allByValues({ object: describe.name, fields: ['Id', field] }, 'Id', byCreator.keys());
  return [...creators].flatMap(([Id, { [field]: id }]) => (id ? byCreator.get(Id)!.map(({ n }) => ({ n, id })) : []));
}

/** Gives each row any one of the records that have its key, since the org created those alike. */
async function pairOff(
  matching: Matching,
  rows: StagedRow[],
  keyOfRow: (row: StagedRow) => Key | undefined,
  round: number,
): Promise<number> {
  const { candidates, matches } = matching.context.stage;
  const unmatched = rows.filter(
    (row) => matchedId(row) === null && keyOfRow(row) && matches.stateOf(row.n).id === null,
  );
  if (unmatched.length === 0) return 0;
  const search = candidates.beginSearch(matching.table);
  await addCandidatesByKey(matching, search, unmatched, (row) => [{ key: keyOfRow(row)!, priority: UNIQUE_PRIORITY }]);
  const matched = candidates.assign(search, { round, anyWillDo: true });
  // A search keeps only a row's first few candidates, so many rows with one key take several searches.
  return matched === 0 ? 0 : matched + (await pairOff(matching, unmatched, keyOfRow, round));
}

/** Whether an update can turn an auto-created record that no row has matched into one of the file's. */
function canOverwriteSurplus({ rule, entry, fields }: Table): boolean {
  const { key = [], reuseBy } = rule.autoCreation ?? {};
  const isUpdateable = (name: string): boolean => fields.some((field) => field.name === name && field.updateable);
  return Boolean(entry && reuseBy && key.every((name) => reuseBy.includes(name) || isUpdateable(name)));
}

/** Whether the job inserted the parent that such records come with, and no earlier set has loaded any under it. */
function hasNewParent({ stage, journal }: CheckContext, table: Table, { links }: StagedRow): boolean {
  const parent = links[table.rule.autoCreation!.key[0]!]?.target;
  return Boolean(parent && stage.earlierLoadsOf(table).length === 0 && journal.undoLog.wasInserted(parent));
}
