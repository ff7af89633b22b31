/** Which relationships a plan follows from parent to child. */
import { defaultPath } from '../schema/paths.ts';
import {
  atOrAbove,
  narrowed,
  owningRelationships,
  relationshipsAmong,
  splitByParent,
  type Relationship,
} from '../schema/relationships.ts';
import { isEnteredByUsers } from '../schema/structure.ts';
import { fieldsWithIdLookups } from '../schema/textIds.ts';
import { NEEDED_CHILDREN, type Choice, type Role } from './objects.ts';

/** The lookups among the chosen objects that users fill in. */
export function relationshipsOf(choices: Choice[]): Relationship[] {
  return relationshipsAmong(
    choices.map(({ object }) => ({
      describe: object,
      lookups: fieldsWithIdLookups(object)
        .filter(isEnteredByUsers)
        .map((field) => ({ field, parents: field.referenceTo })),
    })),
  );
}

/**
 * The relationships that the plan follows from parent to child, each narrowed to one parent. A wanted object comes by
 * every relationship that owns it, and a named one also by `routes`. An object that is in the plan only as a
 * parent brings no children: one member's campaign must not bring all its members.
 */
export function chooseChildren(
  choices: Choice[],
  relationships: Relationship[],
  routes: Relationship[],
): Relationship[] {
  const starts = namesWithRole(choices, 'start');
  const named = namesWithRole(choices, 'named');
  const proposed = namesWithRole(choices, 'child');
  const wanted = new Set([...starts, ...proposed, ...routes.map(({ child }) => child)]);
  // An object of `--add` may be a parent of the start, which no route leads down to.
  const bringsChild = (parent: string, child: string): boolean =>
    wanted.has(parent) || (named.includes(parent) && proposed.includes(child));
  const owned = owningRelationships(relationships).filter(
    ({ child, parents }) => wanted.has(child) && parents.every((parent) => bringsChild(parent, child)),
  );
  const needed = relationships.filter(
    ({ child, field }) =>
      !wanted.has(child) && NEEDED_CHILDREN.some((needed) => needed.child === child && needed.field === field.name),
  );
  const byName = new Map([...routes, ...owned, ...needed.flatMap(splitByParent)].map((found) => [found.name, found]));
  return [...byName.values()];
}

const namesWithRole = (choices: Choice[], role: Role): string[] =>
  choices.filter((choice) => choice.role === role).map(({ object }) => object.name);

/** The part of the default path that leads to the named objects, with the objects in between. */
export function routesToNamed(choices: Choice[], relationships: Relationship[]): Relationship[] {
  const starts = namesWithRole(choices, 'start');
  const named = namesWithRole(choices, 'named');
  const path = defaultPath(relationships, starts);
  const asked = new Set([...starts, ...named]);
  // A polymorphic lookup is followed from the objects that the user asked for, if it points at any of them.
  const narrowPath = path.map((relationship) => narrowed(relationship, (parent) => asked.has(parent)) ?? relationship);
  const onRoute = atOrAbove(narrowPath, named);
  return narrowPath.filter(({ child }) => onRoute.has(child)).flatMap(splitByParent);
}

/** As `children` spells it: `Contact.AccountId`, or `Task.WhatId$Account` for one parent of a polymorphic lookup. */
export const childName = ({ name, child, field }: Relationship): string =>
  field.referenceTo.length > 1 ? name : `${child}.${field.name}`;

/** The named objects that no chain of lookups joins to the start. */
export function unlinkedObjects(choices: Choice[], relationships: Relationship[]): string[] {
  const linked = new Set(namesWithRole(choices, 'start'));
  for (const object of linked) {
    for (const { child, parents } of relationships) {
      if (child === object) parents.forEach((parent) => linked.add(parent));
      else if (parents.includes(object)) linked.add(child);
    }
  }
  return namesWithRole(choices, 'named').filter((name) => !linked.has(name));
}
