import { bundle } from '../../core/messages.ts';
import { deletesByQuery, type Entry, type ObjectSet } from '../../plan/plan.ts';
import { checkTextIdKeys } from '../../plan/textIdKeys.ts';
import { fieldAt, fieldOf, namesOf, sameName, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { idlePaths, isRequired, parentsOf, selectedFields } from '../../schema/fields.ts';
import { defaultKey } from '../../schema/keys.ts';
import { relationshipsAmong } from '../../schema/relationships.ts';
import { ruleOf } from '../../schema/rules.ts';
import { nearestList } from '../../source/nearestField.ts';
import type { SourceContext } from '../../source/recordSource.ts';
import { bindBlock } from './bindBlock.ts';
import type { BoundSet, SourceObject } from './boundSet.ts';
import { findDerivedColumns } from './derivedColumns.ts';
import { excludableObjects } from './excludable.ts';
import { heldFields } from './heldFields.ts';
import { bindIdLookups } from './idLookups.ts';
import { findObject, unknownField, unknownObject } from './names.ts';

const messages = bundle('select');
const planMessages = bundle('plan');

/** Checks the plan's sets against the source's describes. Call `diagnostics.refuseIfAny` before using the result. */
export async function bindSets(context: SourceContext): Promise<BoundSet[]> {
  const { plan, source, diagnostics } = context;
  const [sets, seesAllRecords] = await Promise.all([
    Promise.all(plan.sets.map((set) => bindSet(context, set))),
    source.hasPermission('ViewAllData'),
    // A misspelt name here would let the keys of the object that was meant into the files.
    ...plan.excludedObjects.map(async (name) => {
      if (await source.catalog.describe(name)) return;
      const { message } = await unknownObject(context, 'excludedObjects', name);
      diagnostics.warn(messages.getMessage('warning.unknownExcludedObject', [message]));
    }),
  ]);
  // Sharing hides records without a trace, so the user's permission is the only sign.
  if (seesAllRecords === false) diagnostics.info(messages.getMessage('warning.noViewAll', [source.name]));
  return sets;
}

async function bindSet(context: SourceContext, set: ObjectSet): Promise<BoundSet> {
  const entries = set.entries.filter((entry) => !deletesByQuery(entry) && !entry.useSourceCsvFile);
  const results = await Promise.all(entries.map((entry) => bindEntry(context, set, entry)));
  const listed = results.filter((object) => object !== undefined);
  const objects = [...Map.groupBy(listed, ({ name }) => name).values()].map((ofOneName) => ofOneName.reduce(merge));
  const bound: BoundSet = { set, objects, relationships: relationshipsAmong(objects) };
  // With an unknown object, errors about the block would mostly repeat that one.
  if (set.subset && listed.length === entries.length) bound.block = await bindBlock(context, set.subset, bound);

  const excludable = excludableObjects(bound);
  const addDerivedColumns = async (object: SourceObject): Promise<void> => {
    object.derivedColumns = await findDerivedColumns(context.source, object.describe, object.columns, excludable);
  };
  if (excludable.size > 0) await Promise.all(objects.map(addDerivedColumns));
  return bound;
}

async function bindEntry(context: SourceContext, set: ObjectSet, entry: Entry): Promise<SourceObject | undefined> {
  const describe = await findObject(context, entry.place, entry.object);
  if (!describe) return undefined;
  const { fields: selected, unknown } = selectedFields(entry, describe);
  for (const name of unknown) context.diagnostics.error(unknownField(entry.place, describe, name));
  checkOtherNames(context, entry, describe);
  await checkTextIdKeys(entry, describe, context.source.catalog, context.diagnostics);

  const key = await bindKey(context, entry, describe);
  const keyFields = key.flatMap((part) => fieldAt(describe, part) ?? []);
  const { alwaysExported = [], neverExported = [], sizedBy = [] } = ruleOf(describe.name);
  const neededForLoading = describe.fields
    .filter((field) => alwaysExported.includes(field.name) || (isLookup(field) && isRequired(describe, field)))
    .filter((field) => !entry.excludedFields.some((name) => sameName(name, field.name)));
  const parents = (field: FieldDescribe): string[] => parentsOf(field, entry, set.excludedObjects);
  const wanted = [...new Set([...selected, ...keyFields, ...neededForLoading])]
    .filter((field) => !neverExported.includes(field.name))
    .filter((field) => !isLookup(field) || parents(field).length > 0 || key.includes(field.name));
  const fields = await heldFields(context, { entry, describe, key }, wanted);
  const sizeFields = sizedBy.filter((name) => fieldOf(describe, name));
  const missingSizes = await context.source.missing(describe, sizeFields, { ofEveryRecord: true });
  return {
    name: describe.name,
    describe,
    entries: [entry],
    columns: [...new Set(['Id', ...namesOf(fields), ...key])],
    key,
    sizedBy: sizeFields.filter((name) => !missingSizes.has(name)),
    lookups: [
      ...fields.filter(isLookup).map((field) => ({ field, parents: parents(field) })),
      ...(await bindIdLookups(context.source, { set, entry, describe }, fields)),
    ],
  };
}

const isLookup = ({ type, referenceTo }: FieldDescribe): boolean => type === 'reference' && referenceTo.length > 0;

async function bindKey(
  { plan, source, diagnostics }: SourceContext,
  entry: Entry,
  describe: ObjectDescribe,
): Promise<string[]> {
  const parts = (entry.externalId ?? defaultKey(describe)).map(async (part) => {
    const resolved = await source.catalog.resolvePath(describe, part);
    if (!resolved && entry.externalId) diagnostics.error(unknownField(`${entry.place}.externalId`, describe, part));
    return resolved?.path ?? [];
  });
  const key = (await Promise.all(parts)).flat();
  if (entry.externalId ?? plan.csv.excludeIds) return key;
  // A Data Export has no column for a name that the org computes, such as a line item's. Such rows are known by their ids.
  return (await source.missing(describe, key, { ofEveryRecord: true })).size > 0 ? [] : key;
}

/** Reports the names in an entry that would otherwise do nothing, and so quietly change what is exported. */
function checkOtherNames({ diagnostics }: SourceContext, entry: Entry, describe: ObjectDescribe): void {
  const { place, query, excludedFields, followLookups, fieldMapping } = entry;
  for (const { name, only } of query.fields) {
    const parents = fieldOf(describe, name)?.referenceTo;
    if (only && parents && !parents.some((parent) => sameName(parent, only)))
      diagnostics.error(messages.createError('error.notAParent', [place, name, only, nearestList(only, parents)]));
    if (ruleOf(describe.name).neverExported?.some((field) => sameName(field, name)))
      diagnostics.warn(messages.getMessage('warning.neverExported', [place, `${describe.name}.${name}`]));
  }
  for (const { path, lookup } of idlePaths(entry, describe))
    diagnostics.warn(planMessages.getMessage('warning.idlePath', [place, path, lookup]));
  const mapped = Object.keys(fieldMapping.fields);
  for (const name of [...excludedFields, ...followLookups.only, ...followLookups.except, ...mapped]) {
    if (fieldOf(describe, name)) continue;
    diagnostics.warn(messages.getMessage('warning.unknownField', [unknownField(place, describe, name).message]));
  }
}

/** Makes one object of two entries for it. */
function merge(first: SourceObject, second: SourceObject): SourceObject {
  const lookupsByField = Map.groupBy([...first.lookups, ...second.lookups], ({ field }) => field.name);
  return {
    ...first,
    entries: [...first.entries, ...second.entries],
    columns: [...new Set([...first.columns, ...second.columns])],
    lookups: [...lookupsByField.values()].map((lookups) => ({
      field: lookups[0]!.field,
      parents: [...new Set(lookups.flatMap(({ parents }) => parents))],
    })),
  };
}
