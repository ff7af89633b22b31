/** An entry's `sourceRecordsFilter` and `targetRecordsFilter`, which mark the rows that are not to be loaded. */
import { bundle } from '../core/messages.ts';
import type { Row } from '../core/row.ts';
import { MASKED_COLUMN } from '../csv/cells.ts';
import { sameName } from '../schema/describe.ts';
import { nearestNames } from '../schema/nearest.ts';
import type { Operand, Test } from '../source/conditions/comparison.ts';
import { compileCondition } from '../source/conditions/evaluator.ts';
import { parseCondition } from '../source/conditions/syntax.ts';
import type { Column } from './columns.ts';
import { fingerprintOfFilter } from './exportHistory.ts';
import type { ImportFile, ImportStep, ImportTransform, RowTransform } from './rowTransform.ts';

const messages = bundle('transform');

const MAX_LENGTH = 20_000;

type FilterKey = 'sourceRecordsFilter' | 'targetRecordsFilter';

/** On export the org applies this filter, as SOQL. Import applies it to a file that has not been through it. */
export const sourceRecordsFilter: RowTransform = {
  prepareImport: () => ({ bind: bindSourceFilter }),
  exportFingerprint(set, object) {
    // Two entries of one object share a file, so a filter holds for all its rows only if both have it.
    const entries = set.entries.filter((entry) => sameName(entry.object, object) && !entry.useSourceCsvFile);
    const [filter, ...others] = new Set(entries.map((entry) => entry.sourceRecordsFilter));
    return filter && others.length === 0 ? fingerprintOfFilter(set, filter) : undefined;
  },
};

export const targetRecordsFilter: RowTransform = {
  prepareImport: () => ({ bind: (file) => bindFilter(file, 'targetRecordsFilter') }),
};

/** The filters that are left to apply to a file which has just been exported, or which is the user's own. */
export const FILTERS_AFTER_EXPORT: ImportTransform[] = [
  { bind: (file) => (file.entry?.useSourceCsvFile ? bindFilter(file, 'sourceRecordsFilter') : undefined) },
  { bind: (file) => bindFilter(file, 'targetRecordsFilter') },
];

async function bindSourceFilter(file: ImportFile): Promise<ImportStep | undefined> {
  const { set, entry, history, columns } = file;
  if (!entry?.sourceRecordsFilter || entry.useSourceCsvFile) return bindFilter(file, 'sourceRecordsFilter');
  const likeness = history.compare();
  const wasApplied = history.wasFilteredBy(set, entry.sourceRecordsFilter);
  if (wasApplied && likeness === 'unchanged') return undefined;
  try {
    return await bindFilter(file, 'sourceRecordsFilter');
  } catch (error) {
    // The filter may be SOQL that only an org can apply. That is fine for the records that an org chose with it.
    // Only export writes `_masked`, so a masked file from another machine is taken to hold such records.
    const isMasked = columns.some(({ name }) => name === MASKED_COLUMN);
    if (likeness === 'different' ? isMasked : wasApplied) return undefined;
    throw error;
  }
}

async function bindFilter(file: ImportFile, key: FilterKey): Promise<ImportStep | undefined> {
  const { entry } = file;
  if (!entry?.[key]) return undefined;
  try {
    // The source filter is also SOQL, which ignores case, and must choose the same rows from a file as from an org.
    const passes = await compileFilter(file, entry[key], { ignoreCase: key === 'sourceRecordsFilter' });
    return {
      apply(rows) {
        for (const row of rows) row.filtered ||= !passes(row.row);
      },
    };
  } catch (error) {
    throw messages.createError('error.invalidFilter', [entry.place, key, (error as Error).message]);
  }
}

/** Throws an error whose message says what is wrong with the filter. */
export function compileFilter(
  { columns, hiddenColumns }: ImportFile,
  filter: string,
  { ignoreCase }: { ignoreCase: boolean },
): Promise<Test<Row>> {
  if (filter.length > MAX_LENGTH) throw new Error(messages.getMessage('filter.tooLong', [MAX_LENGTH]));
  return compileCondition(parseCondition(filter), {
    field(path, { asksIfEmpty }): Operand<Row> {
      const column = findColumn(columns, path);
      if (hiddenColumns.includes(column) && !asksIfEmpty)
        throw new Error(messages.getMessage('filter.masked', [column.written]));
      const { name, field } = column;
      return { name, type: field?.type ?? 'string', ignoreCase, valueIn: (row) => row[name] || null };
    },
  });
}

function findColumn(columns: Column[], name: string): Column {
  const column =
    columns.find(({ written }) => sameName(written, name)) ?? columns.find((one) => sameName(one.name, name));
  if (column) return column;
  const names = columns.map(({ written }) => written);
  throw new Error(messages.getMessage('filter.unknownColumn', [name, nearestNames(name, names).join(', ')]));
}
