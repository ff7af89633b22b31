import { fieldOf, lookupOf, sameName, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { idlePaths, isRequired, parentsOf, selectedFields } from '../schema/fields.ts';
import { defaultKey } from '../schema/keys.ts';
import { relationshipsAmong, type Lookup, type Relationship } from '../schema/relationships.ts';
import { ruleOf } from '../schema/rules.ts';
import type { Context } from '../org/context.ts';
import { hasPermission } from '../org/permissions.ts';
import { bundle } from '../core/messages.ts';
import { deletesByQuery, type Entry, type ObjectSet } from '../plan/plan.ts';
import { bindBlock, type BoundBlock } from './block.ts';
import { echoesOf, otherHalfOf, pathsOf, type Echo } from './echoes.ts';
import { guardedObjects } from './exclusion.ts';
import { findObject, namesOf, nearest, unknownField } from './names.ts';

const messages = bundle('select');
const planMessages = bundle('plan');

/** One object that a set exports. All names are in the source org's own spelling. */
export type Table = {
  name: string;
  describe: ObjectDescribe;
  /** More than one if the set lists the object twice. The table then has the columns and the rows of them all. */
  entries: [Entry, ...Entry[]];
  /** `Id` first, then fields, then the key's paths through lookups. */
  columns: string[];
  /** The first entry's key. Each part is a column. */
  key: string[];
  /** The columns that are lookups, whether their parents are in the set or not. */
  lookups: Lookup[];
  /** Under `exclude`: the columns that may show something of a row that is left out. */
  echoes?: Echo[];
};

export type BoundSet = { set: ObjectSet; tables: Table[]; relationships: Relationship[]; block?: BoundBlock };

/** Checks a set against the source org's describes. Call `diagnostics.refuseIfAny` before using the result. */
export async function bindSet(context: Context, set: ObjectSet): Promise<BoundSet> {
  const entries = set.entries.filter((entry) => !deletesByQuery(entry) && !entry.useSourceCsvFile);
  const [bound] = await Promise.all([
    Promise.all(entries.map((entry) => bindEntry(context, set, entry))),
    checkExcludedObjects(context),
    // The walk needs the allowance before its first read, and here it costs no round trip of its own.
    context.org.limits(),
    warnWithoutViewAll(context),
  ]);
  const listed = bound.filter((table) => table !== undefined);
  const tables = [...Map.groupBy(listed, ({ name }) => name).values()].map((twins) => twins.reduce(merged));
  const relationships = relationshipsAmong(tables);
  const complete = listed.length === entries.length;
  const block = set.subset && complete ? await bindBlock(context, set.subset, tables, relationships) : undefined;
  const whole = { set, tables, relationships, block };
  const guarded = guardedObjects(whole);
  const addEchoes = async (table: Table): Promise<unknown> =>
    (table.echoes = await echoesOf(context.org.catalog, table.describe, table.columns, guarded));
  if (guarded.size > 0) await Promise.all(tables.map(addEchoes));
  return whole;
}

async function bindEntry(context: Context, set: ObjectSet, entry: Entry): Promise<Table | undefined> {
  const describe = await findObject(context, entry.place, entry.object);
  if (!describe) return undefined;
  const { fields: selected, unknown } = selectedFields(entry, describe);
  for (const name of unknown) context.diagnostics.error(unknownField(entry.place, describe, name));
  checkNames(context, entry, describe);

  const key = await bindKey(context, entry, describe);
  const keyFields = key.flatMap((part) => fieldOf(describe, part) ?? lookupOf(describe, firstStep(part)) ?? []);
  const needed = describe.fields.filter(
    (field) =>
      (ruleOf(describe.name).carry?.includes(field.name) || (isLookup(field) && isRequired(describe, field))) &&
      !entry.excludedFields.some((name) => sameName(name, field.name)),
  );
  const parents = (field: FieldDescribe): string[] => parentsOf(field, entry, set.excludedObjects);
  const { neverExported = [] } = ruleOf(describe.name);
  for (const name of neverExported) {
    if (entry.query.fields.some((field) => sameName(field.name, name)))
      context.diagnostics.warn(messages.getMessage('warning.neverExported', [entry.place, name]));
  }
  const fields = [...new Set([...selected, ...keyFields, ...needed])]
    .filter((field) => !neverExported.includes(field.name))
    .filter((field) => !isLookup(field) || parents(field).length > 0 || key.includes(field.name));
  return {
    name: describe.name,
    describe,
    entries: [entry],
    columns: [...new Set(['Id', ...namesOf(fields), ...key])],
    key,
    lookups: fields.filter(isLookup).map((field) => ({ field, parents: parents(field) })),
  };
}

const isLookup = ({ type, referenceTo }: FieldDescribe): boolean => type === 'reference' && referenceTo.length > 0;

/** `Account` of `Account.Name`. */
export const firstStep = (path: string): string => path.split('.')[0] ?? path;

async function bindKey({ org, diagnostics }: Context, entry: Entry, describe: ObjectDescribe): Promise<string[]> {
  const parts = await Promise.all(
    (entry.externalId ?? defaultKey(describe)).map(async (part) => {
      const resolved = await org.catalog.resolvePath(describe, part);
      if (!resolved && entry.externalId) diagnostics.error(unknownField(`${entry.place}.externalId`, describe, part));
      return resolved?.path ?? [];
    }),
  );
  return parts.flat();
}

/** A misspelt name in these places would quietly change what is exported. */
function checkNames({ diagnostics }: Context, entry: Entry, describe: ObjectDescribe): void {
  for (const { name, only } of entry.query.fields) {
    const parents = fieldOf(describe, name)?.referenceTo;
    if (only && parents && !parents.some((parent) => sameName(parent, only))) {
      diagnostics.error(messages.createError('error.notAParent', [entry.place, name, only, nearest(only, parents)]));
    }
  }
  for (const { path, lookup } of idlePaths(entry, describe))
    diagnostics.warn(planMessages.getMessage('warning.idlePath', [entry.place, path, lookup]));
  const { excludedFields, followLookups, fieldMapping } = entry;
  for (const name of [
    ...excludedFields,
    ...followLookups.only,
    ...followLookups.except,
    ...Object.keys(fieldMapping.fields),
  ]) {
    if (!fieldOf(describe, name)) diagnostics.warn(unknownField(entry.place, describe, name).message);
  }
}

/** Sharing hides records without a trace, so the only sign is the user's permission. */
async function warnWithoutViewAll({ org, diagnostics }: Context): Promise<void> {
  if ((await hasPermission(org, 'ViewAllData')) === false)
    diagnostics.info(messages.getMessage('warning.noViewAll', [org.username]));
}

/** A misspelt one would let the keys of the object that was meant into the files. */
async function checkExcludedObjects({ org, plan, diagnostics }: Context): Promise<void> {
  const check = async (name: string): Promise<void> => {
    if (await org.catalog.describe(name)) return;
    const near = nearest(name, namesOf(await org.catalog.objects()));
    diagnostics.warn(messages.getMessage('error.unknownObject', ['excludedObjects', name, near]));
  };
  await Promise.all(plan.excludedObjects.map(check));
}

function merged(a: Table, b: Table): Table {
  const lookups = Map.groupBy([...a.lookups, ...b.lookups], ({ field }) => field);
  return {
    ...a,
    entries: [...a.entries, ...b.entries],
    columns: [...new Set([...a.columns, ...b.columns])],
    lookups: [...lookups].map(([field, twins]) => ({ field, parents: [...new Set(twins.flatMap((l) => l.parents))] })),
  };
}

/** The table of an object that is known to be in the set. */
export function tableOf({ tables }: BoundSet, name: string): Table {
  const table = tables.find((candidate) => candidate.name === name);
  if (!table) throw new RangeError(`${name} is not in the set`);
  return table;
}

/** The fields by which the walk finds a row's relatives, and what an excluded one takes with it. */
export function linkColumns(table: Table): string[] {
  const { lookups, echoes, describe } = table;
  const underExclude = echoes ? [pathsOf(echoes), otherHalfOf(describe)?.flag ?? []].flat() : [];
  return [...new Set([...lookups.map(({ field }) => field.name), ...companionKey(table), ...underExclude])];
}

/** The fields on which a row and its companion agree, the lookup first. Empty for an object that has no such rule. */
export function companionKey({ name, describe }: Table): string[] {
  const { companion } = ruleOf(name);
  return companion ? [companion.lookup, ...companion.same].filter((field) => fieldOf(describe, field)) : [];
}
