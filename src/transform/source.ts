import { setImmediate } from 'node:timers/promises';
import { SfError } from '@salesforce/core';
import type { ExportNote } from '../csv/publish.ts';
import { FileReport } from '../csv/report.ts';
import type { Header } from '../csv/header.ts';
import { CsvReader } from '../csv/reader.ts';
import type { CsvLine } from '../csv/records.ts';
import { findCsv } from '../csv/text.ts';
import { ValueReader } from '../csv/values.ts';
import type { Diagnostics } from '../core/diagnostics.ts';
import { sameName } from '../schema/describe.ts';
import { idlePaths } from '../schema/fields.ts';
import type { Context } from '../org/context.ts';
import { bundle } from '../core/messages.ts';
import { fullId } from '../core/ids.ts';
import type { Row } from '../core/row.ts';
import { differOnlyInNamespace } from '../plan/namespace.ts';
import { writesRows, type ObjectSet, type Plan } from '../plan/plan.ts';
import { compareWithExport, wasFilteredBy } from './applied.ts';
import { columnsOf, isKnownColumn, SETS_COLUMN, typeColumnOf, type Column, type Subject } from './columns.ts';
import { rowFilter } from './filter.ts';
import { asInTarget, targetField } from './mapping.ts';
import type { FileMask } from './mask/import.ts';
import { MASKED_COLUMN } from './mask/row.ts';
import { rowMaker, type SourceRow } from './rows.ts';
import { withTimeLimit } from './timeLimit.ts';
import { valueMappings, type ColumnMapping } from './valueMapping.ts';

const messages = bundle('plan');
const transformMessages = bundle('transform');

export type SourceRequest = Subject & {
  set: ObjectSet;
  /** The object's name, as its file is called. */
  file: string;
  /** Takes and gives rows under the target's names. */
  mask?: FileMask;
  /** What exports have written in this working directory. */
  note?: ExportNote;
  /** The file has just been exported with this entry. */
  exported?: true;
};

/** A file's rows, in the target's names and canonical values. A key absent from a row leaves the field alone. */
export type Source = {
  path: string;
  columns: string[];
  /** Each column's header cell, as the file spells it. */
  headers: Map<string, string>;
  pages(): AsyncIterable<SourceRow[]>;
};

/** Older exports keep users and queues in one file, where their ids tell them apart. */
const SHARED_FILE = {
  name: 'UserAndGroup',
  prefixes: new Map([
    ['user', '005'],
    ['group', '00G'],
  ]),
};

/** Undefined if there is no such file. What is wrong with one goes to the diagnostics, as it is opened and as it is read. */
export async function openSource(context: Context, request: SourceRequest): Promise<Source | undefined> {
  const { set, file } = request;
  const own = findCsv(set.folder, file);
  const prefix = own ? undefined : SHARED_FILE.prefixes.get(file.toLowerCase());
  const path = own ?? (prefix && findCsv(set.folder, SHARED_FILE.name));
  if (!path) return undefined;
  const { plan, org, diagnostics } = context;
  const nothing = { path, columns: [], headers: new Map<string, string>(), pages: async function* () {} };
  const reader = reporting(diagnostics, () => new CsvReader(path, plan.csv, (name) => isKnownColumn(request, name)));
  if (!reader?.header) return nothing;
  const { header } = reader;
  const columns = await columnsOf(org.catalog, set, request, header.names);
  warnOfIdlePaths(diagnostics, request, columns);
  noteOtherNamespaces(diagnostics, request, columns);
  try {
    const maps = await valueMappings(context, request, columns);
    return sourceOf(context, request, { reader, header, columns, prefix }, maps);
  } catch (error) {
    return report(diagnostics, error) ?? nothing;
  }
}

function noteOtherNamespaces(diagnostics: Diagnostics, { entry, describe }: SourceRequest, columns: Column[]): void {
  for (const { path, name, needed } of columns) {
    if (needed && differOnlyInNamespace(path, name) && targetField(entry, path) === path)
      diagnostics.info(
        transformMessages.getMessage('note.otherNamespace', [entry?.place ?? describe.name, path, name]),
      );
  }
}

function warnOfIdlePaths(diagnostics: Diagnostics, { entry, set, describe }: SourceRequest, columns: Column[]): void {
  if (!entry || !writesRows(entry.operation)) return;
  for (const { path, lookup } of idlePaths(asInTarget(entry, set), describe)) {
    if (columns.some(({ name }) => sameName(name, path)))
      diagnostics.warn(messages.getMessage('warning.idlePath', [entry.place, path, lookup]));
  }
}

/** A fault that ends the reading of one file does not end the checking of the others. */
function reporting<T>(diagnostics: Diagnostics, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    return report(diagnostics, error);
  }
}

