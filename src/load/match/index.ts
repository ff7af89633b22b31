import pMap from 'p-map';
import type { Key } from '../read/keys.ts';
import type { Run } from '../run.ts';
import { idsOf, type StagedRow } from '../store/stage.ts';
import { matchesByKey, type Table } from '../model/table.ts';
import { realignAlike } from './alike.ts';
import { matchByMap, matchByOwnId, matchOrganization, searchThroughLinks } from './byId.ts';
import { matchByValues } from './byValues/index.ts';
import { identifiersToCheck } from './identifiers.ts';
import { Claims } from './claims.ts';
import { Foresight, type Earlier } from './foresight.ts';
import { matchPromised, promisedId } from './promised.ts';
import { canTakeSpare, hasNewParent, keysOf, linksInKeys, madeKey, spareKey, type RankedKey } from './rowKeys.ts';
import type { Wish } from './offers.ts';
import { checkSearchableKeys, hasNothingToFind, searchByKey } from './search.ts';
import { searchSandboxUsers } from './users.ts';

export type MatchOptions = {
  /** The target as it will be once the delete steps before this one have run. */
  goneBefore: number;
  /** Whether rows that Insert loads are looked for by key too, as verify needs. */
  keysForInsert?: boolean;
  /** For the check: the target as it will be once these tables are loaded too. */
  earlier?: Earlier;
};

const UNIQUE_PRIORITY = -2;
const UNMATCHED = 'r.target IS NULL AND r.ambiguous IS NULL';
const POINTED_AT = 'EXISTS (SELECT 1 FROM links WHERE parent = r.n)';

/** Finds the target row of each staged row: by id, then by key, then by keys that hold a parent's id, then by values. */
export async function matchTables(run: Run, tables: Table[], options: MatchOptions): Promise<void> {
  const { stage } = run;
  const inSet = `(SELECT n FROM rows WHERE tableId IN ${idsOf(tables)})`;
  if (stage.db.get(`SELECT 1 FROM rows WHERE tableId IN ${idsOf(tables)} AND action IS NOT NULL`)) {
    stage.db.exec(`
      UPDATE rows SET target = NULL, round = NULL, ambiguous = NULL, action = NULL, later = NULL WHERE n IN ${inSet};
      UPDATE links SET state = NULL WHERE state IS NOT NULL AND child IN ${inSet}`);
  }
  const foresights = new Map(
    tables.map((table) => [table, new Foresight(stage, table, options.goneBefore, options.earlier)]),
  );
  const emptyInOrg = new Set<Table>();
  const inRound = (table: Table, round: number): Promise<number> =>
    matchRound(run, table, foresights.get(table)!, {
      ...options,
      round,
      isOrgEmpty: round === 0 && emptyInOrg.has(table),
    });
  await Promise.all(
    [...foresights].map(async ([table, foresight]) => {
      await matchByMap(run, table, new Claims(stage, table, foresight));
      if (table.describe.name === 'Organization') await matchOrganization(run, table, foresight);
      const isSearched = matchesByKey(table) || options.keysForInsert || table.rule.unique;
      if (isSearched && (await hasNothingToFind(run, table))) emptyInOrg.add(table);
      else if (table.matchesFully) await matchByOwnId(run, table, foresight);
      oweValues(run, table);
      await inRound(table, 0);
    }),
  );
  const chained = tables.filter((table) => linksInKeys(table).length > 0);
  const rounds = {
    current: 0,
    async matchAutoCreated(table: Table): Promise<number> {
      const options = { foresight: foresights.get(table), round: rounds.current };
      let matched = 0;
      for (const rows of prefersValues(table) ? stage.pages(table, `r.made AND ${UNMATCHED}`) : [])
        matched += await pairOff(run, table, rows, (row) => madeKey(table, row), options);
      return matched;
    },
    async follow(): Promise<void> {
      let counts: number[];
      do {
        rounds.current++;
        counts = await Promise.all(chained.map((table) => inRound(table, rounds.current)));
      } while (counts.some((matched) => matched > 0));
    },
  };
  await rounds.follow();
  const mayHaveRecords = [...foresights].filter(([table, { writers }]) => !emptyInOrg.has(table) || writers.length > 0);
  await matchByValues(run, new Map(mayHaveRecords), rounds);
  await Promise.all(tables.map((table) => checkSearchableKeys(run, table)));
  for (const [table, foresight] of foresights) matchPromised(run, table, foresight);
  realignAlike(stage, tables);
}

/** Two lines for one product have the same auto-created key. Their other values say which is which, so those go first. */
const prefersValues = ({ matchesFully, rule }: Table): boolean => Boolean(matchesFully && rule.madeByOrg?.orInsert);

