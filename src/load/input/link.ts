import type { ObjectDescribe } from '../../graph/describe.ts';
import { bundle } from '../../messages.ts';
import { fullId, type Row } from '../../org/values.ts';
import type { Run } from '../run.ts';
import { idsOf, type StagedRow } from '../stage.ts';
import { isWritten, type Lookup, type Table } from '../table.ts';
import type { FileKeys } from './fileKeys.ts';
import { outsideTable, realId } from './files.ts';
import { columnsOf, keyIn, type Key } from './keys.ts';

const messages = bundle('load');

/** What a lookup's name implies about its parent, where the file does not say. */
const impliedKey = (child: Table, parent: string, { field }: Lookup): Row =>
  parent === 'RecordType'
    ? { SobjectType: child.describe.name }
    : parent === 'Group' && field.name === 'OwnerId'
      ? { Type: 'Queue' }
      : {};

/**
 * Points each of the table's links at a staged row: the one with that id, else the one with that key, else a new row
 * that stands for the parent and holds what the child knows of it.
 */
export async function linkRows(run: Run, table: Table, fileKeys: FileKeys): Promise<void> {
  const { stage } = run;
  for (const lookup of table.lookups) {
    const inFiles = stage.tablesOf(table.set).filter(({ describe }) => lookup.parents.includes(describe.name));
    const ofLookup = 'field = ?1 AND child IN (SELECT n FROM rows WHERE tableId = ?2)';
    stage.db.run(
      `UPDATE links SET parent = (SELECT n FROM rows p
         WHERE p.sourceId = links.sourceId AND +p.tableId IN ${idsOf(inFiles)} ORDER BY p.filtered, p.n LIMIT 1)
       WHERE ${ofLookup} AND sourceId IS NOT NULL`,
      lookup.field.name,
      table.id,
    );
    const unlinked = 'EXISTS (SELECT 1 FROM links WHERE child = r.n AND field = ? AND parent IS NULL)';
    for (const page of stage.pages(table, unlinked, lookup.field.name)) {
      const objects = await parentObjects(run, lookup, inFiles, page);
      stage.db.transaction(() =>
        page.forEach((row, index) => {
          const key = parentKey(table, lookup, row, objects[index]?.name ?? '');
          const parent =
            (key && findInFiles(run, fileKeys, lookup, inFiles, row, key)) ??
            standIn(
              run,
              outsideTable(run, table.set, objects[index] ?? table.describe),
              row.data[lookup.field.name],
              objects[index] && key,
            );
          stage.db.run('UPDATE links SET parent = ? WHERE child = ? AND field = ?', parent, row.n, lookup.field.name);
        }),
      );
    }
  }
}

const namedType = ({ field }: Lookup, { data }: StagedRow): string | null | undefined =>
  data[`${field.relationshipName}._type`];

/** The object that each row's parent belongs to, as far as its id or the file tells. */
async function parentObjects(
  { org }: Run,
  lookup: Lookup,
  inFiles: Table[],
  rows: StagedRow[],
): Promise<Array<ObjectDescribe | undefined>> {
  const { parents, field } = lookup;
  const hasIds = parents.length > 1 && rows.some(({ data }) => fullId(data[field.name] ?? ''));
  const objects = hasIds ? (await org.catalog.objects()).filter(({ name }) => parents.includes(name)) : [];
  const usual = parents.includes('User') ? 'User' : (inFiles[0]?.describe.name ?? parents[0]!);
  return Promise.all(
    rows.map((row) => {
      const byPrefix = objects.find(({ keyPrefix }) => keyPrefix && row.data[field.name]?.startsWith(keyPrefix));
      return org.catalog.describe(namedType(lookup, row) ?? byPrefix?.name ?? usual);
    }),
  );
}

function parentKey(table: Table, lookup: Lookup, row: StagedRow, parent: string): Key | undefined {
  const key = keyIn(row.data, lookup.paths, `${lookup.field.relationshipName}.`);
  if (!key?.values) return key;
  // A polymorphic lookup's columns are those of all its parents' keys, so an empty one says nothing.
  const given = Object.entries(columnsOf(key)).filter(([, value]) => value !== null || !namedType(lookup, row));
  const columns = { ...impliedKey(table, parent, lookup), ...Object.fromEntries(given) };
  return keyIn(columns, [...new Set([...given.map(([path]) => path), ...Object.keys(columns)])]);
}

function findInFiles(
  run: Run,
  fileKeys: FileKeys,
  lookup: Lookup,
  inFiles: Table[],
  row: StagedRow,
  key: Key,
): number | undefined {
  // A real id that no file holds is another row than any that has a real id of its own, whatever its name.
  const hasRealId = fullId(row.data[lookup.field.name] ?? '');
  const type = namedType(lookup, row);
  for (const table of inFiles.filter(({ describe }) => !type || describe.name === type)) {
    // Columns beyond the parent's own key only describe it.
    const planned = key.values && table.keys.at(-1);
    const found = fileKeys.find(table, (table.entry && planned && keyIn(columnsOf(key), planned)) || key);
    const [first] = found;
    if (first === undefined || (hasRealId && run.stage.row(first).identity)) continue;
    if (found.length === 1) return first;
    if (!isWritten(table)) return undefined;
    const lines = run.stage.rows(found).map(({ line }) => line);
    const tokens = [run.stage.tableOf(row).path, lookup.field.name, key.joined, table.path, lines.join(', ')];
    run.findings.problem(messages.createError('error.ambiguousParentInFile', tokens));
    return first;
  }
  return undefined;
}

function standIn({ stage }: Run, table: Table, id: string | null | undefined, key: Key | undefined): number {
  const list = `${table.id} stand-ins`;
  const data = { ...(key && columnsOf(key)), Id: id ?? null };
  const name = JSON.stringify(data);
  const known = stage.db.get<{ n: number }>('SELECT n FROM fileKeys WHERE list = ? AND folded = ?', list, name);
  if (known) return known.n;
  if (key && !table.keys.some((paths) => paths.join() === key.paths.join())) table.keys.push(key.paths);
  const n = stage.addRow(table, { ...data, ...table.rule.infer?.(data) }, { identity: realId(table.describe, id) });
  stage.db.run('INSERT INTO fileKeys VALUES (?, ?, ?, NULL)', list, name, n);
  return n;
}
