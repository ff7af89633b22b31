// The counts of an import, for each set and object.
import { FILE_KINDS, operationOnFiles } from '../../plan/files.ts';
import type { ObjectSet, Operation } from '../../plan/plan.ts';
import { inTarget } from '../../plan/bind.ts';
import { fileTableOf } from '../files/fileTables.ts';
import type { DeleteCount, LookupCount } from '../model/deletes.ts';
import { positionOf } from '../model/plannedSteps.ts';
import type { Table } from '../model/table.ts';
import type { Stage } from '../store/stage.ts';
import type { CheckContext } from '../target/context.ts';

/** Of a loaded object, `read` is the sum of `inserted`, `updated`, `unchanged`, `skipped` and `failed`. */
export type ObjectResult = {
  name: string;
  operation: Operation;
  read: number;
  inserted: number;
  updated: number;
  unchanged: number;
  deleted: number;
  skipped: number;
  failed: number;
  /** New rows that went to the fallback owner. */
  ownersReplaced?: number;
};

export type SetResult = {
  set: number;
  objects: ObjectResult[];
  /** Rows that the org deletes along with those that the set names. */
  cascades?: Array<Omit<DeleteCount, 'cascade'>>;
  /** Lookups that the set's deletes empty, on records that stay. */
  clearedLookups?: LookupCount[];
};

/** Which of a delete's totals is the result: the check predicts those `selected`. */
type Counted = 'selected' | 'deleted';

const NO_ROWS = { read: 0, inserted: 0, updated: 0, unchanged: 0, deleted: 0, skipped: 0, failed: 0 };

/** The counts of one set: those that the check predicts or, once the job `hasRun`, the real ones. */
export function setResult({ stage }: CheckContext, set: ObjectSet, hasRun: boolean): SetResult {
  const counted = hasRun ? 'deleted' : 'selected';
  const objects = [...set.entries.keys()].map((index) => entryResult(stage, set, index, counted));
  const result: SetResult = { set: set.number, objects: [...objects, ...fileResults(stage, set, counted)] };

  const deleteSteps = [positionOf(set, 'clear'), positionOf(set, 'prune')];
  const cascades = stage.deletes
    .totalsByObject(deleteSteps, 'cascaded')
    .map((totals) => ({ object: totals.object, rows: totals[counted] }))
    .filter(({ rows }) => rows > 0);
  if (cascades.length > 0) result.cascades = cascades;
  const clearedLookups = deleteSteps.flatMap((step) => stage.deletes.ofStep(step).clearedLookups(counted));
  if (clearedLookups.length > 0) result.clearedLookups = clearedLookups;
  return result;
}

function entryResult(stage: Stage, set: ObjectSet, index: number, counted: Counted): ObjectResult {
  const entry = inTarget(set.entries[index]!);
  const table = stage.tableOfEntry(entry);
  const deletes = entry.operation === 'DeleteSource' ? stage.sourceDeletes : stage.deletes;
  const reason = { kind: 'entry', set: set.number, index } as const;
  const { [counted]: deleted, selected, failed } = deletes.totals(reason);
  const heading = { name: table?.describe.name ?? entry.object, operation: table?.operation ?? entry.operation };
  if (table && table.operation !== 'DeleteHierarchy') {
    const result: ObjectResult = { ...heading, ...rowCounts(stage, table) };
    result.deleted = deleted + (table.surplusDeleted ?? 0);
    if (table.ownersReplaced) result.ownersReplaced = table.ownersReplaced;
    return result;
  }
  // An entry that only deletes has read its file's rows or, with no file, the records that its query selects.
  const read = table ? rowCounts(stage, table).read : selected + deletes.keptCount(reason);
  return { ...heading, ...NO_ROWS, read, deleted, failed, skipped: Math.max(0, read - deleted - failed) };
}

/** The files, links, attachments and notes of `core:ExportFiles`, if the set has the add-on. */
function fileResults(stage: Stage, set: ObjectSet, counted: Counted): ObjectResult[] {
  const operation = set.entries.map(operationOnFiles).find(Boolean);
  if (!operation) return [];
  return FILE_KINDS.map((kind) => {
    const deleted = stage.deletes.totals({ kind: 'files', set: set.number }, kind.fileObject)[counted];
    return { name: kind.object, operation, ...rowCounts(stage, fileTableOf(stage, set, kind)), deleted };
  });
}

function rowCounts(stage: Stage, table: Table | undefined): typeof NO_ROWS {
  const outcomes = table ? stage.totals.byOutcome(table) : {};
  return { ...NO_ROWS, ...outcomes, read: Object.values(outcomes).reduce((sum, rows) => sum + rows, 0) };
}
