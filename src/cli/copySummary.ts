import { bundle } from '../core/messages.ts';
import type { CopyResult } from '../job/copy.ts';
import { showImport } from './importTables.ts';
import type { Printer } from './planCommand.ts';

const messages = bundle('subset.copy');

/** Where each record is in the target, and then import's counts. */
export function showCopy(out: Printer, result: CopyResult): void {
  const [inTarget, notInTarget] = result.dryRun ? ['exists', 'wouldBeAdded'] : ['copied', 'notCopied'];
  for (const { sourceId, url } of result.records) {
    if (url) out.log(messages.getMessage(`record.${inTarget}`, [sourceId, url]));
    else out.log(messages.getMessage(`record.${notInTarget}`, [sourceId]));
  }
  out.log();
  // The plan has every object that such records might need, and the user has never seen it.
  const sets = result.sets.map((set) => ({ ...set, objects: set.objects.filter(({ read }) => read > 0) }));
  showImport(out, { ...result, sets });
}
