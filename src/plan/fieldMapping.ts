/** Renames an entry's object and fields as its `fieldMapping` says. */
import { sameName } from '../schema/describe.ts';
import type { Entry, ObjectSet, Query } from './plan.ts';
import { withoutStrings } from './soql.ts';

const isMapped = ({ fieldMapping }: Entry): boolean =>
  fieldMapping.targetObject !== undefined || Object.keys(fieldMapping.fields).length > 0;

export const targetObject = (entry: Entry): string => entry.fieldMapping.targetObject ?? entry.object;

export const targetField = (entry: Entry | undefined, name: string): string =>
  Object.entries(entry?.fieldMapping.fields ?? {}).find(([from]) => sameName(from, name))?.[1] ?? name;

const relationshipOf = (lookup: string): string => lookup.replace(/__c$/i, '__r').replace(/Id$/i, '');

/** A path's step, such as `Parent__r`, once the lookup that it goes through is renamed. */
export function targetStep(entry: Entry | undefined, step: string): string {
  const lookup = step.toLowerCase().endsWith('__r') ? `${step.slice(0, -1)}c` : `${step}Id`;
  const renamed = targetField(entry, lookup);
  return renamed === lookup ? step : relationshipOf(renamed);
}

/** With no describe at hand, a step's object is told by its name, or else by the key that the path ends in. */
function parentEntry(entry: Entry, set: ObjectSet, step: string, rest: string): Entry | undefined {
  if (/^(Parent|ReportsTo)$/i.test(step)) return entry;
  const named = set.entries.find(({ object }) => sameName(relationshipOf(object), step));
  if (named || !/__r$/i.test(step)) return named;
  const keyed = set.entries.filter(({ externalId }) => externalId?.some((part) => sameName(part, rest)));
  const others = keyed.filter((candidate) => candidate !== entry);
  if (keyed.length === 1) return keyed[0];
  return others.length === 1 ? others[0] : undefined;
}

export function targetPath(entry: Entry | undefined, set: ObjectSet, path: string): string {
  const [step = '', ...steps] = path.split('.');
  const mapped = targetField(entry, path);
  if (!entry || steps.length === 0 || mapped !== path) return mapped;
  const rest = steps.join('.');
  return `${targetStep(entry, step)}.${targetPath(parentEntry(entry, set, step, rest), set, rest)}`;
}

/** Renames the fields of a clause. Text in quotes stays, and a sub-select takes the names of its own object. */
function targetClause(entry: Entry | undefined, set: ObjectSet, clause: string): string {
  const bare = withoutStrings(clause);
  const scopes = [entry];
  return clause.replace(/[()]|(?<![\w.:-])[a-z][\w.]*/gi, (token, offset: number) => {
    if (bare[offset] !== token[0]) return token;
    if (token === '(') {
      const object = /^\(\s*SELECT\s+\w+\s+FROM\s+(\w+)/i.exec(bare.slice(offset))?.[1];
      scopes.push(object ? set.entries.find((other) => sameName(other.object, object)) : scopes.at(-1));
    } else if (token === ')') scopes.pop();
    else {
      const scope = scopes.at(-1);
      const isObject = scope && sameName(token, scope.object) && /FROM$/i.test(bare.slice(0, offset).trimEnd());
      return isObject ? targetObject(scope) : targetPath(scope, set, token);
    }
    return token;
  });
}

/** Undefined if the set renames nothing. An entry's paths and sub-selects may go through the other entries' names. */
export function withTargetNames(entry: Entry, set: ObjectSet): Entry | undefined {
  if (!set.entries.some(isMapped)) return undefined;
  const rename = (path: string): string => targetPath(entry, set, path);
  const renameObject = (name: string): string =>
    set.entries.find(({ object }) => sameName(object, name))?.fieldMapping.targetObject ?? name;
  const renameQuery = ({ fields, where, orderBy, ...rest }: Query): Query => ({
    ...rest,
    fields: fields.map(({ name, only }) => ({ name: rename(name), ...(only && { only: renameObject(only) }) })),
    where: where && targetClause(entry, set, where),
    orderBy: orderBy && targetClause(entry, set, orderBy),
  });
  return {
    ...entry,
    object: targetObject(entry),
    query: renameQuery(entry.query),
    deleteQuery: entry.deleteQuery && renameQuery(entry.deleteQuery),
    externalId: entry.externalId?.map(rename),
    excludedFields: entry.excludedFields.map(rename),
    excludedFromUpdateFields: entry.excludedFromUpdateFields.map(rename),
    followLookups: { only: entry.followLookups.only.map(rename), except: entry.followLookups.except.map(rename) },
    masks: entry.masks.map((mask) => ({
      ...mask,
      name: rename(mask.name),
      excludeNames: mask.excludeNames.map(rename),
    })),
    setAfterChildren: Object.fromEntries(
      Object.entries(entry.setAfterChildren).map(([name, value]) => [rename(name), value]),
    ),
    overrides: entry.overrides?.map((override) => ({ ...override, field: rename(override.field) })),
    keepIds: entry.keepIds?.map(rename),
    idFields:
      entry.idFields &&
      Object.fromEntries(Object.entries(entry.idFields).map(([name, parent]) => [rename(name), renameObject(parent)])),
    fieldMapping: { fields: {} },
  };
}
