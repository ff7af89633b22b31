import { dirname, join } from 'node:path';
import { makeReportsFolder } from '../csv/reportsFolder.ts';
import type { ImportOptions, ImportResult } from '../job/import.ts';
import { checkReportName, writeReport } from './report.ts';
import { importPage, type ImportRun } from './report/importPage.ts';

type Run = {
  /** The working directory. */
  dir: string;
  org: string;
  warnings: () => string[];
  start: (options: Partial<ImportOptions>) => Promise<ImportResult>;
};

/** Runs an import, and writes its page to `file` however the import ends. */
export async function withImportPage(file: string, { dir, org, warnings, start }: Run): Promise<ImportResult> {
  checkReportName(file);
  if (dirname(file) === join(dir, 'reports')) makeReportsFolder(dir);
  const startedAt = new Date();
  const write = (run: Pick<ImportRun, 'state' | 'result' | 'error'>): Promise<void> =>
    writeReport(file, importPage({ org, startedAt, warnings: warnings(), ...run }));

  // After Ctrl-C or a kill, the page of an earlier run must not pass for this one's. A bad path also shows before any change.
  await write({ state: 'unfinished' });
  let soFar: Partial<ImportResult> | undefined;
  const onStop = (result: Partial<ImportResult>): void => {
    soFar = result;
  };
  let result: ImportResult;
  try {
    result = await start({ listChanges: true, listExamples: true, onStop });
  } catch (error) {
    // The error that stopped the import matters more than one in writing the page, such as a full disk.
    await write({ state: soFar ? 'stopped' : 'refused', result: soFar, error: error as Error }).catch(() => {});
    throw error;
  }
  await write({ state: 'finished', result });
  return result;
}
