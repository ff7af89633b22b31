import type { SfCommand } from '@salesforce/sf-plugins-core';
import { count } from '../core/format.ts';
import { printableLine } from './printable.ts';

type TableRow = Record<string, unknown>;

/** A column of numbers is right-aligned by itself. `numeric` says the same of figures that are already text. */
export type TableColumn = { key: string; name?: string; numeric?: boolean };
export type TableSpec = { data: TableRow[]; columns?: TableColumn[] };

function textOf(cell: unknown): string {
  if (typeof cell === 'number') return count(cell);
  return typeof cell === 'string' ? printableLine(cell) : '';
}

/** `toDelete` becomes `To delete`. */
const headingOf = (key: string): string =>
  key.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`).replace(/^./, (first) => first.toUpperCase());

/** With a space on each side of a cell, and the borders. */
function tableWidth(columns: TableColumn[], data: TableRow[]): number {
  const textWidths = columns.map(({ key, name = headingOf(key) }) =>
    Math.max(name.length, ...data.map((row) => textOf(row[key]).length)),
  );
  return textWidths.reduce((width, text) => width + text + 3, 1);
}

/** The first columns, as many as fit with no cell broken, and one at least. */
export function leadingColumns(columns: TableColumn[], data: TableRow[], terminalWidth = Infinity): TableColumn[] {
  const firstHidden = columns.findIndex((_, index) => tableWidth(columns.slice(0, index + 1), data) > terminalWidth);
  return firstHidden < 0 ? columns : columns.slice(0, Math.max(1, firstHidden));
}

/** sf's table breaks names in the middle to fit a terminal, so a wide one first drops its columns of zeros, then its padding. */
export function layOut(
  { data, columns = Object.keys(data[0] ?? {}).map((key) => ({ key })) }: TableSpec,
  terminalWidth = Infinity,
): Parameters<typeof SfCommand.prototype.table<TableRow>>[0] {
  const all = columns.map(({ key, name = headingOf(key), numeric }) => ({
    key,
    name,
    horizontalAlignment: numeric || typeof data[0]?.[key] === 'number' ? ('right' as const) : ('left' as const),
  }));
  const rows = data.map((row) => Object.fromEntries(all.map(({ key }) => [key, textOf(row[key])])));
  const fits = (shown: typeof all): boolean => tableWidth(shown, data) <= terminalWidth;
  const shown = fits(all) ? all : all.filter(({ key }) => data.some((row) => row[key] !== 0));
  return { data: rows, columns: shown, overflow: 'wrap', padding: fits(shown) ? 1 : 0 };
}
