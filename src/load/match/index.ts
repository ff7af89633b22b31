import pMap from 'p-map';
import { fieldOf } from '../../graph/describe.ts';
import type { Row } from '../../org/values.ts';
import { keyIn, type Key } from '../input/keys.ts';
import type { Run } from '../run.ts';
import { idsOf, MAKER, TWIN, type StagedRow } from '../stage.ts';
import type { Table } from '../table.ts';
import { matchByMap, searchThroughLinks } from './byId.ts';
import { Claims } from './claims.ts';
import { searchByKey, type Wish } from './search.ts';
import { searchSandboxUsers } from './users.ts';

export type MatchOptions = {
  /** The target as it will be once the delete steps before this one have run. */
  goneBefore: number;
  /** Whether rows that Insert loads are looked for by key too, as verify needs. */
  keysForInsert?: boolean;
};

const UNMATCHED = 'r.target IS NULL AND r.ambiguous IS NULL';
const POINTED_AT = 'EXISTS (SELECT 1 FROM links WHERE parent = r.n)';

/** Finds the target row of each staged row: by the id map, then by key, then by keys that hold a parent's id. */
export async function matchTables(run: Run, tables: Table[], options: MatchOptions): Promise<void> {
  const { stage } = run;
  const inSet = `(SELECT n FROM rows WHERE tableId IN ${idsOf(tables)})`;
  if (stage.db.get(`SELECT 1 FROM rows WHERE tableId IN ${idsOf(tables)} AND action IS NOT NULL`)) {
    stage.db.exec(`
      UPDATE rows SET target = NULL, round = NULL, ambiguous = NULL, action = NULL, later = NULL WHERE n IN ${inSet};
      UPDATE links SET state = NULL WHERE state IS NOT NULL AND child IN ${inSet}`);
  }
  await Promise.all(
    tables.map(async (table) => {
      await matchByMap(run, table, new Claims(stage, table, options.goneBefore));
      await matchRound(run, table, 0, options);
    }),
  );
  const chained = tables.filter((table) => linksInKeys(table).length > 0);
  for (let round = 1, matched = 1; matched > 0; round++) {
    const counts = await Promise.all(chained.map((table) => matchRound(run, table, round, options)));
    matched = counts.reduce((sum, count) => sum + count, 0);
  }
}

/** Finds the rows that have come to exist along with their parents. */
export async function matchAdopted(run: Run, table: Table, rows: StagedRow[]): Promise<void> {
  const claims = new Claims(run.stage, table, 0);
  await Promise.all([
    searchThroughLinks(run, table, rows, claims),
    searchKeys(run, table, rows, claims, (row) => [madeKey(table, row)]),
  ]);
  claims.settle({ anyWillDo: true });
}

function linksInKeys({ keys, rule, lookups, describe }: Table): string[] {
  const parts = [...keys.flat(), ...(rule.unique ?? []), ...(rule.madeByOrg?.key ?? [])];
  const inKeys = lookups.map(({ field }) => field.name).filter((name) => parts.includes(name));
  return describe.name === 'Contact' || describe.name === 'Task' ? [...inKeys, MAKER] : inKeys;
}

/** Round 0 tries every row. A later one tries those with a key whose parent the round before it matched. */
async function matchRound(run: Run, table: Table, round: number, options: MatchOptions): Promise<number> {
  const { stage } = run;
  const byPlan = table.operation !== 'Insert' || options.keysForInsert;
  if (!byPlan && !table.rule.unique && stage.count(table, 'r.made') === 0) return 0;
  const newParent = `EXISTS (SELECT 1 FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = r.n
    AND l.field IN (${linksInKeys(table)
      .map((name) => `'${name}'`)
      .join()}) AND p.round = ${round - 1})`;
  const condition = [UNMATCHED, !table.entry && POINTED_AT, round > 0 && newParent].filter(Boolean).join(' AND ');
  const claims = new Claims(stage, table, options.goneBefore);
  const keysOf = (row: StagedRow): Array<Key | undefined> => {
    const keys = [madeKey(table, row), keyOf(table, row, present(table, row, table.rule.unique))];
    // A row that only the org can make must not be mistaken for a namesake.
    if (row.made && !table.rule.madeByOrg?.orInsert && table.entry) return keys;
    const planned = byPlan ? table.keys.map((paths) => keyOf(table, row, paths)) : [];
    // A sandbox keeps its origin's ids.
    const sameId = table.entry ? [] : [keyIn({ Id: row.identity === row.sourceId ? row.sourceId : null }, ['Id'])];
    return [
      ...keys,
      ...planned.map((key, index) => (isPartOfAny(key, planned.slice(0, index)) ? undefined : key)),
      ...sameId,
    ];
  };
  await pMap(
    stage.pages(table, condition),
    (rows) =>
      Promise.all([
        searchKeys(run, table, rows, claims, keysOf),
        round > 0 &&
          searchThroughLinks(
            run,
            table,
            rows.filter(({ links }) => !links[TWIN]),
            claims,
          ),
        table.describe.name === 'User' && searchSandboxUsers(run, table, rows, claims),
      ]),
    { concurrency: 4 },
  );
  return claims.settle({ round });
}

/** A row's keys start with the two that rules give, so those of the plan count from 0. */
const RULE_KEYS = 2;

async function searchKeys(
  run: Run,
  table: Table,
  rows: StagedRow[],
  claims: Claims,
  keysOf: (row: StagedRow) => Array<Key | undefined>,
): Promise<void> {
  const searches = new Map<string, { priority: number; wishes: Wish[] }>();
  for (const row of rows) {
    keysOf(row).forEach((key, index) => {
      if (!key) return;
      const name = `${index} ${key.paths.join()}`;
      if (!searches.has(name)) searches.set(name, { priority: index - RULE_KEYS, wishes: [] });
      searches.get(name)?.wishes.push({ n: row.n, sourceId: row.sourceId, key });
    });
  }
  await Promise.all(
    [...searches.values()].map(({ wishes, priority }) => searchByKey(run, table, wishes, claims, priority)),
  );
}

/** A looser key must not overrule a fuller one that found nothing. */
const isPartOfAny = (key: Key | undefined, earlier: Array<Key | undefined>): boolean =>
  earlier.some((other) => other && key?.paths.every((path) => other.paths.includes(path)));

/** The parts of a rule's key that the org and the file have. All its lookups to required parents must be among them. */
function present({ describe }: Table, { data, links }: StagedRow, key: string[] = []): string[] {
  const inOrg = key.filter((name) => fieldOf(describe, name));
  const given = inOrg.filter((name) => links[name] || data[name] !== undefined);
  return given.length >= Math.min(2, inOrg.length) ? given : [];
}

const madeKey = (table: Table, row: StagedRow): Key | undefined =>
  row.made ? keyOf(table, row, present(table, row, table.rule.madeByOrg?.key)) : undefined;

/** The row's key in the target's terms: a lookup stands for its parent's target id, and so needs one. */
function keyOf({ describe }: Table, { data, links }: StagedRow, paths: string[]): Key | undefined {
  const lookups = paths.filter((path) => links[path] ?? (data[path] && fieldOf(describe, path)?.type === 'reference'));
  if (lookups.length === 0) return keyIn(data, paths);
  const parents: Row = Object.fromEntries(lookups.map((path) => [path, links[path]?.target ?? null]));
  return Object.values(parents).includes(null) ? undefined : keyIn({ ...data, ...parents }, paths);
}
