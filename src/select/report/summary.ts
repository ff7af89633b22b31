/** Builds a set's result: its counts, its joins and the keys of its hierarchies. */
import type { SourceObject } from '../plan/boundSet.ts';
import { childLinksOf } from '../run/fetch.ts';
import { HierarchyReader } from '../run/hierarchy.ts';
import type { SetReader } from '../run/setReader.ts';
import type { StartingRecords } from '../run/startingRecords.ts';
import type { GraphRelationship, Join, SetSelection } from './result.ts';

/** Counts what a set has selected. */
export function summarize(reader: SetReader, starts: StartingRecords): SetSelection {
  const { selection, records } = reader.cache;
  const { steps, bound, integrity, fallback } = reader.plan;

  const startingRows = new Map<SourceObject, number>();
  for (const list of starts.lists) {
    const { object } = list;
    const soFar = startingRows.get(object) ?? 0;
    const rows = selection.isWhole(object) ? records.countStored(object) : soFar + starts.countSelected(list);
    startingRows.set(object, rows);
  }

  const totalRows = new Map(startingRows);
  const joins = steps.map((step): Join => {
    let rows = 0;
    for (const object of step.into) {
      const reached = selection.countReached(step, object, childLinksOf(reader, step));
      totalRows.set(object, (totalRows.get(object) ?? 0) + reached);
      rows += reached;
    }
    return { relationship: step.name, direction: step.direction, rows };
  });

  return {
    set: bound.set.number,
    integrity,
    fallback,
    joins,
    objects: bound.objects.map((object) => {
      const { records: uniqueRows, bytes: storageBytes } = records.totals(object);
      return { name: object.name, totalRows: totalRows.get(object) ?? 0, uniqueRows, storageBytes };
    }),
    largest: largestJoins(reader),
    graph: {
      starts: [...startingRows].map(([{ name }, rows]) => ({ object: name, rows })),
      relationships: bound.relationships.map(({ name, child, field, parents }): GraphRelationship => {
        const own = steps.filter(({ relationship }) => relationship?.field === field && relationship.child === child);
        const onPath = own.some(({ direction }) => direction === 'down');
        return { name, child, parents, onPath, joins: own.map(({ index }) => index + 1) };
      }),
    },
  };
}

function largestJoins({ cache, plan }: SetReader): SetSelection['largest'] {
  const byJoin = new Map<string, SetSelection['largest'][number]>();
  for (const { step, records } of cache.selection.countFirstArrivals()) {
    const { name, direction } = plan.steps[step]!;
    const key = `${name} ${direction}`;
    byJoin.set(key, { relationship: name, direction, newRows: records + (byJoin.get(key)?.newRows ?? 0) });
  }
  return [...byJoin.values()].sort((a, b) => b.newRows - a.newRows);
}

/** The initial and final keys of each hierarchy in use. Undefined if there is none. */
export async function hierarchyKeys(reader: SetReader): Promise<SetSelection['hierarchies']> {
  const { startingPoints } = reader.plan;
  const used = new Set(startingPoints.flatMap((point) => (point.kind === 'criteria' ? point.criteria : [])));
  const reads = [...used]
    .sort((a, b) => a.position - b.position)
    .flatMap((criterion) =>
      criterion.hierarchy ? new HierarchyReader(reader, criterion, criterion.hierarchy).readKeys() : [],
    );
  return reads.length > 0 ? Promise.all(reads) : undefined;
}
