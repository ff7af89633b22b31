/**
 * In a file without ids, identical rows are numbered in file order, and the id map knows them by that number. Yet they
 * may have different parents and children. This gives each the record that has those, so that reordering a file
 * changes nothing.
 */
import { matchedId, type RecordId } from '../model/recordId.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { isWritten, type Table } from '../model/table.ts';
import { IDENTICAL_ROW_MARK, sharedIdentity } from '../read/identity.ts';
import type { Stage } from '../store/stage.ts';

/** For a set of identical rows, tells which of them have matched a record that would suit a given one. */
type Evidence = (stage: Stage, rows: StagedRow[]) => (row: StagedRow) => StagedRow[];

export function realignIdenticalRows(stage: Stage, tables: Table[]): void {
  const setsByTable = tables
    .filter(isWritten)
    .map((table) => stage.matches.identicalRowSets(table, IDENTICAL_ROW_MARK))
    .filter((sets) => sets.length > 0);
  const sets = setsByTable.flat();
  for (const numbers of sets) realign(stage, numbers, byChildren);
  // Each pass puts one more generation right, and each table may be a generation.
  for (let pass = 0; pass < setsByTable.length; pass++) {
    for (const numbers of sets) realign(stage, numbers, byParents);
  }
}

const byChildren: Evidence = (stage, rows) => {
  const rowsByRecord = new Map(rows.map((row) => [matchedId(row), row]));
  const childrenOf = (row: StagedRow): Array<{ content: string; parentInTarget?: RecordId | null }> =>
    stage.matches.childrenOf(row.n).flatMap(({ n, field }) => {
      const { identity, current } = stage.staged.get(n);
      return current ? [{ content: sharedIdentity(identity!), parentInTarget: current[field] }] : [];
    });
  const children = new Map(rows.map((row) => [row, childrenOf(row)]));
  // A child that is identical to another is itself known only by its position, and so shows nothing.
  const byContent = Map.groupBy([...children.values()].flat(), ({ content }) => content);
  return (row) =>
    children
      .get(row)!
      .filter(({ content }) => byContent.get(content)!.length === 1)
      .flatMap(({ parentInTarget }) => (parentInTarget && rowsByRecord.get(parentInTarget)) || []);
};

const byParents: Evidence = (stage, rows) => {
  const lookups = stage.tableOf(rows[0]!).fields.filter(({ name }) => rows[0]!.links[name]);
  const matched = rows.filter(({ current }) => current);
  const byRecordParents = Map.groupBy(matched, ({ current }) => lookups.map(({ name }) => current![name]).join());
  return (row) => {
    const parents = lookups.map(({ name }) => row.links[name] && matchedId(row.links[name]));
    const suited = byRecordParents.get(parents.join()) ?? [];
    return suited.includes(row) ? [row] : suited;
  };
};

/** Rows that have a suited record take it. The others keep theirs if they can, and else share out what is left. */
function realign(stage: Stage, numbers: number[], evidence: Evidence): void {
  const rows = stage.staged.getAll(numbers);
  const suitedTo = evidence(stage, rows);
  const free = new Set(rows);
  const takesFrom = new Map<StagedRow, StagedRow>();
  const assign = (choose: (row: StagedRow) => StagedRow | undefined): void => {
    for (const row of rows.filter((one) => !takesFrom.has(one))) {
      const holder = choose(row);
      if (holder && free.delete(holder)) takesFrom.set(row, holder);
    }
  };
  assign((row) => (suitedTo(row)[0] === row ? row : undefined));
  assign((row) => suitedTo(row).find((holder) => free.has(holder)));
  assign((row) => row);
  assign(() => free.values().next().value);
  for (const [row, holder] of takesFrom) {
    if (row === holder) continue;
    stage.matches.setMatch(row.n, matchedId(holder));
    stage.outcomes.setDeferredFields(row.n, holder.deferredFields);
  }
}
