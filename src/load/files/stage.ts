import { createReadStream, statSync } from 'node:fs';
import { win32 } from 'node:path';
import { fieldOf, sameName, type ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import type { Run } from '../run.ts';
import { idsOf } from '../store/stage.ts';
import { bundle } from '../../core/messages.ts';
import { fullId } from '../../core/ids.ts';
import type { Row } from '../../core/row.ts';
import type { Entry, ObjectSet } from '../../plan/plan.ts';
import { withoutMaskableFields } from '../../transform/mask/files.ts';
import { openSource } from '../../transform/source.ts';
import {
  ATTACHMENT,
  customFieldsOf,
  deletesFiles,
  filesToCopy,
  LINK,
  NOTE,
  VERSION,
  type FileKind,
} from '../../plan/files.ts';
import { checksumOf, checksumOfCells, locate } from './contents.ts';
import { itemsOf, record } from './items.ts';

const messages = bundle('files');

const MAX_BAD_CELLS = 5;

/** Reads a set's four CSV files into the stage, after the set's own rows. Their faults become problems. */
export async function stageItems(run: Run, set: ObjectSet): Promise<void> {
  const { stage, diagnostics } = run;
  const entries = set.entries.filter(filesToCopy);
  let missing = 0;
  // Links come first: they say which rows a document belongs to.
  for (const kind of [LINK, VERSION, ATTACHMENT, NOTE]) if (!(await stageKind(run, set, kind))) missing++;
  if (missing === 4) {
    const tokens = [entries[0]?.place, set.folder];
    if (entries.some(deletesFiles)) diagnostics.error(messages.createError('error.noFilesToRefill', tokens));
    else diagnostics.warn(messages.getMessage('warning.noFiles', tokens));
  }
  const unattached = itemsOf(set, `(entry IS NULL OR object = '${LINK.object}' AND document IS NULL)`);
  let strays = 0;
  for (const page of stage.db.pages<{ n: number }>(`SELECT n FROM ${unattached}`)) {
    for (const item of page) record(run, item, { action: 'none', outcome: 'skipped', done: true });
    strays += page.length;
  }
  if (strays > 0) diagnostics.warn(messages.getMessage('warning.unattached', [set.number, strays]));
}

/** Returns whether there is such a file. */
async function stageKind(run: Run, set: ObjectSet, kind: FileKind): Promise<boolean> {
  const { stage, org, diagnostics } = run;
  const describe = await org.catalog.describe(kind.object);
  if (!describe) {
    diagnostics.warn(messages.getMessage('warning.kindLacking', [kind.object]));
    return false;
  }
  for (const { files, place } of kind === VERSION ? set.entries.filter(filesToCopy) : []) {
    if (!fieldOf(describe, files?.externalId ?? kind.name))
      diagnostics.error(messages.createError('error.unknownFileKey', [place, files?.externalId]));
  }
  const source = await openSource(run, { set, file: kind.object, describe });
  if (!source) return false;
  // Under a copy of the set, so that the steps which load the set's own rows pass this table by.
  const table = stage.addTable({
    ...{ set: { ...set }, describe, rule: ruleOf(kind.object), operation: 'Insert', path: source.path },
    ...{ columns: [], keys: [], fields: [], lookups: [], holds: [] },
  });
  const leftOut = columnsToLeaveOut(run, set, describe, source.columns);
  let badCells = 0;
  for await (const page of source.pages()) {
    for (const { row, line } of page) {
      for (const column of leftOut) delete row[column];
      const id = kind === VERSION ? (row.ContentDocumentId ?? row.Id) : row.Id;
      // A link is staged under its document's id, by which the document then finds it.
      const data = { ...named(kind, row), Id: (kind === LINK ? row.ContentDocumentId : id) ?? null };
      const n = stage.addRow(table, data, { line, identity: (kind !== LINK && fullId(id ?? '')) || null });
      const entry = kind === VERSION ? attachDocument(run, set, n, id) : attach(run, set, n, row[kind.parent]);
      const files = entry?.files;
      const cell = kind.bytes && !row.ContentUrl ? (row[kind.bytes.field] ?? '') : undefined;
      const path = files && cell ? locate(set.folder, files.folder, cell) : undefined;
      if (files && cell !== undefined && !path && ++badCells <= MAX_BAD_CELLS) {
        diagnostics.error(
          messages.createError('error.noSuchContent', [source.path, line, cell.slice(0, 200), files.folder]),
        );
      }
      const size = path ? statSync(path).size : 0;
      const checksum = path ? await checksumOf(createReadStream(path)) : (checksumOfCells(kind, row) ?? '');
      stage.db.run(
        'INSERT INTO fileItems (n, setNumber, object, entry, checksum, size, path) VALUES (?, ?, ?, ?, ?, ?, ?)',
        ...[n, set.number, kind.object, entry ? set.entries.indexOf(entry) : null, checksum, size, path ?? null],
      );
      if (size <= (files?.maxFileSize ?? Infinity)) continue;
      record(run, { n }, { action: 'none', outcome: 'skipped', done: true });
      diagnostics.warn(messages.getMessage('warning.tooLargeToLoad', [entry?.place]));
    }
  }
  return true;
}

/** The columns for custom fields that are not loaded. Each is named in a warning. */
function columnsToLeaveOut(run: Run, set: ObjectSet, describe: ObjectDescribe, columns: string[]): string[] {
  const isKey = (column: string): boolean => set.entries.some(({ files }) => sameName(files?.externalId ?? '', column));
  const custom = columns.filter((column) => /^\w+__c$/i.test(column) && !isKey(column));
  const writable = customFieldsOf(describe).filter(({ name }) => custom.includes(name));
  const lacking = custom.filter((column) => !writable.some(({ name }) => name === column));
  const lookups = writable.filter(({ type }) => type === 'reference').map(({ name }) => name);
  for (const [warning, names] of Object.entries({ customFieldsLacking: lacking, customLookups: lookups })) {
    if (names.length > 0)
      run.diagnostics.warn(messages.getMessage(`warning.${warning}`, [describe.name, names.join(', ')]));
  }
  const loaded = withoutMaskableFields(run, describe, writable);
  return custom.filter((column) => !loaded.some(({ name }) => name === column));
}

/** The org would make up a missing name, and then a later run could not tell that it has the file. */
function named(kind: FileKind, row: Row): Row {
  const name = row[kind.name]?.trim() || win32.basename(row.PathOnClient ?? row[kind.bytes?.field ?? ''] ?? '') || null;
  const needsPath = kind === VERSION && !row.ContentUrl && !row.PathOnClient;
  return { ...row, [kind.name]: name, ...(needsPath && { PathOnClient: name }) };
}

/** Ties an item to its row, and returns the entry that asks for that row's files. */
function attach({ stage }: Run, set: ObjectSet, n: number, parentId: string | null | undefined): Entry | undefined {
  const tables = stage.tablesOf(set).filter(({ entry }) => entry && filesToCopy(entry));
  const sql = `SELECT n, tableId FROM rows INDEXED BY rowsBySourceId WHERE sourceId = ? AND tableId IN ${idsOf(tables)} ORDER BY filtered, n`;
  const parent = stage.db.get<{ n: number; tableId: number }>(sql, parentId ?? '');
  if (!parent) return undefined;
  stage.db.run('INSERT INTO fileParents VALUES (?, ?)', n, parent.n);
  return set.entries.find(({ place }) => place === stage.tableOf(parent).entry?.place);
}

/** A document belongs to the rows of all its links, and follows the entry of the first. */
function attachDocument(
  { stage: { db } }: Run,
  set: ObjectSet,
  n: number,
  id: string | null | undefined,
): Entry | undefined {
  const links = db.all<{ n: number; entry: number }>(
    `SELECT f.n, f.entry FROM rows r INDEXED BY rowsBySourceId CROSS JOIN fileItems f ON f.n = r.n
     WHERE r.sourceId = ? AND f.setNumber = ? AND f.object = ? AND f.entry IS NOT NULL AND f.document IS NULL ORDER BY f.n`,
    ...[id ?? '', set.number, LINK.object],
  );
  for (const link of links) {
    db.run('UPDATE fileItems SET document = ? WHERE n = ?', n, link.n);
    db.run('INSERT OR IGNORE INTO fileParents SELECT ?, parent FROM fileParents WHERE n = ?', n, link.n);
  }
  return links[0] && set.entries[links[0].entry];
}
