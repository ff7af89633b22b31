import { fieldAt, fieldOf, sameName, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { parentsOf } from '../../schema/fields.ts';
import { ruleOf } from '../../schema/rules.ts';
import { bundle } from '../../core/messages.ts';
import { fieldsToWrite } from '../../plan/bind.ts';
import { writesRows, type Entry, type ObjectSet } from '../../plan/plan.ts';
import type { InputFile } from '../../transform/inputFile.ts';
import type { CheckContext } from '../target/context.ts';
import { isWritten, matchesByKey, newTable, type Lookup, type Table } from '../model/table.ts';
import { keysOfTable, plannedKey } from './entryKey.ts';
import { deferredFieldsOf } from './deferrals.ts';
import { hasColumn, joinedColumns, pathsIn } from './keys.ts';

const messages = bundle('load.read');

/** The table of a plan's entry. */
export type EntryTable = Table & { entry: Entry };

/** Adds an entry's table to the stage, and works out its operation, keys, fields and lookups from the target's describe and the file's columns. */
export async function bindTable(
  context: CheckContext,
  { set, entry, describe }: { set: ObjectSet; entry: Entry; describe: ObjectDescribe },
  input?: InputFile,
): Promise<EntryTable> {
  const operation = operationOf(context, entry, describe);
  const table = context.stage.addTable({ ...newTable({ set, describe, operation }, input), entry }) as EntryTable;
  table.matchesFully = context.plan.matching === 'full' && isWritten(table) && matchesByKey(table);
  const key = await plannedKey(context, table);
  // With no file, the key still says how children name the target's rows.
  if (table.columns.length === 0) return Object.assign(table, { keys: key.length > 0 ? [key] : [] });

  for (const name of entry.excludedFromUpdateFields)
    if (!fieldOf(describe, name) && !table.columns.some((column) => sameName(column, name)))
      context.diagnostics.warn(messages.getMessage('warning.nothingToExclude', [entry.place, name]));
  const wanted = new Set([...fieldsToWrite(entry, describe, key), ...overriddenFields(entry, describe)]);
  const written = isWritten(table) ? [...wanted] : [];
  const { unique = [], requires = [], autoCreation, createsRecord } = table.rule;
  const forRules = [
    ...unique,
    ...requires,
    ...(autoCreation?.key ?? []),
    ...(createsRecord ? [createsRecord.field] : []),
  ];
  const forMatching = [...key, ...forRules].flatMap((path) => fieldAt(describe, path) ?? []);
  table.lookups = [...new Set([...written, ...forMatching])].flatMap((field) => lookupIn(table, field) ?? []);
  table.keys = keysOfTable(table, key);
  table.fields = written.filter((field) => isSupplied(table, field));
  if (isWritten(table)) table.deferrals = await deferredFieldsOf(context, table, entry);
  return table;
}

/** The fields that the query names and the org would take, but that the file has no column for. */
export function unsuppliedFields(table: EntryTable): FieldDescribe[] {
  const { entry, set } = table;
  return fieldsToWrite(entry, table.describe, []).filter(
    (field) =>
      !isSupplied(table, field) &&
      entry.query.fields.some(({ name }) => sameName(name, field.name)) &&
      (field.type !== 'reference' || parentsOf(field, entry, set.excludedObjects).length > 0),
  );
}

/** The planned operation, lowered to what the target allows. */
function operationOf(
  { diagnostics, plan }: CheckContext,
  { operation, place }: Entry,
  describe: ObjectDescribe,
): Table['operation'] {
  if (operation === 'DeleteHierarchy') return operation;
  const rule = ruleOf(describe.name);
  if (rule.readonly || !writesRows(operation)) return 'Readonly';
  if (rule.copiedAsFile) {
    diagnostics.warn(messages.getMessage('warning.copiedAsFile', [place]));
    return 'Readonly';
  }
  const insert = operation !== 'Update' && describe.createable;
  const update = operation !== 'Insert' && describe.updateable && !rule.insertOnly;
  let allowed: Table['operation'] = update ? 'Update' : 'Readonly';
  if (insert) allowed = update ? 'Upsert' : 'Insert';
  // Full matching still finds the rows that exist, and the check reports those that differ.
  // A record that is nothing but its key, such as an article's data category, has nothing to update.
  const isOnlyItsKey = describe.fields.every(({ name, createable }) => !createable || rule.unique?.includes(name));
  const isAsPlanned = allowed === operation || (allowed === 'Insert' && (plan.matching === 'full' || isOnlyItsKey));
  if (!isAsPlanned) diagnostics.warn(messages.getMessage('warning.operationLowered', [place, operation, allowed]));
  return allowed;
}

const isSupplied = ({ lookups, columns }: Table, field: FieldDescribe): boolean =>
  field.type === 'reference' ? lookups.some((lookup) => lookup.field === field) : hasColumn(columns, field.name);

/** Undefined for a field that is no lookup, whose parents are excluded, or whose parent the file does not name. */
function lookupIn({ columns, describe, entry, set }: EntryTable, field: FieldDescribe): Lookup | undefined {
  const isOverridden = overriddenFields(entry, describe).includes(field);
  const allowed = parentsOf(field, entry, set.excludedObjects);
  const parents = isOverridden && allowed.length === 0 ? field.referenceTo : allowed;
  if (parents.length === 0) return undefined;
  const prefix = `${field.relationshipName}.`;
  const paths = parentPaths(columns, prefix);
  const hasId = hasColumn(columns, field.name) || columns.includes(`${prefix}Id`);
  // Without ids, a polymorphic lookup that no row uses has only this column.
  const hasType = columns.includes(`${prefix}_type`);
  return hasId || hasType || paths.length > 0 ? { field, parents, paths } : undefined;
}

/** The parent's key as the file gives it: in a `$$` column, else in split columns, else within other `$$` columns. */
function parentPaths(columns: string[], prefix: string): string[] {
  const joined = joinedColumns(columns).find((column) => column.prefix === prefix);
  if (joined) return joined.paths;
  const under = (paths: string[]): string[] =>
    [...new Set(paths)]
      .filter((path) => path.startsWith(prefix))
      .map((path) => path.slice(prefix.length))
      .filter((path) => path !== '_type' && path !== 'Id');
  const split = under(columns.filter((column) => column.startsWith(prefix)).flatMap(pathsIn));
  return split.length > 0 ? split : under(columns.flatMap(pathsIn));
}

/** The fields of the entry's `set`, which are written whatever the query selects. transform/overrides/ fills them. */
export const overriddenFields = ({ overrides = [] }: Entry, describe: ObjectDescribe): FieldDescribe[] =>
  overrides.flatMap(({ field }) => fieldOf(describe, field) ?? []);
