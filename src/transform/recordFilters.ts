/** An entry's `sourceRecordsFilter` and `targetRecordsFilter`, which mark the rows that are not to be loaded. */
import { bundle } from '../core/messages.ts';
import type { Row } from '../core/row.ts';
import { sameName } from '../schema/describe.ts';
import { nearestNames } from '../schema/nearest.ts';
import { compileComparison } from '../source/conditions/comparison.ts';
import { compileCondition, UnsupportedCondition, type Test } from '../source/conditions/condition.ts';
import { MASKED_COLUMN, type Column } from './columns.ts';
import { ComputedTerm } from './computedTerm.ts';
import { compileSql } from './filterStore.ts';
import { parseFilter, type FilterTerm } from './filterSyntax.ts';
import type { ImportFile, ImportStep, ImportTransform, RowTransform } from './rowTransform.ts';

const messages = bundle('transform');

const MAX_LENGTH = 20_000;

type FilterKey = 'sourceRecordsFilter' | 'targetRecordsFilter';

/** On export the org applies this filter, as SOQL. Import applies it to a file that has not been through it. */
export const sourceRecordsFilter: RowTransform = {
  id: 'sourceRecordsFilter',
  prepareImport: () => ({ bind: bindSourceFilter }),
  exportFingerprint(set, object) {
    // Two entries of one object share a file, so a filter holds for all its rows only if both have it.
    const entries = set.entries.filter((entry) => sameName(entry.object, object) && !entry.useSourceCsvFile);
    const filters = new Set(entries.map((entry) => entry.sourceRecordsFilter));
    return filters.size === 1 ? entries[0]?.sourceRecordsFilter : undefined;
  },
};

export const targetRecordsFilter: RowTransform = {
  id: 'targetRecordsFilter',
  prepareImport: () => ({ bind: (file) => bindFilter(file, 'targetRecordsFilter') }),
};

/** The filters that are left to apply to a file which has just been exported, or which is the user's own. */
export const FILTERS_AFTER_EXPORT: ImportTransform[] = [
  { bind: (file) => (file.entry?.useSourceCsvFile ? bindFilter(file, 'sourceRecordsFilter') : undefined) },
  { bind: (file) => bindFilter(file, 'targetRecordsFilter') },
];

function bindSourceFilter(file: ImportFile): ImportStep | undefined {
  const { set, entry, history, columns } = file;
  if (!entry?.sourceRecordsFilter || entry.useSourceCsvFile) return bindFilter(file, 'sourceRecordsFilter');
  const likeness = history.compare();
  const wasApplied = history.wasApplied(sourceRecordsFilter.id, set, entry.sourceRecordsFilter);
  if (wasApplied && likeness === 'unchanged') return undefined;
  try {
    return bindFilter(file, 'sourceRecordsFilter');
  } catch (error) {
    // The filter may be SOQL that only an org can apply. That is fine for the records that an org chose with it.
    // Only export writes `_masked`, so a masked file from another machine is taken to hold such records.
    const isMasked = columns.some(({ name }) => name === MASKED_COLUMN);
    if (likeness === 'different' ? isMasked : wasApplied) return undefined;
    throw error;
  }
}

function bindFilter(file: ImportFile, key: FilterKey): ImportStep | undefined {
  const { entry } = file;
  if (!entry?.[key]) return undefined;
  try {
    // The source filter is also SOQL, which ignores case, and must choose the same rows from a file as from an org.
    const passes = compileFilter(file, entry[key], { ignoreCase: key === 'sourceRecordsFilter' });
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
): (row: Row) => boolean {
  if (filter.length > MAX_LENGTH) throw new Error(messages.getMessage('filter.tooLong', [MAX_LENGTH]));
  return compileCondition(parseFilter(filter), (term) => {
    const { test, compared } = compileTerm(term, columns, ignoreCase);
    const masked = compared.find((column) => hiddenColumns.includes(column));
    if (masked) throw new Error(messages.getMessage('filter.masked', [masked.written]));
    return test;
  });
}

/** `compared` are the columns whose value counts, and not just whether they have one. */
type CompiledTerm = { test: Test<Row>; compared: Column[] };

function compileTerm({ tokens, comparison }: FilterTerm, columns: Column[], ignoreCase: boolean): CompiledTerm {
  if (!comparison) return computeTerm(tokens, columns, ignoreCase);
  const column = findColumn(columns, comparison.column);
  const { name, field } = column;
  const operand = { name, type: field?.type ?? 'string', ignoreCase, valueIn: (row: Row) => row[name] || null };
  try {
    return {
      test: compileComparison(operand, comparison),
      compared: comparison.literals.some(Boolean) ? [column] : [],
    };
  } catch (error) {
    // Unlike SOQL, SFDMU's SQL compares a column with text of any form, as in `CloseDate > '2024'`.
    if (error instanceof UnsupportedCondition) return computeTerm(tokens, columns, ignoreCase);
    throw error;
  }
}

function computeTerm(tokens: string[], columns: Column[], ignoreCase: boolean): CompiledTerm {
  const normalize = (text: string): string => (ignoreCase ? lowerCaseAccents(text) : text);
  const term = new ComputedTerm(tokens.map(normalize), (name) => findColumn(columns, name), { ignoreCase });
  const isMet = compileSql(term.sql);
  const test = (row: Row): boolean =>
    isMet(term.parameters.map(({ name }) => (row[name] ? normalize(row[name]) : null)));
  return { test, compared: term.compared };
}

function findColumn(columns: Column[], name: string): Column {
  const column =
    columns.find(({ written }) => sameName(written, name)) ?? columns.find((one) => sameName(one.name, name));
  if (column) return column;
  const names = columns.map(({ written }) => written);
  throw new Error(messages.getMessage('filter.unknownColumn', [name, nearestNames(name, names).join(', ')]));
}

/** SQLite ignores the case of ASCII letters only. */
const lowerCaseAccents = (text: string): string => text.replace(/\P{ASCII}+/gu, (letters) => letters.toLowerCase());
