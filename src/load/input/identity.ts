import { hash } from 'node:crypto';
import { relative } from 'node:path';
import type { Run } from '../run.ts';
import { idsOf, TWIN, type StagedRow } from '../stage.ts';
import { isWritten, type Table } from '../table.ts';
import { keyIn } from './keys.ts';

/** Names the rows that have no real id by their content, never by their position or by an id that was made up. */
export function identifyByContent({ stage, plan }: Run, table: Table): void {
  if (stage.count(table, 'r.identity IS NULL AND r.line > 0') === 0) return;
  const folder = relative(plan.dir, table.set.folder);
  const lookups = table.describe.fields.filter(({ type }) => type === 'reference').map(({ name }) => name);
  const isContent = ([column, value]: [string, string | null]): boolean =>
    value !== null && column !== 'Id' && !column.endsWith('.Id') && !lookups.includes(column);
  const parentName = (n: number): string | undefined => {
    const parent = stage.row(n);
    if (parent.identity && parent.identity === parent.sourceId) return parent.identity;
    return (
      keyIn(parent.data, stage.tableOf(parent).keys.at(-1) ?? [])?.joined ??
      digest(Object.entries(parent.data).filter(isContent))
    );
  };
  const contentOf = ({ data, links }: StagedRow): string =>
    digest([
      ['', folder],
      ...Object.entries(data).filter(isContent),
      ...lookups.flatMap((name) => (data[name] && links[name] ? [[name, parentName(links[name].parent)]] : [])),
    ]);
  stage.each(table, 'r.identity IS NULL AND r.line > 0', (row) => {
    stage.db.run('UPDATE rows SET identity = ? WHERE n = ?', contentOf(row), row.n);
  });
  // Rows that are alike in every cell are interchangeable, so numbering them is safe.
  stage.db.run(
    `UPDATE rows SET identity = identity || '#' || alike.position
     FROM (SELECT n, row_number() OVER (PARTITION BY identity ORDER BY n) AS position FROM rows WHERE tableId = ?) alike
     WHERE alike.n = rows.n AND alike.position > 1`,
    table.id,
  );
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
  stage.db.run(
    `INSERT OR IGNORE INTO links (child, field, parent)
     SELECT r.n, ?, p.n FROM rows r JOIN (SELECT min(n) AS n, identity FROM rows
       WHERE tableId IN ${idsOf(earlier)} AND NOT filtered GROUP BY identity) p ON p.identity = r.identity
     WHERE r.tableId = ?`,
    TWIN,
    table.id,
  );
}
