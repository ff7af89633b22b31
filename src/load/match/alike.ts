import { ALIKE_MARK, contentOf } from '../read/identity.ts';
import type { Stage, StagedRow } from '../store/stage.ts';
import { isWritten, type Table } from '../model/table.ts';

/**
 * Rows that are alike in every cell are numbered in file order, yet may differ in their parents and children. This
 * gives each the target row that has those, so that reordering a file changes nothing.
 */
export function realignAlike(stage: Stage, tables: Table[]): void {
  const withAlike = tables.filter(
    (table) => isWritten(table) && stage.count(table, `r.identity LIKE '%${ALIKE_MARK}2'`) > 0,
  );
  for (const table of withAlike) for (const rows of groupsOf(stage, table)) realign(stage, rows, byChildren);
  // Once for each generation of alike rows that there may be.
  for (const table of withAlike.flatMap(() => withAlike))
    for (const rows of groupsOf(stage, table)) realign(stage, rows, byParents);
}

/** The groups of alike rows that have a parent or a child, and of which some are in the target. */
function* groupsOf(stage: Stage, table: Table): Generator<StagedRow[]> {
  const groups = stage.db.all<{ numbers: string }>(
    `SELECT json_group_array(n) AS numbers FROM rows r WHERE tableId = ? AND NOT filtered AND NOT made
     GROUP BY substr(identity, 1, instr(identity || '${ALIKE_MARK}', '${ALIKE_MARK}') - 1)
     HAVING count(*) > 1 AND count(target) > 0
       AND max(EXISTS (SELECT 1 FROM links WHERE child = r.n) OR EXISTS (SELECT 1 FROM links WHERE parent = r.n))`,
    table.id,
  );
  for (const { numbers } of groups) yield stage.rows(JSON.parse(numbers) as number[]);
}

/** For a group, tells which of its rows hold a target row that would suit a given one. */
type Evidence = (stage: Stage, rows: StagedRow[]) => (row: StagedRow) => StagedRow[];

const byChildren: Evidence = (stage, rows) => {
  const holders = new Map(rows.map((row) => [row.target, row]));
  const pointedAt = `SELECT f.data ->> l.field AS target, c.identity FROM links l JOIN rows c ON c.n = l.child
    JOIN found f ON f.tableId = c.tableId AND f.id = c.target WHERE l.parent = ?`;
  const children = new Map(
    rows.map((row) => [row, stage.db.all<{ target: string | null; identity: string }>(pointedAt, row.n)]),
  );
  // A child that is like another's is itself known only by its place.
  const families = Map.groupBy([...children.values()].flat(), ({ identity }) => contentOf(identity));
  return (row) =>
    children
      .get(row)!
      .filter(({ identity }) => families.get(contentOf(identity))!.length === 1)
      .flatMap(({ target }) => (target && holders.get(target)) || []);
};

const byParents: Evidence = (stage, rows) => {
  const fields = stage.tableOf(rows[0]!).fields.filter(({ name }) => rows[0]!.links[name]);
  const parents = (of: (field: string) => string | null | undefined): string =>
    fields.map(({ name }) => of(name)).join();
  const holders = Map.groupBy(
    rows.filter(({ current }) => current),
    ({ current }) => parents((field) => current![field]),
  );
  return (row) => {
    const suited = holders.get(parents((field) => row.links[field]?.target)) ?? [];
    return suited.includes(row) ? [row] : suited;
  };
};

/** Rows that have a suited target take it. The others keep theirs if they can, and else share out what is left. */
function realign(stage: Stage, rows: StagedRow[], evidence: Evidence): void {
  const suitedTo = evidence(stage, rows);
  const free = new Set(rows);
  const taken = new Map<StagedRow, StagedRow>();
  const assign = (choose: (row: StagedRow) => StagedRow | undefined): void => {
    for (const row of rows.filter((one) => !taken.has(one))) {
      const holder = choose(row);
      if (holder && free.delete(holder)) taken.set(row, holder);
    }
  };
  assign((row) => (suitedTo(row)[0] === row ? row : undefined));
  assign((row) => suitedTo(row).find((holder) => free.has(holder)));
  assign((row) => row);
  assign(() => free.values().next().value);
  stage.db.transaction(() => {
    for (const [{ n }, { target, later }] of taken)
      stage.db.run('UPDATE rows SET target = ?, later = ? WHERE n = ?', target, later.join() || null, n);
  });
}
