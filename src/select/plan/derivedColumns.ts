import type { Row } from '../../core/row.ts';
import { fieldAt, fieldOf, namesOf, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { MAX_PATH_STEPS } from '../../org/soql.ts';
import { ruleOf, type Rule } from '../../schema/rules.ts';
import type { RecordSource } from '../../source/recordSource.ts';
import { FEW_PARENTS } from '../../transform/mask/columns.ts';
import { copiedPath, hidesItsFormula, sourcePaths } from '../../transform/mask/derivedFields.ts';

// An excluded record can leak through other records' columns. `Case.ContactEmail` shows the email of the contact that
// `ContactId` points at, so that column is emptied in the cases whose contact is excluded.

/** A column that shows the id or a value of another record: a lookup, a key through a lookup, or a formula. */
export type DerivedColumn = { column: string; sources: LookupPath[] };

/** A lookup, seen from the record that has the column, and the excludable objects that it may point at. */
type LookupPath = {
  /** Such as `Account.ParentId`. Unset if no query can read it, and then the column is emptied in every record. */
  path?: string;
  parents: string[];
  /** The path of a checkbox, if the lookup counts only for the records that have it. */
  flag?: string;
};

/** The lookups that lead from the column's own record to another object, and whether SOQL can follow them. */
type Route = { steps: string[]; isReadable: boolean };

/** A person account and its contact are one record. This gives the rule for that, if the org has person accounts. */
export function otherHalfOf(object: ObjectDescribe): Rule['otherHalf'] {
  const { otherHalf } = ruleOf(object.name);
  return otherHalf && fieldOf(object, otherHalf.flag) && otherHalf;
}

/** Those of an object's columns that may show something of a record of the `excludable` objects. */
export async function findDerivedColumns(
  source: RecordSource,
  object: ObjectDescribe,
  columns: string[],
  excludable: Set<string>,
): Promise<DerivedColumn[]> {
  if (excludable.size === 0) return [];
  const traced = await Promise.all(columns.map((column) => traceColumn(source, object, column, excludable)));
  return traced.filter(({ sources }) => sources.length > 0);
}

async function traceColumn(
  { catalog }: RecordSource,
  root: ObjectDescribe,
  column: string,
  excludable: Set<string>,
): Promise<DerivedColumn> {
  const found = new Map<string, LookupPath>();
  const visited = new Set<string>();

  function addLookup({ steps, isReadable }: Route, lookup: FieldDescribe | undefined, checkbox?: string): void {
    const parents = lookup?.referenceTo.filter((parent) => excludable.has(parent)) ?? [];
    if (!lookup || parents.length === 0) return;
    const path = [...steps, lookup.name].join('.');
    const flag = checkbox && [...steps, checkbox].join('.');
    found.set(`${path} ${flag}`, isReadable ? { path, parents, flag } : { parents });
  }

  async function trace(object: ObjectDescribe, path: string, route: Route): Promise<void> {
    const field = fieldAt(object, path);
    const visit = [object.name, ...route.steps, path].join();
    if (!field || visited.has(visit)) return;
    visited.add(visit);
    addLookup(route, field);
    const [, ...rest] = path.split('.');
    await (rest.length === 0 ? traceField(object, field, route) : traceParents(field, rest.join('.'), route));
  }

  async function traceField(object: ObjectDescribe, field: FieldDescribe, route: Route): Promise<void> {
    // A person account shows its contact's values. If its own object is excludable, the whole record is left out instead.
    const isLeftOutWhole = excludable.has(object.name) && route.steps.length === 0;
    const half = isLeftOutWhole ? undefined : otherHalfOf(object);
    if (half && field.name !== 'Id' && field.name !== half.flag)
      addLookup(route, fieldOf(object, half.lookup), half.flag);
    // A formula that the describe does not show may read any parent.
    const inputs = hidesItsFormula(field)
      ? namesOf(object.fields.filter(({ type }) => type === 'reference'))
      : [copiedPath(object, field) ?? [], sourcePaths(object, field)].flat();
    await Promise.all(inputs.map((input) => trace(object, input, route)));
  }

  async function traceParents(lookup: FieldDescribe, path: string, { steps, isReadable }: Route): Promise<void> {
    const { referenceTo, relationshipName } = lookup;
    if (referenceTo.length > FEW_PARENTS || !relationshipName) return;
    const route = {
      steps: [...steps, relationshipName],
      isReadable: isReadable && referenceTo.length === 1 && steps.length < MAX_PATH_STEPS,
    };
    for (const parent of await Promise.all(referenceTo.map((name) => catalog.describe(name)))) {
      if (parent) await trace(parent, path, route);
    }
  }

  await trace(root, column, { steps: [], isReadable: true });
  return { column, sources: [...found.keys()].sort().flatMap((key) => found.get(key) ?? []) };
}

/** The paths to read along with a record, so that `emptyDerivedColumns` can judge it. */
export function lookupPathsOf(columns: DerivedColumn[]): string[] {
  const paths = columns.flatMap(({ sources }) => sources).flatMap(({ path, flag }) => [path, flag]);
  return [...new Set(paths.filter((path) => path !== undefined))];
}

/** Empties the record's columns that show, or may show, a record that is left out. `paths` holds its `lookupPathsOf`. */
export function emptyDerivedColumns(
  record: Row,
  columns: DerivedColumn[],
  paths: Row,
  isLeftOut: (id: string) => boolean,
): Row {
  const showsLeftOut = ({ path, flag }: LookupPath): boolean => {
    if (!path) return true;
    const id = paths[path];
    return typeof id === 'string' && isLeftOut(id) && (!flag || paths[flag] === 'true');
  };
  const leaking = columns.filter(({ column, sources }) => column in record && sources.some(showsLeftOut));
  for (const { column } of leaking) record[column] = null;
  return record;
}
