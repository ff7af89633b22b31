import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';

// Reads an SFDMU folder with none of the product's code, so that the two readings check each other.

export const same = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

export const relationshipOf = (field: string) => field.replace(/__c$/, '__r').replace(/Id$/, '');
export const lookupOf = (step: string) => (step.endsWith('__r') ? step.replace(/r$/, 'c') : `${step}Id`);

/** The paths that a column gives values for: several, if it is a `$$` column. */
export function pathsOf(column: string) {
  const [prefix, parts] = column.split('$$');
  return parts ? parts.split('$').map((part) => prefix + part) : [column];
}

export function readCsv(dir: string, object: string) {
  const name = globSync('*.csv', { cwd: dir }).find((file) => same(file, `${object}.csv`));
  const options = { bom: true, skip_empty_lines: true, relax_column_count: true, relax_quotes: true };
  const [header = [], ...records] = name ? parse(readFileSync(join(dir, name)), options) : [];
  const columns = header.map((column) => column.trim());
  const cell = (text = '') => (text === '#N/A' ? '' : text.trim());
  const rows = records
    .filter((record) => record.some(Boolean) && record.join() !== header.join())
    .map((record) => Object.fromEntries(columns.map((column, at) => [column, cell(record[at])])));
  return { columns, rows };
}

function entryOf(json, set: number, dir: string) {
  const [, list, object, clauses] = /SELECT\s+(.*?)\s+FROM\s+(\w+)(.*)/is.exec(json.query);
  const words = list.split(',').map((word) => word.trim());
  const isKeyword = (word) => /^(all|[a-z]+_(true|false))$/i.test(word);
  const operation = (json.operation ?? 'readonly').toLowerCase();
  return {
    ...{ json, set, dir, object, clauses, operation, ...readCsv(dir, object) },
    fields: words.filter((word) => word && !isKeyword(word)),
    selectsAll: words.some(isKeyword),
    key: (json.externalId ?? 'Name').split(';').map((part) => part.trim()),
    inserts: operation === 'insert' || operation === 'upsert',
    writes: operation === 'insert' || operation === 'upsert' || operation === 'update',
  };
}

/** The plan's entries, set by set, each with its file's columns and rows. Excluded ones are marked. */
export function readEntries(dir: string) {
  const plan = JSON.parse(readFileSync(join(dir, 'export.json'), 'utf8'));
  const sets = [plan.objects ?? [], ...(plan.objectSets ?? []).map((set) => set.objects ?? set)];
  return sets
    .filter((set) => set.length > 0)
    .flatMap((set, index) => {
      const own = plan.useSeparatedCSVFiles && index > 0;
      const folder = own ? join(dir, 'objectset_source', `object-set-${index + 1}`) : dir;
      return set.filter(({ query }) => query).map((json) => entryOf(json, index + 1, folder));
    });
}

/** A row's value for each path. The pieces of a `$$` cell fill in for the parts that have no column. */
export function factsOf(row: Record<string, string>) {
  const facts = Object.fromEntries(Object.entries(row).filter(([column]) => !column.includes('$$')));
  const parentsFirst = Object.keys(row).sort((a, b) => b.indexOf('$$') - a.indexOf('$$'));
  for (const column of parentsFirst.filter((name) => name.includes('$$'))) {
    const [paths, pieces] = [pathsOf(column), row[column].replaceAll('#N/A', '').split(';')];
    const filled = pieces.length === paths.length ? paths : paths.filter((path) => facts[path] !== '');
    for (const path of paths) facts[path] ??= pieces[filled.indexOf(path)] ?? '';
  }
  return facts;
}

/** A value as it compares, whether from a file or from the org. A checkbox that is off is as good as empty. */
export function plain(value) {
  const text = String(value ?? '').trim();
  if (/^\d{4}-\d\d-\d\dT/.test(text)) return new Date(text).toISOString();
  if (/^-?\d*\.?\d+$/.test(text)) return String(Number(Number(text).toFixed(6)));
  return /^false$/i.test(text) ? '' : text.replace(/^true$/i, 'true').replaceAll('\r\n', '\n');
}
