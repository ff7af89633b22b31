import { SfError } from '@salesforce/core/sfError';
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
  const { records = [], ...result } = await importSubset({ ...context, plan }, options).catch(withRemedyForCopy);
  return { records, ...result };
}

/** The scan's own remedies are changes to the plan, and copy has no plan that the user could change. */
function withRemedyForCopy(error: unknown): never {
  if (error instanceof SfError && error.name === 'PersonalDataFoundError') {
    const fields = (error.data as Array<{ field: string }>).map(({ field }) => field);
    error.actions = [messages.getMessage('remedy.personalData', [fields.join(',')])];
  }
  throw error;
}
