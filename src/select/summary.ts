import { pieceOf } from './fetch.ts';
import type { Itinerary, Step } from './itinerary.ts';
import type { GraphRelationship, Join, SetSelection } from './result.ts';
import type { Source } from './source.ts';
import type { Starts } from './starts.ts';
import type { Table } from './tables.ts';

/** Counts what a finished walk holds. */
export function summarize(source: Source, itinerary: Itinerary, starts: Starts): SetSelection {
  const { store } = source;
  const { steps, bound, outcome } = itinerary;
  // A table that is listed twice and needs no marks has one heap of rows for both queries.
  const counted = starts.all.filter(
    (start) => !store.streamed.has(start.table) || start === starts.all.find(({ table }) => table === start.table),
  );
  const startingRows = new Map<Table, number>();
  for (const start of counted)
    startingRows.set(start.table, (startingRows.get(start.table) ?? 0) + starts.rowsOf(start));

  const totals = new Map(startingRows);
  const joins = steps.map((step): Join => {
    let rows = 0;
    for (const table of step.into) {
      const reached = store.marks.reached(step, table, pieceOf(source, step));
      const sql = `SELECT count(*) FROM (SELECT DISTINCT id FROM (${reached})) AS j WHERE ${store.marks.test('j.id')}`;
      const count = store.db.number(sql, 0, store.marks.last);
      totals.set(table, (totals.get(table) ?? 0) + count);
      rows += count;
    }
    return { relationship: step.name, direction: step.direction, rows };
  });

  return {
    set: bound.set.number,
    ...outcome,
    joins,
    objects: bound.tables.map((table) => {
      const { rows, bytes } = store.size(table);
      return { name: table.name, totalRows: totals.get(table) ?? 0, uniqueRows: rows, storageBytes: bytes };
    }),
    largest: largest(source, steps),
    graph: {
      starts: [...startingRows].map(([{ name }, rows]) => ({ object: name, rows })),
      relationships: bound.relationships.map(({ name, child, field, parents }): GraphRelationship => {
        const own = steps.filter(({ relationship }) => relationship?.field === field && relationship.child === child);
        const onPath = own.some(({ direction }) => direction === 'down');
        return { name, child, parents, onPath, joins: own.map((step) => steps.indexOf(step) + 1) };
      }),
    },
  };
}

function largest({ store: { db, marks } }: Source, steps: Step[]): SetSelection['largest'] {
  const firstMarks = `SELECT step, min(n) FROM ${marks.name} GROUP BY id`;
  const counts = db.all<{ step: number; rows: number }>(
    `SELECT step, count(*) AS rows FROM (${firstMarks}) WHERE step IS NOT NULL GROUP BY step`,
  );
  const byJoin = new Map<string, SetSelection['largest'][number]>();
  for (const { step, rows } of counts) {
    const { name = '', direction = 'down' } = steps[step] ?? {};
    const newRows = rows + (byJoin.get(`${name} ${direction}`)?.newRows ?? 0);
    byJoin.set(`${name} ${direction}`, { relationship: name, direction, newRows });
  }
  return [...byJoin.values()].sort((a, b) => b.newRows - a.newRows);
}
