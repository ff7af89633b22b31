import { createWriteStream, mkdirSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify';
import { escapeCell } from '../csv/cells.ts';
import { fileResults } from './files/results.ts';
import type { ObjectSet, Operation } from '../plan/plan.ts';
import { asInTarget } from '../transform/mapping.ts';
import type { DeleteCount, LookupCount } from './model/deletes.ts';
import type { Run } from './run.ts';
import type { Outcome } from './store/stage.ts';
import { setOfStep, stepNumbers } from './steps.ts';
import { isWritten } from './model/table.ts';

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

/** One cause, with the number of rows that it kept out. */
export type Failure = { object: string; outcome: 'failed' | 'skipped'; error: string; rows: number };

/** The set's counts: those foreseen, or, once `ran`, those that came about. */
export function resultOf(run: Run, set: ObjectSet, ran: boolean): SetResult {
  const { stage } = run;
  const { clear, prune } = stepNumbers(set);
  const objects = set.entries.map((planned, index): ObjectResult => {
    const entry = asInTarget(planned, set);
    const table = stage.tablesOf(set).find((candidate) => candidate.entry?.place === entry.place);
    const counts = { inserted: 0, updated: 0, unchanged: 0, skipped: 0, failed: 0 };
    const outcomes = 'SELECT coalesce(outcome, ?) AS outcome, count(*) AS rows FROM rows WHERE tableId = ? GROUP BY 1';
    for (const { outcome, rows } of stage.db.all<{ outcome: Outcome; rows: number }>(
      outcomes,
      'skipped',
      table?.id ?? -1,
    ))
      counts[outcome] = rows;
    const deletes = entry.operation === 'DeleteSource' ? stage.sourceDeletes : stage.deletes;
    const reason = { kind: 'entry', set: set.number, index } as const;
    const totals = deletes.totals(reason);
    const deleted = ran ? totals.deleted : totals.selected;
    const refused = totals.failed;
    let read = Object.values(counts).reduce((sum, rows) => sum + rows, 0);
    if (!table || table.operation === 'DeleteHierarchy') {
      read = table ? read : totals.selected + deletes.keptCount(reason);
      Object.assign(counts, { unchanged: 0, failed: refused, skipped: Math.max(0, read - deleted - refused) });
    }
    const { inserted, updated, unchanged, skipped, failed } = counts;
    const operation = table && entry.operation !== 'DeleteHierarchy' ? table.operation : entry.operation;
    return {
      ...{
        name: table?.describe.name ?? entry.object,
        operation,
        read,
        inserted,
        updated,
        unchanged,
        deleted,
        skipped,
        failed,
      },
      ...(table?.ownersReplaced && { ownersReplaced: table.ownersReplaced }),
    };
  });
  objects.push(...fileResults(run, set, ran));
  const cascades = stage.deletes
    .totalsByObject([clear, prune], 'cascaded')
    .map(({ object, selected, deleted }) => ({ object, rows: ran ? deleted : selected }))
    .filter(({ rows }) => rows > 0);
  const clearedLookups = [clear, prune].flatMap((step) =>
    stage.deletes.ofStep(step).clearedLookups(ran ? 'deleted' : 'selected'),
  );
  return {
    set: set.number,
    objects,
    ...(cascades.length > 0 && { cascades }),
    ...(clearedLookups.length > 0 && { clearedLookups }),
  };
}

export function failuresOf({ stage }: Run): Failure[] {
  const loads = stage.db
    .all<Omit<Failure, 'object'> & { tableId: number }>(
      'SELECT tableId, outcome, error, count(*) AS rows FROM rows WHERE error IS NOT NULL GROUP BY 1, 2, 3',
    )
    .map(({ tableId, ...failure }) => ({ object: stage.tables[tableId]!.describe.name, ...failure }));
  const deletes = [stage.deletes, stage.sourceDeletes]
    .flatMap((store) => store.failuresByCause())
    .map(({ object, error, rows }): Failure => ({ object, outcome: 'failed', error, rows }));
  return [...loads, ...deletes]
    .sort((a, b) => a.outcome.localeCompare(b.outcome) || b.rows - a.rows)
    .slice(0, MAX_CAUSES);
}

/** Causes that name their row can be as many as the rows; the file has them all. */
const MAX_CAUSES = 50;

/** Writes the rows that failed or were skipped for a failure, and returns the file. With none, an earlier file is removed. */
export async function writeFailedRows({ stage, plan }: Run): Promise<string | undefined> {
  const path = join(plan.dir, 'reports', 'failed-rows.csv');
  function* rows(): Generator<Array<string | number | null | undefined>> {
    for (const table of stage.tables.filter((candidate) => isWritten(candidate) || candidate.rule.madeByOrg)) {
      type Failed = { line: number; sourceId: string | null; target: string | null; outcome: string; error: string };
      for (const row of stage.db.iterate<Failed>(
        'SELECT * FROM rows WHERE tableId = ? AND error IS NOT NULL',
        table.id,
      )) {
        const file = table.path && relative(plan.dir, table.path);
        yield [table.set.number, table.describe.name, file, row.line, row.sourceId, row.target, row.outcome, row.error];
      }
    }
    for (const { step, object, id, error } of stage.deletes.failures())
      yield [setOfStep(plan, step)?.number, object, null, null, null, id, 'not deleted', error];
    for (const { set, object, id, error } of stage.sourceDeletes.failures())
      yield [set, object, null, null, id, null, 'not deleted', error];
  }
  rmSync(path, { force: true });
  if (rows().take(1).toArray().length === 0) return undefined;
  mkdirSync(dirname(path), { recursive: true });
  const columns = ['Set', 'Object', 'File', 'Line', 'SourceId', 'TargetId', 'Outcome', 'Error'];
  await pipeline(
    rows(),
    stringify({ header: true, bom: true, columns, cast: { string: escapeCell } }),
    createWriteStream(path),
  );
  return path;
}
