import type { ObjectDescribe } from '../../schema/describe.ts';
import type { Row } from '../../core/row.ts';
import type { ObjectSet } from '../../plan/plan.ts';
import type { Treatment } from './columns.ts';
import type { PlanMasks } from './plan.ts';

/** Lists the masks that a CSV row has been through, so that import applies none of them again. */
export const MASKED_COLUMN = '_masked';

/** Every treatment sees the real row, since one column's mask may rest on another's real value. */
export function treated(row: Row, treatments: Array<[string, Treatment]>, done: Set<string>): Row {
  const masked = { ...row };
  for (const [column, treatment] of treatments) {
    if (row[column] !== undefined) masked[column] = treatment.apply(row[column], (path) => row[path], done);
  }
  return masked;
}

export function redeemIn(row: Row, { ledger }: PlanMasks): void {
  if (ledger.isEmpty) return;
  for (const [column, value] of Object.entries(row)) if (value) row[column] = ledger.redeem(value);
}

export function treatmentsOf(
  masks: PlanMasks,
  set: ObjectSet,
  object: ObjectDescribe,
  columns: string[],
): Array<[string, Treatment]> {
  return columns.flatMap((column) => {
    const treatment = masks.columns.get(set.number)?.of(object, column);
    return treatment ? [[column, treatment] satisfies [string, Treatment]] : [];
  });
}
