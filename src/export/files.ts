import { existsSync, opendirSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import pMap from 'p-map';
import type { Draft } from '../csv/publish.ts';
import type { Sheet } from './sheets.ts';
import type { WorkArea } from './workArea.ts';
import { fieldOf, sameName, type ObjectDescribe } from '../schema/describe.ts';
import type { Context } from '../org/context.ts';
import { bundle } from '../core/messages.ts';
import { downloadBlob } from '../org/blobs.ts';
import { allOf, quote } from '../org/soql.ts';
import { fullId } from '../core/ids.ts';
import type { Row } from '../core/row.ts';
import type { Entry, FilesAddOn, ObjectSet } from '../plan/plan.ts';
import type { RowStore } from '../select/store.ts';
import type { Table } from '../select/tables.ts';
import { withoutMaskableFields } from '../transform/mask/files.ts';
import { hasMasks } from '../transform/mask/plan.ts';
import {
  ATTACHMENT,
  customFieldsOf,
  FILE_KINDS,
  filesToCopy,
  LINK,
  NOTE,
  OVER_REST,
  VERSION,
  type FileKind,
} from '../plan/files.ts';

const messages = bundle('files');

/** Export owns this one folder inside the plan's, and replaces it whole. */
const CONTENTS = 'exported';
const DOWNLOADS_AT_ONCE = 10;

/** A kind as the source org has it. */
type Columns = Map<FileKind, string[]>;

const contentsOf = ({ folder }: FilesAddOn): string => posix.join(folder.replaceAll('\\', '/'), CONTENTS);

/** Reads the files, attachments and notes of the rows whose entries ask for them. */
export class FileExport {
  readonly #context: Context;
  readonly #columns = new Map<ObjectSet, Columns>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** Faults in the plan become problems. */
  async check(set: ObjectSet): Promise<void> {
    const { org, diagnostics } = this.#context;
    const entries = set.entries.filter(filesToCopy);
    if (entries.length === 0) return;
    if (hasMasks(this.#context)) diagnostics.warn(messages.getMessage('warning.notMasked'));
    const columns: Columns = new Map();
    const describes = await Promise.all(FILE_KINDS.map(({ object }) => org.catalog.describe(object)));
    FILE_KINDS.forEach((kind, index) => {
      const describe = describes[index];
      if (describe?.queryable) {
        const keys = kind === VERSION ? this.#keysOf(entries, describe) : [];
        const otherFields = customFieldsOf(describe).filter(({ name }) => !keys.includes(name));
        const custom = withoutMaskableFields(this.#context, describe, otherFields).map(({ name }) => name);
        const standard = kind.columns.filter((name) => fieldOf(describe, name));
        columns.set(kind, [...new Set([...standard, ...keys, ...custom])]);
      }
      const listed = set.entries.find(
        ({ object, operation }) => sameName(object, kind.object) && !/Delete/.test(operation),
      );
      if (listed) diagnostics.error(messages.createError('error.fileObjectListed', [listed.place, entries[0]?.place]));
    });
    this.#columns.set(set, columns);
  }

  /** Reads everything but the bytes. */
  async list(store: RowStore): Promise<Sheet[]> {
    const { set, tables } = store.bound;
    const columns = this.#columns.get(set);
    if (!columns) return [];
    const name = tableName(set);
    store.db.exec(`DROP TABLE IF EXISTS ${name};
      CREATE TABLE ${name} (n INTEGER PRIMARY KEY, entry INT, object TEXT, id TEXT, document TEXT, folder TEXT, data TEXT,
        UNIQUE (entry, object, id));
      CREATE INDEX ${name}_by_id ON ${name} (object, id);
      CREATE INDEX ${name}_by_document ON ${name} (entry, object, document)`);
    await Promise.all(
      tables.flatMap((table) => table.entries.map((entry) => this.#listFor(store, table, entry, columns))),
    );
    return [...columns].map(([{ object }, names]) => ({
      ...{ set, object, isLoaded: true, columns: ['Id', ...names], named: names, masks: [] },
      *rows() {
        const sql = `SELECT data, min(entry) FROM ${name} WHERE object = ? GROUP BY id ORDER BY id`;
        for (const { data } of store.db.iterate<{ data: string }>(sql, object)) yield JSON.parse(data) as Row;
      },
    }));
  }

  /** Fetches the bytes that an earlier try has not. Each goes under its record's id, never under its name. */
  async download(area: WorkArea, folderOf: (set: ObjectSet) => string): Promise<Draft[]> {
    const { org, progress } = this.#context;
    const drafts = new Map<string, Draft>();
    area.db.exec(
      'DROP TABLE IF EXISTS downloads; CREATE TABLE downloads (n INTEGER PRIMARY KEY, object, id, path UNIQUE)',
    );
    for (const set of this.#columns.keys()) {
      for (const folder of new Set(set.entries.flatMap((entry) => filesToCopy(entry) ?? []).map(contentsOf))) {
        const to = join(folderOf(set), folder);
        const from = area.downloadsFor(to);
        drafts.set(to, { from, to });
        const sql = `INSERT OR IGNORE INTO downloads (object, id, path) SELECT object, id, ? || id FROM ${tableName(set)} WHERE folder = ?`;
        area.db.run(sql, join(from, '/'), folder);
      }
    }
    const total = area.db.number('SELECT count(*) FROM downloads');
    let done = 0;
    const wanted = area.db.pages<{ n: number; object: string; id: string; path: string }>('SELECT * FROM downloads');
    const fetch = async ({ object, id, path }: { object: string; id: string; path: string }): Promise<void> => {
      if (!existsSync(path)) {
        const { field } = (object === VERSION.object ? VERSION : ATTACHMENT).bytes;
        await downloadBlob(org, { object, field }, id, path);
      }
      progress.detail(messages.getMessage('progress.downloaded', [++done, total]));
    };
    await pMap(
      wanted.flatMap((page) => page),
      fetch,
      { concurrency: DOWNLOADS_AT_ONCE },
    );
    // An earlier try may have fetched a file that has been deleted since.
    for (const { from } of drafts.values()) {
      for await (const { name } of opendirSync(from)) {
        if (!area.db.get('SELECT 1 FROM downloads WHERE path = ?', join(from, name))) rmSync(join(from, name));
      }
    }
    return [...drafts.values()];
  }

  #keysOf(entries: Entry[], version: ObjectDescribe): string[] {
    return entries.flatMap(({ files, place }) => {
      const field = fieldOf(version, files?.externalId ?? 'Title');
      if (!field)
        this.#context.diagnostics.error(messages.createError('error.unknownFileKey', [place, files?.externalId]));
      return field && field.name !== 'Id' ? field.name : [];
    });
  }

  async #listFor(store: RowStore, table: Table, entry: Entry, columns: Columns): Promise<void> {
    const files = filesToCopy(entry);
    if (!files) return;
    const { db, bound } = store;
    const [name, index] = [tableName(bound.set), bound.set.entries.indexOf(entry)];
    const tooLarge = new Set<unknown>();
    const read = async (kind: FileKind, parents: string, where?: string): Promise<void> => {
      const { object, bytes } = kind;
      const names = columns.get(kind);
      if (!names) return;
      const fields = ['Id', ...names.map((column) => (column === bytes?.field ? bytes.size : column))];
      const ids = db.pages<{ n: number; id: string }>(parents).flatMap((page) => page.map(({ id }) => quote(id)));
      const keep = (row: Row): void => {
        const id = fullId(row.Id ?? '') ?? '';
        if (bytes && Number(row[bytes.size]) > (files.maxFileSize ?? Infinity)) return void tooLarge.add(id);
        const folder = bytes && !row.ContentUrl ? contentsOf(files) : null;
        if (bytes) row[bytes.field] = folder && `${folder}/${id}`;
        const sql = `INSERT OR IGNORE INTO ${name} (entry, object, id, document, folder, data) VALUES (?, ?, ?, ?, ?, ?)`;
        db.run(sql, index, object, id, row.ContentDocumentId ?? null, folder, JSON.stringify(row));
      };
      const query = { object, fields, where, api: OVER_REST };
      await this.#context.org.read.eachIn(query, kind.parent, ids, (rows) => db.transaction(() => rows.forEach(keep)));
    };
    const held = `SELECT r.rowid AS n, r.id FROM ${store.held(table)}`;
    const ofKind = ({ object }: FileKind): string => `FROM ${name} WHERE entry = ${index} AND object = '${object}'`;
    await Promise.all([LINK, ATTACHMENT, NOTE].map((kind) => read(kind, held)));
    // A query that names no document leaves out those that the user sees only through a record.
    await read(
      VERSION,
      `SELECT min(n) AS n, document AS id ${ofKind(LINK)} GROUP BY document`,
      allOf('IsLatest = true', files.sourceWhere),
    );
    db.run(`DELETE ${ofKind(LINK)} AND document NOT IN (SELECT document ${ofKind(VERSION)})`);
    if (tooLarge.size > 0)
      this.#context.diagnostics.warn(messages.getMessage('warning.tooLarge', [entry.place, tooLarge.size]));
  }
}

const tableName = ({ number }: ObjectSet): string => `set${number}_files`;
