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
    unattached += await new FileReader(context, addTable(context, set, kind, describe, source)).read(source);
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

/** Stages the rows of one CSV file, each with its content and its links. */
class FileReader {
  readonly #context: CheckContext;
  readonly #table: FileTable;
  #badPaths = 0;

  constructor(context: CheckContext, table: FileTable) {
    this.#context = context;
    this.#table = table;
  }

  /** Returns the number of rows that belong to no row of the set. */
  async read(source: InputFile): Promise<number> {
    let unattached = 0;
    for await (const page of source.pages()) {
      for (const { row, line } of page) {
        if (!(await this.#add(row, line))) unattached++;
      }
    }
    return unattached;
  }

  /** A row that is not to be loaded is staged as filtered out. Says whether the row belongs to a row of the set. */
  async #add(cells: Row, line: number): Promise<boolean> {
    const { stage, diagnostics } = this.#context;
    const table = this.#table;
    const { fileKind: kind, set } = table;
    const sourceId = kind === VERSION ? (cells[DOCUMENT_ID] ?? cells.Id) : cells.Id;
    const parent = kind === VERSION ? this.#firstParentOfDocument(sourceId) : this.#parentRow(cells[kind.parent]);
    if (!parent) {
      stage.staged.add(table, cells, { line, filtered: true });
      return false;
    }

    const entry = stage.tableOf(parent).entry!;
    const content = await this.#contentOf(cells, line, entry);
    const isTooLarge = content.size > (entry.files?.maxFileSize ?? Infinity);
    if (isTooLarge) diagnostics.warn(messages.getMessage('warning.tooLargeToLoad', [entry.place]));
    const identity = (sourceId && fullId(sourceId)) || `#set ${set.number}, line ${line}`;
    const n = stage.staged.add(table, this.#valuesOf(cells), { line, identity, filtered: isTooLarge });
    stage.files.setContent(n, content);
    if (kind !== VERSION) stage.links.addLookupTo(n, kind.parent, parent.n);
    if (kind === VERSION || kind === LINK)
      stage.links.addLookupTo(n, DOCUMENT_ID, this.#documentRow(cells[DOCUMENT_ID] ?? sourceId));
    this.#linkCustomLookups(n, cells);
    return true;
  }

  #parentRow(sourceId: string | null | undefined): FileParent | undefined {
    const { stage } = this.#context;
    const copying = stage.tablesOf(this.#table.set).filter(({ entry }) => entry && filesToCopy(entry));
    return stage.files.findBySourceId(copying, sourceId);
  }

  /** Only the first version of a document in the CSV file is loaded. */
  #firstParentOfDocument(sourceId: string | null | undefined): FileParent | undefined {
    const { stage } = this.#context;
    const document = stage.files.findBySourceId([documentTableOf(stage, this.#table.set)!], sourceId);
    if (!document || stage.files.versionOf(document.n, this.#table)) return undefined;
    return stage.files.parentsOfDocument(document.n)[0];
  }

  #documentRow(sourceId: string | null = null): number {
    const { stage } = this.#context;
    const documents = documentTableOf(stage, this.#table.set)!;
    return stage.files.findBySourceId([documents], sourceId)?.n ?? stage.staged.add(documents, { Id: sourceId });
  }

  #linkCustomLookups(n: number, cells: Row): void {
    const { stage, diagnostics } = this.#context;
    const { describe, fields, set } = this.#table;
    for (const { name, referenceTo } of fields.filter(({ custom, type }) => custom && type === 'reference')) {
      const parentTables = stage.tablesOf(set).filter((table) => referenceTo.includes(table.describe.name));
      const parent = stage.files.findBySourceId(parentTables, cells[name]);
      if (parent) stage.links.addLookupTo(n, name, parent.n);
      else if (cells[name])
        diagnostics.warn(messages.getMessage('warning.parentLacking', [describe.name, name, referenceTo.join()]));
    }
  }

  #valuesOf(cells: Row): Row {
    const { fileKind: kind, fields } = this.#table;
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

  async #contentOf(cells: Row, line: number, { files }: Entry): Promise<FileContent> {
    const { fileKind: kind, set, path: csvPath } = this.#table;
    if (!kind.bytes || cells.ContentUrl) return { checksum: checksumOfCells(kind, cells), size: 0, path: null };
    const cell = cells[kind.bytes.field] ?? '';
    const path = cell ? locate(set.folder, files!.folder, cell) : undefined;
    if (path) return { checksum: await checksumOf(createReadStream(path)), size: statSync(path).size, path };
    this.#badPaths++;
    if (this.#badPaths <= MAX_BAD_PATHS) {
      const tokens = [csvPath, line, cell.slice(0, 200), files!.folder];
      this.#context.diagnostics.error(messages.createError('error.noSuchContent', tokens));
    }
    return { checksum: checksumOfCells(kind, cells), size: 0, path: null };
  }
}
