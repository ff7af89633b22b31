/** The one shape of table that the terminal and the HTML pages draw, and how it is fitted to a terminal. */
import type { SfCommand } from '@salesforce/sf-plugins-core';
import { count } from '../core/format.ts';
import { printableLine } from './printable.ts';

type TableRow = Record<string, unknown>;
type Column = { key: string; name: string };

export type TableSpec = {
  title?: string;
  data: TableRow[];
  /** By default, each key that has a value in some row, and `toDelete` has the heading `To delete`. */
  columns?: Column[];
  /** The keys of figures that are text already, such as `12 KB`. They are right-aligned, as numbers are. */
  figures?: string[];
  /** Whether the last row is the sum of the others. */
  totalled?: boolean;
};

export const headingOf = (key: string): string =>
  key.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`).replace(/^./, (first) => first.toUpperCase());

export function columnsOf({ data, columns, figures = [] }: Omit<TableSpec, 'title'>) {
  const keysInUse = new Set(data.flatMap((row) => Object.keys(row).filter((key) => row[key] !== undefined)));
  return (columns ?? [...keysInUse].map((key) => ({ key, name: headingOf(key) }))).map(({ key, name }) => {
    const isFigure = figures.includes(key) || typeof data[0]?.[key] === 'number';
    return { key, name, horizontalAlignment: isFigure ? ('right' as const) : ('left' as const) };
  });
}

function textOf(cell: unknown): string {
  if (typeof cell === 'number') return count(cell);
  return typeof cell === 'string' ? printableLine(cell) : '';
}

/** With a space on each side of a cell, and the borders. */
function tableWidth(columns: Column[], data: TableRow[]): number {
  const widths = columns.map(({ key, name }) => Math.max(name.length, ...data.map((row) => textOf(row[key]).length)));
  return widths.reduce((width, text) => width + text + 3, 1);
}

/** The first columns, as many as fit with no cell broken, and one at least. */
export function leadingColumns(columns: Column[], data: TableRow[], terminalWidth = Infinity): Column[] {
  const firstHidden = columns.findIndex((_, index) => tableWidth(columns.slice(0, index + 1), data) > terminalWidth);
  return firstHidden < 0 ? columns : columns.slice(0, Math.max(1, firstHidden));
}

/** sf's table breaks names in the middle to fit a terminal, so a wide one first drops its columns of zeros, then its padding. */
export function layOut(table: TableSpec, terminalWidth = Infinity): Parameters<SfCommand<unknown>['table']>[0] {
  const { data } = table;
  const all = columnsOf(table);
  const rows = data.map((row) => Object.fromEntries(all.map(({ key }) => [key, textOf(row[key])])));
  const fits = (shown: Column[]): boolean => tableWidth(shown, data) <= terminalWidth;
  const shown = fits(all) ? all : all.filter(({ key }) => data.some((row) => row[key] !== 0));
  return { data: rows, columns: shown, overflow: 'wrap', padding: fits(shown) ? 1 : 0 };
}
