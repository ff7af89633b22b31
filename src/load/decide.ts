import { cutCycles, components, type Digraph } from '../schema/cycles.ts';
import { isRequired } from '../schema/fields.ts';
import { byRank, type Edge } from '../schema/rank.ts';
import { bundle } from '../core/messages.ts';
import { leaveOutRowsWithoutParents } from './match/missingParents.ts';
import { isPromised } from './match/promised.ts';
import { isEmpty, locksOnInsert, toUpdate } from './records.ts';
import type { Run } from './run.ts';
import { idsOf, PENDING_PARENT, type Stage } from './store/stage.ts';
import type { LinkKind } from './model/stagedRow.ts';
import { inserts, isWritten, type Table } from './model/table.ts';

const messages = bundle('load.match');

/** Which table's rows wait for which other's, through which link. */
export type Dependency = { child: Table; field: string; parent: Table };

/** Gives each matched or unmatched row its action, and defers the lookups that close a cycle of new rows. */
export function decide(run: Run, tables: Table[]): Dependency[] {
  const { stage } = run;
  const hasParent = (condition: string): string =>
    `EXISTS (SELECT 1 FROM links l JOIN rows p ON p.n = l.parent WHERE l.child = rows.n AND ${condition})`;
  const hasLink = (kind: LinkKind, parent: string): string => hasParent(`l.kind = '${kind}' AND ${parent}`);
  for (const table of tables) {
    const unmatched = inserts(table) ? "CASE WHEN made THEN 'adopt' ELSE 'insert' END" : "'none'";
    stage.db.run(
      `UPDATE rows SET error = NULL,
         action = CASE WHEN target IS NOT NULL THEN 'keep' WHEN filtered THEN 'none' ELSE ${unmatched} END,
         outcome = CASE WHEN filtered THEN 'skipped' WHEN target IS NOT NULL OR made AND ${inserts(table)} THEN 'unchanged'
           ELSE '${inserts(table) ? 'inserted' : 'skipped'}' END
       WHERE tableId = ?`,
      table.id,
    );
  }
  stage.db.run(
    `UPDATE rows SET action = 'adopt', outcome = 'unchanged' WHERE tableId IN ${idsOf(tables)} AND target IS NULL AND NOT filtered
       AND (made AND ${hasLink('createdBy', "p.action = 'insert'")} OR ${hasLink('sameRecord', "p.action <> 'none'")})`,
  );
  // The org makes no row for a parent that the job does not insert.
  const onlyMade = tables.filter(({ rule }) => rule.madeByOrg && !rule.madeByOrg.orInsert);
  stage.db.run(
    `UPDATE rows SET action = 'none', outcome = 'skipped' WHERE tableId IN ${idsOf(onlyMade)} AND made AND action = 'adopt'
       AND (NOT ${hasParent(PENDING_PARENT)} OR ${hasParent("p.action = 'none'")})`,
  );
  leaveOutRowsWithoutParents(run, tables);
  for (const table of tables) predictInsertsAmongAutoCreated(stage, table);
  for (const table of tables.filter(isWritten)) {
    stage.each(table, "r.action = 'keep' AND NOT r.filtered", (row) => {
      const { record, later } = toUpdate(table, row);
      if (isEmpty(record) && later.length === 0 && row.later.length === 0) return;
      const [action, outcome] = isEmpty(record) && later.length === 0 ? ['keep', 'unchanged'] : ['update', 'updated'];
      stage.db.run(
        'UPDATE rows SET action = ?, outcome = ?, later = ? WHERE n = ?',
        action,
        outcome,
        action === 'keep' ? null : row.later.join() || null,
        row.n,
      );
    });
  }
  const dependencies = dependenciesOf(stage, tables);
  deferCycles(run, dependencies);
  return dependencies;
}

/** A row that the org may create with its parent is inserted if the org does not. This foresees which, for the counts. */
function predictInsertsAmongAutoCreated(stage: Stage, table: Table): void {
  const { madeByOrg } = table.rule;
  if (!madeByOrg?.orInsert || !inserts(table)) return;
  const rowsByParent = new Map<number, number>();
  stage.each(table, "r.made AND r.action = 'adopt'", (row) => {
    const link = row.links[madeByOrg.key[0]!];
    if (!link || row.links.createdBy || row.links.sameRecord) return;
    const parent = stage.row(link.parent);
    const isNew = parent.action === 'insert' || (parent.target !== null && isPromised(parent.target));
    const isGiven = (name: string): boolean =>
      parent.action !== 'insert' ||
      stage.tableOf(parent).fields.some((field) => field.name === name && field.createable);
    const expected = madeByOrg.expected?.({ isNew, isGiven }) ?? (isNew ? Infinity : 0);
    const position = rowsByParent.get(parent.n) ?? 0;
    rowsByParent.set(parent.n, position + 1);
    if (position >= expected) stage.db.run("UPDATE rows SET outcome = 'inserted' WHERE n = ?", row.n);
  });
}

