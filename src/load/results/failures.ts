import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { writeSpreadsheetFile, type Cell } from '../../csv/spreadsheetFile.ts';
import { plannedDeletes } from '../model/plannedSteps.ts';
import { isWritten } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';

/** One cause, with the number of rows that it kept out. */
export type Failure = { object: string; outcome: 'failed' | 'skipped'; error: string; rows: number };

/** An error that names its record is a cause of its own, so there can be as many as rows. The file has them all. */
const MAX_CAUSES = 50;
const COLUMNS = ['Set', 'Object', 'File', 'Line', 'SourceId', 'TargetId', 'Outcome', 'Error'];

/** The most common causes, those of failed rows before those of skipped rows. */
export function failuresOf({ stage }: CheckContext): Failure[] {
  const ofLoads = stage.totals
    .failuresByCause()
    .map(({ tableId, ...failure }) => ({ object: stage.tables[tableId]!.describe.name, ...failure }));
  const ofDeletes = [stage.deletes, stage.sourceDeletes]
    .flatMap((store) => store.failuresByCause())
    .map(({ object, error, rows }): Failure => ({ object, outcome: 'failed', error, rows }));
  return [...ofLoads, ...ofDeletes]
    .sort((a, b) => a.outcome.localeCompare(b.outcome) || b.rows - a.rows)
    .slice(0, MAX_CAUSES);
}

/** Writes `reports/failed-rows.csv` and returns its path. If nothing failed, an earlier run's file is removed. */
export async function writeFailedRows(context: CheckContext): Promise<string | undefined> {
  const path = join(context.plan.dir, 'reports', 'failed-rows.csv');
  rmSync(path, { force: true });
  const [first] = failedLines(context);
  if (!first) return undefined;
  mkdirSync(dirname(path), { recursive: true });
  await writeSpreadsheetFile(path, COLUMNS, failedLines(context), { bom: true });
  return path;
}

function* failedLines({ stage, plan }: CheckContext): Generator<Cell[]> {
  for (const table of stage.tables.filter((candidate) => isWritten(candidate) || candidate.rule.autoCreation)) {
    const file = table.path && relative(plan.dir, table.path);
    for (const row of stage.totals.failedRows(table)) {
      yield [table.set.number, table.describe.name, file, row.line, row.sourceId, row.target, row.outcome, row.error];
    }
  }
  const setOfStep = new Map(plannedDeletes(plan).map(({ position, set }) => [position, set.number]));
  for (const { step, object, id, error } of stage.deletes.failures()) {
    yield [setOfStep.get(step), object, null, null, null, id, 'not deleted', error];
  }
  for (const { set, object, id, error } of stage.sourceDeletes.failures()) {
    yield [set, object, null, null, id, null, 'not deleted', error];
  }
}
