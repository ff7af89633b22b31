import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { makeReportsFolder } from '../../csv/reportsFolder.ts';
import { writeSpreadsheetFile, type Cell } from '../../csv/spreadsheetFile.ts';
import { plannedDeletes } from '../model/plannedSteps.ts';
import { isWritten } from '../model/table.ts';
import type { CheckContext } from '../target/context.ts';
import { detailsOf, fieldsText } from './rowDetails.ts';

const COLUMNS = [
  'Set',
  'Object',
  'File',
  'Line',
  'SourceId',
  'TargetId',
  'Outcome',
  'Error',
  'Name',
  'Fields',
  'FailedParent',
];
/** The last three cells of a record that was not deleted, which has no row. */
const NO_DETAILS = [null, null, null];

/** Writes `reports/failed-rows.csv` and returns its path. If nothing failed, an earlier run's file is removed. */
export async function writeFailedRows(context: CheckContext): Promise<string | undefined> {
  const path = join(context.plan.dir, 'reports', 'failed-rows.csv');
  rmSync(path, { force: true });
  const [first] = failedLines(context);
  if (!first) return undefined;
  makeReportsFolder(context.plan.dir);
  await writeSpreadsheetFile(path, COLUMNS, failedLines(context), { bom: true });
  return path;
}

function* failedLines(context: CheckContext): Generator<Cell[]> {
  const { stage, plan } = context;
  for (const table of stage.tables.filter((candidate) => isWritten(candidate) || candidate.rule.autoCreation)) {
    for (const { n, sourceId, target, outcome, error } of stage.totals.failedRows(table)) {
      const details = detailsOf(context, n);
      const place = [table.set.number, table.describe.name, details.file, details.line];
      yield [...place, sourceId, target, outcome, error, details.name, fieldsText(details), details.failedParent];
    }
  }
  const setOfStep = new Map(plannedDeletes(plan).map(({ position, set }) => [position, set.number]));
  for (const { step, object, id, error } of stage.deletes.failures()) {
    yield [setOfStep.get(step), object, null, null, null, id, 'not deleted', error, ...NO_DETAILS];
  }
  for (const { set, object, id, error } of stage.sourceDeletes.failures()) {
    yield [set, object, null, null, id, null, 'not deleted', error, ...NO_DETAILS];
  }
}
