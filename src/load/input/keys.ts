import type { Row } from '../../org/values.ts';

/** A row's value for a key. `values` is absent when a file gives only the joined text and that cannot be split. */
export type Key = { paths: string[]; values?: Array<string | null>; joined: string };

/** SFDMU's column for a composite key: `$$Name$Type`, or `Account.$$Name$Type` for a parent's. */
export type JoinedColumn = { column: string; prefix: string; paths: string[] };

export function joinedColumns(columns: string[]): JoinedColumn[] {
  return columns.flatMap((column) => {
    const [prefix = '', paths] = column.split('$$');
    return paths ? [{ column, prefix, paths: paths.split('$') }] : [];
  });
}

/** SFDMU joins the parts that have a value. */
export const join = (values: Array<string | null>): string =>
  values
    .map((value) => value?.trim())
    .filter(Boolean)
    .join(';');

/** Fills in the parts of a `$$` cell that have no column of their own, where there is only one way to. */
export function splitJoined(row: Row, { column, prefix, paths }: JoinedColumn): void {
  const columns = paths.map((path) => prefix + path);
  const unknown = columns.filter((name) => row[name] === undefined);
  if (unknown.length === 0 || row[column] === undefined) return;
  let pieces = row[column]?.split(';') ?? [];
  if (pieces.length === columns.length) {
    pieces = pieces.filter((_, index) => unknown.includes(columns[index]!));
  } else {
    pieces = pieces.filter(Boolean);
    for (const known of columns.flatMap((name) => row[name]?.split(';') ?? [])) {
      if (!pieces.includes(known)) return;
      pieces.splice(pieces.indexOf(known), 1);
    }
    if (pieces.length > 0 && pieces.length !== unknown.length) return;
  }
  unknown.forEach((name, index) => (row[name] = pieces[index] || null));
}

/** The key that the row's columns give, under `prefix` for a parent's. Undefined if it is empty or not all there. */
export function keyIn(row: Row, paths: string[], prefix = ''): Key | undefined {
  const values = paths.map((path) => row[prefix + path]);
  const complete = values.every((value) => value !== undefined);
  const joined = join(complete ? values : (row[`${prefix}$$${paths.join('$')}`]?.split(';') ?? []));
  return joined ? { paths, values: complete ? values : undefined, joined } : undefined;
}

/** The columns from which `keyIn` reads this key back. */
export const columnsOf = ({ paths, values, joined }: Key): Row =>
  values
    ? Object.fromEntries(paths.map((path, index) => [path, values[index]!]))
    : { [`$$${paths.join('$')}`]: joined };

/** Whether a file with these columns can give a value for the path. */
export const hasColumn = (columns: string[], path: string): boolean =>
  columns.includes(path) ||
  joinedColumns(columns).some(({ prefix, paths }) => paths.some((part) => prefix + part === path));
