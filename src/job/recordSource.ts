/** Chooses where an estimate or an export reads its records: the org, or the folders and zips of `--source-folder`. */
import { existsSync, realpathSync } from 'node:fs';
import { bundle } from '../core/messages.ts';
import type { Context } from '../org/context.ts';
import type { Plan } from '../plan/plan.ts';
import type { CsvSource } from '../source/csvSource.ts';
import { OrgSource } from '../source/orgSource.ts';
import type { RecordSource } from '../source/recordSource.ts';

const messages = bundle('sourceFolder');

/** `work` gets `folder` if that is what the source is. */
export async function withRecordSource<T>(
  context: Context,
  sourceFolders: string[] | undefined,
  work: (source: RecordSource, folder?: CsvSource) => Promise<T>,
): Promise<T> {
  if (!sourceFolders) return work(new OrgSource(context.org));
  const { CsvSource } = await import('../source/csvSource.ts');
  const folder = await CsvSource.open(context, sourceFolders);
  try {
    return await work(folder, folder);
  } finally {
    folder.close();
  }
}

export function refuseExportOverSource(plan: Plan, sourceFolders: string[] = []): void {
  const destinations = [plan.dir, ...plan.sets.map(({ folder }) => folder)].filter((path) => existsSync(path));
  const realDestinations = destinations.map((path) => realpathSync.native(path));
  const source = sourceFolders.find((path) => existsSync(path) && realDestinations.includes(realpathSync.native(path)));
  if (source) throw messages.createError('error.exportOverSource', [source]);
}
