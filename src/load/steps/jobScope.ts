import { isWritten } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';
import type { CheckedStep } from './checkSteps.ts';

/** The objects that a job writes or deletes in the target. `hasWork`: whether it changes any record at all. */
export type JobScope = { objects: string[]; hasWork: boolean };

/** A table whose rows are all predicted to be unchanged counts too, because an earlier step may change their records. */
export function jobScopeOf({ stage, org }: CheckContext, checked: CheckedStep[]): JobScope {
  const forecasts = checked.map(({ forecast }) => forecast);
  const tables = forecasts
    .flatMap(({ tables = [] }) => tables)
    .filter(
      (table) => isWritten(table) && stage.totals.withAction(table, 'insert', 'update', 'matchAfterParent', 'keep') > 0,
    );
  const deleted = forecasts
    .flatMap(({ deletion }) => (deletion?.context.org === org ? deletion.list.counts() : []))
    .map(({ object }) => object);
  const written = tables.flatMap(({ describe, fileKind }) => [describe.name, fileKind?.fileObject ?? describe.name]);
  const hasWrites = tables.some((table) => stage.totals.withAction(table, 'insert', 'update', 'matchAfterParent') > 0);
  return { objects: [...new Set([...written, ...deleted])], hasWork: hasWrites || deleted.length > 0 };
}
