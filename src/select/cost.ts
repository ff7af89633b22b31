import type { RowStore } from './store.ts';

/** The calls that an export needs, given those of an estimate that filled the stores. */
export function exportCalls(estimateCalls: number, stores: RowStore[]): number {
  return estimateCalls + stores.length * 3;
}
