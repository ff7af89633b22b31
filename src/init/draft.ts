import type { ObjectDescribe } from '../schema/describe.ts';
import { isRequired } from '../schema/fields.ts';
import type { LoadEntry } from './entry.ts';
import { PEOPLE } from './masks.ts';
import type { Refresh } from './refresh.ts';
import type { PlanRequest } from './request.ts';

type PlanDraft = {
  start: string;
  objects: ObjectDescribe[];
  entries: LoadEntry[];
  children: string[];
  refresh?: Refresh;
};

/** The text of `export.json`. */
export function planText({ where, limit, mask }: PlanRequest, draft: PlanDraft): string {
  const criteria = [{ object: draft.start, where, limit }];
  const loadSet = { objects: draft.entries, subset: { criteria, children: draft.children } };
  const deletes = draft.refresh ? deleteEntries(draft.refresh) : [];
  const excludedObjects = mask ? unlistedPeople(draft.objects) : [];
  const plan = {
    matching: 'full',
    ...(excludedObjects.length > 0 && { excludedObjects }),
    ...(deletes.length > 0 ? { objectSets: [{ objects: deletes }, loadSet] } : loadSet),
  };
  return `${JSON.stringify(plan, null, 2)}\n`;
}

function deleteEntries({ wiped, blockers }: Refresh): object[] {
  const entryFor = (name: string): object => ({ query: `SELECT Id FROM ${name}`, operation: 'DeleteHierarchy' });
  return [...wiped.map(entryFor), ...blockers.map((name) => ({ ...entryFor(name), master: false }))];
}

/** A lookup to a person outside the plan would be exported with that person's real name as its key. */
function unlistedPeople(objects: ObjectDescribe[]): string[] {
  const parents = objects.flatMap((object) =>
    object.fields.flatMap((field) => (isRequired(object, field) ? [] : field.referenceTo)),
  );
  return PEOPLE.filter((name) => parents.includes(name) && !objects.some((object) => object.name === name));
}
