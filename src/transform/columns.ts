import { fieldOf, lookupOf, sameName, type FieldDescribe, type ObjectDescribe } from '../schema/describe.ts';
import { selectedFields } from '../schema/fields.ts';
import { defaultKey, referenceKeys } from '../schema/keys.ts';
import type { Catalog } from '../org/catalog.ts';
import { writesRows, type Entry, type ObjectSet } from '../plan/plan.ts';
import { asInTarget, targetField, targetObject, targetStep } from './mapping.ts';

/** An object as the plan lists it, if it does, and as the target describes it. */
export type Subject = { entry?: Entry; describe: ObjectDescribe };

export type Column = {
  index: number;
  /** As in the file, and as in the target. */
  written: string;
  name: string;
  /** The field that the column ends at, and its entry and name in the plan. Unset for a `$$` or unknown column. */
  field?: FieldDescribe;
  origin?: { entry?: Entry; field: string };
  /** The parts of a `$$` column. */
  parts?: Resolved[];
  /** Whether the job depends on the column, so that a bad cell refuses it. */
  needed: boolean;
  /** Whether rows are matched by it. */
  inKey: boolean;
};

export const SETS_COLUMN = '_sets';

/** What a header cell must look like to name a field, a path or a composite key. */
export const API_NAME = /^[\w.$]+$/;

/** Whether a header cell names something of the object, which tells a header from a title. */
export function isKnownColumn({ entry, describe }: Subject, written: string): boolean {
  const [step = '', ...rest] = written.split('.');
  if (!API_NAME.test(written)) return false;
  if (rest.length > 0) return lookupOf(describe, targetStep(entry, step)) !== undefined;
  return (
    written.startsWith('$$') ||
    fieldOf(describe, targetField(entry, written)) !== undefined ||
    (entry?.query.fields.some(({ name }) => sameName(name, written)) ?? false)
  );
}

export type Resolved = Pick<Column, 'name' | 'field' | 'origin' | 'parts'>;

async function resolve(
  catalog: Catalog,
  set: ObjectSet,
  subject: Subject,
  path: string,
): Promise<Resolved | undefined> {
  const { entry, describe } = subject;
  if (path.startsWith('$$')) {
    const written = path.slice(2).split('$');
    const parts = await Promise.all(
      written.map(async (name) => (await resolve(catalog, set, subject, name)) ?? { name }),
    );
    return { name: `$$${parts.map(({ name }) => name).join('$')}`, parts };
  }
  const [step = '', ...steps] = path.split('.');
  if (steps.length === 0) {
    const field = fieldOf(describe, targetField(entry, step));
    return field && { name: field.name, field, origin: { entry, field: step } };
  }
  const lookup = lookupOf(describe, targetStep(entry, step));
  if (!lookup) return undefined;
  const rest = steps.join('.');
  // A polymorphic lookup has many parents to describe. Those in the plan are the likeliest, and known already.
  const entryFor = (object: string): Entry | undefined =>
    set.entries.find((one) => sameName(targetObject(one), object));
  const parents = lookup.referenceTo.toSorted((a, b) => Number(!entryFor(a)) - Number(!entryFor(b)));
  for (const name of rest.startsWith('_') ? [] : parents) {
    const parent = await catalog.describe(name);
    const end = parent && (await resolve(catalog, set, { entry: entryFor(name), describe: parent }, rest));
    if (end) return { ...end, name: `${lookup.relationshipName}.${end.name}` };
  }
  return { name: `${lookup.relationshipName}.${sameName(rest, '_type') ? '_type' : rest}` };
}

/** A file's named columns under the target's names. Two may have the same name. */
export async function columnsOf(
  catalog: Catalog,
  set: ObjectSet,
  subject: Subject,
  header: string[],
): Promise<Column[]> {
  const { key, written: writes } = usedFields(set, subject);
  const columns = await Promise.all(
    header.map(async (written, index): Promise<Column> => {
      const resolved = (await resolve(catalog, set, subject, written)) ?? { name: targetField(subject.entry, written) };
      const inKey = key.some((part) => sameName(part, resolved.name));
      const needed = inKey || resolved.name === 'Id' || writes.includes(resolved.name);
      return { index, written, ...resolved, needed, inKey: inKey || written.includes('.') };
    }),
  );
  // Where a mapping gives a column the name of another, it takes that one's place.
  const isRenamed = ({ name, written }: Column): boolean => !sameName(name, written);
  const taken = new Set(columns.filter(isRenamed).map(({ name }) => name));
  return columns.filter(
    (column) =>
      column.written && !sameName(column.written, SETS_COLUMN) && (isRenamed(column) || !taken.has(column.name)),
  );
}

function usedFields(set: ObjectSet, { entry: planned, describe }: Subject): { key: string[]; written: string[] } {
  if (!planned) return { key: referenceKeys(describe).flat(), written: [] };
  const entry = asInTarget(planned, set);
  const fields = writesRows(entry.operation) ? selectedFields(entry, describe).fields : [];
  return {
    key: entry.externalId ?? defaultKey(describe),
    written: fields
      .filter(
        ({ name, createable, updateable }) =>
          (createable || updateable) && !entry.excludedFromUpdateFields.some((other) => sameName(other, name)),
      )
      .map(({ name }) => name),
  };
}
