// The order in which a plan changes the target. As in SFDMU, each set clears old records, loads its rows, and then
// prunes the records that its DeleteHierarchy entries name, and those that `deleteMissing` finds.
import { deletesFiles } from '../../plan/files.ts';
import { deletesFromTarget, writesRows, type Entry, type ObjectSet, type Plan } from '../../plan/plan.ts';
import { inTarget } from '../../plan/bind.ts';

const PHASES = ['clear', 'load', 'prune'] as const;
export type Phase = (typeof PHASES)[number];

/** `position` puts the steps of one run in order. It is never stored. */
export type PlannedLoad = { phase: 'load'; position: number; set: ObjectSet };
export type PlannedDelete = {
  phase: 'clear' | 'prune';
  position: number;
  set: ObjectSet;
  /** The deleting entries under the target's names, each with its index in the set. */
  entries: Array<{ index: number; entry: Entry }>;
};

export const positionOf = (set: ObjectSet, phase: Phase): number => set.number * PHASES.length + PHASES.indexOf(phase);

function deletesBeforeLoad(entry: Entry): boolean {
  if (deletesFromTarget(entry)) return entry.operation !== 'DeleteHierarchy';
  return entry.deleteOldData && writesRows(entry.operation);
}

export function plannedSteps({ sets }: Plan): Array<PlannedLoad | PlannedDelete> {
  const steps: Array<PlannedLoad | PlannedDelete> = [];
  for (const set of sets) {
    const entries = set.entries.map((entry, index) => ({ index, entry: inTarget(entry) }));
    const clearing = entries.filter(({ entry }) => deletesBeforeLoad(entry));
    const pruning = entries.filter(({ entry }) => entry.operation === 'DeleteHierarchy' || entry.deleteMissing);
    if (clearing.length > 0 || set.entries.some(deletesFiles)) {
      steps.push({ phase: 'clear', position: positionOf(set, 'clear'), set, entries: clearing });
    }
    steps.push({ phase: 'load', position: positionOf(set, 'load'), set });
    if (pruning.length > 0) steps.push({ phase: 'prune', position: positionOf(set, 'prune'), set, entries: pruning });
  }
  return steps;
}

export const plannedDeletes = (plan: Plan): PlannedDelete[] =>
  plannedSteps(plan).filter((step) => step.phase !== 'load');

/** The delete steps that follow the set's load, with the entries that may delete its records. `deleteMissing` never does. */
export const deletesAfter = (plan: Plan, set: ObjectSet): PlannedDelete[] =>
  plannedDeletes(plan)
    .filter(({ position }) => position > positionOf(set, 'load'))
    .map((step) => ({ ...step, entries: step.entries.filter(({ entry }) => !entry.deleteMissing) }));
