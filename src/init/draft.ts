import type { ObjectDescribe } from '../schema/describe.ts';
import { isRequired } from '../schema/fields.ts';
import type { LoadEntry } from './entry.ts';
import { PEOPLE } from './masks.ts';
import type { PlanRequest } from './request.ts';

export type Draft = { start: string; objects: ObjectDescribe[]; entries: LoadEntry[]; blockers: string[] };

/** The text of `export.json`. */
export function planText({ where, limit, refresh, mask }: PlanRequest, draft: Draft): string {
  const load = { objects: draft.entries, subset: { criteria: [{ object: draft.start, where, limit }] } };
  const wipe = (name: string): object => ({ query: `SELECT Id FROM ${name}`, operation: 'DeleteHierarchy' });
  const empty = {
    objects: [
      ...draft.objects.map(({ name }) => wipe(name)),
      ...draft.blockers.map((name) => ({ ...wipe(name), master: false })),
    ],
  };
  const excludedObjects = mask ? unlistedPeople(draft.objects) : [];
  const plan = {
    ...(excludedObjects.length > 0 && { excludedObjects }),
    ...(refresh ? { objectSets: [empty, load] } : load),
  };
  return `${JSON.stringify(plan, null, 2)}\n`;
}

/** A lookup to a person outside the plan would be exported with that person's real name as its key. */
function unlistedPeople(objects: ObjectDescribe[]): string[] {
  const parents = objects.flatMap((object) =>
    object.fields.flatMap((field) => (isRequired(object, field) ? [] : field.referenceTo)),
  );
  return PEOPLE.filter((name) => parents.includes(name) && !objects.some((object) => object.name === name));
}
