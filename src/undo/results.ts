// What undo tells the user: its counts, and the records that it has left alone.
import { cached } from '../core/cached.ts';
import type { Dependents, KeptRecord } from '../load/store/undoPlan.ts';
import type { UndoContext } from './context.ts';

export type UndoCounts = { name: string; deleted: number; restored: number; leftAlone: number; failed: number };

export type DescribedRecord = KeptRecord & { name?: string; dependents: Dependents };

export function countsOf({ stage: { deletes }, undoPlan }: UndoContext, kind: 'predicted' | 'actual'): UndoCounts[] {
  const byObject = new Map<string, UndoCounts>();
  const countsFor = (name: string): UndoCounts =>
    cached(byObject, name, () => ({ name, deleted: 0, restored: 0, leftAlone: 0, failed: 0 }));
  for (const { object, selected, deleted, failed } of deletes.totalsByObject([deletes.only().step], 'all')) {
    countsFor(object).deleted = kind === 'predicted' ? selected : deleted;
    countsFor(object).failed = failed;
  }
  for (const { object, toRestore, restored, failed, kept } of undoPlan.totalsByObject()) {
    countsFor(object).restored = kind === 'predicted' ? toRestore : restored;
    countsFor(object).failed += failed;
    countsFor(object).leftAlone = kept;
  }
  return [...byObject.keys()].sort().map(countsFor);
}

/** Adds what a person needs in order to act on each record that undo has left alone. */
export async function describeKept({ org, undoPlan }: UndoContext, kept: KeptRecord[]): Promise<DescribedRecord[]> {
  const reads = [...Map.groupBy(kept, ({ object }) => object)].map(async ([object, records]) => {
    const field = (await org.catalog.describe(object))?.fields.find(({ nameField }) => nameField)?.name;
    const ids = records.map(({ id }) => id);
    const found = field ? await org.read.allByValues({ object, fields: ['Id', field] }, 'Id', ids) : undefined;
    const nameOf = (id: string): string | undefined => found?.get(id)?.[field!] ?? undefined;
    return records.map((record) => ({
      ...record,
      name: nameOf(record.id),
      dependents: undoPlan.dependentsOf(record.id),
    }));
  });
  return (await Promise.all(reads)).flat();
}
