/** The tables and sentences about a job that changes an org, which import, undo and the page of a run share. */
import { bundle } from '../core/messages.ts';
import type { LookupCount } from '../load/model/deletes.ts';
import type { ObjectResult } from '../load/results/counts.ts';
import type { AutomationResult } from '../load/steps/pauseAutomation.ts';
import type { TableSpec } from './table.ts';

const messages = bundle('writing');
const deleteMessages = bundle('load.delete');

export const OUTCOMES = ['inserted', 'updated', 'unchanged', 'deleted', 'skipped', 'failed'] as const;

/** What destroys or overwrites data is what a reviewer needs to see. */
export const ACTIONS_IN_ORDER = ['delete', 'update', 'insert'] as const;

/** A refresh plan lists every object that could block its deletes, and most have no rows. */
export const isEmptyDelete = ({ operation, read, deleted }: ObjectResult): boolean =>
  operation.includes('Delete') && read + deleted === 0;

export function countsTable(objects: ObjectResult[]): TableSpec {
  const data = objects
    .filter((object) => !isEmptyDelete(object))
    .map((object) => ({
      object: object.name,
      operation: object.operation,
      read: object.read,
      ...Object.fromEntries(OUTCOMES.map((outcome) => [outcome, object[outcome]])),
    }));
  return { data };
}

/** One line for each object and kind, since an org can have hundreds of rules. */
export function automationTable(automation: AutomationResult[], { dryRun = false } = {}): TableSpec {
  const groups = Map.groupBy(automation, ({ object, kind, state }) => `${object} ${kind} ${state}`);
  const data = [...groups.values()].map((items) => {
    const { object, kind, state } = items[0]!;
    const names = items.map(({ name }) => name.replace(`${object}.`, ''));
    const stateKey = dryRun && state === 'paused' ? 'wouldPause' : state;
    return { object, kind, state: messages.getMessage(`automation.${stateKey}`), names: names.join(', ') };
  });
  return { title: messages.getMessage('automation.title'), data };
}

export const clearedLookupsTable = (lookups: LookupCount[]): TableSpec => ({
  title: deleteMessages.getMessage('clearedLookupsTitle'),
  data: lookups,
});

/** The sentences to add to the question that is asked before a delete. */
export const clearedLookupsSummary = (lookups: LookupCount[]): string[] =>
  lookups.map(({ object, field, rows }) => deleteMessages.getMessage('clearsLookup', [field, rows, object]));
