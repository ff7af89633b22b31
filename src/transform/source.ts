import { setImmediate } from 'node:timers/promises';
import { SfError } from '@salesforce/core';
import { FileReport } from '../csv/report.ts';
import type { Header } from '../csv/header.ts';
import { CsvReader } from '../csv/reader.ts';
import type { CsvRecord } from '../csv/records.ts';
import { findCsv } from '../csv/text.ts';
import { ValueReader } from '../csv/values.ts';
import type { Diagnostics } from '../core/diagnostics.ts';
import { sameName } from '../schema/describe.ts';
import { idlePaths } from '../schema/fields.ts';
import type { Context } from '../org/context.ts';
import { bundle } from '../core/messages.ts';
import { fullId } from '../core/ids.ts';
import { writesRows, type ObjectSet, type Plan } from '../plan/plan.ts';
import { columnsOf, isKnownColumn, SETS_COLUMN, type Column, type Subject } from './columns.ts';
import { rowFilter } from './filter.ts';
import { asInTarget } from './mapping.ts';
import type { FileMask } from './mask/import.ts';
import { MASKED_COLUMN } from './mask/row.ts';
import { rowMaker, type SourceRow } from './rows.ts';
import { valueMaps, withTimeLimit } from './valueMapping.ts';

const messages = bundle('plan');

export type SourceRequest = Subject & {
  set: ObjectSet;
  /** The object's name, as its file is called. */
  file: string;
  /** Takes and gives rows under the target's names. */
  mask?: FileMask;
  /** Whether an export has applied `sourceRecordsFilter` in the org already. Undefined if none is known of. */
  exported?: boolean;
};

/** A file's rows, in the target's names and canonical values. A key absent from a row leaves the field alone. */
export type Source = { path: string; columns: string[]; pages(): AsyncIterable<SourceRow[]> };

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
  const nothing = { path, columns: [], pages: async function* () {} };
  const reader = reporting(diagnostics, () => new CsvReader(path, plan.csv, (name) => isKnownColumn(request, name)));
  if (!reader?.header) return nothing;
  const { header } = reader;
  const columns = await columnsOf(org.catalog, set, request, header.names);
  warnOfIdlePaths(diagnostics, request, columns);
  return reporting(diagnostics, () => sourceOf(context, request, { reader, header, columns, prefix })) ?? nothing;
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
    if (!(error instanceof SfError)) throw error;
    diagnostics.error(error as SfError);
    return undefined;
  }
}

type OpenFile = { reader: CsvReader; header: Header; columns: Column[]; prefix?: string };

function sourceOf(context: Context, request: SourceRequest, file: OpenFile): Source {
  const { set, entry, mask, exported } = request;
  const { plan, diagnostics } = context;
  const { reader, columns } = file;
  const maps = valueMaps(context, request, columns);
  // Only export writes this column, and the masked values would no longer pass the filter that chose their rows.
  const isMasked = columns.some(({ name }) => name === MASKED_COLUMN);
  const isFiltered = !entry?.useSourceCsvFile && (exported ?? isMasked);
  const covers = isMasked ? mask?.covers : undefined;
  const filters = [
    entry && !isFiltered ? rowFilter(entry, 'sourceRecordsFilter', columns, covers) : undefined,
    entry && rowFilter(entry, 'targetRecordsFilter', columns, covers),
  ].filter((filter) => filter !== undefined);
  const belongs = membership(set, file);
  return {
    path: reader.path,
    columns: [...new Set(columns.map(({ name }) => name))].filter((name) => !name.startsWith('_')),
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
        return maps.size > 0 ? withTimeLimit(reader.path, makeRows) : makeRows();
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

/** Whether a record of a shared file belongs to this set and this object. */
function membership({ number }: ObjectSet, { header, prefix }: OpenFile): (record: CsvRecord) => boolean {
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
