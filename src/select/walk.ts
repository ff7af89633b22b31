import type { Context } from '../org/context.ts';
import { bundle } from '../core/messages.ts';
import { assertAffordable } from './allowance.ts';
import { dropDependents, forgetDropped, screenEchoes } from './exclusion.ts';
import { fitStarts } from './fit.ts';
import { Flow } from './flow.ts';
import { Tree } from './hierarchy.ts';
import { subsetItinerary } from './integrity.ts';
import type { Itinerary } from './itinerary.ts';
import { Meter, type RowLimit } from './meter.ts';
import { plainItinerary } from './related.ts';
import type { SetSelection } from './result.ts';
import { Source, type Reading } from './source.ts';
import { Starts } from './starts.ts';
import type { RowStore } from './store.ts';
import { summarize } from './summary.ts';
import type { BoundSet } from './tables.ts';
import { warnOfEmptyGroups, warnOfItinerary, warnOfLooseEnds } from './warnings.ts';

const messages = bundle('select');

/** The flags that narrow a run. `fit` is in bytes. Both it and `maxRows` bound all sets together. */
export type Narrowing = { logic?: string; fit?: number; maxRows?: number };

type SelectOptions = Narrowing &
  Pick<Reading, 'columns'> & {
    /** Gives the function that changes a set's rows before they reach the store. */
    prepare?: (bound: BoundSet) => Reading['prepare'];
  };

/** Refuses the run if any set has a problem. Then fills each store with its set's rows, and says what it holds. */
export async function selectSets(
  context: Context,
  stores: RowStore[],
  options: SelectOptions,
): Promise<SetSelection[]> {
  const { logic, fit, maxRows = Infinity, columns, prepare } = options;
  context.diagnostics.refuseIfAny();
  if ((logic !== undefined || fit !== undefined) && !stores.some(({ bound }) => bound.block)) {
    throw messages.createError('error.needsSubset', [logic === undefined ? '--fit' : '--logic']);
  }
  const limit = { max: maxRows, taken: 0 };
  const walks = stores.map((store) => {
    const { bound } = store;
    const itinerary = bound.block ? subsetItinerary(context, bound, bound.block, logic) : plainItinerary(bound);
    const source = new Source(context, store, new Meter(context, limit), { columns, prepare: prepare?.(bound) });
    warnOfItinerary(context, itinerary);
    store.open(itinerary, columns);
    return { source, itinerary };
  });
  await assertAffordable(walks, fit !== undefined);

  const selections: SetSelection[] = [];
  let room = fit;
  // Only a set with a block can shrink, so the others take their room first.
  walks.sort((a, b) => Number(Boolean(a.itinerary.bound.block)) - Number(Boolean(b.itinerary.bound.block)));
  for (const { source, itinerary } of walks) {
    const selection = await selectRows(source, itinerary, limit, itinerary.bound.block && room);
    for (const { uniqueRows, storageBytes } of selection.objects) {
      limit.taken += uniqueRows;
      if (room !== undefined) room -= storageBytes;
    }
    selections.push(selection);
  }
  const squeezedOut = selections.filter((selection) => selection.fit?.startingRows === 0 && !selection.fit.complete);
  if (squeezedOut.length > 0 && !selections.some((selection) => selection.fit?.startingRows)) {
    throw messages.createError('error.nothingFits');
  }
  for (const { set } of squeezedOut) context.diagnostics.warn(messages.getMessage('warning.noRoom', [set]));
  return selections.sort((a, b) => a.set - b.set);
}

async function selectRows(source: Source, itinerary: Itinerary, limit: RowLimit, room?: number): Promise<SetSelection> {
  const { store, meter, reading } = source;
  const { bound, marks } = store;
  const excludes = Boolean(bound.block?.exclusions.length);
  const starts = new Starts(source, itinerary.origins, room !== undefined);

  async function walk(): Promise<void> {
    const before = marks.last;
    meter.restart();
    await new Flow(source, itinerary).run(starts.launches());
    if (!excludes || !dropDependents(store)) return;
    // A dropped row brings nothing, and which rows are dropped shows only once their parents are known.
    marks.rewind(before);
    await walk();
  }

  // Rows that are read and then dropped, or do not fit, are not in the subset and must not stop it.
  if (room === undefined) meter.rowCeiling = (limit.max - limit.taken) * (excludes ? 2 : 1);
  forgetDropped(store);
  await (room === undefined ? walk() : fitStarts(source, starts, room, walk));
  if (room !== undefined || reading.columns === 'keys') {
    // Without the network, rows arrive in the same order every time, each by one of its shortest chains.
    marks.rewind(0);
    forgetDropped(store);
    await walk();
  }

  const selection = summarize(source, itinerary, starts);
  const rows = selection.objects.reduce((sum, { uniqueRows }) => sum + uniqueRows, 0);
  if (limit.taken + rows > limit.max) {
    const causes = selection.largest.map(({ relationship, newRows }): [string, number] => [relationship, newRows]);
    throw meter.tooManyRows(rows, causes);
  }
  await Promise.all(
    bound.tables.map((table) =>
      screenEchoes(
        source.context,
        store,
        table.echoes ?? [],
        (path) => `SELECT r."${path}" AS id FROM ${store.held(table)}`,
      ),
    ),
  );
  warnOfEmptyGroups(source, itinerary, starts);
  const startingRows = starts.ofCriteria.reduce((sum, start) => sum + starts.rowsOf(start), 0);
  return {
    ...selection,
    ...warnOfLooseEnds(source, itinerary),
    ...(await hierarchiesOf(source, itinerary)),
    ...(room !== undefined && { fit: { startingRows, complete: starts.complete } }),
  };
}

async function hierarchiesOf(source: Source, { origins }: Itinerary): Promise<Pick<SetSelection, 'hierarchies'>> {
  const used = new Set(origins.flatMap((origin) => ('criteria' in origin ? origin.criteria : [])));
  const trees = [...used]
    .sort((a, b) => a.position - b.position)
    .flatMap((criterion) => (criterion.hierarchy ? new Tree(source, criterion, criterion.hierarchy) : []));
  return trees.length > 0 ? { hierarchies: await Promise.all(trees.map((tree) => tree.keys())) } : {};
}
