/** Works out which field of the target each column of a CSV file stands for. */
import { fieldOf, lookupOf, namesOf, sameName, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { defaultKey, referenceKeys } from '../schema/keys.ts';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';
import { fieldsToWrite, inTarget } from '../plan/bind.ts';
import { targetField, targetObject, targetStep } from '../plan/fieldMapping.ts';
import { differOnlyInNamespace, stepInTarget } from '../plan/namespaces.ts';
import type { Catalog } from '../org/catalog.ts';
import { writesRows, type Entry, type ObjectSet } from '../plan/plan.ts';
import { API_NAME, pathOfHeader } from './headers.ts';

const messages = bundle('plan');

/** An object as the plan lists it, if it does, and as the target describes it. */
export type Subject = { entry?: Entry; describe: ObjectDescribe };

export type Column = {
  index: number;
  /** The header cell, the field or path that it stands for, and the same under the target's names. */
  written: string;
  path: string;
  name: string;
  /** The field that the column ends at, and its entry and name in the plan. Unset for a `$$` or unknown column. */
  field?: FieldDescribe;
  origin?: { entry?: Entry; object: ObjectDescribe; field: string };
  /** For a path, the lookup that it starts at. */
  lookup?: FieldDescribe;
  /** The parent's object, if the lookup is polymorphic and the header names one, as `Contact:Who.Email` does. */
  parentType?: string;
  /** The parts of a `$$` column. */
  parts?: ResolvedPath[];
  /** Whether the job depends on the column, so that a bad cell refuses it. */
  needed: boolean;
  /** Whether rows are matched by it. */
  inKey: boolean;
};

/** The numbers of the sets that a row belongs to, where several sets share a file. */
export const SETS_COLUMN = '_sets';
/** The masks that a row has been through, so that import applies none of them again. */
export const MASKED_COLUMN = '_masked';

/** Whether a header cell names something of the object, which tells a header from a title. */
export function isKnownColumn({ entry, describe }: Subject, written: string): boolean {
  const { path } = pathOfHeader(written, describe, entry);
  const [step = '', ...rest] = path.split('.');
  if (!API_NAME.test(path)) return false;
  if (rest.length > 0) return lookupOf(describe, stepInTarget(describe, targetStep(entry, step), [])) !== undefined;
  return (
    written.startsWith('$$') ||
    fieldOf(describe, stepInTarget(describe, targetField(entry, path), [])) !== undefined ||
    (entry?.query.fields.some(({ name }) => sameName(name, written)) ?? false)
  );
}

export type ResolvedPath = Pick<Column, 'name' | 'field' | 'origin' | 'parts' | 'lookup' | 'parentType'>;

/** What else is known of a path: the file's other columns, and the parent's object if the header names it. */
type Hints = { siblings?: string[]; parentType?: string };

async function resolve(
  catalog: Catalog,
  set: ObjectSet,
  subject: Subject,
  path: string,
  { siblings = [], parentType }: Hints = {},
): Promise<ResolvedPath | undefined> {
  const { entry, describe } = subject;
  if (path.startsWith('$$')) {
    const written = path.slice(2).split('$');
    const parts = await Promise.all(
      written.map(async (name) => (await resolve(catalog, set, subject, name, { siblings })) ?? { name }),
    );
    return { name: `$$${parts.map(({ name }) => name).join('$')}`, parts };
  }
  const [step = '', ...steps] = path.split('.');
  if (steps.length === 0) {
    const field = fieldOf(describe, stepInTarget(describe, targetField(entry, step), siblings));
    return field && { name: field.name, field, origin: { entry, object: describe, field: step } };
  }
  const lookup = lookupOf(describe, stepInTarget(describe, targetStep(entry, step), siblings));
  if (!lookup) return undefined;
  const rest = steps.join('.');
  // A polymorphic lookup has many parents to describe. Those in the plan are the likeliest, and known already.
  const entryFor = (object: string): Entry | undefined =>
    set.entries.find((one) => sameName(targetObject(one), object));
  const named =
    lookup.referenceTo.length > 1
      ? lookup.referenceTo.find((name) => parentType && sameName(name, parentType))
      : undefined;
  const parents = named ? [named] : lookup.referenceTo.toSorted((a, b) => Number(!entryFor(a)) - Number(!entryFor(b)));
  for (const name of rest.startsWith('_') ? [] : parents) {
    const parent = await catalog.describe(name);
    const end = parent && (await resolve(catalog, set, { entry: entryFor(name), describe: parent }, rest));
    if (end) return { ...end, lookup, parentType: named, name: `${lookup.relationshipName}.${end.name}` };
  }
  return { lookup, parentType: named, name: `${lookup.relationshipName}.${sameName(rest, '_type') ? '_type' : rest}` };
}

/** A file's named columns under the target's names. Two may have the same name. */
export async function columnsOf(
  { org: { catalog }, diagnostics }: Context,
  set: ObjectSet,
  subject: Subject,
  header: string[],
): Promise<Column[]> {
  const { key, writes } = usedFields(subject);
  const columns = await Promise.all(
    header.map(async (written, index): Promise<Column> => {
      const spelled = pathOfHeader(written, subject.describe, subject.entry);
      // A label gives way to a column that has the field's API name.
      const isSecond = !written.includes(':') && header.some((other) => sameName(other, spelled.path));
      const path = isSecond ? written : spelled.path;
      const hints = { siblings: header, parentType: spelled.parentType };
      const resolved = (await resolve(catalog, set, subject, path, hints)) ?? {
        name: targetField(subject.entry, path),
      };
      const inKey = key.some((part) => sameName(part, resolved.name));
      const needed = inKey || resolved.name === 'Id' || writes.includes(resolved.name);
      if (needed && differOnlyInNamespace(path, resolved.name) && targetField(subject.entry, path) === path)
        diagnostics.info(
          messages.getMessage('note.otherNamespace', [
            subject.entry?.place ?? subject.describe.name,
            path,
            resolved.name,
          ]),
        );
      return { index, written, path, ...resolved, needed, inKey: inKey || path.includes('.') };
    }),
  );
  // An Id that is mapped to another field is still the Id by which children name the row.
  const mappedId = columns.find(({ path, name }) => sameName(path, 'Id') && name !== 'Id');
  if (mappedId) {
    const { index, written, path } = mappedId;
    columns.push({
      index,
      written,
      path,
      name: 'Id',
      field: fieldOf(subject.describe, 'Id'),
      needed: true,
      inKey: false,
    });
  }
  // Where a mapping gives a column the name of another, it takes that one's place.
  const isRenamed = ({ name, path }: Column): boolean => !sameName(name, path);
  const taken = new Set(columns.filter(isRenamed).map(({ name }) => name));
  return columns.filter(
    (column) =>
      column.written && !sameName(column.written, SETS_COLUMN) && (isRenamed(column) || !taken.has(column.name)),
  );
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
