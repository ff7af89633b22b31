import { FILE_KINDS, operationOnFiles } from '../../plan/files.ts';
import type { Entry, ObjectSet, Operation } from '../../plan/plan.ts';
import { inTarget } from '../../plan/bind.ts';
import { fileTableOf } from '../files/fileTables.ts';
import type { DeleteCount, DeleteTotals, LookupCount } from '../model/deletes.ts';
import { positionOf } from '../model/plannedSteps.ts';
import type { Outcome } from '../model/stagedRow.ts';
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

/** The counts of one set: those that the check predicts or, once the job `hasRun`, the real ones. */
export function setResult(context: CheckContext, set: ObjectSet, hasRun: boolean): SetResult {
  const { deletes } = context.stage;
  const objects = set.entries.map((entry, index) => entryResult(context, set, inTarget(entry), index, hasRun));
  const result: SetResult = { set: set.number, objects: [...objects, ...fileResults(context, set, hasRun)] };

  const deleteSteps = [positionOf(set, 'clear'), positionOf(set, 'prune')];
  const counted = hasRun ? 'deleted' : 'selected';
  const cascades = deletes
    .totalsByObject(deleteSteps, 'cascaded')
    .map((totals) => ({ object: totals.object, rows: totals[counted] }))
    .filter(({ rows }) => rows > 0);
  if (cascades.length > 0) result.cascades = cascades;
  const clearedLookups = deleteSteps.flatMap((step) => deletes.ofStep(step).clearedLookups(counted));
  if (clearedLookups.length > 0) result.clearedLookups = clearedLookups;
  return result;
}

/** The files, links, attachments and notes of `core:ExportFiles`, if the set has the add-on. */
function fileResults({ stage }: CheckContext, set: ObjectSet, hasRun: boolean): ObjectResult[] {
  const operation = set.entries.map(operationOnFiles).find(Boolean);
  if (!operation) return [];
  return FILE_KINDS.map((kind) => {
    const table = fileTableOf(stage, set, kind);
    const outcomes = table ? stage.totals.byOutcome(table) : {};
    const deleteTotals = stage.deletes.totals({ kind: 'files', set: set.number }, kind.fileObject);
    return { ...emptyResult(kind.object, operation, outcomes, deleteTotals, hasRun), ...outcomes };
  });
}

/** Counts what was read and deleted, and nothing else yet. */
function emptyResult(
  name: string,
  operation: Operation,
  outcomes: Partial<Record<Outcome, number>>,
  { deleted, selected }: DeleteTotals,
  hasRun: boolean,
): ObjectResult {
  const read = Object.values(outcomes).reduce((sum, rows) => sum + rows, 0);
  return {
    name,
    operation,
    read,
    inserted: 0,
    updated: 0,
    unchanged: 0,
    deleted: hasRun ? deleted : selected,
    skipped: 0,
    failed: 0,
  };
}

function entryResult(
  { stage }: CheckContext,
  set: ObjectSet,
  entry: Entry,
  index: number,
  hasRun: boolean,
): ObjectResult {
  const table = stage.tablesOf(set).find((candidate) => candidate.entry?.place === entry.place);
  const outcomes = table ? stage.totals.byOutcome(table) : {};
  const deletes = entry.operation === 'DeleteSource' ? stage.sourceDeletes : stage.deletes;
  const reason = { kind: 'entry', set: set.number, index } as const;
  const deleteTotals = deletes.totals(reason);
  const name = table?.describe.name ?? entry.object;
  const result = emptyResult(name, table?.operation ?? entry.operation, outcomes, deleteTotals, hasRun);
  if (table && table.operation !== 'DeleteHierarchy') {
    if (table.ownersReplaced) result.ownersReplaced = table.ownersReplaced;
    result.deleted += table.surplusDeleted ?? 0;
    return { ...result, ...outcomes };
  }
  // An entry that only deletes has read its file's rows or, with no file, the records that its query selects.
  if (!table) result.read = deleteTotals.selected + deletes.keptCount(reason);
  result.failed = deleteTotals.failed;
  result.skipped = Math.max(0, result.read - result.deleted - result.failed);
  return result;
}
