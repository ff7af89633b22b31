import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { type Operation, write } from '../dml/write.ts';
import { ApiError } from '../errors.ts';
import type { Call } from '../http/call.ts';
import type { LocalOrg } from '../index.ts';
import { chunkQueries, extract } from './extract.ts';
import { type Batch, BATCH_ROWS, type Job, type Upload } from './job.ts';
import { rowReader } from './upload.ts';

type Picker = (batch: Batch, job: Job) => boolean;
export type BatchFailure = { when?: Picker; message?: string; afterRows?: number; times?: number };

const CHUNK_ROWS = 200;

export function pkChunkSize({ headers, api }: Pick<Job, 'headers' | 'api'>) {
  const header = headers['sforce-enable-pkchunking'];
  if (api !== 'bulk1' || !header || /^false$/i.test(header)) return undefined;
  return Number(/chunkSize=(\d+)/i.exec(header)?.[1] ?? 100_000);
}

/** Works through batches in the background, one at a time within a job. */
export class Runner {
  #org: LocalOrg;
  #holds = new Set<{ when: Picker; released: Promise<void> }>();
  #failures: BatchFailure[] = [];
  #lastInLine = new Map<Job, Promise<unknown>>();
  #running = new Set<Promise<unknown>>();

  constructor(org: LocalOrg) {
    this.#org = org;
    org.data.store.db.exec('CREATE TABLE "bulk results" (text)');
  }

  hold(when: Picker) {
    const { promise, resolve } = Promise.withResolvers<void>();
    const hold = { when, released: promise };
    this.#holds.add(hold);
    return {
      /** Settles when every batch that no other hold keeps has ended. */
      release: async () => {
        this.#holds.delete(hold);
        resolve();
        await nextTurn();
        if (!this.#holds.size) await this.idle();
      },
    };
  }

  fail(failure: BatchFailure) {
    this.#failures.push({
      when: () => true,
      message: 'InternalServerError : Tried more than 10 times',
      afterRows: 0,
      times: 1,
      ...failure,
    });
  }

  async idle() {
    while (this.#running.size) await Promise.all(this.#running);
  }

  add(
    job: Job,
    { log, writing, queryError }: Pick<Call, 'log' | 'writing' | 'queryError'>,
    request: string,
    upload?: Upload,
  ) {
    const { data, costs } = this.#org;
    const batch: Batch = {
      id: data.ids.next('751'),
      index: job.batches.length,
      state: 'Queued',
      createdAt: data.time(),
      request,
      upload,
      processed: 0,
      failed: 0,
      results: [],
      log,
      sabotage: writing.sabotage,
      queryError,
    };
    job.batches.push(batch);
    if (!this.#lastInLine.has(job)) this.#lastInLine.set(job, this.#wait(costs.bulkJob));
    const running = this.#schedule(job, batch).finally(() => this.#running.delete(running));
    this.#running.add(running);
    return batch;
  }

  #wait(milliseconds: number) {
    return milliseconds >= 1 ? sleep(milliseconds, undefined, { ref: false }) : nextTurn();
  }

  async #schedule(job: Job, batch: Batch) {
    await nextTurn();
    for (const hold of this.#holds) {
      if (!hold.when(batch, job)) continue;
      this.#start(job, batch);
      await hold.released;
    }
    const turn = this.#lastInLine.get(job).then(() => this.#run(job, batch));
    this.#lastInLine.set(job, turn);
    await turn;
  }

  #start(job: Job, batch: Batch) {
    batch.state = 'InProgress';
    if (job.state === 'UploadComplete') job.state = 'InProgress';
  }

  async #run(job: Job, batch: Batch) {
    if (this.#org.stopped) return;
    // Aborting a job spares a batch that has begun.
    if (batch.state === 'Queued' && /Aborted|Failed/.test(job.state)) return void (batch.state = 'NotProcessed');
    this.#start(job, batch);
    try {
      if (this.#split(job, batch)) return void (batch.state = 'NotProcessed');
      const failure = this.#failures.find(({ when, times }) => times > 0 && when(batch, job));
      if (failure) failure.times--;
      if (!job.isQuery) await this.#ingest(job, batch, failure?.afterRows);
      if (failure) throw new Error(failure.message);
      if (job.isQuery) await this.#query(job, batch);
      batch.state = 'Completed';
    } catch (error) {
      const cause = job.isQuery ? `Failed to process query: ${error.errorCode}: ${error.message}` : error.message;
      Object.assign(batch, {
        state: 'Failed',
        stateMessage: error instanceof ApiError ? `InvalidBatch : ${cause}` : error.message,
      });
    }
    if (job.state !== 'InProgress') return;
    if (batch.state === 'Failed') Object.assign(job, { state: 'Failed', errorMessage: batch.stateMessage });
    else if (job.batches.every(({ state }) => state === 'Completed')) job.state = 'JobComplete';
  }

  #split(job: Job, batch: Batch) {
    const size = job.isQuery && !batch.isChunk && pkChunkSize(job);
    const queries = size ? chunkQueries(this.#org.data, job, batch.request, size) : [];
    for (const query of queries) this.add(job, { ...batch, writing: {} }, query).isChunk = true;
    return queries.length > 0;
  }

  async #query(job: Job, batch: Batch) {
    if (batch.queryError) throw batch.queryError;
    const started = performance.now();
    const rows = extract(this.#org.data, job, batch);
    await this.#wait(started + rows * this.#org.costs.bulkRowRead - performance.now());
    batch.processed = rows;
    batch.log.rowsRead += rows;
  }

  async #ingest(job: Job, batch: Batch, mostRows = Infinity) {
    const org = this.#org;
    const { upload } = batch;
    if (upload.problem) throw new Error(upload.problem);
    if (upload.rows.length > BATCH_ROWS)
      throw new ApiError('InvalidBatch', `Records in batch exceeded the maximum of ${BATCH_ROWS}`);
    if (!upload.rows.length) throw new ApiError('InvalidBatch', 'No records to process');
    const records = upload.rows.slice(0, mostRows).map(rowReader(job, org.data.schema.get(job.object), upload));
    let started = performance.now();
    for (let first = 0; first < records.length && !org.stopped; first += CHUNK_ROWS) {
      const sabotage = batch.sabotage && ((index, count, record) => batch.sabotage(first + index, count, record));
      const chunk = records.slice(first, first + CHUNK_ROWS);
      const beforeLocks = performance.now();
      const transaction = org.busy && (await org.locks.begin(chunk, org.busy));
      if (org.stopped) return;
      // Lock waits and triggers come on top of the cost of the rows.
      started += performance.now() - beforeLocks;
      const results = write(org.data, job.operation as Operation, chunk, {
        lockError: transaction?.lockError,
        key: job.key,
        autoAssign: Boolean(job.assignmentRuleId),
        sabotage,
      });
      const saved = results.filter((result) => !result.error).length;
      batch.results.push(...results);
      batch.processed += results.length;
      batch.failed += results.length - saved;
      batch.log.rowsWritten += saved;
      org.writes += saved;
      await this.#wait(started + batch.processed * org.costs.bulkRowWritten - performance.now());
      transaction?.release();
    }
    // Only Bulk 2.0 echoes the rows, and they take much memory.
    if (job.api === 'bulk1') upload.rows = [];
  }
}
