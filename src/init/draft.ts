import type { LoadEntry } from './entry.ts';
import type { PrivacyProposal } from './privacy.ts';
import type { Refresh } from './refresh.ts';
import type { PlanRequest } from './request.ts';

type PlanDraft = {
  start: string;
  entries: LoadEntry[];
  children: string[];
  refresh?: Refresh;
  privacy?: PrivacyProposal;
};

/** The text of `export.json`. */
export function planText({ where, limit }: PlanRequest, draft: PlanDraft): string {
  const criteria = [{ object: draft.start, where, limit }];
  const loadSet = { objects: draft.entries, subset: { criteria, children: draft.children } };
  const deletes = draft.refresh ? deleteEntries(draft.refresh) : [];
  const excludedObjects = draft.privacy?.excludedObjects ?? [];
  const plan = {
    matching: 'full',
    ...(excludedObjects.length > 0 && { excludedObjects }),
    ...(deletes.length > 0 ? { objectSets: [{ objects: deletes }, loadSet] } : loadSet),
    ...(draft.privacy && { privacy: { clear: draft.privacy.clear } }),
  };
  return `${withMasksOnOneLine(JSON.stringify(plan, null, 2))}\n`;
}

function deleteEntries({ wiped, blockers }: Refresh): object[] {
  const entryFor = (name: string): object => ({ query: `SELECT Id FROM ${name}`, operation: 'DeleteHierarchy' });
  return [...wiped.map(entryFor), ...blockers.map((name) => ({ ...entryFor(name), master: false }))];
}

/** A plan can have hundreds of masks, and with one to a line they read like a table. */
const withMasksOnOneLine = (json: string): string =>
  json.replace(/\{\n +"name": .*\n +"pattern": .*(\n +".*)*\n +\}/g, (mask) => mask.replace(/\n +/g, ' '));
