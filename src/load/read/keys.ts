/** Reads a key, which may have several parts, from a row's cells: from a column for each part, or from one `$$` column. */
import { NULL_CELL } from '../../csv/cells.ts';
import type { Row } from '../../core/row.ts';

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

const joinedName = (paths: string[]): string => `$$${paths.join('$')}`;

/** The paths that a column gives values for: its own, or the parts of a `$$` column. */
export function pathsIn(column: string): string[] {
  const [joined] = joinedColumns([column]);
  return joined ? joined.paths.map((path) => joined.prefix + path) : [column];
}

/** Whether a file with these columns can give a value for the path. */
export const hasColumn = (columns: string[], path: string): boolean => columns.flatMap(pathsIn).includes(path);

/** SFDMU joins the parts that have a value. */
export const join = (values: Array<string | null>): string =>
  values
    .map((value) => value?.trim())
    .filter(Boolean)
    .join(';');

/** Files leave an empty part out, leave it blank, or spell it as they do a null cell. */
const piecesOf = (cell: string | null | undefined): Array<string | null> =>
  cell?.split(';').map((piece) => (piece === NULL_CELL || !piece.trim() ? null : piece)) ?? [];

/** Fills in the parts of a `$$` cell that have no column of their own, where there is only one way to. */
export function splitJoined(row: Row, { column, prefix, paths }: JoinedColumn): void {
  const parts = paths.map((path) => prefix + path);
  const unknown = parts.filter((part) => row[part] === undefined);
  if (unknown.length === 0 || row[column] === undefined) return;
  const pieces = piecesOf(row[column]);
  const values =
    pieces.length === parts.length
      ? unknown.map((part) => pieces[parts.indexOf(part)] ?? null)
      : leftOver(
          pieces,
          parts.flatMap((part) => piecesOf(row[part])),
        );
  if (values?.length === 0 || values?.length === unknown.length)
    unknown.forEach((part, index) => (row[part] = values[index] ?? null));
}

/** The pieces that the known ones do not account for. Undefined if a known one is not among them. */
function leftOver(pieces: Array<string | null>, known: Array<string | null>): Array<string | null> | undefined {
  const rest = pieces.filter(Boolean);
  for (const piece of known.filter(Boolean)) {
    if (!rest.includes(piece)) return undefined;
    rest.splice(rest.indexOf(piece), 1);
  }
  return rest;
}

/** The key that the row's columns give, under `prefix` for a parent's. Undefined if it is empty or not all there. */
export function keyIn(row: Row, paths: string[], prefix = ''): Key | undefined {
  const values = paths.map((path) => row[prefix + path]);
  if (!values.every((value) => value !== undefined)) return joinedKey(row, paths, prefix);
  const joined = join(values);
  return joined ? { paths, values, joined } : undefined;
}

function joinedKey(row: Row, paths: string[], prefix: string): Key | undefined {
  const pieces = piecesOf(row[prefix + joinedName(paths)]);
  const values = pieces.length === paths.length ? pieces : undefined;
  const joined = values ? join(values) : pieces.filter(Boolean).join(';').trim();
  return joined ? { paths, values, joined } : undefined;
}

/** The key in the row's `$$` cell, where that disagrees with the parts' own columns, as after an edit by hand. */
export function staleKeyIn(row: Row, paths: string[], prefix = ''): Key | undefined {
  const key = joinedKey(row, paths, prefix);
  return key && key.joined !== keyIn(row, paths, prefix)?.joined ? key : undefined;
}

/** The columns from which `keyIn` reads this key back. */
export const columnsOf = ({ paths, values, joined }: Key): Row =>
  values ? Object.fromEntries(paths.map((path, index) => [path, values[index]!])) : { [joinedName(paths)]: joined };
