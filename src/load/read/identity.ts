import { hash } from 'node:crypto';
import { join, relative } from 'node:path';
import { fieldOf, sameName } from '../../schema/describe.ts';
import type { Row } from '../../core/row.ts';
import { API_NAME } from '../../transform/headers.ts';
import type { Run } from '../run.ts';
import { idsOf, type StagedRow } from '../store/stage.ts';
import { inserts, isWritten, type Table } from '../model/table.ts';
import { keyIn, pathsIn } from './keys.ts';
import { MASTER_RECORD_TYPE } from './recordTypes.ts';

/** Follows the identity of the second and later of rows that are alike. */
export const ALIKE_MARK = '#';

/** The identity that a row shares with the rows that are alike. */
export const contentOf = (identity: string): string => identity.split(ALIKE_MARK)[0]!;

/** Names the rows that have no real id by their content, never by their position or by an id that was made up. */
export async function identifyByContent(run: Run, table: Table): Promise<void> {
  const { stage, plan, journal } = run;
  const object = table.describe.name;
  const mayBeKnown = journal.idMap.hasObject(object);
  // Release 0.1.0 knew a row by its content too if the plan maps its Id to another field.
  const mapsId = [...(table.headers ?? [])].some(([name, written]) => name !== 'Id' && sameName(written, 'Id'));
  const nameless = mayBeKnown && mapsId ? 'r.line > 0' : 'r.identity IS NULL AND r.line > 0';
  if (stage.count(table, nameless) === 0) return;
  // The first set's folder is the root, also while an org-to-org import reads its copy in `.subset/`.
  const folder = relative(plan.sets[0]?.folder ?? plan.dir, table.set.folder);
  const formerFolders = [folder, join('.subset', `transfer-${(await run.org.identity()).id}`, folder)];
  const cells = contentColumns(table);
  const names = new Map(stage.tablesOf(table.set).map((parent) => [parent.id, parentNamer(parent)]));
  stage.each(table, nameless, ({ n, identity, data, links }) => {
    // A parent that is named by its key is among the cells already.
    const parents = Object.entries(links).flatMap(([field, link]) => {
      const parent = link && data[field] && stage.row(link.parent);
      return parent ? [[field, names.get(parent.tableId)!(parent)]] : [];
    });
    if (data.RecordTypeId === MASTER_RECORD_TYPE && table.lookups.some(({ field }) => field.name === 'RecordTypeId'))
      parents.push(['RecordTypeId', MASTER_RECORD_TYPE]);
    const content = cells(data);
    const current = identity ?? digest([['', folder], ...content, ...parents]);
    // A row that the id map knows under the identity that release 0.1.0 gave it keeps that identity.
    const former =
      mayBeKnown && !journal.idMap.get(object, current)
        ? formerFolders
            .flatMap((path) =>
              [content, asFirstReleaseRead(table, content)].map((own) => digest([['', path], ...own, ...parents])),
            )
            .find((candidate) => journal.idMap.get(object, candidate))
        : undefined;
    stage.db.run('UPDATE rows SET identity = ? WHERE n = ?', former ?? current, n);
  });
  // Rows that are alike in every cell are interchangeable, so numbering them is safe.
  stage.db.run(
    `UPDATE rows SET identity = identity || '${ALIKE_MARK}' || alike.position
     FROM (SELECT n, row_number() OVER (PARTITION BY identity ORDER BY n) AS position FROM rows WHERE tableId = ?) alike
     WHERE alike.n = rows.n AND alike.position > 1`,
    table.id,
  );
  // Without its lookups, a row that an earlier set loads from the same file would go by another name here.
  const loader = stage.tables.find((other) => other.id < table.id && other.path === table.path && inserts(other));
  if (!loader || isWritten(table)) return;
  stage.db.run(
    `WITH loaded AS MATERIALIZED (SELECT line, identity FROM rows WHERE tableId = ?)
     UPDATE rows SET identity = loaded.identity FROM loaded WHERE rows.tableId = ? AND rows.line = loaded.line`,
    loader.id,
    table.id,
  );
}

/** Release 0.1.0 read no label, no Data Loader header and no name in another namespace, and kept such headers as written. */
function asFirstReleaseRead({ headers }: Table, content: unknown[][]): unknown[][] {
  return content.flatMap(([column, value]) => {
    const written = headers?.get(String(column)) ?? String(column);
    if (sameName(written, 'Id')) return [[column, value]];
    return API_NAME.test(written) ? [[written, value]] : [];
  });
}

const holdsId = ({ describe }: Table, path: string): boolean =>
  /(^|\.)Id$/.test(path) || fieldOf(describe, path)?.type === 'reference';

/** Picks the cells of a row that have a value and hold no id, trimmed as the org saves them. A column of remarks is none. */
function contentColumns(table: Table): (row: Row) => unknown[][] {
  const columns = table.columns.filter(
    (column) => API_NAME.test(column) && !pathsIn(column).some((path) => holdsId(table, path)),
  );
  return (row) => columns.flatMap((column) => (row[column] ? [[column, row[column].trim()]] : []));
}

/** Names a parent by its real id, else by its key, which outlasts an edit of its other cells, else by its content. */
function parentNamer(table: Table): (row: StagedRow) => string {
  const keys = table.keys.map((paths) => paths.filter((path) => !holdsId(table, path)));
  const cells = contentColumns(table);
  return ({ identity, sourceId, data }) =>
    identity && identity === sourceId
      ? identity
      : (keys.map((paths) => keyIn(data, paths)?.joined).findLast(Boolean) ?? digest(cells(data)));
}

const digest = (cells: unknown[][]): string =>
  hash(
    'sha256',
    JSON.stringify(cells.map(([column, value]) => [String(column).toLowerCase(), value]).sort()),
    'base64url',
  ).slice(0, 24);

/** A row that two entries of a set both load is one row: the later entry waits for it, and updates it. */
export function linkTwins({ stage }: Run, table: Table): void {
  const earlier = stage
    .tablesOf(table.set)
    .filter((other) => other.id < table.id && other.describe === table.describe && isWritten(other));
  if (earlier.length === 0 || !isWritten(table)) return;
  stage.links.addSameRecords(table, earlier);
}
