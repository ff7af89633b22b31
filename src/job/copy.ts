import { bundle } from '../core/messages.ts';
import { planCopy, type CopyRequest } from '../init/copyPlan.ts';
import type { CopiedRecord } from '../load/results/copiedRecords.ts';
import type { OrgClient } from '../org/client.ts';
import type { Context } from '../org/context.ts';
import { IMPORT_STAGES, importSubset, type ImportOptions, type ImportResult } from './import.ts';

const messages = bundle('subset.copy');

export type CopyResult = ImportResult & { records: CopiedRecord[] };

export const COPY_STAGES = [messages.getMessage('stage.plan'), ...IMPORT_STAGES] as const;

/** Makes a plan for the records, and runs it as an import from the source org. */
export async function copyRecords(
  context: Omit<Context, 'plan'>,
  request: CopyRequest,
  options: ImportOptions & { source: OrgClient },
): Promise<CopyResult> {
  context.progress.stage(COPY_STAGES[0]);
  const plan = await planCopy(options.source, request, context.diagnostics);
  const { records = [], ...result } = await importSubset({ ...context, plan }, options);
  return { records, ...result };
}
