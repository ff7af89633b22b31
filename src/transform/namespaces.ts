import { bundle } from '../core/messages.ts';
import type { Catalog } from '../org/catalog.ts';
import type { Context } from '../org/context.ts';
import { inOtherNamespace } from '../plan/namespace.ts';
import type { Entry, ObjectSet, Plan } from '../plan/plan.ts';
import { withoutStrings } from '../plan/soql.ts';
import { lookupOf, type ObjectDescribe } from '../schema/describe.ts';
import { targetField, targetObject, targetPath } from './mapping.ts';

const messages = bundle('transform');

/**
 * The plan, with a field mapping for each name that the target has under another namespace prefix: `Kiln__c` of a
 * package's development org is `clay__Kiln__c` where the package is installed.
 */
export async function withNamespaceMappings(context: Context): Promise<Plan> {
  const { plan, org } = context;
  const sets = await Promise.all(
    plan.sets.map(async (set): Promise<ObjectSet> => {
      const [entries, excludedInTarget] = await Promise.all([
        Promise.all(set.entries.map((entry) => mapEntry(context, set, entry))),
        Promise.all(set.excludedObjects.map((name) => objectInOtherNamespace(org.catalog, plan, name))),
      ]);
      const excludedObjects = [...set.excludedObjects, ...excludedInTarget.filter((name) => name !== undefined)];
      return { ...set, entries, excludedObjects };
    }),
  );
  return { ...plan, sets };
}

async function mapEntry({ plan, org, diagnostics }: Context, set: ObjectSet, entry: Entry): Promise<Entry> {
  if (entry.operation === 'DeleteSource') return entry;
  const note = (from: string, to: string): void =>
    diagnostics.info(messages.getMessage('note.otherNamespace', [entry.place, from, to]));

  const object = await objectInOtherNamespace(org.catalog, plan, targetObject(entry));
  const describe = await org.catalog.describe(object ?? targetObject(entry));
  if (!describe) return entry;
  if (object) note(entry.object, object);

  const fields = { ...entry.fieldMapping.fields };
  const paths = customPathsIn(entry);
  const planned = [...paths, ...Object.values(fields)];
  for (const path of paths.filter((one) => targetField(entry, one) === one)) {
    const mapped = targetPath(entry, set, path);
    const inTarget = await pathInTarget(org.catalog, describe, mapped, planned);
    if (inTarget === mapped) continue;
    fields[path] = inTarget;
    note(path, inTarget);
  }
  return { ...entry, fieldMapping: { targetObject: object ?? entry.fieldMapping.targetObject, fields } };
}

async function objectInOtherNamespace(catalog: Catalog, plan: Plan, name: string): Promise<string | undefined> {
  if (!name.includes('__') || (await catalog.describe(name))) return undefined;
  const targetNames = (await catalog.objects()).map((object) => object.name);
  const planned = plan.sets.flatMap(({ entries }) => entries.map(targetObject));
  return inOtherNamespace(name, targetNames, planned);
}

/** Every custom field, and every path with a custom step, that the entry names. */
function customPathsIn(entry: Entry): string[] {
  const clauses = [entry.query, entry.deleteQuery].flatMap((query) =>
    [query?.where ?? [], query?.orderBy ?? []].flat(),
  );
  const paths = [
    ...entry.query.fields.map(({ name }) => name),
    ...clauses.flatMap((clause) => withoutStrings(clause).match(/[a-z][\w.]*/gi) ?? []),
    ...(entry.externalId ?? []),
    ...entry.excludedFields,
    ...entry.excludedFromUpdateFields,
    ...entry.masks.flatMap(({ name, excludeNames }) => [name, ...excludeNames]),
    ...Object.keys(entry.setAfterChildren),
  ];
  return [...new Set(paths)].filter((path) => path.includes('__'));
}

/** The name of a field, or of a relationship, in the target's namespace. The same name if that is not needed or not certain. */
export function stepInTarget(describe: ObjectDescribe, step: string, sourcePaths: string[]): string {
  if (!step.includes('__')) return step;
  const targetNames = describe.fields.flatMap(({ name, relationshipName }) => [name, relationshipName ?? []].flat());
  const sourceNames = sourcePaths.map((path) => path.replace(/\..*/, ''));
  return inOtherNamespace(step, targetNames, sourceNames) ?? step;
}

async function pathInTarget(
  catalog: Catalog,
  describe: ObjectDescribe,
  path: string,
  sourcePaths: string[],
): Promise<string> {
  const [first = path, ...rest] = path.split('.');
  const step = stepInTarget(describe, first, sourcePaths);
  const parentName = rest.length > 0 ? lookupOf(describe, step)?.referenceTo[0] : undefined;
  const parent = parentName && (await catalog.describe(parentName));
  return parent ? `${step}.${await pathInTarget(catalog, parent, rest.join('.'), [])}` : [step, ...rest].join('.');
}
