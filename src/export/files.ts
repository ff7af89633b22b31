import { existsSync, opendirSync, rmSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import pMap from 'p-map';
import { bundle } from '../core/messages.ts';
import type { Row } from '../core/row.ts';
import type { Draft } from '../csv/publish.ts';
import { ATTACHMENT, FILE_KINDS, filesToCopy, LINK, NOTE, OVER_REST, VERSION, type FileKind } from '../plan/files.ts';
import type { Entry, ObjectSet } from '../plan/plan.ts';
import { customFieldsOf, fieldOf, namesOf, sameName, type ObjectDescribe } from '../schema/describe.ts';
import type { SourceObject } from '../select/plan/boundSet.ts';
import { soqlCondition, type QueryCondition, type SourceContext } from '../source/recordSource.ts';
import { copiesBytes, placeholderContent } from '../transform/mask/builtIn.ts';
import { withoutMaskableFields } from '../transform/mask/files.ts';
import { hasMasks } from '../transform/mask/plan.ts';
import { resolved, type CsvPart } from './csvParts.ts';
import type { SetExport } from './setExport.ts';
import type { ExportWorkspace } from './store/workspace.ts';
import type { FolderOf } from './write.ts';

const messages = bundle('files');

/** Export owns this one folder inside the add-on's, and replaces it whole. */
const DOWNLOAD_FOLDER = 'exported';
const DOWNLOADS_AT_ONCE = 10;

/** `core:ExportFiles`: reads the files, attachments and notes of the records whose entries ask for them. */
export class FileExport {
  readonly #context: SourceContext;
  readonly #folderOf: FolderOf;
  /** For each set that copies files, the columns of each kind that the source has. */
  readonly #columns = new Map<ObjectSet, Map<FileKind, string[]>>();
  /** Each folder of downloads: `from` in the workspace, `to` beside the CSV files. */
  readonly #folders = new Map<string, Draft>();

  constructor(context: SourceContext, folderOf: FolderOf) {
    this.#context = context;
    this.#folderOf = folderOf;
  }

  /** Checks a set's add-ons against the source, and reports mistakes as errors. */
  async bind(set: ObjectSet): Promise<void> {
    const { plan, source, diagnostics } = this.#context;
    const entries = set.entries.filter(filesToCopy);
    if (entries.length === 0) return;
    if (hasMasks(this.#context) && !plan.privacy) diagnostics.warn(messages.getMessage('warning.notMasked'));
    const describes = await Promise.all(FILE_KINDS.map(({ object }) => source.catalog.describe(object)));
    const columns = new Map<FileKind, string[]>();
    for (const [index, kind] of FILE_KINDS.entries()) {
      const describe = describes[index];
      if (describe?.queryable) columns.set(kind, this.#columnsOf(kind, describe, entries));
      const listed = set.entries.find(
        ({ object, operation }) => sameName(object, kind.object) && !/Delete/.test(operation),
      );
      if (listed) diagnostics.error(messages.createError('error.fileObjectListed', [listed.place, entries[0]?.place]));
    }
    this.#columns.set(set, columns);
  }

  /** Reads everything but the bytes. */
  async readRecords(exported: SetExport): Promise<CsvPart[]> {
    const { set, objects } = exported.reader.bound;
    const { workspace, transform } = exported.run;
    await Promise.all(
      objects.flatMap((object) => object.entries.map((entry) => this.#readFor(exported, object, entry))),
    );
    const parts = [...(this.#columns.get(set) ?? [])].map(async ([{ object }, columns]): Promise<CsvPart> => {
      const { source } = this.#context;
      const refuseDamage = await source.damageCheck?.((await source.catalog.describe(object))!, columns);
      return {
        set,
        object,
        isLoaded: true,
        columns: ['Id', ...columns],
        namedColumns: columns,
        masks: [],
        *rows() {
          for (const record of workspace.files.records(set.number, object)) {
            refuseDamage?.(record);
            yield resolved(transform, record);
          }
        },
      };
    });
    return Promise.all(parts);
  }

  /** Fetches the bytes that an interrupted run has not. Each file is named after its record's id, never its title. */
  async download({ files }: ExportWorkspace): Promise<Draft[]> {
    const { plan, source, progress } = this.#context;
    const total = files.downloadCount;
    let done = 0;
    const fetch = async ({ object, id, folder }: { object: string; id: string; folder: string }): Promise<void> => {
      const { field } = (object === VERSION.object ? VERSION : ATTACHMENT).bytes;
      const path = join(folder, id);
      if (!copiesBytes(plan, object)) writeFileSync(path, placeholderContent(id));
      else if (!existsSync(path)) await source.download({ object, field }, id, path);
      done++;
      progress.detail(messages.getMessage('progress.downloaded', [done, total]));
    };
    await pMap(files.downloads(), fetch, { concurrency: DOWNLOADS_AT_ONCE });
    // An interrupted run may have fetched a file that has been deleted since.
    for (const { from } of this.#folders.values()) {
      for await (const { name } of opendirSync(from)) if (!files.hasDownload(from, name)) rmSync(join(from, name));
    }
    return [...this.#folders.values()];
  }

  #columnsOf(kind: FileKind, describe: ObjectDescribe, entries: Entry[]): string[] {
    const keys = kind === VERSION ? entries.flatMap((entry) => this.#keyOf(entry, describe)) : [];
    const otherFields = customFieldsOf(describe).filter(({ name }) => !keys.includes(name));
    const custom = namesOf(withoutMaskableFields(this.#context, describe, otherFields));
    return [...new Set([...kind.columns.filter((name) => fieldOf(describe, name)), ...keys, ...custom])];
  }

  #keyOf({ files, place }: Entry, version: ObjectDescribe): string[] {
    const field = fieldOf(version, files?.externalId ?? 'Title');
    if (!field)
      this.#context.diagnostics.error(messages.createError('error.unknownFileKey', [place, files?.externalId]));
    return field && field.name !== 'Id' ? [field.name] : [];
  }

  async #readFor({ reader, run }: SetExport, object: SourceObject, entry: Entry): Promise<void> {
    const addOn = filesToCopy(entry);
    if (!addOn) return;
    const { plan, source, diagnostics } = this.#context;
    const { bound, cache } = reader;
    const { workspace, transform } = run;
    const fileEntry = { set: bound.set.number, entry: bound.set.entries.indexOf(entry) };
    const folderInCsv = posix.join(addOn.folder.replaceAll('\\', '/'), DOWNLOAD_FOLDER);
    const to = join(this.#folderOf(bound.set), folderInCsv);
    const from = workspace.downloadsFor(to);
    this.#folders.set(to, { from, to });
    const tooLarge = new Set<string>();

    const store = ({ object: kindName, bytes }: FileKind, records: Row[]): void => {
      const files = records.flatMap((record) => {
        if (!bytes) return { record, folder: null };
        if (Number(record[bytes.size]) > (addOn.maxFileSize ?? Infinity)) {
          tooLarge.add(record.Id!);
          return [];
        }
        // A version with a ContentUrl is a link to a web page, and has no bytes.
        record[bytes.field] = record.ContentUrl ? null : `${folderInCsv}/${record.Id}`;
        return { record, folder: record.ContentUrl ? null : from };
      });
      workspace.files.add(fileEntry, kindName, files);
    };
    const read = async (kind: FileKind, parentIds: Iterable<string>, where: QueryCondition[] = []): Promise<void> => {
      const columns = this.#columns.get(bound.set)?.get(kind);
      if (!columns) return;
      const fields = ['Id', ...columns.map((column) => (column === kind.bytes?.field ? kind.bytes.size : column))];
      const query = { object: kind.object, where, api: OVER_REST };
      // Without a privacy block, no mask reaches these records.
      const describe = plan.privacy && (await source.catalog.describe(kind.object));
      const step = describe && (await transform.bind(bound.set, describe, columns));
      await source.read({ query, fields, within: { field: kind.parent, values: parentIds } }, (records) =>
        store(kind, step ? records.map(step.apply) : records),
      );
    };

    await Promise.all([LINK, ATTACHMENT, NOTE].map((kind) => read(kind, cache.records.ids(object))));
    // Versions are asked for by document: a query that names none leaves out those that the user sees only through a record.
    const isLatest: QueryCondition = { kind: 'checkbox', field: 'IsLatest', value: true };
    await read(VERSION, workspace.files.linkedDocuments(fileEntry), [isLatest, ...soqlCondition(addOn.sourceWhere)]);
    workspace.files.removeLinksWithoutVersion(fileEntry);
    if (tooLarge.size > 0) diagnostics.warn(messages.getMessage('warning.tooLarge', [entry.place, tooLarge.size]));
  }
}