const AMONG_NEW_ROWS = `FROM rows r JOIN links l ON l.child = r.n JOIN rows p ON p.n = l.parent
  WHERE r.action IN ('insert', 'adopt') AND ${PENDING_PARENT}`;

function dependenciesOf(stage: Stage, tables: Table[]): Dependency[] {
  return stage.db
    .all<{ child: number; field: string; parent: number }>(
      `SELECT DISTINCT r.tableId AS child, l.field, p.tableId AS parent ${AMONG_NEW_ROWS} AND r.tableId IN ${idsOf(tables)}`,
    )
    .map(({ child, field, parent }) => ({ child: stage.tables[child]!, field, parent: stage.tables[parent]! }));
}

/** Numbers the tables so that parents come first, and tables on one cycle share a number. */
export function tableOrder(stage: Stage, dependencies: Dependency[]): Int32Array {
  return components({
    size: stage.tables.length,
    from: dependencies.map(({ child }) => child.id),
    to: dependencies.map(({ parent }) => parent.id),
  });
}

function deferCycles({ stage, diagnostics }: Run, dependencies: Dependency[]): void {
  const edgeOf = ({ child, field, parent }: Dependency): Edge | undefined => {
    const lookup = child.fields.find(({ name }) => name === field);
    const deferrable = lookup?.updateable && !isRequired(child.describe, lookup);
    return deferrable ? { child: child.describe, field: lookup, parent: parent.describe } : undefined;
  };
  // A held field is set afterwards in any case.
  const held = dependencies.filter(({ child, field }) => child.holds.some((hold) => hold.field === field));
  for (const { child, field } of held) {
    stage.db.run(
      "UPDATE links SET state = 'deferred' WHERE field = ? AND child IN (SELECT n FROM rows WHERE tableId = ?)",
      field,
      child.id,
    );
  }
  const open = dependencies.filter((dependency) => !held.includes(dependency));
  const order = tableOrder(stage, open);
  const cyclic = open.filter(({ child, parent }) => order[child.id] === order[parent.id]);
  const weakestLast = cyclic.filter(edgeOf).sort((a, b) => byRank(edgeOf(a)!, edgeOf(b)!));

  const graph: Digraph = { size: stage.db.number('SELECT max(n) + 1 FROM rows'), from: [], to: [] };
  const kinds: Dependency[] = [];
  for (const dependency of cyclic) {
    const sql = `SELECT r.n AS child, p.n AS parent ${AMONG_NEW_ROWS} AND r.tableId = ? AND l.field = ? AND p.tableId = ?`;
    for (const link of stage.db.iterate<{ child: number; parent: number }>(
      sql,
      dependency.child.id,
      dependency.field,
      dependency.parent.id,
    )) {
      graph.from.push(link.child);
      graph.to.push(link.parent);
      kinds.push(dependency);
    }
  }
  const weaknessOf = (edge: number): number => {
    const { child, field } = kinds[edge]!;
    const locked = child.rule.locks && locksOnInsert(child, stage.row(graph.from[edge]!), field);
    return locked ? 0 : weakestLast.indexOf(kinds[edge]!) + 1;
  };
  const { cut, stuck } = cutCycles(graph, weaknessOf);
  const deferred = [...cut, ...restOfMostlyCutLookups(kinds, cut).filter((edge) => weaknessOf(edge) > 0)];
  stage.db.transaction(() => {
    for (const edge of deferred)
      stage.db.run(
        "UPDATE links SET state = 'deferred' WHERE child = ? AND field = ?",
        graph.from[edge]!,
        kinds[edge]!.field,
      );
  });
  if (stuck.length === 0) return;
  const fields = [...new Set(stuck.map((edge) => kinds[edge]!))].map(
    ({ child, field }) => `${child.describe.name}.${field}`,
  );
  const example = stage.row(graph.from[stuck[0]!]!);
  diagnostics.error(
    messages.createError('error.requiredCycle', [fields.sort().join(', '), stage.tableOf(example).path, example.line]),
  );
}

/**
 * The remaining links of each lookup that is deferred for nine rows in ten. If nearly every account's primary contact is
 * its own, the few that name another account's would wait for that contact, and keep their own children waiting.
 */
function restOfMostlyCutLookups(kinds: Dependency[], cut: number[]): number[] {
  const isCut = new Set(cut);
  return [...Map.groupBy(kinds.keys(), (edge) => kinds[edge]).values()].flatMap((edges) => {
    const rest = edges.filter((edge) => !isCut.has(edge));
    return rest.length <= edges.length / 10 ? rest : [];
  });
}
