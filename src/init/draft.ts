/** Puts a proposed plan into the form of `export.json`. */
import type { Proposal } from './proposal.ts';
import type { Refresh } from './refresh.ts';

/** What a plan holds besides its entries. `subset` is spelt as in `export.json`. */
type PlanExtras = { subset?: object; refresh?: Refresh; shiftDates?: boolean; accept?: string[] };

/** The contents of `export.json`. */
export function planJson({ objects, privacy }: Proposal, { subset, refresh, shiftDates, accept }: PlanExtras): object {
  const loadSet = { objects: objects.map(({ entry }) => entry), ...(subset && { subset }) };
  const deletes = refresh ? deleteEntries(refresh) : [];
  const excludedObjects = privacy?.excludedObjects ?? [];
  return {
    matching: 'full',
    ...(shiftDates && { shiftDates }),
    ...(excludedObjects.length > 0 && { excludedObjects }),
    ...(deletes.length > 0 ? { objectSets: [{ objects: deletes }, loadSet] } : loadSet),
    ...(privacy && { privacy: { clear: privacy.clear, accept } }),
  };
}

export const planText = (plan: object): string => `${withMasksOnOneLine(JSON.stringify(plan, null, 2))}\n`;

function deleteEntries({ wiped, blockers }: Refresh): object[] {
  const entryFor = (name: string): object => ({ query: `SELECT Id FROM ${name}`, operation: 'DeleteHierarchy' });
  return [...wiped.map(entryFor), ...blockers.map((name) => ({ ...entryFor(name), master: false }))];
}

/** A plan can have hundreds of masks, and with one to a line they read like a table. */
const withMasksOnOneLine = (json: string): string =>
  json.replace(/\{\n +"name": .*\n +"pattern": .*(\n +".*)*\n +\}/g, (mask) => mask.replace(/\n +/g, ' '));
