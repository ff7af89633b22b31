import { deletesFiles } from '../plan/files.ts';
import { deletesFromTarget, type Entry, type ObjectSet, type Plan } from '../plan/plan.ts';
import { asInTarget } from '../transform/mapping.ts';

export type LoadStep = { kind: 'load'; number: number; set: ObjectSet };
/** `entries` are under the target's names, each with its position in the set. */
export type DeleteStep = {
  kind: 'delete';
  number: number;
  set: ObjectSet;
  entries: Array<{ index: number; entry: Entry }>;
};
export type Step = LoadStep | DeleteStep;

const deletesFirst = (entry: Entry): boolean =>
  entry.operation === 'Delete' ||
  entry.operation === 'HardDelete' ||
  (entry.deleteOldData &&
    !deletesFromTarget(entry) &&
    entry.operation !== 'Readonly' &&
    entry.operation !== 'DeleteSource');

const STEPS_A_SET = 3;

/** Each set clears old rows, loads, then prunes its hierarchies, as SFDMU does. The journal stores these numbers. */
export function stepNumbers({ number }: Pick<ObjectSet, 'number'>): { clear: number; load: number; prune: number } {
  const clear = number * STEPS_A_SET;
  return { clear, load: clear + 1, prune: clear + 2 };
}

export const setOfStep = ({ sets }: Plan, step: number): ObjectSet | undefined =>
  sets[Math.floor(step / STEPS_A_SET) - 1];

export function stepsOf({ sets }: Plan): Step[] {
  return sets.flatMap((set) => {
    const { clear, load, prune } = stepNumbers(set);
    const entries = set.entries.map((entry, index) => ({ index, entry: asInTarget(entry, set) }));
    const deleting = (number: number, test: (entry: Entry) => boolean): DeleteStep[] => {
      const chosen = entries.filter(({ entry }) => test(entry));
      const clearsFiles = number === clear && set.entries.some(deletesFiles);
      return chosen.length > 0 || clearsFiles ? [{ kind: 'delete', number, set, entries: chosen }] : [];
    };
    return [
      ...deleting(clear, deletesFirst),
      { kind: 'load', number: load, set } as const,
      ...deleting(prune, ({ operation }) => operation === 'DeleteHierarchy'),
    ];
  });
}

/** The delete steps that follow the set's load. */
export const deletesAfter = (plan: Plan, set: ObjectSet): DeleteStep[] =>
  stepsOf(plan).filter((step): step is DeleteStep => step.kind === 'delete' && step.number > stepNumbers(set).load);
