/** Finds each staged row's record in the target. docs/matching.md has the rules. */
import pMap from 'p-map';
import { matchesByKey, type Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';
import { matchByIdMap, matchByOwnId, matchOrganization } from './byId.ts';
import { checkSearchableKeys } from './byKey.ts';
import { matchByValues } from './byValues/index.ts';
import { realignIdenticalRows } from './identicalRows.ts';
import { KeyRounds } from './keyRounds.ts';
import { TargetView, type EarlierSteps } from './targetView/targetView.ts';

export type MatchOptions = {
  /** Match against the target as these steps will leave it. */
  earlier?: EarlierSteps;
  /** Look for the rows of Insert entries by key too, as verify needs. */
  keysForInsert?: boolean;
};

/** The keys of fewer rows than this take one call anyway, so asking whether the org is empty would save nothing. */
const MANY_ROWS = 1000;

/** Matches the rows of one set: by id, then by key, then by parents and values. */
export async function matchTables(
  context: CheckContext,
  tables: Table[],
  { earlier, keysForInsert = false }: MatchOptions = {},
): Promise<void> {
  for (const table of tables) context.stage.matches.reset(table);
  const matchings = tables.map((table) => ({ context, table, target: new TargetView(context, table, earlier) }));
  const rounds = new KeyRounds(matchings, keysForInsert);
  await pMap(matchings, async (matching) => {
    const { table, target } = matching;
    const hasLastingIds = !table.rule.hasNoLastingId;
    if (hasLastingIds) await matchByIdMap(matching);
    if (table.describe.name === 'Organization') await matchOrganization(matching);
    const isSearched = matchesByKey(table) || keysForInsert || table.rule.unique;
    if (isSearched && context.stage.staged.count(table) >= MANY_ROWS) await target.checkIfEmpty();
    if (hasLastingIds && table.matchesFully && !target.isEmpty) await matchByOwnId(matching);
    context.stage.matches.resetUnwrittenFields(table, fieldsForAutoCreated(table));
    await rounds.match(matching);
  });
  await rounds.follow();
  await matchByValues(context, matchings, rounds);
  await pMap(matchings, checkSearchableKeys);
  realignIdenticalRows(context.stage, tables);
}

/** A record that the org created lacks the file's values when it is first matched, so even Insert writes them. */
function fieldsForAutoCreated({ rule, entry, fields }: Table): string[] {
  const getsValues = rule.autoCreation?.update === true && entry && !entry.skipExistingRecords;
  return getsValues ? fields.map(({ name }) => name) : [];
}
