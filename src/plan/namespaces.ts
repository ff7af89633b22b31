/**
 * `Kiln__c` of a package's development org is `clay__Kiln__c` where the package is installed. This finds the names that
 * the target has under another namespace prefix, and adds them to the plan's field mapping.
 */
import type { Diagnostics } from '../core/diagnostics.ts';
import { bundle } from '../core/messages.ts';
import { lookupOf, namesOf, sameName, type ObjectDescribe, type ObjectSummary } from '../schema/describe.ts';
import { targetField, targetObject, targetPath } from './fieldMapping.ts';
import type { Entry, ObjectSet, Plan } from './plan.ts';
import { withoutStrings } from './soql.ts';

const messages = bundle('plan');

const NAMESPACE = /(?<=^|\.)\w+?__(?=\w+?__[a-z]+(?:\.|$))/gi;

export type OrgSchema = {
  describe(object: string): Promise<ObjectDescribe | undefined>;
  objects(): Promise<ObjectSummary[]>;
};

type Binding = { plan: Plan; schema: OrgSchema; diagnostics: Diagnostics };

/** For two names, or two paths. */
export const differOnlyInNamespace = (a: string, b: string): boolean =>
  !sameName(a, b) && sameName(a.replace(NAMESPACE, ''), b.replace(NAMESPACE, ''));

/**
 * The target's name for a custom object, field or relationship that it has under another namespace prefix.
 * Undefined if the target has the name itself, or has two such names, or if the source uses that name as well.
 */
export function inOtherNamespace(name: string, targetNames: string[], sourceNames: string[]): string | undefined {
  if (!name.includes('__') || targetNames.some((other) => sameName(other, name))) return undefined;
  if (sourceNames.some((other) => differOnlyInNamespace(other, name))) return undefined;
  const candidates = targetNames.filter((other) => differOnlyInNamespace(other, name));
  return candidates.length === 1 ? candidates[0] : undefined;
}

export async function withNamespaceMappings(binding: Binding, set: ObjectSet): Promise<ObjectSet> {
  const [entries, excludedInTarget] = await Promise.all([
    Promise.all(set.entries.map((entry) => mapEntry(binding, set, entry))),
    Promise.all(set.excludedObjects.map((name) => objectInOtherNamespace(binding, name))),
  ]);
  const excludedObjects = [...set.excludedObjects, ...excludedInTarget.filter((name) => name !== undefined)];
  return { ...set, entries, excludedObjects };
}

async function mapEntry(binding: Binding, set: ObjectSet, entry: Entry): Promise<Entry> {
  const { schema, diagnostics } = binding;
  if (entry.operation === 'DeleteSource') return entry;
  const note = (from: string, to: string): void =>
    diagnostics.info(messages.getMessage('note.otherNamespace', [entry.place, from, to]));

  const object = await objectInOtherNamespace(binding, targetObject(entry));
  const describe = await schema.describe(object ?? targetObject(entry));
  if (!describe) return entry;
  if (object) note(entry.object, object);

  const fields = { ...entry.fieldMapping.fields };
  const paths = customPathsIn(entry);
  const planned = [...paths, ...Object.values(fields)];
  for (const path of paths.filter((one) => targetField(entry, one) === one)) {
    const mapped = targetPath(entry, set, path);
    const inTarget = await pathInTarget(schema, describe, mapped, planned);
    if (inTarget === mapped) continue;
    fields[path] = inTarget;
    note(path, inTarget);
  }
  return { ...entry, fieldMapping: { targetObject: object ?? entry.fieldMapping.targetObject, fields } };
}

async function objectInOtherNamespace({ plan, schema }: Binding, name: string): Promise<string | undefined> {
  if (!name.includes('__') || (await schema.describe(name))) return undefined;
  const targetNames = namesOf(await schema.objects());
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
    ...(entry.overrides ?? []).map(({ field }) => field),
    ...(entry.keepIds ?? []),
    ...Object.keys(entry.idFields ?? {}),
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
  schema: OrgSchema,
  describe: ObjectDescribe,
  path: string,
  sourcePaths: string[],
): Promise<string> {
  const [first = path, ...rest] = path.split('.');
  const step = stepInTarget(describe, first, sourcePaths);
  const parentName = rest.length > 0 ? lookupOf(describe, step)?.referenceTo[0] : undefined;
  const parent = parentName && (await schema.describe(parentName));
  return parent ? `${step}.${await pathInTarget(schema, parent, rest.join('.'), [])}` : [step, ...rest].join('.');
}
