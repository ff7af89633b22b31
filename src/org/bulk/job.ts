// Gives the jobs of Bulk API 1.0 and 2.0 one form, for reading their results.
import { apiRefusedToken, isRefusal } from '../faults.ts';
import type { Http } from '../http.ts';
import type { ReceiverOf } from './resultFiles.ts';
import { downloadBatch, hasEnded, isQuery, readBatches, readJob1, type Job1 } from './v1.ts';
import { downloadPage, isOver, listPages, readJob2, type Job2 } from './v2.ts';

/** A batch of Bulk 1.0, a result page of a 2.0 query, or one of the three result files of a 2.0 ingest. */
export type Part = {
  id: string;
  /** Returns the number of rows and, where pages are known only by locator, the next part. */
  download(receiverOf: ReceiverOf): Promise<{ count: number; next?: Part }>;
};

/** What a job has to show once it has ended. */
export type JobOutcome = {
  /** The parts that have rows to give. */
  parts: Part[];
  /** The part of that name, even if `parts` does not reach it yet. */
  part: (id: string) => Part | undefined;
  /** The job itself, or those of its batches that failed. */
  failures: Array<{ id: string; message: string }>;
  rowsProcessed: number;
  rowsFailed: number;
  /** A load of Bulk 1.0 that is still open for more batches. */
  mayGrow?: boolean;
};

/** Any Bulk job, whatever its version and operation. */
export type BulkJob = {
  id: string;
  object: string;
  isQuery: boolean;
  /** Undefined while the job runs. */
  outcome(): Promise<JobOutcome | undefined>;
};

export const UNPROCESSED_FILE = 'unprocessedrecords';
const INGEST_FILES = ['successfulResults', 'failedResults', UNPROCESSED_FILE];

/** Undefined if neither API knows the id. */
export async function findJob(http: Http, id: string): Promise<BulkJob | undefined> {
  const ignoreNotFound = (error: unknown): undefined => {
    if (!isRefusal(error) || ![400, 404].includes(error.status) || apiRefusedToken(error)) throw error;
  };
  const [query, ingest] = await Promise.all([
    readJob2(http, 'query', id).catch(ignoreNotFound),
    readJob2(http, 'ingest', id).catch(ignoreNotFound),
  ]);
  const job2 = [query, ingest].find((job) => job && job.jobType !== 'Classic');
  if (job2) return jobOfBulk2(http, job2);
  const job1 = await readJob1(http, id).catch(ignoreNotFound);
  return job1 && jobOfBulk1(http, job1);
}

export function jobOfBulk1(http: Http, job: Job1): BulkJob {
  const outcome = async (): Promise<JobOutcome | undefined> => {
    const batches = await readBatches(http, job.id);
    if (!batches.every(hasEnded)) return undefined;
    const { state } = await readJob1(http, job.id);
    if (state === 'Open' && batches.length === 0) return undefined;
    const stopped = state === 'Aborted' || state === 'Failed';
    // PK chunking leaves the query's own batch unprocessed, and does the work in further ones.
    const failed = batches.filter(
      (batch) => batch.state === 'Failed' || (batch.state === 'NotProcessed' && (stopped || !isQuery(job))),
    );
    const parts = batches
      .filter((batch) => batch.state === 'Completed' || (!isQuery(job) && Number(batch.numberRecordsProcessed) > 0))
      .map(({ id }): Part => ({ id, download: async (to) => ({ count: await downloadBatch(http, job, id, to) }) }));
    const total = (key: 'numberRecordsProcessed' | 'numberRecordsFailed'): number =>
      batches.reduce((sum, batch) => sum + Number(batch[key]), 0);
    return {
      parts,
      part: (id) => parts.find((part) => part.id === id),
      failures: [
        ...failed.map(({ id, state, stateMessage }) => ({ id, message: stateMessage || state })),
        ...(stopped && failed.length === 0 ? [{ id: job.id, message: state }] : []),
      ],
      rowsProcessed: total('numberRecordsProcessed'),
      rowsFailed: total('numberRecordsFailed'),
      mayGrow: state === 'Open' && !isQuery(job),
    };
  };
  return { id: job.id, object: job.object, isQuery: isQuery(job), outcome };
}

export function jobOfBulk2(http: Http, created: Job2): BulkJob {
  const outcome = async (): Promise<JobOutcome | undefined> => {
    const job = isOver(created) ? created : await readJob2(http, isQuery(created) ? 'query' : 'ingest', created.id);
    if (!isOver(job)) return undefined;
    const complete = job.state === 'JobComplete';
    // Undefined if the org does not list a query's pages. Each page then gives the locator of the next.
    let listed: string[] | undefined = INGEST_FILES;
    if (isQuery(job)) listed = complete ? await listPages(http, job) : [];
    const partOf = (id: string): Part => ({
      id,
      download: async (receiverOf) => {
        const { count, next } = await downloadPage(http, job, id, receiverOf(id));
        return { count, next: next && !listed ? partOf(next) : undefined };
      },
    });
    return {
      parts: (listed ?? ['results']).map(partOf),
      part: (id) => ((listed?.includes(id) ?? /^results(\?locator=[\w%.~-]+)?$/.test(id)) ? partOf(id) : undefined),
      failures: complete ? [] : [{ id: job.id, message: job.errorMessage || job.state }],
      rowsProcessed: job.numberRecordsProcessed ?? 0,
      rowsFailed: job.numberRecordsFailed ?? 0,
    };
  };
  return { id: created.id, object: created.object, isQuery: isQuery(created), outcome };
}
