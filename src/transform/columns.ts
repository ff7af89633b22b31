/** Works out which field of the target each column of a CSV file stands for. */
import { SETS_COLUMN } from '../csv/cells.ts';
import { fieldOf, lookupOf, namesOf, sameName, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { defaultKey, referenceKeys } from '../schema/keys.ts';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';
import { fieldsToWrite, inTarget } from '../plan/bind.ts';
import { targetField, targetObject, targetStep } from '../plan/fieldMapping.ts';
import { differOnlyInNamespace, stepInTarget, type OrgSchema } from '../plan/namespaces.ts';
import { writesRows, type Entry, type ObjectSet } from '../plan/plan.ts';
import { API_NAME, pathOfHeader } from './headers.ts';

const messages = bundle('plan');

/** An object as the plan lists it, if it does, and as the target describes it. */
export type Subject = { entry?: Entry; describe: ObjectDescribe };

/** What a field or a path such as `Account.Name` stands for in the target. */
export type ResolvedPath = {
  /** In the target's names and spelling. */
  name: string;
  /** The field that the path ends at. Unset for a `$$` column, and for a name that the target lacks. */
  field?: FieldDescribe;
  /** That field's object, and its entry and name in the plan. */
  origin?: { entry?: Entry; object: ObjectDescribe; field: string };
  /** The lookup that a path starts at. */
  lookup?: FieldDescribe;
  /** The parent's object, if the lookup is polymorphic and the header names one, as `Contact:Who.Email` does. */
  parentType?: string;
  /** The parts of a `$$` column. */
  parts?: ResolvedPath[];
};

export type Column = ResolvedPath & {
  index: number;
  /** The header cell, such as `Account:Name`. */
  written: string;
  /** The same as a field or path, in the source's names: `Account.Name`. */
  path: string;
  /** Whether the job depends on the column, so that a bad cell refuses it. */
  needed: boolean;
  /** Whether rows, or their parents, are matched by it. */
  inKey: boolean;
};

/** Whether a header cell names something of the object, which tells a header from a title. */
export function isKnownColumn({ entry, describe }: Subject, written: string): boolean {
  const { path } = pathOfHeader(written, describe, entry, []);
  const [step = path, ...rest] = path.split('.');
  if (!API_NAME.test(path)) return false;
  if (rest.length > 0) return lookupOf(describe, stepInTarget(describe, targetStep(entry, step), [])) !== undefined;
  return (
    written.startsWith('$$') ||
    fieldOf(describe, stepInTarget(describe, targetField(entry, path), [])) !== undefined ||
    (entry?.query.fields.some(({ name }) => sameName(name, written)) ?? false)
  );
}

/** A file's named columns under the target's names. Two may have the same name. */
export async function bindColumns(
  { org, diagnostics }: Context,
  set: ObjectSet,
  subject: Subject,
  header: string[],
): Promise<Column[]> {
  const { entry, describe } = subject;
  const { key, writes } = usedFields(subject);
  const columnOf = async (written: string, index: number): Promise<Column> => {
    const { path, parentType } = pathOfHeader(written, describe, entry, header);
    const mapped = targetField(entry, path);
    const resolved = (await resolvePath({ catalog: org.catalog, set, header }, subject, path, parentType)) ?? {
      name: mapped,
    };
    const { name } = resolved;
    const inKey = key.some((part) => sameName(part, name));
    const needed = inKey || name === 'Id' || writes.includes(name);
    if (needed && differOnlyInNamespace(mapped, name))
      diagnostics.info(messages.getMessage('note.otherNamespace', [entry?.place ?? describe.name, path, name]));
    return { ...resolved, index, written, path, needed, inKey: inKey || path.includes('.') };
  };
  const all = await Promise.all(header.map(columnOf));
  const columns = all.filter(({ written }) => written && !sameName(written, SETS_COLUMN));

  // An Id that is mapped to another field is still the Id by which children name the row.
  const mappedId = columns.find(({ path, name }) => sameName(path, 'Id') && name !== 'Id');
  if (mappedId)
    columns.push({ ...mappedId, name: 'Id', field: fieldOf(describe, 'Id'), origin: undefined, needed: true });
  // Where a mapping gives a column the name of another, it takes that one's place.
  const isRenamed = ({ name, path }: Column): boolean => !sameName(name, path);
  const taken = new Set(namesOf(columns.filter(isRenamed)));
  return columns.filter((column) => isRenamed(column) || !taken.has(column.name));
}

/** `header` is the file's whole header, which may rule out a name in another namespace. */
type PathScope = { catalog: OrgSchema; set: ObjectSet; header: string[] };

async function resolvePath(
  scope: PathScope,
  subject: Subject,
  path: string,
  namedType?: string,
): Promise<ResolvedPath | undefined> {
  const { entry, describe } = subject;
  if (path.startsWith('$$')) {
    const names = path.slice(2).split('$');
    const parts = await Promise.all(names.map(async (name) => (await resolvePath(scope, subject, name)) ?? { name }));
    return { name: `$$${namesOf(parts).join('$')}`, parts };
  }
  const [step = path, ...steps] = path.split('.');
  if (steps.length === 0) {
    const field = fieldOf(describe, stepInTarget(describe, targetField(entry, step), scope.header));
    return field && { name: field.name, field, origin: { entry, object: describe, field: step } };
  }
  const lookup = lookupOf(describe, stepInTarget(describe, targetStep(entry, step), scope.header));
  if (!lookup) return undefined;
  const { referenceTo, relationshipName } = lookup;
  const rest = steps.join('.');
  if (sameName(rest, '_type')) return { lookup, name: `${relationshipName}._type` };

  const parentType =
    namedType && referenceTo.length > 1 ? referenceTo.find((name) => sameName(name, namedType)) : undefined;
  // A polymorphic lookup has many parents to describe. Those in the plan are the likeliest, and are described already.
  const entryFor = (object: string): Entry | undefined =>
    scope.set.entries.find((one) => sameName(targetObject(one), object));
  const parents = parentType
    ? [parentType]
    : referenceTo.toSorted((a, b) => Number(!entryFor(a)) - Number(!entryFor(b)));
  for (const name of parents) {
    const parent = await scope.catalog.describe(name);
    const end =
      parent && (await resolvePath({ ...scope, header: [] }, { entry: entryFor(name), describe: parent }, rest));
    if (end) return { ...end, lookup, parentType, name: `${relationshipName}.${end.name}` };
  }
  return { lookup, parentType, name: `${relationshipName}.${rest}` };
}

/** The column that holds the parent's object for a polymorphic lookup. */
export const typeColumnOf = ({ lookup }: Column): string => `${lookup?.relationshipName}._type`;

/** The parts of the key that rows are matched by, and the names of the fields that are written. */
function usedFields({ entry: planned, describe }: Subject): { key: string[]; writes: string[] } {
  if (!planned) return { key: referenceKeys(describe).flat(), writes: [] };
  const entry = inTarget(planned);
  const key = entry.externalId ?? defaultKey(describe);
  return { key, writes: writesRows(entry.operation) ? namesOf(fieldsToWrite(entry, describe, [])) : [] };
}