/** Finds the rows that have come to exist along with their parents. */
export async function matchAdopted(run: Run, table: Table, rows: StagedRow[]): Promise<void> {
  const claims = new Claims(run.stage, table, new Foresight(run.stage, table, 0));
  await searchThroughLinks(run, table, rows, claims);
  claims.settle({ anyWillDo: true });
  await pairOff(run, table, rows, (row) => madeKey(table, row));
  // A parent that was there before the job has no spare rows: they are somebody's.
  const spareKeyOf = (row: StagedRow): Key | undefined =>
    hasNewParent(run, table, row) ? spareKey(table, row) : undefined;
  if (canTakeSpare(table)) await pairOff(run, table, rows, spareKeyOf);
}

/** Gives each row any one of the target rows that have its key: rows that the org made alike are interchangeable. */
async function pairOff(
  run: Run,
  table: Table,
  rows: StagedRow[],
  keyOf: (row: StagedRow) => Key | undefined,
  { foresight = new Foresight(run.stage, table, 0), round = 0 } = {},
): Promise<number> {
  const isOpen = ({ n }: StagedRow): boolean =>
    !run.stage.db.get('SELECT 1 FROM rows WHERE n = ? AND target IS NOT NULL', n);
  let total = 0;
  // A search offers a row only its first few candidates, so many that are alike take several.
  for (let open = rows.filter(keyOf), matched = 1; matched > 0; total += matched) {
    open = open.filter(isOpen);
    if (open.length === 0) break;
    const claims = new Claims(run.stage, table, foresight);
    await searchKeys(run, table, open, claims, (row) => [{ key: keyOf(row)!, priority: UNIQUE_PRIORITY }]);
    matched = claims.settle({ round, anyWillDo: true });
  }
  return total;
}

/** A row that the org made still lacks the file's values when it is first matched, even under Insert. */
function oweValues({ stage }: Run, { id, rule, entry, fields }: Table): void {
  if (rule.madeByOrg?.update !== true || !entry || entry.skipExistingRecords) return;
  const names = fields.map(({ name }) => name).join() || null;
  stage.db.run('UPDATE rows SET later = ? WHERE tableId = ? AND made AND target IS NULL', names, id);
}

/** Round 0 tries every row. A later one tries those with a key whose parent the round before it matched. */
async function matchRound(
  run: Run,
  table: Table,
  foresight: Foresight,
  { round, isOrgEmpty, keysForInsert = false }: MatchOptions & { round: number; isOrgEmpty: boolean },
): Promise<number> {
  const { stage } = run;
  const byPlan = matchesByKey(table) || keysForInsert;
  const links = linksInKeys(table).map((name) => `'${name}'`);
  // Only an earlier set's rows can have a parent that is yet to be inserted.
  const mayHaveChildren = foresight.writers.length > 0 ? 'true' : `p.target NOT LIKE ${promisedId("'%'")}`;
  const newParent = `EXISTS (SELECT 1 FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = r.n
    AND l.field IN (${links.join()}) AND p.round = ${round - 1} AND ${mayHaveChildren})`;
  const condition = [UNMATCHED, !table.entry && POINTED_AT, round > 0 && newParent].filter(Boolean).join(' AND ');
  const claims = new Claims(stage, table, foresight);
  let matched = 0;
  for (const rows of stage.pages(table, `r.made AND ${condition}`)) {
    if (round > 0)
      await searchThroughLinks(
        run,
        table,
        rows.filter(({ links }) => !links.sameRecord),
        claims,
      );
    matched += claims.settle({ round });
    if (!prefersValues(table))
      matched += await pairOff(run, table, rows, (row) => madeKey(table, row), { foresight, round });
  }
  if (!byPlan && !table.rule.unique) return matched;
  if (isOrgEmpty && foresight.writers.length === 0) return matched;
  // Each page's rows are let go as soon as its searches have started.
  const searches = stage.pages(table, condition).map((rows) => ({
    done: Promise.all([
      searchKeys(run, table, rows, claims, (row) => keysOf(table, row, byPlan), isOrgEmpty),
      table.rule.renamedInSandboxes && searchSandboxUsers(run, table, rows, claims),
    ]),
  }));
  await pMap(searches, ({ done }) => done, { concurrency: stage.pagesAtOnce(table) });
  return matched + claims.settle({ round });
}

function searchKeys(
  run: Run,
  table: Table,
  rows: StagedRow[],
  claims: Claims,
  keysOf: (row: StagedRow) => RankedKey[],
  isOrgEmpty = false,
): Promise<unknown> {
  const checksIdentifiers = identifiersToCheck(table).length > 0;
  const searches = new Map<string, { priority: number; wishes: Wish[] }>();
  for (const row of rows) {
    const { n, sourceId, identity } = row;
    const data = checksIdentifiers ? row.data : undefined;
    for (const { key, priority } of keysOf(row)) {
      const name = `${priority} ${key.paths.join()}`;
      if (!searches.has(name)) searches.set(name, { priority, wishes: [] });
      searches.get(name)?.wishes.push({ n, sourceId, identity, key, data });
    }
  }
  return Promise.all(
    [...searches.values()].map(({ wishes, priority }) =>
      searchByKey(run, table, wishes, claims, { priority, isOrgEmpty }),
    ),
  );
}
