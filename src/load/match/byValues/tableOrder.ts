import { components, cutCycles, type Digraph } from '../../../schema/cycles.ts';
import { byRank, type Edge } from '../../../schema/rank.ts';
import type { Table } from '../../model/table.ts';
import type { Stage } from '../../store/stage.ts';

/** Sorts tables so that parents come first. A cycle is opened at its weakest lookup: Account comes before Contact. */
export function parentsFirst(stage: Stage, tables: Table[]): Table[] {
  const lookups = tables.flatMap((table) =>
    stage.matches.parentTablesOf(table).flatMap(({ field: name, tableId }) => {
      const field = table.fields.find((written) => written.name === name);
      if (!field || tableId === table.id) return [];
      const edge: Edge = { child: table.describe, field, parent: stage.tables[tableId]!.describe };
      return [{ from: table.id, to: tableId, edge }];
    }),
  );
  lookups.sort((a, b) => byRank(a.edge, b.edge));
  const graph: Digraph = {
    size: stage.tables.length,
    from: lookups.map(({ from }) => from),
    to: lookups.map(({ to }) => to),
  };
  const { cut } = cutCycles(graph, (index) => index + 1);
  const kept = lookups.keys().filter((index) => !cut.includes(index));
  const position = components(graph, kept);
  return tables.toSorted((a, b) => position[a.id]! - position[b.id]!);
}

/**
 * Splits the rows of one table into generations, each row after its parents in the same table. A cycle has no first
 * row, so one of its rows goes alone, and the others follow from that row.
 */
export function* generations(parentsByRow: Map<number, number[]>): Generator<number[]> {
  const waitingFor = new Map<number, Set<number>>();
  const children = new Map<number, number[]>(parentsByRow.keys().map((n) => [n, []]));
  for (const [n, parents] of parentsByRow) {
    const open = new Set(parents.filter((parent) => parent !== n && parentsByRow.has(parent)));
    waitingFor.set(n, open);
    for (const parent of open) children.get(parent)!.push(n);
  }
  let ready = [...waitingFor].filter(([, parents]) => parents.size === 0).map(([n]) => n);
  while (waitingFor.size > 0) {
    const generation = ready.length > 0 ? ready : [rowOnCycle(waitingFor)];
    yield generation;
    ready = [];
    for (const n of generation) waitingFor.delete(n);
    for (const n of generation) {
      for (const child of children.get(n)!) {
        const parents = waitingFor.get(child);
        if (parents?.delete(n) && parents.size === 0) ready.push(child);
      }
    }
  }
}

/** Every waiting row has a waiting parent, so going from parent to parent must come round. */
function rowOnCycle(waitingFor: Map<number, Set<number>>): number {
  const visited = new Set<number>();
  let n = waitingFor.keys().next().value!;
  while (!visited.has(n)) {
    visited.add(n);
    n = waitingFor.get(n)!.values().next().value!;
  }
  return n;
}
