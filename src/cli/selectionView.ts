/** The tables and sentences about a selection, which the terminal and the report share. */
import { count, size } from '../core/format.ts';
import { bundle } from '../core/messages.ts';
import type { EstimateResult } from '../job/estimate.ts';
import type { Direction, ObjectCount, SetSelection } from '../select/report/result.ts';
import type { Explanation } from '../select/report/why.ts';
import type { TableSpec } from './table.ts';

const messages = bundle('selection');

const MAX_KEYS_SHOWN = 20;
const MAX_LARGEST_SHOWN = 8;

const directionLabel = (direction: Direction): string => messages.getMessage(`direction.${direction}`);

export const totalOf = (sets: SetSelection[], figure: 'totalRows' | 'uniqueRows' | 'storageBytes'): number =>
  sets.flatMap(({ objects }) => objects).reduce((sum, object) => sum + object[figure], 0);

/** A set that only deletes selects nothing, and has nothing to show. */
export const setsShown = (sets: SetSelection[]): SetSelection[] => sets.filter(({ objects }) => objects.length > 0);

export const setHeading = ({ set, integrity }: SetSelection): string =>
  integrity === 'none'
    ? messages.getMessage('heading.plainSet', [set])
    : messages.getMessage('heading.set', [set, integrity]);

/** A line for each object that has rows, and a last line for their sum. */
function countsWithTotal(set: SetSelection): ObjectCount[] {
  const total = {
    name: messages.getMessage('total'),
    totalRows: totalOf([set], 'totalRows'),
    uniqueRows: totalOf([set], 'uniqueRows'),
    storageBytes: totalOf([set], 'storageBytes'),
  };
  return [...set.objects.filter(({ totalRows }) => totalRows > 0), total];
}

/** The rows that an export writes. */
export function objectTable(set: SetSelection): TableSpec {
  const data = countsWithTotal(set).map(({ name, uniqueRows, storageBytes }) => ({
    object: name,
    rows: uniqueRows,
    storage: size(storageBytes),
  }));
  return { title: messages.getMessage('table.objects'), data, figures: ['storage'], totalled: true };
}

/** The joins, and what they add up to. If no record was reached twice, the sums would only repeat `objectTable`. */
export function joinTables(set: SetSelection): TableSpec[] {
  const joins = set.joins.map(({ relationship, direction, rows }, index) => ({
    join: index + 1,
    relationship,
    direction: directionLabel(direction),
    rows,
  }));
  const sums = countsWithTotal(set).map(({ name, totalRows, uniqueRows }) => ({ object: name, totalRows, uniqueRows }));
  const hasRepeats = sums.some(({ totalRows, uniqueRows }) => totalRows > uniqueRows);
  return [
    { title: messages.getMessage('table.joins'), data: joins },
    { title: messages.getMessage('table.joinTotals'), data: hasRepeats ? sums : [], totalled: true },
  ];
}

export function largestTable(set: SetSelection): TableSpec {
  const data = set.largest.slice(0, MAX_LARGEST_SHOWN).map(({ relationship, direction, newRows }) => ({
    relationship,
    direction: directionLabel(direction),
    newRows,
    share: `${Math.round((100 * newRows) / totalOf([set], 'uniqueRows')) || '<1'}%`,
  }));
  return { title: messages.getMessage('table.largest'), data, figures: ['share'] };
}

export function hierarchyTable({ hierarchies = [] }: SetSelection, mostShown = Infinity): TableSpec {
  const data = hierarchies.map(({ initial, final }) => ({ initialList: keyList(initial), finalList: keyList(final) }));
  const hidden = data.splice(mostShown);
  if (hidden.length > 0) data.push({ initialList: messages.getMessage('others', [hidden.length]), finalList: '' });
  return { title: messages.getMessage('table.hierarchies'), data };
}

function keyList(keys: string[]): string {
  const shown = keys.slice(0, MAX_KEYS_SHOWN).join(', ');
  const hidden = keys.length - MAX_KEYS_SHOWN;
  return hidden > 0 ? messages.getMessage('andMore', [shown, count(hidden)]) : shown;
}

/** Where the set starts, what changed it (a fallback, `--fit` or an exclusion), and the objects that it leaves empty. */
export function setNotes({ graph, objects, integrity, fallback, fit, excluded }: SetSelection): string[] {
  const starts = [...Map.groupBy(graph.starts, ({ object }) => object)]
    .map(([object, ofObject]) => `${object} (${count(ofObject.reduce((sum, { rows }) => sum + rows, 0))})`)
    .join(', ');
  const empty = objects.filter(({ totalRows }) => totalRows === 0).map(({ name }) => name);
  return [
    starts && messages.getMessage('remark.starts', [starts]),
    fallback && messages.getMessage('remark.fallback', [fallback.from, integrity, fallback.cause.replace(/\.$/, '')]),
    fit && messages.getMessage(fit.complete ? 'remark.fitsWhole' : 'remark.fitsPart', [count(fit.startingRows)]),
    excluded && messages.getMessage('remark.excluded', [count(excluded.droppedRows), count(excluded.emptiedLookups)]),
    empty.length > 0 && messages.getMessage('remark.empty', [empty.join(', ')]),
  ].filter((note): note is string => Boolean(note));
}

export function whyTable({ id, chain }: Explanation): TableSpec {
  const data = chain.map(({ object, id: record, relationship, direction, origin }) => ({
    object,
    record,
    reachedBy: direction ? `${directionLabel(direction)}, ${relationship}` : messages.getMessage('why.start', [origin]),
  }));
  return { title: messages.getMessage('table.why', [id]), data };
}

export const whyNot = ({ id, reason }: Explanation): string => messages.getMessage('why.absent', [id, reason]);

export function fitVerdict(against: NonNullable<EstimateResult['against']>, storageBytes: number): string {
  const figures = [against.org, size(storageBytes), size(against.freeBytes)];
  const freeMb = Math.floor(against.freeBytes / 1024 ** 2);
  if (against.fits) return messages.getMessage('against.fits', figures);
  return freeMb > 0
    ? messages.getMessage('against.tooLarge', [...figures, freeMb])
    : messages.getMessage('against.full', figures);
}
