/** What export notes of a plan, so that import can tell when the criteria have changed since. */
import { hash } from 'node:crypto';
import { relative } from 'node:path';
import type { Plan } from './plan.ts';

/** How an export's note names the plan, and the folder that its files went to. */
export const exportJobOf = (plan: Plan, root: string): string =>
  `${relative(plan.dir, plan.path)} > ${relative(plan.dir, root)}`;

/** Stands for the parts of a plan that only export applies: the `subset` blocks, and each query's WHERE, LIMIT and OFFSET. */
export function selectionFingerprint({ sets }: Plan): string {
  const selections = sets.flatMap(({ subset, entries }) => [
    ...(subset ? [subset] : []),
    ...entries
      .map(({ object, query: { where, limit, offset } }) => ({ object, where, limit, offset }))
      .filter(({ where, limit, offset }) => (where ?? limit ?? offset) !== undefined),
  ]);
  const texts = selections.map((selection) => JSON.stringify(selection));
  return hash('sha256', texts.sort().join()).slice(0, 16);
}
