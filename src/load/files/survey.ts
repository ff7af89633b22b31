import pMap from 'p-map';
import { fieldOf } from '../../schema/describe.ts';
import type { Run } from '../run.ts';
import { readBlob } from '../../org/blobs.ts';
import { allOf, quote } from '../../org/soql.ts';
import type { Row } from '../../core/row.ts';
import type { Entry } from '../../plan/plan.ts';
import {
  ATTACHMENT,
  customFieldsOf,
  kindNamed,
  LINK,
  NOTE,
  OVER_REST,
  VERSION,
  type FileKind,
} from '../../plan/files.ts';
import { checksumOf, checksumOfCells } from './contents.ts';

/** A file in the target. A document's `id` is its ContentDocument's, and its `data` are its latest version's. */
export type Found = { id: string; name: string | null; checksum: string | null; data: Row };

export const TRANSFERS_AT_ONCE = 5;

const LATEST = 'IsLatest = true';

/** The ids that `sql` selects as `n, id`, as SOQL literals. */
export const literalsOf = ({ stage }: Run, sql: string): Iterable<string> =>
  stage.db.pages<{ n: number; id: string }>(sql).flatMap((page) => page.map(({ id }) => quote(id)));

/**
 * Reads what the target has on the `parents`, and the `documents` wherever they are linked. Both are SOQL literals.
 * What an earlier survey found is forgotten.
 */
export async function survey(
  run: Run,
  entries: Entry[],
  parents: () => Iterable<string>,
  documents: Iterable<string> = [],
): Promise<void> {
  const { org, stage } = run;
  const { db } = stage;
  db.exec('DELETE FROM foundFiles; DELETE FROM foundOn; DELETE FROM foundWhere');
  const read = async (
    kind: FileKind,
    ids: Iterable<string>,
    where: string | undefined,
    onRow: (row: Row) => void,
  ): Promise<void> => {
    const describe = await org.catalog.describe(kind.object);
    if (!describe) return;
    const keys = kind === VERSION ? entries.flatMap(({ files }) => files?.externalId ?? []) : [];
    const custom = customFieldsOf(describe).map(({ name }) => name);
    const fields = ['Id', ...kind.columns, ...custom, ...keys, kind.bytes?.size ?? '', 'Checksum']
      .flatMap((name) => fieldOf(describe, name) ?? [])
      .flatMap(({ name, type }) => (type === 'base64' ? [] : name));
    const query = { object: kind.object, fields: [...new Set(fields)], where, api: OVER_REST };
    await org.read.eachIn(query, kind.parent, ids, (rows) => db.transaction(() => rows.forEach(onRow)));
  };
  const keep = (kind: FileKind) => (row: Row) => {
    const id = (kind === VERSION ? row.ContentDocumentId : row.Id) ?? '';
    const checksum = checksumOfCells(kind, row) ?? row.Checksum ?? null;
    const values = [
      kind.object,
      id,
      row[kind.name] ?? null,
      checksum,
      Number(row[kind.bytes?.size ?? ''] ?? 0),
      JSON.stringify(row),
    ];
    db.run(
      'INSERT OR REPLACE INTO foundFiles (object, id, name, checksum, size, data) VALUES (?, ?, ?, ?, ?, ?)',
      ...values,
    );
    for (const on of kind === VERSION ? [] : [id, row.ContentDocumentId]) {
      if (on) db.run('INSERT OR IGNORE INTO foundOn VALUES (?, ?)', row[kind.parent] ?? '', on);
    }
  };
  await Promise.all([LINK, ATTACHMENT, NOTE].map((kind) => read(kind, parents(), undefined, keep(kind))));

  const linked = `SELECT min(n) AS n, name AS id FROM foundFiles WHERE object = '${LINK.object}' GROUP BY name`;
  const conditions = new Set(entries.flatMap(({ files }) => files?.targetWhere ?? []));
  await Promise.all([
    read(VERSION, literalsOf(run, linked), LATEST, keep(VERSION)),
    read(VERSION, documents, LATEST, keep(VERSION)),
    ...[...conditions].map((condition) =>
      read(VERSION, literalsOf(run, linked), allOf(LATEST, condition), (row) =>
        db.run('INSERT OR IGNORE INTO foundWhere VALUES (?, ?)', condition, row.ContentDocumentId ?? ''),
      ),
    ),
  ]);
}

/** The org gives no checksum for an attachment. Its bytes are fetched only if a file of that size `isSought`. */
export async function fillChecksums(
  { org, stage: { db } }: Run,
  isSought: (object: string, size: number) => boolean,
): Promise<void> {
  type Unsummed = { n: number; object: string; size: number; data: string };
  const sql = 'SELECT * FROM foundFiles WHERE checksum IS NULL';
  const fill = async ({ n, object, data }: Unsummed): Promise<void> => {
    const id = (JSON.parse(data) as Row).Id ?? '';
    const known = db.get<{ checksum: string }>('SELECT checksum FROM fileChecksums WHERE id = ?', id)?.checksum;
    const checksum =
      known ?? (await readBlob(org, { object, field: kindNamed(object).bytes?.field ?? '' }, id, checksumOf));
    db.run('INSERT OR IGNORE INTO fileChecksums VALUES (?, ?)', id, checksum);
    db.run('UPDATE foundFiles SET checksum = ? WHERE n = ?', checksum, n);
  };
  await pMap(
    db.pages<Unsummed>(sql).flatMap((page) => page.filter(({ object, size }) => isSought(object, size))),
    fill,
    { concurrency: TRANSFERS_AT_ONCE },
  );
}

const revive = (stored: Omit<Found, 'data'> & { data: string }): Found => ({
  ...stored,
  data: JSON.parse(stored.data) as Row,
});

export function foundById({ stage }: Run, id: string | null | undefined): Found | undefined {
  return stage.db.all<Parameters<typeof revive>[0]>('SELECT * FROM foundFiles WHERE id = ?', id ?? '').map(revive)[0];
}

/** Oldest first. With `like`, only those with that name and content. */
export function foundOn(
  { stage }: Run,
  { object }: FileKind,
  parent: string,
  like?: Pick<Found, 'name' | 'checksum'>,
): Found[] {
  const sql = `SELECT f.* FROM foundOn o JOIN foundFiles f ON f.id = o.id WHERE o.parent = ? AND f.object = ?
    ${like ? 'AND f.name IS ? AND f.checksum = ?' : ''} ORDER BY f.id`;
  return stage.db
    .all<Parameters<typeof revive>[0]>(sql, parent, object, ...(like ? [like.name, like.checksum] : []))
    .map(revive);
}

/** Whether the entry's `targetWhere` lets the add-on touch a document. */
export const meetsWhere = ({ stage }: Run, { files }: Entry, id: string): boolean =>
  !files?.targetWhere ||
  stage.db.get('SELECT 1 FROM foundWhere WHERE condition = ? AND id = ?', files.targetWhere, id) !== undefined;
