import { fullId } from '../../core/ids.ts';
import { targetParentColumn } from '../../transform/overrides/overrides.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import { inserts, isWritten, type Lookup, type Table } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';
import { overriddenFields } from './bindTable.ts';
import { chooseAmong } from './duplicateKeys.ts';
import type { FileKeys } from './fileKeys.ts';
import { columnsOf, hasColumn, keyIn, type Key } from './keys.ts';
import { impliedColumns, referencesOf, type ParentReference } from './parentReference.ts';
import { addKey, referencedParent, referenceOnlyTable } from './referenceOnly.ts';

/** The fields by which people name a parent, the best first. */
const NAMES = ['DeveloperName', 'Name'];

/** Whether a table's rows have what it takes to be loaded, or else found in the target. */
const isLoadableOrFindable = (table: Table): boolean =>
  isWritten(table) || table.keys.some((paths) => paths.every((path) => hasColumn(table.columns, path)));

/** One lookup of a table. `inFiles` are the tables that hold rows of its parents. */
type Linking = { context: CheckContext; table: Table; lookup: Lookup; inFiles: Table[]; fileKeys: FileKeys };

/** Points each of the table's links at a staged row. */
export async function linkRows(context: CheckContext, table: Table, fileKeys: FileKeys): Promise<void> {
  const { stage } = context;
  for (const lookup of table.lookups) {
    const { name } = lookup.field;
    // Where an object is listed twice, the entry that makes its rows comes first.
    const inFiles = stage
      .tablesOf(table.set)
      .filter(({ describe }) => lookup.parents.includes(describe.name))
      .sort((a, b) => Number(inserts(b)) - Number(inserts(a)));
    const linking = { context, table, lookup, inFiles, fileKeys };
    for (const parents of inFiles) adoptChildrensKey(parents, lookup);
    linkPlainIds(linking);
    for (const page of stage.staged.unlinked(table, name)) {
      for (const reference of await referencesOf(context, lookup, page, inFiles))
        stage.links.setParent(reference.child.n, name, parentOf(linking, reference));
    }
  }
  await linkOverriddenLookups(context, table);
}

/** An unlisted parent's rows are looked for by the key that their children use, if that is none of the usual ones. */
function adoptChildrensKey(table: Table, { paths }: Lookup): void {
  if (table.entry || table.rule.readonly || !paths.every((path) => hasColumn(table.columns, path))) return;
  const isUsual = table.keys.some((key) => key.every((path) => paths.includes(path)));
  if (paths.length > 0 && !isUsual) addKey(table, paths, { first: true });
}

/** The common case, in one statement. A made-up id such as `1` may recur in another object's file, so that waits. */
function linkPlainIds({ context, table, lookup, inFiles }: Linking): void {
  const parents = inFiles.filter(isLoadableOrFindable);
  const objects = new Set(inFiles.map(({ describe }) => describe));
  const options = { preferred: parents.filter(inserts), onlyFullIds: objects.size !== 1 };
  context.stage.links.setParentsById(table, lookup.field.name, parents, options);
}

/** The row with the parent's id, else the one with its key, else a row that stands for the target's record. */
function parentOf(linking: Linking, reference: ParentReference): number {
  const { context, lookup, inFiles } = linking;
  const tables = inFiles.filter(({ describe }) => reference.objects.includes(describe.name));
  const withId = reference.id ? context.stage.staged.withSourceId(tables, reference.id) : [];
  const withKey = withId.length === 1 ? [] : rowsWithKey(linking, tables, reference);
  const withBoth = withId.filter(({ n }) => withKey.some((row) => row.n === n));
  const candidates = [withBoth, withId, withKey].find((rows) => rows.length > 0) ?? [];
  const parent = chooseAmong(context, candidates, lookup, reference);
  if (!parent) return parentOutsideFiles(linking, reference, reference.keys[0]);

  const table = context.stage.tableOf(parent);
  if (isLoadableOrFindable(table)) return parent.n;
  const key = reference.keys[0] ?? nameOf(linking, parent);
  return key ? parentOutsideFiles(linking, { ...reference, likeliest: table.describe }, key) : parent.n;
}

