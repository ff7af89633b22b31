import { fieldOf, lookupOf, sameName, type FieldDescribe, type ObjectDescribe } from '../../graph/describe.ts';
import { parentsOf, selectedFields } from '../../graph/fields.ts';
import { defaultKey, referenceKeys } from '../../graph/keys.ts';
import { nearestNames } from '../../graph/nearest.ts';
import { ruleOf } from '../../graph/rules.ts';
import { bundle } from '../../messages.ts';
import type { Entry, ObjectSet } from '../../plan/plan.ts';
import type { Run } from '../run.ts';
import { isWritten, type Lookup, type Table } from '../table.ts';
import { holdsOf } from './holds.ts';
import { hasColumn, joinedColumns } from './keys.ts';

const messages = bundle('load');

type File = { path: string; columns: string[] };

/** Lays an entry and its file's columns against the target's describe. */
export async function bindEntry(
  run: Run,
  set: ObjectSet,
  entry: Entry,
  describe: ObjectDescribe,
  file?: File,
): Promise<Table> {
  const columns = file?.columns ?? [];
  const rule = ruleOf(describe.name);
  const operation = operationOf(run, entry, describe);
  const table = run.stage.addTable({
    ...{ set, entry, describe, rule, operation, path: file?.path, columns },
    ...{ keys: [], fields: [], lookups: [], holds: [] },
  });
  if (columns.length === 0) return table;

  const key = await plannedKey(run, entry, describe);
  const selected = selectedFields(entry, describe);
  const namesOf = (paths: string[]): FieldDescribe[] =>
    paths.flatMap(
      (path) => (path.includes('.') ? lookupOf(describe, path.split('.')[0]!) : fieldOf(describe, path)) ?? [],
    );
  const implied = namesOf([...(entry.externalId ? key : []), ...(rule.requires ?? [])]);
  const required = describe.fields.filter(
    (field) => field.type === 'reference' && !field.nillable && !field.defaultedOnCreate,
  );
  const wanted = [
    ...new Set([...selected.fields, ...implied, ...required, ...namesOf(key.filter((path) => !path.includes('.')))]),
  ];
  const forRules = namesOf([...(rule.unique ?? []), ...(rule.madeByOrg?.key ?? [])]);

  table.lookups = [
    ...new Set([
      ...wanted.filter((field) => isWritten(table) && isWritable(field)),
      ...implied,
      ...namesOf(key),
      ...forRules,
    ]),
  ]
    .filter((field) => field.type === 'reference')
    .flatMap((field) => lookupIn(columns, field, parentsOf(field, entry, set.excludedObjects)) ?? []);
  const supplied = (field: FieldDescribe): boolean =>
    field.type === 'reference'
      ? table.lookups.some((lookup) => lookup.field === field)
      : hasColumn(columns, field.name);
  table.keys = keysOf(run, table, key);
  if (!isWritten(table)) return table;

  const allowed = wanted.filter(
    (field) =>
      isWritable(field) &&
      ![...entry.excludedFromUpdateFields, ...entry.excludedFields].some((name) => sameName(name, field.name)),
  );
  table.fields = allowed.filter(supplied);
  table.holds = await holdsOf(run, table, entry);
  const absent = allowed.filter(
    (field) =>
      !supplied(field) &&
      field.type !== 'reference' &&
      entry.query.fields.some(({ name }) => sameName(name, field.name)),
  );
  if (absent.length > 0) {
    run.findings.warn(
      messages.getMessage('warning.columnMissing', [file?.path, absent.map(({ name }) => name).join(', ')]),
    );
  }
  return table;
}

const isWritable = (field: FieldDescribe): boolean => (field.createable || field.updateable) && field.type !== 'base64';

/** The planned operation, lowered to what the target allows. */
function operationOf({ findings }: Run, { operation, place }: Entry, describe: ObjectDescribe): Table['operation'] {
  if (operation === 'DeleteHierarchy') return operation;
  const rule = ruleOf(describe.name);
  if (rule.readonly || (operation !== 'Insert' && operation !== 'Update' && operation !== 'Upsert')) return 'Readonly';
  const insert = operation !== 'Update' && describe.createable;
  const update = operation !== 'Insert' && describe.updateable && !rule.insertOnly;
  const allowed = insert ? (update ? 'Upsert' : 'Insert') : update ? 'Update' : 'Readonly';
  if (allowed !== operation)
    findings.warn(messages.getMessage('warning.operationLowered', [place, operation, allowed]));
  return allowed;
}

async function plannedKey({ org, findings }: Run, entry: Entry, describe: ObjectDescribe): Promise<string[]> {
  if (!entry.externalId) return defaultKey(describe);
  const resolved = await Promise.all(entry.externalId.map((path) => org.catalog.resolvePath(describe, path)));
  entry.externalId.forEach((path, index) => {
    // Insert matches nothing by its key, which there only names columns.
    if (resolved[index] || entry.operation === 'Insert') return;
    const nearest = nearestNames(
      path,
      describe.fields.map(({ name }) => name),
    ).join(', ');
    findings.problem(messages.createError('error.unknownKeyField', [entry.place, path, describe.name], [nearest]));
  });
  return resolved.flatMap((end) => end?.path ?? []);
}

/** The planned key in terms of what the file holds. A path that has no column is compared by the parent it leads to. */
function keysOf({ findings }: Run, table: Table, planned: string[]): string[][] {
  const { describe, columns, lookups, entry, rule } = table;
  const usable = (path: string): string | undefined => {
    const lookup = lookups.find(({ field }) => field.name === path || path.startsWith(`${field.relationshipName}.`));
    return hasColumn(columns, path) ? path : lookup?.field.name;
  };
  const key = [...new Set(planned.flatMap((path) => usable(path) ?? []))];
  const lacking = planned.filter((path) => !usable(path) && path !== 'Id').join(', ');
  if (lacking && table.operation !== 'Insert' && table.operation !== 'Readonly') {
    const tokens = [table.path, lacking, entry?.place];
    const mayMisfire = table.operation === 'DeleteHierarchy' || key.length === 0;
    if (mayMisfire && (entry?.externalId || table.operation !== 'Upsert')) {
      findings.problem(messages.createError('error.keyColumnMissing', tokens));
    } else if (entry?.externalId) findings.warn(messages.getMessage('warning.keyPartMissing', tokens));
  }
  if (describe.name === 'RecordType' && key.length > 0 && !key.includes('SobjectType')) key.push('SobjectType');
  const standard = rule.readonly && !entry?.externalId ? referenceKeys(describe) : [];
  return [...standard, key].filter((paths) => paths.length > 0);
}

/** How the file names a lookup's parent: by id, by reference columns, or by parts of the row's own `$$` column. */
function lookupIn(columns: string[], field: FieldDescribe, parents: string[]): Lookup | undefined {
  if (parents.length === 0) return undefined;
  const prefix = `${field.relationshipName}.`;
  const under = (names: string[]): string[] =>
    names.filter((name) => name.startsWith(prefix) && !name.includes('$$')).map((name) => name.slice(prefix.length));
  const joined = joinedColumns(columns);
  const own = joined.find((column) => column.prefix === prefix);
  const split = under(columns).filter((path) => path !== '_type' && path !== 'Id');
  const derived = under(joined.flatMap((column) => column.paths.map((path) => column.prefix + path)));
  const paths = own?.paths ?? (split.length > 0 ? split : [...new Set(derived)]);
  const hasId = hasColumn(columns, field.name) || columns.includes(`${prefix}Id`);
  return hasId || paths.length > 0 ? { field, parents, paths } : undefined;
}
