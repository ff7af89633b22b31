/**
 * A row's identity is how the id map knows it from one run to the next: its real Salesforce id, or else a hash of its
 * content. Users have these hashes stored, so any change here must still find the earlier ones.
 */
import { hash } from 'node:crypto';
import { join, relative } from 'node:path';
import { fullId } from '../../core/ids.ts';
import type { Row } from '../../core/row.ts';
import { fieldOf, sameName } from '../../schema/describe.ts';
import type { FileRow } from '../../transform/cellReader.ts';
import { API_NAME } from '../../transform/headers.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { inserts, isWritten, type Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';
import type { Stage } from '../store/stage.ts';
import { keyIn, pathsIn } from './keys.ts';
import { MASTER_RECORD_TYPE } from './recordTypes.ts';

/** The second and later of identical rows have this and their number after their identity: `…#2`. */
export const IDENTICAL_ROW_MARK = '#';

/** The identity that a row shares with the rows that are identical to it. */
export const sharedIdentity = (identity: string): string => identity.split(IDENTICAL_ROW_MARK)[0]!;

/**
 * `shiftDates` and `set` give a row other values from one import to the next. A row with no real id is known by its
 * cells, so it keeps the file's own in one more cell.
 */
const REPLACED_CELLS = '_replaced';

export function keepReplacedCells({ row, replaced }: FileRow): void {
  if (replaced) row[REPLACED_CELLS] = JSON.stringify(replaced);
}

/** The cells as they were before a transform such as `shiftDates` or `set` replaced them. */
function cellsInFile(row: Row): Row {
  const replaced = row[REPLACED_CELLS];
  return replaced ? { ...row, ...(JSON.parse(replaced) as Row) } : row;
}

type Cell = [column: string, value: string];

/** Identifies the rows that have no real id by their content, never by their position or by an id that was made up. */
export async function identifyByContent({ stage, plan, journal, org }: CheckContext, table: Table): Promise<void> {
  const { staged } = stage;
  const object = table.describe.name;
  const isInIdMap = journal.idMap.hasObject(object);
  // The first set's folder is the root, also while an org-to-org import reads its copy in `.subset/`.
  const folder = relative(plan.sets[0]!.folder, table.set.folder);
  const cellsOf = contentReader(table);
  const parentsOf = parentsReader(stage, table);
  const identityOf = (path: string, cells: Cell[]): string => digest([['', path], ...cells]);

  // Release 0.1.0 hashed the path of that copy, and it hashed the content too where the plan maps Id to another field.
  const formerFolders = [folder, join('.subset', `transfer-${(await org.identity()).id}`, folder)];
  const mapsId = [...(table.headers ?? [])].some(([name, written]) => name !== 'Id' && sameName(written, 'Id'));
  const formerIdentity = (cells: Cell[], parents: Cell[]): string | undefined =>
    [cells, underWrittenHeaders(table, cells)]
      .flatMap((own) => formerFolders.map((path) => identityOf(path, [...own, ...parents])))
      .find((identity) => journal.idMap.get(object, identity));

  let count = 0;
  for (const row of isInIdMap && mapsId ? staged.fromFile(table) : staged.withoutIdentity(table)) {
    const cells = cellsOf(cellsInFile(row.data));
    const parents = parentsOf(row);
    const current = row.identity ?? identityOf(folder, [...cells, ...parents]);
    const former = isInIdMap && !journal.idMap.get(object, current) ? formerIdentity(cells, parents) : undefined;
    staged.setIdentity(row.n, former ?? current);
    count++;
  }
  if (count === 0) return;
  // Rows that are identical in every cell are interchangeable, so numbering them is safe.
  staged.numberIdenticalRows(table, IDENTICAL_ROW_MARK);
  // A table that is not written reads no lookups, so its rows take their identity from the entry that inserts them.
  const inserter = stage.tables.find((other) => other.id < table.id && other.path === table.path && inserts(other));
  if (inserter && !isWritten(table)) staged.copyIdentities(inserter, table);
}

/** Release 0.1.0 read no label, no Data Loader header and no name in another namespace, and kept such headers as written. */
function underWrittenHeaders({ headers }: Table, cells: Cell[]): Cell[] {
  return cells.flatMap(([column, value]): Cell[] => {
    const written = headers?.get(column) ?? column;
    if (!API_NAME.test(written)) return [];
    return [[sameName(written, 'Id') ? column : written, value]];
  });
}

const holdsId = ({ describe }: Table, path: string): boolean =>
  /(^|\.)Id$/.test(path) || fieldOf(describe, path)?.type === 'reference';

/** Picks the cells that have a value and hold no id, trimmed as the org saves them. A column such as `My notes` is left out. */
function contentReader(table: Table): (row: Row) => Cell[] {
  const columns = table.columns.filter(
    (column) => API_NAME.test(column) && !pathsIn(column).some((path) => holdsId(table, path)),
  );
  return (row) => columns.flatMap((column): Cell[] => (row[column] ? [[column, row[column].trim()]] : []));
}

/** Names the parents that a row gives by id. One that it gives by key is among its cells already. */
function parentsReader(stage: Stage, table: Table): (row: StagedRow) => Cell[] {
  const namers = new Map(stage.tablesOf(table.set).map((parent) => [parent.id, parentNamer(parent)]));
  return ({ data, links }) => {
    const inFile = cellsInFile(data);
    return table.lookups.flatMap(({ field: { name } }): Cell[] => {
      if (inFile[name] !== data[name]) {
        // The link leads to the parent that `set` has given, and not to the file's.
        const id = inFile[name] && fullId(inFile[name]);
        return id ? [[name, id]] : [];
      }
      if (data[name] === MASTER_RECORD_TYPE) return [[name, MASTER_RECORD_TYPE]];
      if (!data[name] || !links[name]) return [];
      const parent = stage.staged.get(links[name].parent);
      return [[name, namers.get(parent.tableId)!(parent)]];
    });
  };
}

/** Names a parent by its real id, else by its key, which outlasts an edit of its other cells, else by its content. */
function parentNamer(table: Table): (row: StagedRow) => string {
  const keys = table.keys.map((paths) => paths.filter((path) => !holdsId(table, path)));
  const cellsOf = contentReader(table);
  return ({ identity, sourceId, data }) => {
    if (identity && identity === sourceId) return identity;
    const inFile = cellsInFile(data);
    return keys.map((paths) => keyIn(inFile, paths)?.joined).findLast(Boolean) ?? digest(cellsOf(inFile));
  };
}

function digest(cells: Cell[]): string {
  const sorted = cells.map(([column, value]) => [column.toLowerCase(), value]).sort();
  return hash('sha256', JSON.stringify(sorted), 'base64url').slice(0, 24);
}

/** A row that two entries of a set both load is one record: the later entry waits for it, and updates it. */
export function linkSameRecords(stage: Stage, table: Table): void {
  const earlier = stage.earlierLoadsOf(table).filter(({ set }) => set === table.set);
  if (earlier.length > 0 && isWritten(table)) stage.links.addSameRecords(table, earlier);
}
