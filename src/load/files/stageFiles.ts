import { createReadStream, statSync } from 'node:fs';
import { win32 } from 'node:path';
import { fullId } from '../../core/ids.ts';
import { bundle } from '../../core/messages.ts';
import type { Row } from '../../core/row.ts';
import {
  ATTACHMENT,
  deletesFiles,
  DOCUMENT,
  filesToCopy,
  LINK,
  NOTE,
  VERSION,
  type FileKind,
} from '../../plan/files.ts';
import type { Entry, ObjectSet } from '../../plan/plan.ts';
import { customFieldsOf, fieldOf, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { withoutMaskableFields } from '../../transform/mask/files.ts';
import { openInputFile, type InputFile } from '../../transform/inputFile.ts';
import { newTable } from '../model/table.ts';
import type { Stage } from '../store/stage.ts';
import type { CheckContext } from '../target/context.ts';
import type { FileContent, FileParent } from '../store/rows/fileRows.ts';
import { checksumOf, checksumOfCells, locate } from './contents.ts';
import { DOCUMENT_ID, documentTableOf, fileTableOf, type FileTable } from './fileTables.ts';

const messages = bundle('files');

const MAX_BAD_PATHS = 5;

/** Reads a set's four CSV files of `core:ExportFiles` into the stage, after the set's own rows. */
export async function stageFileRows(context: CheckContext, set: ObjectSet): Promise<void> {
  const { stage, org, diagnostics } = context;
  const documents = await org.catalog.describe(DOCUMENT.object);
  if (documents) addTable(context, set, DOCUMENT, documents);
  const sources: InputFile[] = [];
  let unattached = 0;
  // Links come first, because they say which rows a document belongs to.
  for (const kind of [LINK, VERSION, ATTACHMENT, NOTE]) {
    const lacksDocuments = !documents && (kind === LINK || kind === VERSION);
    const describe = lacksDocuments ? undefined : await org.catalog.describe(kind.object);
    if (!describe) diagnostics.warn(messages.getMessage('warning.kindLacking', [kind.object]));
    const source = describe && (await openInputFile(context, { set, file: kind.object, describe }));
    if (!source) continue;
    sources.push(source);
    const reading = { context, table: addTable(context, set, kind, describe, source), badPaths: 0 };
    for await (const page of source.pages()) {
      for (const { row, line } of page) {
        if (!(await addRow(reading, row, line))) unattached++;
      }
    }
  }

  const entries = set.entries.filter(filesToCopy);
  const tokens = [entries[0]!.place, set.folder];
  if (sources.length === 0 && entries.some(deletesFiles)) {
    diagnostics.error(messages.createError('error.noFilesToRefill', tokens));
  } else if (sources.length === 0) {
    diagnostics.warn(messages.getMessage('warning.noFiles', tokens));
  }
  const [links, versions] = [LINK, VERSION].map((kind) => fileTableOf(stage, set, kind));
  for (const link of links ? stage.staged.unfiltered(links) : []) {
    if (!versions || !stage.files.versionOf(link.links[DOCUMENT_ID]!.parent, versions)) unattached++;
  }
  if (unattached > 0) diagnostics.warn(messages.getMessage('warning.unattached', [set.number, unattached]));
}

function addTable(
  context: CheckContext,
  set: ObjectSet,
  kind: FileKind,
  describe: ObjectDescribe,
  source?: InputFile,
): FileTable {
  return context.stage.addTable({
    ...newTable({ set, describe, operation: source ? 'Upsert' : 'Readonly' }, source),
    fileKind: kind,
    rule: {},
    // Bulk refuses some of these objects, and bytes travel one file to a request.
    api: { writeApi: 'rest', restBatchSize: kind.bytes ? 1 : context.plan.api.restBatchSize },
    fields: source ? fieldsToWrite(context, set, kind, describe, source.columns) : [],
  }) as FileTable;
}

/** The kind's own fields, the key that the plan names, and the custom fields that the CSV file has. */
function fieldsToWrite(
  context: CheckContext,
  set: ObjectSet,
  kind: FileKind,
  describe: ObjectDescribe,
  columns: string[],
): FieldDescribe[] {
  const { diagnostics } = context;
  const names = [...kind.columns];
  if (kind === VERSION) {
    names.push('FirstPublishLocationId');
    for (const { files, place } of set.entries.filter(filesToCopy)) {
      const key = fieldOf(describe, files?.externalId ?? kind.name);
      if (key) names.push(key.name);
      else diagnostics.error(messages.createError('error.unknownFileKey', [place, files?.externalId]));
    }
  }
  const customColumns = columns.filter((column) => /^\w+__c$/i.test(column) && !names.includes(column));
  const custom = customFieldsOf(describe).filter(({ name }) => customColumns.includes(name));
  const lacking = customColumns.filter((column) => !custom.some(({ name }) => name === column));
  if (lacking.length > 0) {
    diagnostics.warn(messages.getMessage('warning.customFieldsLacking', [describe.name, lacking.join(', ')]));
  }
  const own = describe.fields.filter(
    ({ name, type, createable }) => names.includes(name) && createable && type !== 'base64',
  );
  return [...own, ...withoutMaskableFields(context, describe, custom)];
}

/** One CSV file that is being staged. `badPaths` counts its rows whose content was not found. */
type FileReading = { context: CheckContext; table: FileTable; badPaths: number };

/**
 * Stages a row with its content and its links. One that is not to be loaded is staged as filtered out. Says whether the
 * row belongs to a row of the set.
 */
async function addRow(reading: FileReading, cells: Row, line: number): Promise<boolean> {
  const { context, table } = reading;
  const { stage, diagnostics } = context;
  const { fileKind: kind, set } = table;
  const sourceId = kind === VERSION ? (cells[DOCUMENT_ID] ?? cells.Id) : cells.Id;
  const parent = kind === VERSION ? firstParentOf(stage, table, sourceId) : parentRow(stage, set, cells[kind.parent]);
  if (!parent) {
    stage.staged.add(table, cells, { line, filtered: true });
    return false;
  }

  const entry = stage.tableOf(parent).entry!;
  const content = await contentOf(reading, cells, line, entry);
  const isTooLarge = content.size > (entry.files?.maxFileSize ?? Infinity);
  if (isTooLarge) diagnostics.warn(messages.getMessage('warning.tooLargeToLoad', [entry.place]));
  const identity = (sourceId && fullId(sourceId)) || `#set ${set.number}, line ${line}`;
  const n = stage.staged.add(table, valuesOf(table, cells), { line, identity, filtered: isTooLarge });
  stage.files.setContent(n, content);
  if (kind !== VERSION) stage.links.addLookupTo(n, kind.parent, parent.n);
  if (kind === VERSION || kind === LINK)
    stage.links.addLookupTo(n, DOCUMENT_ID, documentRow(stage, set, cells[DOCUMENT_ID] ?? sourceId));
  linkCustomLookups(context, table, n, cells);
  return true;
}

function parentRow(stage: Stage, set: ObjectSet, sourceId?: string | null): FileParent | undefined {
  const copying = stage.tablesOf(set).filter(({ entry }) => entry && filesToCopy(entry));
  return stage.files.findBySourceId(copying, sourceId);
}

/** Only the first version of a document in the CSV file is loaded. */
function firstParentOf(stage: Stage, versions: FileTable, documentId?: string | null): FileParent | undefined {
  const document = stage.files.findBySourceId([documentTableOf(stage, versions.set)!], documentId);
  if (!document || stage.files.versionOf(document.n, versions)) return undefined;
  return stage.files.parentsOfDocument(document.n)[0];
}

function documentRow(stage: Stage, set: ObjectSet, sourceId: string | null = null): number {
  const documents = documentTableOf(stage, set)!;
  return stage.files.findBySourceId([documents], sourceId)?.n ?? stage.staged.add(documents, { Id: sourceId });
}

function linkCustomLookups({ stage, diagnostics }: CheckContext, table: FileTable, n: number, cells: Row): void {
  const { describe, fields, set } = table;
  for (const { name, referenceTo } of fields.filter(({ custom, type }) => custom && type === 'reference')) {
    const parentTables = stage.tablesOf(set).filter((other) => referenceTo.includes(other.describe.name));
    const parent = stage.files.findBySourceId(parentTables, cells[name]);
    if (parent) stage.links.addLookupTo(n, name, parent.n);
    else if (cells[name])
      diagnostics.warn(messages.getMessage('warning.parentLacking', [describe.name, name, referenceTo.join()]));
  }
}

function valuesOf({ fileKind: kind, fields }: FileTable, cells: Row): Row {
  const values = { ...cells };
  // An empty cell in a standard picklist, such as ShareType, means the org's default.
  for (const { name, type, custom } of fields) {
    if (type === 'picklist' && !custom && values[name] === null) delete values[name];
  }
  if (kind === LINK) return values;
  // The org would make up a missing name, and a later run could then not tell that the target has the file.
  const path = cells.PathOnClient ?? (kind.bytes && cells[kind.bytes.field]);
  const name = cells[kind.name]?.trim() || (path ? win32.basename(path) : null);
  values[kind.name] = name;
  if (kind === VERSION && !cells.ContentUrl) values.PathOnClient ??= name;
  return values;
}

async function contentOf(reading: FileReading, cells: Row, line: number, { files }: Entry): Promise<FileContent> {
  const { fileKind: kind, set, path: csvPath } = reading.table;
  if (!kind.bytes || cells.ContentUrl) return { checksum: checksumOfCells(kind, cells), size: 0, path: null };
  const cell = cells[kind.bytes.field] ?? '';
  const path = cell ? locate(set.folder, files!.folder, cell) : undefined;
  if (path) return { checksum: await checksumOf(createReadStream(path)), size: statSync(path).size, path };
  reading.badPaths++;
  if (reading.badPaths <= MAX_BAD_PATHS) {
    const tokens = [csvPath, line, cell.slice(0, 200), files!.folder];
    reading.context.diagnostics.error(messages.createError('error.noSuchContent', tokens));
  }
  return { checksum: checksumOfCells(kind, cells), size: 0, path: null };
}
