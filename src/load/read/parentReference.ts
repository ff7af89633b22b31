// Reads what a row says of a parent: its id, its key and its object.
import type { ObjectDescribe } from '../../schema/describe.ts';
import { ruleOf } from '../../schema/rules.ts';
import { fullId } from '../../core/ids.ts';
import type { Row } from '../../core/row.ts';
import type { CheckContext } from '../target/context.ts';
import type { StagedRow } from '../model/stagedRow.ts';
import type { Lookup, Table } from '../model/table.ts';
import { columnsOf, keyIn, staleKeyIn, type Key } from './keys.ts';
import { splitDeveloperName } from './recordTypes.ts';

/** What a row says of the parent that one of its lookups points at. */
export type ParentReference = {
  child: StagedRow;
  id?: string | null;
  /** The parent's key, the surest reading first. */
  keys: Key[];
  /** The objects that the parent may belong to. None, if the plan or the target leaves its object out. */
  objects: string[];
  /** Where the parent is looked for if no file holds it. */
  likeliest?: ObjectDescribe;
};

/** `inFiles` are the tables that hold rows of the lookup's parents. */
export async function referencesOf(
  context: CheckContext,
  lookup: Lookup,
  rows: StagedRow[],
  inFiles: Table[],
): Promise<ParentReference[]> {
  const { field, parents } = lookup;
  const typeOf = await typeReader(context, lookup, rows);
  const usual = parents.includes('User') ? 'User' : (inFiles[0]?.describe.name ?? parents[0]);
  return Promise.all(
    rows.map(async (child) => {
      const { name = usual, certain } = typeOf(child.data);
      const objects = parents.filter((parent) => !certain || parent === name);
      const likeliest = objects.includes(name!) ? await context.org.catalog.describe(name!) : undefined;
      const implied = impliedColumns(context.stage.tableOf(child), lookup, name);
      const own = inFiles.find(({ describe, entry }) => entry && describe.name === name)?.keys.at(-1) ?? [];
      return { child, id: child.data[field.name], keys: keysIn(child.data, lookup, implied, own), objects, likeliest };
    }),
  );
}

const namedType = ({ field }: Lookup, row: Row): string | null | undefined => row[`${field.relationshipName}._type`];

/** Tells a parent's object by the file's `_type` column, by its id, or by whether the target has a queue of that name. */
async function typeReader(
  context: CheckContext,
  lookup: Lookup,
  rows: StagedRow[],
): Promise<(row: Row) => { name?: string; certain?: boolean }> {
  const { field, parents } = lookup;
  if (field.referenceTo.length === 1) return () => ({});
  const idIn = (row: Row): string | undefined => fullId(row[field.name] ?? '');
  const ownerIn = (row: Row): string | null | undefined =>
    parents.includes('User') && parents.includes('Group') ? row[`${field.relationshipName}.Name`] : undefined;
  const untyped = rows.map(({ data }) => data).filter((row) => !namedType(lookup, row));
  const ownerNames = untyped.flatMap((row) => (!idIn(row) && ownerIn(row)) || []);
  const [all, queues] = await Promise.all([
    untyped.some(idIn) ? context.org.catalog.objects() : [],
    queuesAmong(context, ownerNames),
  ]);
  const objects = all.filter(({ name }) => field.referenceTo.includes(name));
  const customTypeOf = customTypeReader(context, lookup);
  return (row) => {
    const named = namedType(lookup, row);
    if (named) return { name: named, certain: true };
    const id = idIn(row);
    const owner = ownerIn(row);
    if (!id && owner) return { name: queues.has(owner.toLowerCase()) ? 'Group' : 'User', certain: true };
    const known = id && customTypeOf(id);
    if (known) return { name: known };
    const object = objects.find(({ keyPrefix }) => keyPrefix && id?.startsWith(keyPrefix));
    // A custom object's prefix may be another object's in the org that the file came from.
    if (object?.custom) return parents.includes(object.name) ? { name: object.name } : {};
    return { name: object?.name, certain: object !== undefined };
  };
}

/** A custom object has its own prefix in each org, so its ids are told by the files' other ids, or else by the id map. */
function customTypeReader({ stage, journal }: CheckContext, { parents }: Lookup): (id: string) => string | undefined {
  const tables = stage.tables.filter(
    ({ describe, path }) => path && describe.custom && parents.includes(describe.name),
  );
  const mapped = parents.filter((name) => name.endsWith('__c') && journal.idMap.hasObject(name));
  const byPrefix = new Map<string, string | undefined>();
  return (id) => {
    if (!/^[a-z]/.test(id)) return undefined;
    const prefix = id.slice(0, 3);
    if (!byPrefix.has(prefix)) byPrefix.set(prefix, stage.staged.tableWithIdPrefix(tables, prefix)?.describe.name);
    return byPrefix.get(prefix) ?? mapped.find((name) => journal.idMap.get(name, id));
  };
}

/** The names, in lower case, that a queue of the target has and no user has. */
async function queuesAmong({ org }: CheckContext, names: string[]): Promise<Set<string>> {
  const having = async (object: string, wanted: Set<string>, where?: string): Promise<Set<string>> => {
    const found = await org.read.allByValues({ object, fields: ['Id', 'Name'], where }, 'Name', wanted);
    return new Set(found.values().map(({ Name }) => Name!.toLowerCase()));
  };
  const queues = await having('Group', new Set(names), "Type = 'Queue'");
  return queues.difference(await having('User', queues));
}

/** What the lookup itself implies of its parent. */
export const impliedColumns = (child: Table, { field }: Lookup, parent = ''): Row =>
  ruleOf(parent).impliedKey?.(child.describe.name, field.name) ?? {};

/** As in SFDMU, a `$$` cell comes before the split columns beside it. `own` is the key of the parent's entry. */
function keysIn(row: Row, lookup: Lookup, implied: Row, own: string[]): Key[] {
  const prefix = `${lookup.field.relationshipName}.`;
  return [staleKeyIn(row, lookup.paths, prefix), keyIn(row, lookup.paths, prefix)].flatMap((key) => {
    if (!key?.values) return key ?? [];
    // With a type named, the columns are those of all the parents' keys, so an empty one of another's says nothing.
    const given = Object.entries(columnsOf(key)).filter(
      ([path, value]) => value !== null || own.includes(path) || !namedType(lookup, row),
    );
    const columns = Object.fromEntries(given);
    if (lookup.parents.includes('RecordType')) Object.assign(columns, splitDeveloperName(columns));
    return keyIn({ ...implied, ...columns }, Object.keys({ ...columns, ...implied })) ?? [];
  });
}