function rowsWithKey(linking: Linking, tables: Table[], { id, keys }: ParentReference): StagedRow[] {
  const { stage } = linking.context;
  // Unless the plan names the key, a row with a real id of its own is another row, whatever it is called.
  const isAnother = (row: StagedRow): boolean =>
    Boolean(id && fullId(id) && row.identity && !stage.tableOf(row).entry?.externalId);
  for (const key of keys) {
    const numbers = tables.flatMap((table) => findInFile(linking, table, key));
    const rows = stage.staged.getAll(numbers).filter((row) => !isAnother(row));
    if (rows.length > 0) return rows;
  }
  return [];
}

/** Sets that share a file each fill their own columns for a parent, so for an unlisted one an empty cell may say nothing. */
function findInFile(linking: Linking, table: Table, key: Key): number[] {
  const found = linking.fileKeys.find(table, ownKeyIn(key, table) ?? key);
  if (found.length > 0 || table.entry || table.rule.readonly || hasJoinedColumn(linking)) return found;
  const filled = key.paths.filter((_, index) => key.values?.[index]);
  const rest = filled.length < key.paths.length && keyIn(columnsOf(key), filled);
  return rest ? linking.fileKeys.find(table, rest) : [];
}

const hasJoinedColumn = ({ table, lookup }: Linking): boolean =>
  table.columns.some((column) => column.startsWith(`${lookup.field.relationshipName}.$$`));

/** A name for a file's row that lacks part of its key, such as a record type without its object. */
function nameOf({ context, table, lookup }: Linking, parent: StagedRow): Key | undefined {
  const { describe, entry, keys } = context.stage.tableOf(parent);
  const implied = impliedColumns(table, lookup, describe.name);
  const row = { ...implied, ...parent.data };
  const byName = entry?.externalId ? [] : NAMES.map((name) => [name, ...Object.keys(implied)]);
  return [...keys, ...byName].map((paths) => keyIn(row, paths)).find(Boolean);
}

function parentOutsideFiles(linking: Linking, { id, likeliest }: ParentReference, named?: Key): number {
  const { context, table, inFiles } = linking;
  const parents = referenceOnlyTable(context, table.set, likeliest ?? table.describe);
  // The parent's object is left out, so its row gets no key and matches nothing.
  if (!likeliest) return referencedParent(context, parents, id);
  const listed = inFiles.find(({ describe, entry }) => describe === likeliest && entry?.externalId);
  const own = named && listed && ownKeyIn(named, listed);
  const key = own ?? named;
  // A key that the plan or a `$$` column spells out must fit whole. Split columns may only describe the parent.
  if (key) addKey(parents, key.paths, { first: own !== undefined || hasJoinedColumn(linking) });
  return referencedParent(context, parents, id, key);
}

/** The entry's own key, if the child gives all of it. Further columns then only describe the parent. */
function ownKeyIn(key: Key, { entry, keys }: Table): Key | undefined {
  const planned = entry && keys.at(-1);
  return planned && keyIn(columnsOf(key), planned);
}

/** Points each lookup that `set` has given a record of the target at that record, and never at a row of the files. */
async function linkOverriddenLookups(context: CheckContext, table: Table): Promise<void> {
  const { stage, org } = context;
  const overridden = table.entry ? overriddenFields(table.entry, table.describe) : [];
  for (const { field } of table.lookups.filter((lookup) => overridden.includes(lookup.field))) {
    const column = targetParentColumn(field);
    for (const { n, data } of stage.staged.withValue(table, column)) {
      const parents = referenceOnlyTable(context, table.set, (await org.catalog.describe(data[column]!))!);
      stage.links.setParent(n, field.name, referencedParent(context, parents, data[field.name]));
    }
  }
}
