/** Opens an object's CSV file for import, and runs its rows through the transforms. */
import { setImmediate } from 'node:timers/promises';
import { SfError } from '@salesforce/core/sfError';
import type { Diagnostics } from '../core/diagnostics.ts';
import { fullId } from '../core/ids.ts';
import { SETS_COLUMN } from '../csv/cells.ts';
import type { ExportNote } from '../csv/publish.ts';
import { CsvReader } from '../csv/reader.ts';
import type { CsvLine } from '../csv/records.ts';
import { FileReport } from '../csv/report.ts';
import { findCsv } from '../csv/text.ts';
import type { Context } from '../org/context.ts';
import type { ObjectSet } from '../plan/plan.ts';
import { CellReader, type FileRow } from './cellReader.ts';
import { bindColumns, isKnownColumn, typeColumnOf, type Subject } from './columns.ts';
import { ExportHistory } from './exportHistory.ts';
import type { ImportStep, ImportTransform, OpenedFile } from './rowTransform.ts';

export type InputFileRequest = Subject & {
  set: ObjectSet;
  /** The object's name, as its file is called. */
  file: string;
  transforms?: ImportTransform[];
  /** What exports have written in this working directory. */
  note?: ExportNote;
};

export type InputFile = {
  path: string;
  /** The target's name for each column, those that the transforms add included. */
  columns: string[];
  /** See `ImportStep` for these two. */
  optionalColumns?: string[];
  shiftedColumns?: string[];
  /** Each column's header cell, as the file spells it. */
  headers: Map<string, string>;
  pages(): AsyncIterable<FileRow[]>;
};

/** Older exports keep users and queues in one file, where the prefix of an id tells them apart. */
const USER_AND_GROUP = 'UserAndGroup';
const ID_PREFIXES: Record<string, string> = { user: '005', group: '00G' };

/** Undefined if there is no such file. What is wrong with one goes to the diagnostics, as it is opened and as it is read. */
export async function openInputFile(context: Context, request: InputFileRequest): Promise<InputFile | undefined> {
  const { set, file } = request;
  const ownPath = findCsv(set.folder, file);
  const idPrefix = ownPath ? undefined : ID_PREFIXES[file.toLowerCase()];
  const path = idPrefix ? findCsv(set.folder, USER_AND_GROUP) : ownPath;
  if (!path) return undefined;
  try {
    const reader = new CsvReader(path, context.plan.csv, (name) => isKnownColumn(request, name));
    if (reader.header) return await inputFileOf(context, request, reader, idPrefix);
  } catch (error) {
    reportAndGoOn(context.diagnostics, error);
  }
  return { path, columns: [], headers: new Map(), pages: async function* () {} };
}

/** An error that ends the reading of one file does not end the checking of the others. */
function reportAndGoOn(diagnostics: Diagnostics, error: unknown): void {
  if (!(error instanceof SfError)) throw error;
  diagnostics.error(error as SfError);
}

async function inputFileOf(
  context: Context,
  request: InputFileRequest,
  reader: CsvReader,
  idPrefix?: string,
): Promise<InputFile> {
  const { plan, diagnostics } = context;
  const { set, entry, describe, note, transforms = [] } = request;
  const { path } = reader;
  const columns = await bindColumns(context, set, request, reader.header!.names);
  const history = new ExportHistory(reader, note?.files[path]);
  const steps = await bindTransforms(transforms, { path, set, entry, describe, columns, history, reader });
  const belongs = membership(reader, set, idPrefix);

  const headers = new Map<string, string>();
  for (const column of columns.filter(({ name }) => !name.startsWith('_'))) {
    headers.set(column.name, column.written);
    if (column.parentType) headers.set(typeColumnOf(column), column.written);
  }
  async function* pages(): AsyncGenerator<FileRow[]> {
    const report = new FileReport(path, diagnostics);
    const rawColumns = steps.flatMap((step) => step.rawColumns ?? []);
    const inspecting = steps.filter((step) => 'inspect' in step);
    const values = reader.valueReader((index) => columns.find((column) => column.index === index)?.field?.type);
    const cells = new CellReader(columns, rawColumns, plan.csv, values, report);
    try {
      for (const lines of reader.pages(report)) {
        const rows = lines.filter(belongs).map((line) => cells.rowOf(line));
        for (const step of inspecting) rows.forEach((row) => step.inspect?.(row));
        for (const step of steps) step.apply(rows, cells);
        cells.reportBadCells();
        if (rows.length > 0) yield rows;
        // Reading is synchronous: let the progress display and Ctrl-C have their turn.
        await setImmediate();
      }
    } catch (error) {
      reportAndGoOn(diagnostics, error);
    }
    report.end();
  }
  const optionalColumns = steps.flatMap((step) => step.optionalColumns ?? []);
  const shiftedColumns = steps.flatMap((step) => step.shiftedColumns ?? []);
  const allColumns = [...new Set([...headers.keys(), ...optionalColumns])];
  return { path, columns: allColumns, optionalColumns, shiftedColumns, headers, pages };
}

async function bindTransforms(transforms: ImportTransform[], file: OpenedFile): Promise<ImportStep[]> {
  const hidden = await Promise.all(transforms.map(async (transform) => (await transform.hiddenColumns?.(file)) ?? []));
  const hiddenColumns = hidden.flat();
  const steps: ImportStep[] = [];
  for (const transform of transforms) {
    const addedFields = steps.flatMap((step) => step.addedFields ?? []);
    const step = await transform.bind({ ...file, hiddenColumns, addedFields });
    if (step) steps.push(step);
  }
  return steps;
}

/** Whether a row of a shared file belongs to this set and this object. */
function membership(reader: CsvReader, set: ObjectSet, idPrefix?: string): (line: CsvLine) => boolean {
  const setsOf = reader.column(SETS_COLUMN);
  const idOf = reader.column('Id');
  return (line) => {
    const sets = setsOf(line)?.match(/\d+/g);
    if (sets && !sets.includes(String(set.number))) return false;
    const id = idPrefix && idOf(line)?.trim();
    return !id || !fullId(id) || id.startsWith(idPrefix);
  };
}
