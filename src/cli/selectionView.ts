import type { EstimateResult } from '../job/estimate.ts';
import { bundle } from '../core/messages.ts';
import type { Direction, ObjectCount, SetSelection } from '../select/report/result.ts';
import type { Explanation } from '../select/report/why.ts';
import { count, size } from '../core/format.ts';

const messages = bundle('selection');

/** A table that the terminal and the report both show. */
export type SelectionTable = {
  title: string;
  columns: Array<{ name: string; numeric: boolean }>;
  rows: string[][];
  /** Whether the last row is the sum of the others. */
  totalled?: true;
};

const MAX_KEYS_SHOWN = 20;
const MAX_LARGEST_SHOWN = 8;
/** On a terminal. */
export const MAX_JOINS_SHOWN = 15;
const MAX_HIERARCHIES_SHOWN = 3;

export const ARROWS: Record<Direction, string> = { down: '↓', up: '↑' };

const directionLabel = (direction: Direction): string =>
  `${ARROWS[direction]} ${messages.getMessage(`direction.${direction}`)}`;

/** The bundle gives the title, then the headings. A heading that ends in `:` is right-aligned, as in Markdown. */
function table(name: string, rows: string[][], ...tokens: Array<string | number>): SelectionTable {
  const [title = '', ...headings] = messages.getMessage(`table.${name}`, tokens).split(/\s*[\n|]\s*/);
  const columns = headings.map((heading) => ({ name: heading.replace(/:$/, ''), numeric: heading.endsWith(':') }));
  return { title, columns, rows };
}

export const totalOf = (sets: SetSelection[], figure: 'totalRows' | 'uniqueRows' | 'storageBytes'): number =>
  sets.flatMap(({ objects }) => objects).reduce((sum, object) => sum + object[figure], 0);

/** A set that only deletes selects nothing, and has nothing to show. */
export const setsShown = (sets: SetSelection[]): SetSelection[] => sets.filter(({ objects }) => objects.length > 0);

export const setHeading = ({ set, integrity }: SetSelection): string =>
  integrity === 'none'
    ? messages.getMessage('heading.plainSet', [set])
    : messages.getMessage('heading.set', [set, integrity]);

const withRows = ({ objects }: SetSelection): ObjectCount[] => objects.filter(({ totalRows }) => totalRows > 0);

/** The rows that an export writes. */
export function objectTable(set: SetSelection): SelectionTable {
  const rows = [
    ...withRows(set).map(({ name, uniqueRows, storageBytes }) => [name, count(uniqueRows), size(storageBytes)]),
    [messages.getMessage('total'), count(totalOf([set], 'uniqueRows')), size(totalOf([set], 'storageBytes'))],
  ];
  return { ...table('objects', rows), totalled: true };
}

/** What the joins add up to. It has no rows if no record was reached twice, since it would repeat `objectTable`. */
function joinTotalsTable(set: SetSelection): SelectionTable {
  const total = totalOf([set], 'totalRows');
  const unique = totalOf([set], 'uniqueRows');
  const rows = [
    ...withRows(set).map(({ name, totalRows, uniqueRows }) => [name, count(totalRows), count(uniqueRows)]),
    [messages.getMessage('total'), count(total), count(unique)],
  ];
  return { ...table('joinTotals', total > unique ? rows : []), totalled: true };
}

const joinTable = ({ joins }: SetSelection): SelectionTable =>
  table(
    'joins',
    joins.map(({ relationship, direction, rows }, index) => [
      `${index + 1}`,
      relationship,
      directionLabel(direction),
      count(rows),
    ]),
  );

function largestTable(set: SetSelection): SelectionTable {
  const share = (rows: number): string => `${Math.round((100 * rows) / totalOf([set], 'uniqueRows')) || '<1'}%`;
  const rows = set.largest
    .slice(0, MAX_LARGEST_SHOWN)
    .map(({ relationship, direction, newRows }) => [
      relationship,
      directionLabel(direction),
      count(newRows),
      share(newRows),
    ]);
  return table('largest', rows);
}

function hierarchyTable({ hierarchies = [] }: SetSelection): SelectionTable {
  const list = (keys: string[]): string => {
    const shown = keys.slice(0, MAX_KEYS_SHOWN).join(', ');
    return keys.length > MAX_KEYS_SHOWN
      ? messages.getMessage('andMore', [shown, count(keys.length - MAX_KEYS_SHOWN)])
      : shown;
  };
  const rows = hierarchies.map(({ initial, final }) => [list(initial), list(final)]);
  return table('hierarchies', rows);
}

/** The rows to export, and then the tables that explain them, without the empty ones. `brief` leaves out what is too long for a terminal. */
export function estimateTables(set: SetSelection, { brief = false } = {}): SelectionTable[] {
  const joins = brief && set.joins.length > MAX_JOINS_SHOWN ? [] : [joinTable(set), joinTotalsTable(set)];
  const hierarchies = hierarchyTable(set);
  const hidden = brief ? hierarchies.rows.splice(MAX_HIERARCHIES_SHOWN) : [];
  if (hidden.length > 0) hierarchies.rows.push([messages.getMessage('others', [hidden.length]), '']);
  return [objectTable(set), largestTable(set), hierarchies, ...joins].filter(({ rows }) => rows.length > 0);
}

/** Where the set starts, what changed it (a fallback, `--fit` or an exclusion), and the objects that it leaves empty. */
export function setNotes({ graph, objects, integrity, fallback, fit, excluded }: SetSelection): string[] {
  const starts = [...Map.groupBy(graph.starts, ({ object }) => object)]
    .map(([object, ofObject]) => `${object} (${count(ofObject.reduce((sum, { rows }) => sum + rows, 0))})`)
    .join(', ');
  const empty = objects
    .filter(({ totalRows }) => totalRows === 0)
    .map(({ name }) => name)
    .join(', ');
  return [
    starts && messages.getMessage('remark.starts', [starts]),
    fallback && messages.getMessage('remark.fallback', [fallback.from, integrity, fallback.cause.replace(/\.$/, '')]),
    fit && messages.getMessage(fit.complete ? 'remark.fitsWhole' : 'remark.fitsPart', [count(fit.startingRows)]),
    excluded && messages.getMessage('remark.excluded', [count(excluded.droppedRows), count(excluded.emptiedLookups)]),
    empty && messages.getMessage('remark.empty', [empty]),
  ].filter((note): note is string => Boolean(note));
}

export const whyTable = ({ id, chain }: Explanation): SelectionTable =>
  table(
    'why',
    chain.map(({ object, id, relationship, direction, origin }) => [
      object,
      id,
      relationship && direction
        ? `${directionLabel(direction)}, ${relationship}`
        : messages.getMessage('why.start', [origin]),
    ]),
    id,
  );

export const whyNot = ({ id, reason }: Explanation): string => messages.getMessage('why.absent', [id, reason]);

export function fitVerdict({ against, storageBytes }: EstimateResult): string | undefined {
  if (!against) return undefined;
  const figures = [against.org, size(storageBytes), size(against.freeBytes)];
  const freeMb = Math.floor(against.freeBytes / 1024 ** 2);
  if (against.fits) return messages.getMessage('against.fits', figures);
  return freeMb > 0
    ? messages.getMessage('against.tooLarge', [...figures, freeMb])
    : messages.getMessage('against.full', figures);
}
