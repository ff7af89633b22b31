/** Writes the file of `--html`. */
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { bundle } from '../../core/messages.ts';

const messages = bundle('report');

export async function writeReport(file: string, page: string): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, page);
  } catch (error) {
    throw messages.createError('error.reportNotWritten', [file, (error as Error).message]);
  }
}