function report(diagnostics: Diagnostics, error: unknown): undefined {
  if (!(error instanceof SfError)) throw error;
  diagnostics.error(error as SfError);
}

type OpenFile = { reader: CsvReader; header: Header; columns: Column[]; prefix?: string };

function sourceOf(context: Context, request: SourceRequest, file: OpenFile, maps: Map<Column, ColumnMapping>): Source {
  const { set, entry, mask } = request;
  const { plan, diagnostics } = context;
  const { reader, columns } = file;
  const covers = isMasked(file) ? mask?.covers : undefined;
  const filters = [
    sourceFilter(request, file, covers),
    entry && rowFilter(entry, 'targetRecordsFilter', columns, covers),
  ].filter((filter) => filter !== undefined);
  const belongs = membership(set, file);
  const headers = new Map(
    columns.filter(({ name }) => !name.startsWith('_')).map(({ name, written }) => [name, written]),
  );
  for (const column of columns) if (column.parentType) headers.set(typeColumnOf(column), column.written);
  return {
    path: reader.path,
    columns: [...headers.keys()],
    headers,
    async *pages() {
      const report = new FileReport(reader.path, diagnostics);
      const makeRow = rowMaker(plan, {
        columns,
        values: valueReader(plan, file),
        filters,
        mask: mask?.apply,
        maps,
        report,
      });
      const pages = reader.pages(report).map((records) => {
        const makeRows = (): SourceRow[] => records.filter(belongs).map(makeRow);
        return maps.size > 0 ? withTimeLimit(`ValueMapping.csv, applied to ${reader.path}`, makeRows) : makeRows();
      });
      try {
        for (let rows; (rows = reporting(diagnostics, () => pages.next().value));) {
          if (rows.length > 0) yield rows;
          // Reading is synchronous: let the progress display and Ctrl-C have their turn.
          await setImmediate();
        }
        report.end();
      } finally {
        pages.return?.();
      }
    },
  };
}

/** Only export writes this column. */
const isMasked = ({ columns }: OpenFile): boolean => columns.some(({ name }) => name === MASKED_COLUMN);

/** The entry's `sourceRecordsFilter`, unless the org has applied it to these very rows. */
function sourceFilter(
  { set, entry, note, exported: isFresh }: SourceRequest,
  file: OpenFile,
  covers?: (column: string) => boolean,
): ((row: Row) => boolean) | undefined {
  if (!entry?.sourceRecordsFilter || (isFresh && !entry.useSourceCsvFile)) return undefined;
  const exported = entry.useSourceCsvFile ? undefined : note?.files[file.reader.path];
  const likeness = exported ? compareWithExport(file.reader, exported) : 'different';
  const wasFiltered = exported !== undefined && wasFilteredBy(exported, set, entry.sourceRecordsFilter);
  if (wasFiltered && likeness === 'unchanged') return undefined;
  try {
    return rowFilter(entry, 'sourceRecordsFilter', file.columns, covers);
  } catch (error) {
    // The filter may be SOQL that only an org can apply. That is fine for the records that an org chose with it,
    // and a masked file that comes from another machine is taken to hold such records.
    const isChosenByOrg = likeness === 'different' ? isMasked(file) && !entry.useSourceCsvFile : wasFiltered;
    if (isChosenByOrg) return undefined;
    throw error;
  }
}

/** Whether a record of a shared file belongs to this set and this object. */
function membership({ number }: ObjectSet, { header, prefix }: OpenFile): (record: CsvLine) => boolean {
  const [setsAt, idAt] = [SETS_COLUMN, 'Id'].map((name) =>
    header.names.findIndex((written) => sameName(written, name)),
  );
  return ({ cells }) => {
    const sets = cells[setsAt ?? -1]?.match(/\d+/g);
    const id = prefix && fullId(cells[idAt ?? -1]?.trim() ?? '');
    return (!sets || sets.includes(String(number))) && (!id || id.startsWith(prefix));
  };
}

const valueReader = ({ csv }: Plan, { reader, header, columns }: OpenFile): ValueReader =>
  new ValueReader({
    dayFirst: csv.dayFirstDates,
    // A spreadsheet turns to semicolons where the comma is the decimal mark. Export writes points, and never CRLF.
    expectsPoint: header.delimiter === ',' || (header.delimiter === csv.writeDelimiter && !header.crlf),
    typedCells: () =>
      reader
        .pages()
        .flatMap((page) => page)
        .flatMap(({ cells }) =>
          columns.map(({ index, field }) => ({ text: cells[index]?.trim() ?? '', type: field?.type ?? '' })),
        ),
  });
