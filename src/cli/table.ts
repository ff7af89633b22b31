import type { SfCommand } from '@salesforce/sf-plugins-core';
import { count } from '../core/format.ts';
import { printableLine } from './printable.ts';

type Row = Record<string, unknown>;

/** A column of numbers is right-aligned by itself. `numeric` says the same of figures that are already text. */
export type TableColumn = { key: string; name?: string; numeric?: boolean };
export type TableSpec = { data: Row[]; columns?: TableColumn[] };

const textOf = (cell: unknown): string =>
  typeof cell === 'number' ? count(cell) : typeof cell === 'string' ? printableLine(cell) : '';

/** `toDelete` becomes `To delete`. */
const headingOf = (key: string): string =>
  key.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`).replace(/^./, (first) => first.toUpperCase());

const widthOf = ({ key, name = headingOf(key) }: TableColumn, data: Row[]): number =>
  Math.max(name.length, ...data.map((row) => textOf(row[key]).length)) + 3;

/** The first columns, as many as fit with no cell broken, and one at least. */
export function leadingColumns(columns: TableColumn[], data: Row[], terminalWidth = Infinity): TableColumn[] {
  let width = 1;
  return columns.filter((column, index) => (width += widthOf(column, data)) <= terminalWidth || index === 0);
}

/** sf's table breaks names in the middle to fit a terminal, so a wide one first sheds its columns of zeros, then its padding. */
export function layOut(
  { data, columns = Object.keys(data[0] ?? {}).map((key) => ({ key })) }: TableSpec,
  terminalWidth = Infinity,
): Parameters<typeof SfCommand.prototype.table<Row>>[0] {
  const all = columns.map(({ key, name = headingOf(key), numeric }) => ({
    key,
    name,
    horizontalAlignment: numeric || typeof data[0]?.[key] === 'number' ? ('right' as const) : ('left' as const),
  }));
  const rows = data.map((row) => Object.fromEntries(all.map(({ key }) => [key, textOf(row[key])])));
  const fits = (shown: typeof all): boolean =>
    shown.reduce((width, column) => width + widthOf(column, data), 1) <= terminalWidth;
  const shown = fits(all) ? all : all.filter(({ key }) => data.some((row) => row[key] !== 0));
  return { data: rows, columns: shown, overflow: 'wrap', padding: fits(shown) ? 1 : 0 };
}
