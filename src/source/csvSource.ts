import { renameSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { pagesOf, sizeOfRow } from '../core/chunks.ts';
import type { Diagnostics } from '../core/diagnostics.ts';
import { bundle } from '../core/messages.ts';
import { rowMaker, type Row } from '../core/row.ts';
import { readText } from '../core/textFile.ts';
import { MASKED_COLUMN } from '../csv/cells.ts';
import { exportDayPath, readExportDayFile } from '../csv/exportDay.ts';
import { NO_ORG, NOTE_PATH, originsInNote, type ExportedFile } from '../csv/publish.ts';
import { isText } from '../csv/values.ts';
import type { Context } from '../org/context.ts';
import type { OnRows } from '../org/reader.ts';
import { FILE_KINDS, type FileKind } from '../plan/files.ts';
import { fieldOf, NAME_PARTS, type ObjectDescribe } from '../schema/describe.ts';
import { folderField, noFile, NotInFolder, type FolderField, type FolderObject } from './folder/folderFields.ts';
import { FolderQuery, naming } from './folder/folderQuery.ts';
import type { FolderRecord, FolderTable } from './folder/folderTable.ts';
import { FolderTables } from './folder/folderTables.ts';
import { reasonFor, refusing } from './folder/gaps.ts';
import { BYTES_FOLDERS, SourceFiles, type SourceFile } from './folder/sourceFiles.ts';
import type { MissingOptions, QuerySpec, ReadRequest, RecordSource, ValueFilter } from './recordSource.ts';

const messages = bundle('sourceFolder');

/** Parents of which a Data Export has no file, however complete it is. */
const NEVER_IN_DATA_EXPORT = [
  'Group',
  'BusinessHours',
  'Profile',
  'SlaProcess',
  'CallCenter',
  'EmailTemplate',
  'Folder',
];

type ValueOf = (record: FolderRecord) => string | null;

/** CSV files as the source of records: an earlier export, or Salesforce's Data Export. The org gives only the describes. */
export class CsvSource implements RecordSource {
  readonly name: string;
  readonly mayBeIncomplete = true;
  readonly catalog: FolderTables;
  readonly #files: SourceFiles;
  readonly #query: FolderQuery;
  readonly #diagnostics: Diagnostics;

  private constructor({ org, plan, progress, diagnostics }: Context, paths: string[], files: SourceFiles) {
    this.name = paths.join(', ');
    this.catalog = new FolderTables(files, org.catalog, plan, progress);
    this.#files = files;
    this.#query = new FolderQuery(this.catalog, diagnostics);
    this.#diagnostics = diagnostics;
  }

  /** `paths` are folders and zips. */
  static async open(context: Context, paths: string[]): Promise<CsvSource> {
    return new CsvSource(context, paths, await SourceFiles.open(paths));
  }

  /** Changes when a file does. */
  get signature(): string {
    return this.#files.signature;
  }

  /** The day of the earlier export, if it noted one for `shiftDates`. */
  async exportDay(): Promise<string | undefined> {
    const [first] = this.#files.besidePlans(exportDayPath('.'));
    return first && readExportDayFile(await first.file.open());
  }

  /** The orgs that the rows once came from, so that import can refuse to copy them back into those. */
  async origin(): Promise<Pick<ExportedFile, 'orgId' | 'otherOrgIds'>> {
    const notes = await Promise.all(this.#files.besidePlans(NOTE_PATH).map(({ file }) => file.open()));
    const [orgId = NO_ORG, ...others] = new Set(notes.flatMap((note) => originsInNote([...readText(note)].join(''))));
    return { orgId, otherOrgIds: others.length > 0 ? others : undefined };
  }

  /** A record that an earlier export has masked comes with its `_masked` cell. */
  async read(request: ReadRequest, onPage: OnRows): Promise<void> {
    const { query, fields, within } = request;
    await naming({ place: query.object, text: `SELECT ${fields.join(', ')}` }, async () => {
      const object = await this.#open(query.object);
      if (!object) return this.#reportNoFile(query.object, within);
      const readers = await Promise.all(fields.map((field) => this.#readerOf(object, field)));
      const makeRow = rowMaker(fields);
      const toRow = (record: FolderRecord): Row => {
        const row = makeRow((index) => readers[index]!(record));
        const masks = object.table.masksOf(record);
        if (masks) row[MASKED_COLUMN] = masks;
        return row;
      };
      const records = await this.#query.find(object, request);
      for (const page of pagesOf(records().map(toRow), sizeOfRow)) onPage(page);
    });
    // Lets the progress show, and Ctrl-C through.
    await setImmediate();
  }

  count(query: QuerySpec): Promise<number> {
    return naming({ place: query.object, text: 'SELECT COUNT()' }, async () => {
      const object = await this.#open(query.object);
      if (!object) throw noFile(query.object);
      // A count only guides how the records are read, and that read refuses what cannot be decided.
      const records = await this.#query.find(object, { query: { ...query, order: undefined }, onUndecided() {} });
      return records().reduce((count) => count + 1, 0);
    });
  }

  async missing(
    describe: ObjectDescribe,
    paths: string[],
    { asParent, ofEveryRecord }: MissingOptions = {},
  ): Promise<Map<string, string>> {
    const { catalog } = this;
    const table = (await catalog.open(describe)) ?? (asParent ? await catalog.openFromChildren(describe) : undefined);
    const reasons = new Map<string, string>();
    const inSomeFiles = new Map<string, FolderField>();
    for (const path of paths) {
      try {
        if (!table) throw noFile(describe.name);
        const field = await folderField(catalog, { describe, table }, path);
        if (table.parts.length > 1 && !table.hasInEveryFile(path)) inSomeFiles.set(path, field);
      } catch (error) {
        if (!(error instanceof NotInFolder)) throw error;
        reasons.set(path, error.message);
      }
    }
    if (!table || !ofEveryRecord || inSomeFiles.size === 0) return reasons;
    await catalog.load(table);
    return new Map([...reasons, ...gapsIn(table, inSomeFiles)]);
  }

  /** The different `_masked` cells of an object's records. Undefined stands for the records that have none. */
  async maskedCells(name: string): Promise<Array<string | undefined>> {
    const table = (await this.#open(name))?.table;
    if (!table?.has(MASKED_COLUMN)) return [undefined];
    await this.catalog.load(table);
    return table.allMasks;
  }

  async damageCheck(describe: ObjectDescribe, columns: string[]): Promise<(row: Row) => void> {
    const table = (await this.#open(describe.name))?.table;
    if (!table) return () => {};
    await this.catalog.load(table);
    const textColumns = columns.filter((column) => {
      const field = fieldOf(describe, column);
      return field && isText(field.type);
    });
    return (row) => {
      for (const column of textColumns) if (row[column]) table.refuseDamagedText(row.Id!, column, row[column]);
    };
  }

  async download({ object: name, field }: { object: string; field: string }, id: string, path: string): Promise<void> {
    const object = (await this.#open(name))!;
    await this.catalog.load(object.table);
    const file = this.#bytesOf(object, field, object.table.record(id)!);
    if (!file) throw messages.createError('error.sourceBytesMissing', [name, id, BYTES_FOLDERS[name]]);
    // A resumed export takes a file that exists for a whole one.
    await file.copyTo(`${path}.part`);
    renameSync(`${path}.part`, path);
  }

  hasPermission(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  assertCallsLeft(): Promise<void> {
    return Promise.resolve();
  }

  close(): void {
    this.catalog.store.close();
    this.#files.close();
  }

  async #open(name: string): Promise<FolderObject | undefined> {
    const describe = await this.catalog.describe(name);
    const table = describe && ((await this.catalog.open(describe)) ?? (await this.catalog.openFromChildren(describe)));
    return describe && table && { describe, table };
  }

  /** A file is not missed if no record is asked of it. A folder may well lack one kind of attachment, such as notes. */
  #reportNoFile(name: string, within?: ValueFilter): void {
    const [firstValue] = within?.values ?? [];
    if (within && firstValue === undefined) return;
    if (fileKindOf(name)) this.#diagnostics.warn(messages.getMessage('warning.noFilesOfKind', [name, name]));
    else if (within && NEVER_IN_DATA_EXPORT.includes(name))
      this.#diagnostics.info(messages.getMessage('note.parentsKnownById', [name, name]));
    else throw noFile(name);
  }

  async #readerOf(object: FolderObject, path: string): Promise<ValueOf> {
    const kind = fileKindOf(object.describe.name);
    const bytes = kind?.bytes;
    if (path === bytes?.size && !object.table.has(path))
      return (record) => this.#bytesOf(object, bytes.field, record)?.size.toString() ?? null;
    try {
      const { valueIn } = await folderField(this.catalog, object, path);
      const clause = { place: object.describe.name, text: `SELECT ${path}` };
      return (record) => valueIn(record, kind ? () => null : refusing(record.id, clause));
    } catch (error) {
      // Export asks for these by itself: a file's details, and the parts of a name that a mask puts together.
      const isOptional = kind !== undefined || NAME_PARTS.includes(path.split('.').at(-1)!);
      if (error instanceof NotInFolder && isOptional) return () => null;
      throw error;
    }
  }

  /** An earlier export has the file's path in the cell of the bytes. */
  #bytesOf({ describe, table }: FolderObject, field: string, record: FolderRecord): SourceFile | undefined {
    const inCell = table.columnReader(field, 'string')(record);
    const byId = [record.id, record.id.slice(0, 15)].map((id) => `${BYTES_FOLDERS[describe.name]}/${id}`);
    return this.#files.find(inCell?.endsWith(`/${record.id}`) ? [inCell, ...byId] : byId);
  }
}

/** Those of the fields, by their paths, that some record lacks, each with the reason. */
function gapsIn(table: FolderTable, fields: Map<string, FolderField>): Map<string, string> {
  const reasons = new Map<string, string>();
  for (const record of table.records()) {
    for (const [path, { valueIn }] of fields) {
      if (reasons.has(path)) continue;
      valueIn(record, (gap) => {
        if (gap.kind !== 'noParent') reasons.set(path, reasonFor(gap));
        return null;
      });
    }
  }
  return reasons;
}

const fileKindOf = (name: string): FileKind | undefined => FILE_KINDS.find(({ object }) => object === name);
