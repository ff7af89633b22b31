import { ApiError } from '../errors.ts';
import { type Call, json, type Route } from '../http/call.ts';
import { base62, fullId } from '../ids.ts';
import { resultFile } from './extract.ts';
import { type Batch, csvLine, errorText, type Job } from './job.ts';
import { checkBatchAllowance, createJob, findJob } from './jobs.ts';
import { pkChunkSize } from './runner.ts';
import { batchInfo, inJobFormat, jobReply, sentJobInfo, sentJson, xml } from './v1Format.ts';

const BATCH_BYTES = 10_000_000;

const file = (job: Job, body: string) => ({
  status: 200,
  body,
  headers: { 'Content-Type': job.contentType === 'JSON' ? 'application/json' : 'text/csv; charset=UTF-8' },
});

function jobNamed(call: Call, id: string) {
  const job = findJob(call, id);
  if (job?.api !== 'bulk1') throw new ApiError('InvalidJob', `Invalid job id: ${id}`);
  return job;
}

const onJob = (handle: (call: Call, job: Job) => object) => (call: Call, id: string) =>
  handle(call, jobNamed(call, id));

const onBatch =
  (handle: (call: Call, job: Job, batch: Batch, resultId?: string) => object) =>
  (call: Call, jobId: string, id: string, resultId?: string) => {
    const job = jobNamed(call, jobId);
    const batch = job.batches.find((candidate) => candidate.id === fullId(id));
    if (!batch) throw new ApiError('InvalidBatch', `Unable to find batch for id: ${id}`);
    return handle(call, job, batch, resultId);
  };

function create(call: Call) {
  const size = pkChunkSize({ api: 'bulk1', headers: call.headers });
  if (size < 1 || size > 250_000) throw new ApiError('ClientInputError', 'Chunk size must be between 1 and 250000');
  const {
    operation,
    object,
    externalIdFieldName,
    concurrencyMode,
    assignmentRuleId,
    contentType = 'XML',
  } = sentJobInfo(call);
  const job = createJob(call, 'bulk1', {
    operation,
    object,
    externalIdFieldName,
    concurrencyMode,
    assignmentRuleId,
    contentType,
  });
  return jobReply(call, job, sentJson(call), 201);
}

function changeState(call: Call, job: Job) {
  const { state } = sentJobInfo(call);
  if (state !== 'Closed' && state !== 'Aborted') throw new ApiError('InvalidJobState', `Invalid state: ${state}`);
  if (job.state === 'Aborted' || job.state === state)
    throw new ApiError('InvalidJobState', `Job is already ${job.state}`);
  job.state = state;
  return jobReply(call, job, sentJson(call));
}

function addBatch(call: Call, job: Job) {
  if (job.state !== 'Open')
    throw new ApiError(
      'InvalidJobState',
      `Failed to create batch since the Job is not Open. Current job state is '${job.state}'`,
    );
  if (!call.headers['content-type']?.includes(job.contentType.toLowerCase()))
    throw new ApiError(
      'InvalidBatch',
      `Wrong content-type for batch (${call.headers['content-type']}), job is of type: ${job.contentType}`,
    );
  if (call.bytes.length > BATCH_BYTES)
    throw new ApiError('ClientInputError', `Failed to read request. Exceeded max size limit of ${BATCH_BYTES}`);
  checkBatchAllowance(call);
  const { bulk } = call.org;
  const batch = bulk.runner.add(job, call, call.bytes.toString(), job.isQuery ? undefined : bulk.uploadOf(call, job));
  return inJobFormat(job, 'batchInfo', batchInfo(job, batch), 201);
}

function resultIds(call: Call, { id, output }: Batch) {
  const length = Math.ceil(output.count / call.org.limits.bulkFileRows) || 1;
  return Array.from({ length }, (_, index) => `752${base62(index, 2)}${id.slice(5, 15)}`);
}

function results(call: Call, job: Job, batch: Batch) {
  // A failed batch still lists the rows that it got through.
  if (batch.state !== 'Completed' && !(batch.state === 'Failed' && batch.results.length))
    throw new ApiError('InvalidBatch', batch.state === 'Failed' ? 'Records not processed' : 'Batch not completed');
  const isJson = job.contentType === 'JSON';
  if (job.isQuery)
    return isJson ? json(resultIds(call, batch)) : xml('result-list', { result: resultIds(call, batch) });
  if (isJson)
    return json(
      batch.results.map(({ id = null, created = false, error }) => ({
        success: !error,
        created,
        id,
        errors: error ? [error] : [],
      })),
    );
  const lines = batch.results.map((result) => [result.id, !result.error, result.created ?? false, errorText(result)]);
  return file(job, [['Id', 'Success', 'Created', 'Error'], ...lines].map((cells) => `${csvLine(cells)}\n`).join(''));
}

function queryResult(call: Call, job: Job, batch: Batch, resultId: string) {
  const index = batch.output ? resultIds(call, batch).indexOf(resultId.slice(0, 15)) : -1;
  if (index < 0) throw new ApiError('InvalidBatch', `Unable to find result for id: ${resultId}`);
  const size = call.org.limits.bulkFileRows;
  const { count, text } = resultFile(call.org.data, job, batch, index * size, size);
  return file(job, count || job.contentType === 'JSON' ? text : 'Records not found for this query');
}

export const v1Routes: Route[] = [
  ['POST', /^\/job$/, create],
  ['GET', /^\/job\/(\w+)$/, onJob((call, job) => jobReply(call, job, job.contentType === 'JSON'))],
  ['POST', /^\/job\/(\w+)$/, onJob(changeState)],
  ['POST', /^\/job\/(\w+)\/batch$/, onJob(addBatch)],
  [
    'GET',
    /^\/job\/(\w+)\/batch$/,
    onJob((_call, job) =>
      inJobFormat(job, 'batchInfoList', { batchInfo: job.batches.map((batch) => batchInfo(job, batch)) }),
    ),
  ],
  [
    'GET',
    /^\/job\/(\w+)\/batch\/(\w+)$/,
    onBatch((_call, job, batch) => inJobFormat(job, 'batchInfo', batchInfo(job, batch))),
  ],
  ['GET', /^\/job\/(\w+)\/batch\/(\w+)\/request$/, onBatch((_call, job, batch) => file(job, batch.request))],
  ['GET', /^\/job\/(\w+)\/batch\/(\w+)\/result$/, onBatch(results)],
  ['GET', /^\/job\/(\w+)\/batch\/(\w+)\/result\/(\w+)$/, onBatch(queryResult)],
];
