import type { EstimateResult } from '../job/estimate.ts';
import { bundle } from '../core/messages.ts';
import type { Direction, SetSelection } from '../select/report/result.ts';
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
  messages.getMessage(
    integrity === 'none' ? 'heading.plainSet' : 'heading.set',
    integrity === 'none' ? [set] : [set, integrity],
  );

export function objectTable(set: SetSelection): SelectionTable {
  const row = (name: string, total: number, unique: number, bytes: number): string[] => [
    name,
    count(total),
    count(unique),
    size(bytes),
  ];
  const sums = [totalOf([set], 'totalRows'), totalOf([set], 'uniqueRows'), totalOf([set], 'storageBytes')] as const;
  const rows = [
    ...set.objects.map((object) => row(object.name, object.totalRows, object.uniqueRows, object.storageBytes)),
    row(messages.getMessage('total'), ...sums),
  ];
  return { ...table('objects', rows), totalled: true };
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
  return table(
    'largest',
    set.largest
      .slice(0, MAX_LARGEST_SHOWN)
      .map(({ relationship, direction, newRows }) => [
        relationship,
        directionLabel(direction),
        count(newRows),
        share(newRows),
      ]),
  );
}

function hierarchyTable({ hierarchies = [] }: SetSelection): SelectionTable {
  const list = (keys: string[]): string => {
    const shown = keys.slice(0, MAX_KEYS_SHOWN).join(', ');
    return keys.length > MAX_KEYS_SHOWN
      ? messages.getMessage('andMore', [shown, count(keys.length - MAX_KEYS_SHOWN)])
      : shown;
  };
  return table(
    'hierarchies',
    hierarchies.map(({ initial, final }) => [list(initial), list(final)]),
  );
}

/** The tables that explain a set's size, without the empty ones. */
export const estimateTables = (set: SetSelection): SelectionTable[] =>
  [hierarchyTable(set), joinTable(set), largestTable(set), objectTable(set)].filter(({ rows }) => rows.length > 0);

/** Where the set starts, and what changed it: a fallback, `--fit` or an exclusion. */
export function setNotes({ graph, integrity, fallback, fit, excluded }: SetSelection): string[] {
  const starts = graph.starts.map(({ object, rows }) => `${object} (${count(rows)})`).join(', ');
  return [
    starts && messages.getMessage('remark.starts', [starts]),
    fallback && messages.getMessage('remark.fallback', [fallback.from, integrity, fallback.cause.replace(/\.$/, '')]),
    fit && messages.getMessage(fit.complete ? 'remark.fitsWhole' : 'remark.fitsPart', [count(fit.startingRows)]),
    excluded && messages.getMessage('remark.excluded', [count(excluded.droppedRows), count(excluded.emptiedLookups)]),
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
