// Finds the fields that a criterion's `cover` names, and the routes from the criterion's object to them.
import type { Diagnostics } from '../../core/diagnostics.ts';
import { bundle } from '../../core/messages.ts';
import { namesOf, sameName, type FieldDescribe, type ObjectDescribe } from '../../schema/describe.ts';
import { splitByParent, type Relationship } from '../../schema/relationships.ts';
import { nearestList } from '../../source/nearestField.ts';
import type { RecordSource } from '../../source/recordSource.ts';

const messages = bundle('cover');

export type CoverField = {
  /** As the user wrote it: `Opportunity.StageName`. */
  name: string;
  place: string;
  /** The object whose records have the values, and the field or the path through lookups that is read from them. */
  object: string;
  path: string;
  type: FieldDescribe['type'];
};

/** One relationship, with one parent object, followed in one direction. */
export type Hop = { relationship: Relationship; direction: 'down' | 'up' };
/** The way from the criterion's object to another: down to children, and then up to parents. Empty for the object itself. */
export type Route = Hop[];
export type RoutedField = CoverField & { routes: Route[] };

type Search = { catalog: RecordSource['catalog']; diagnostics: Diagnostics; objects: ObjectDescribe[] };

/** A name is a field of `start`, a path such as `Owner.Name`, or one of those after the name of one of `objects`. */
export async function findCoverField(
  { catalog, diagnostics, objects }: Search,
  start: ObjectDescribe,
  name: string,
  place: string,
): Promise<CoverField | undefined> {
  const [first = name, ...rest] = name.split('.');
  const own = await catalog.resolvePath(start, name);
  const other = own || rest.length === 0 ? undefined : objects.find((object) => sameName(object.name, first));
  const found = other ? await catalog.resolvePath(other, rest.join('.')) : own;
  if (!found) {
    const known = objects.flatMap((object) =>
      namesOf(object.fields).map((field) => (object === start ? field : `${object.name}.${field}`)),
    );
    diagnostics.error(
      messages.createError('error.unknownCoverField', [place, name, start.name, nearestList(name, known)]),
    );
    return undefined;
  }
  const { type, filterable } = found.field;
  if (!filterable || type === 'address' || type === 'location') {
    diagnostics.error(messages.createError('error.cannotCover', [place, name, type]));
    return undefined;
  }
  return { name, place, object: (other ?? start).name, path: found.path, type };
}

/**
 * Gives a field every route with the fewest hops up, and reports a field that has none. From accounts, `Task.Status`
 * has the tasks of the account, of its contacts and of its opportunities. `Product2.Family` goes down to the line
 * items, and up once.
 */
export function withRoutes(
  field: CoverField,
  start: string,
  followed: { down: Relationship[]; up: Relationship[] },
  diagnostics: Diagnostics,
): RoutedField {
  const hops = (direction: Hop['direction']): Hop[] =>
    followed[direction].flatMap(splitByParent).map((relationship) => ({ relationship, direction }));
  const endOf = (route: Route): string => (route.length > 0 ? endsOf(route.at(-1)!).to : start);
  const extend = (route: Route, by: Hop[]): Route[] =>
    by.filter((hop) => endsOf(hop).from === endOf(route)).map((hop) => [...route, hop]);

  const hopsDown = hops('down');
  let routes: Route[] = [[]];
  // An array's iterator also visits what is added meanwhile, so this goes down to any depth.
  for (const route of routes) {
    const visited = [start, ...route.map((hop) => endsOf(hop).to)];
    routes.push(...extend(route, hopsDown).filter((longer) => !visited.includes(endOf(longer))));
  }
  const hopsUp = hops('up');
  const reached = new Set<string>();
  while (routes.length > 0 && !routes.some((route) => endOf(route) === field.object)) {
    for (const route of routes) reached.add(endOf(route));
    routes = routes.flatMap((route) => extend(route, hopsUp)).filter((longer) => !reached.has(endOf(longer)));
  }
  if (routes.length === 0)
    diagnostics.error(messages.createError('error.coverNotReached', [field.place, start, field.name, field.object]));
  return { ...field, routes: routes.filter((route) => endOf(route) === field.object) };
}

export function endsOf({ relationship: { child, parents }, direction }: Hop): { from: string; to: string } {
  return direction === 'down' ? { from: parents[0]!, to: child } : { from: child, to: parents[0]! };
}
