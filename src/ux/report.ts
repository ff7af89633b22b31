import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { EstimateResult } from '../job/estimate.ts';
import { bundle } from '../messages.ts';

const messages = bundle('report');

/** Writes the estimate as one HTML page. */
export async function writeReport(file: string, estimate: EstimateResult): Promise<void> {
  // The layout library loads only when a report is asked for.
  const { reportPage } = await import('./report/page.ts');
  const page = reportPage(estimate);
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, page);
  } catch (error) {
    throw messages.createError('error.reportNotWritten', [file, (error as Error).message]);
  }
}
