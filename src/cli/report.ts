import { statSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { bundle } from '../core/messages.ts';

const messages = bundle('report');

/** Refuses a name that would put the page in place of a file of another kind, such as the plan. */
export function checkReportName(file: string): void {
  if (!/\.html?$/i.test(file) && statSync(file, { throwIfNoEntry: false })?.isFile())
    throw messages.createError('error.notAReport', [file], [], 2);
}

export async function writeReport(file: string, page: string): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, page);
  } catch (error) {
    throw messages.createError('error.reportNotWritten', [file, (error as Error).message]);
  }
}
