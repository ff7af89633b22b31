import pMap from 'p-map';
import { outputPath, writeResultsFile } from '../csv/resultsFile.ts';
import { bundle } from '../core/messages.ts';
import { findJob, UNPROCESSED_FILE, type BulkJob, type JobOutcome, type Part } from '../org/bulk/job.ts';
import { poll } from '../org/bulk/waiting.ts';
import type { OrgClient } from '../org/client.ts';
import { isRefusal } from '../org/faults.ts';
import { canonicalText } from '../org/values.ts';
import type { Row } from '../core/row.ts';
import { ResultStore } from '../org/bulk/resultStore.ts';
import type { Context } from '../org/context.ts';

const messages = bundle('subset.results');

export type ResultsRequest = {
  jobId: string;
  /** 0 for all. */
  subsetSize: number;
  cursor?: string;
  waitMinutes: number;
  outputFile?: string;
  lineEnding: 'LF' | 'CRLF';
};

export type ResultsResult = {
  jobId: string;
  /** `failed` is a job that failed before it processed any row. */
  state: 'running' | 'complete' | 'partial' | 'failed';
  /** Whether the whole job ended with no failed batch and no failed row. */
  success: boolean;
  isLastBatch: boolean;
  /** How many batches, or result pages, no call has returned yet. */
  unprocessedBatches: number;
  unprocessedBatchIds: string[];
  /** For the next call. Null after the last subset. */
  cursor: string | null;
  /** Of the whole job. */
  failedBatches: Array<{ id: string; message: string }>;
  /** Of the whole job. */
  failedRows: number;
  /** Of this subset. */
  rowCount: number;
  records?: Array<Record<string, string | null>>;
  filePath?: string;
};

export const RESULTS_STAGES = [messages.getMessage('stage.wait'), messages.getMessage('stage.download')] as const;

const PARTS_AT_ONCE = 4;
const MAX_RECORDS_SIZE = 100_000_000;

/** One subset of any Bulk job's results. */
export async function readResults(context: Omit<Context, 'plan'>, request: ResultsRequest): Promise<ResultsResult> {
  const { org, diagnostics, progress } = context;
  const from = request.cursor ? partNamedBy(request.cursor, request.jobId) : undefined;
  const filePath = request.outputFile && outputPath(request.outputFile);

  progress.stage(RESULTS_STAGES[0]);
  const job = await findJob(org.http, request.jobId);
  if (!job) throw messages.createError('error.jobNotFound', [request.jobId, org.username]);
  const outcome = await poll(org.http, request.waitMinutes, () => job.outcome());
  if (!outcome) {
    return {
      jobId: job.id,
      state: 'running',
      success: false,
      isLastBatch: false,
      cursor: request.cursor ?? null,
      unprocessedBatches: 0,
      unprocessedBatchIds: [],
      failedBatches: [],
      failedRows: 0,
      rowCount: 0,
      records: [],
    };
  }
  for (const { id, message } of outcome.failures)
    diagnostics.warn(messages.getMessage('warning.failed', [id, message]));
  if (outcome.rowsFailed > 0) diagnostics.warn(messages.getMessage('warning.failedRows', [outcome.rowsFailed]));
  if (outcome.mayGrow) diagnostics.warn(messages.getMessage('warning.stillOpen'));

  progress.stage(RESULTS_STAGES[1]);
  const store = new ResultStore();
  try {
    const remaining = await download(outcome, partsFrom(outcome, from, job), request.subsetSize || Infinity, store);
    if (job.isQuery && !from && remaining.length === 0 && outcome.failures.length === 0)
      assertNoRowIsMissing(job, outcome, store);
    const { columns } = store;
    const rows = await resultRows(org, job, store);
    if (filePath) await writeResultsFile(filePath, columns, rows, request.lineEnding);
    else if (store.size > MAX_RECORDS_SIZE) throw messages.createError('error.tooManyRecords', [store.count]);
    const success = outcome.failures.length === 0 && outcome.rowsFailed === 0;
    const failedState = outcome.rowsProcessed > 0 ? 'partial' : 'failed';
    return {
      jobId: job.id,
      state: success ? 'complete' : failedState,
      success,
      isLastBatch: remaining.length === 0,
      unprocessedBatches: remaining.length,
      unprocessedBatchIds: remaining.map(({ id }) => id),
      cursor: remaining[0] ? cursorOf(job, remaining[0]) : null,
      failedBatches: outcome.failures,
      failedRows: outcome.rowsFailed,
      rowCount: store.count,
      ...(filePath ? { filePath } : { records: [...rows] }),
    };
  } finally {
    store.close();
  }
}

/** A cursor is the job's id and the name of the next part, so it needs no state on this machine. */
const cursorOf = (job: BulkJob, part: Part): string =>
  Buffer.from(`${job.id.slice(0, 15)}${part.id}`).toString('base64url');

function partNamedBy(cursor: string, jobId: string): string {
  const text = Buffer.from(cursor, 'base64url').toString();
  if (text.length <= 15 || !text.startsWith(jobId.slice(0, 15))) throw badCursor(jobId);
  return text.slice(15);
}

const badCursor = (jobId: string): Error => messages.createError('error.badCursor', [jobId], [], 2);

function partsFrom({ parts, part }: JobOutcome, from: string | undefined, job: BulkJob): Part[] {
  if (!from) return parts;
  const index = parts.findIndex(({ id }) => id === from);
  if (index >= 0) return parts.slice(index);
  const byLocator = part(from);
  if (!byLocator) throw badCursor(job.id);
  return [byLocator];
}

/** Stores the first `limit` parts, and returns the others. */
async function download(outcome: JobOutcome, parts: Part[], limit: number, store: ResultStore): Promise<Part[]> {
  const queue = [...parts];
  const fetchPart = async (part: Part, number: number): Promise<void> => {
    try {
      const { next } = await part.download((file) => store.receiver(number, file));
      if (next) queue.push(next);
    } catch (error) {
      // A job that failed before its first row may have no result files, and its failure is reported.
      if (!isRefusal(error) || outcome.failures.length === 0 || outcome.rowsProcessed > 0) throw error;
    }
  };
  let taken = 0;
  // Where pages are known only by locator, each download adds the next page to the queue.
  while (taken < limit && queue.length > 0) {
    const subset = queue.splice(0, limit - taken);
    await pMap(subset, (part, index) => fetchPart(part, taken + index), { concurrency: PARTS_AT_ONCE });
    taken += subset.length;
  }
  return queue;
}

function assertNoRowIsMissing(job: BulkJob, { rowsProcessed }: JobOutcome, { count }: ResultStore): void {
  if (count < rowsProcessed) throw messages.createError('error.rowsMissing', [job.id, rowsProcessed, count]);
}

/** Every row with every column, and a query's values spelt as an export spells them, whatever the job's format. */
async function resultRows(org: OrgClient, job: BulkJob, store: ResultStore): Promise<IteratorObject<Row>> {
  const { columns } = store;
  const readers = job.isQuery ? (await org.catalog.typesOf(job.object, columns)).map(canonicalText) : [];
  const notProcessed = messages.getMessage('notProcessed');
  return store.rows().map(({ file, row }) => {
    const cells = columns.map((column, index) => {
      const cell = row[column] ?? null;
      return [column, cell && (readers[index]?.(cell) ?? cell)] as const;
    });
    return { ...Object.fromEntries(cells), ...(file === UNPROCESSED_FILE && { sf__Error: notProcessed }) };
  });
}
