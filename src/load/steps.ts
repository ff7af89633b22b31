import { deletesFiles } from '../files/kinds.ts';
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

/** A job's steps. Each set deletes old rows, loads, then deletes its hierarchies, as SFDMU does. */
export function stepsOf({ sets }: Plan): Step[] {
  return sets.flatMap((set) => {
    const entries = set.entries.map((entry, index) => ({ index, entry: asInTarget(entry, set) }));
    const deleting = (number: number, test: (entry: Entry) => boolean): DeleteStep[] => {
      const chosen = entries.filter(({ entry }) => test(entry));
      const clearsFiles = number === set.number * 3 && set.entries.some(deletesFiles);
      return chosen.length > 0 || clearsFiles ? [{ kind: 'delete', number, set, entries: chosen }] : [];
    };
    return [
      ...deleting(set.number * 3, deletesFirst),
      { kind: 'load', number: set.number * 3 + 1, set } as const,
      ...deleting(set.number * 3 + 2, ({ operation }) => operation === 'DeleteHierarchy'),
    ];
  });
}
