import { ApiError, notFound } from '../errors.ts';
import { type Call, json, type Route } from '../http/call.ts';
import { formParts, isMultipart } from '../http/multipart.ts';
import { datetimeText } from '../values.ts';
import { bulkSelection } from './extract.ts';
import { BATCH_ROWS, type Job, total } from './job.ts';
import { checkBatchAllowance, createJob, findJob } from './jobs.ts';
import { ingestResults, queryResults, resultPages } from './v2Results.ts';

const UPLOAD_BYTES = 150_000_000 * 0.75;
const MULTIPART_CHARACTERS = 100_000;

function summary(call: Call, job: Job) {
  const { id, operation, object, state, concurrencyMode, contentType } = job;
  const createdDate = datetimeText(job.createdAt);
  return {
    id,
    operation,
    object,
    createdById: call.org.userId,
    createdDate,
    systemModstamp: createdDate,
    state,
    externalIdFieldName: job.key?.name,
    concurrencyMode,
    contentType,
    apiVersion: Number(job.version),
  };
}

const format = ({ lineEnding, columnDelimiter }: Job) => ({ lineEnding, columnDelimiter });
const jobType = (job: Job) => (job.api === 'bulk1' ? 'Classic' : job.isQuery ? 'V2Query' : 'V2Ingest');

function details(call: Call, job: Job) {
  const own = job.isQuery
    ? { isPkChunkingSupported: true }
    : { numberRecordsFailed: total(job, 'failed'), apiActiveProcessingTime: 0, apexProcessingTime: 0 };
  return json({
    ...summary(call, job),
    jobType: jobType(job),
    ...format(job),
    numberRecordsProcessed: total(job, 'processed'),
    retries: 0,
    totalProcessingTime: 0,
    ...own,
    errorMessage: job.errorMessage,
  });
}

const onJob =
  (handle: (call: Call, job: Job, rest?: string) => object) =>
  (call: Call, kind: string, id: string, rest?: string) => {
    const job = findJob(call, id);
    if (job?.api !== 'bulk2' || job.isQuery !== (kind === 'query')) throw notFound();
    return handle(call, job, rest);
  };

function createQuery(call: Call) {
  const { operation, query, lineEnding, columnDelimiter, contentType } = call.json;
  if (!/^query(All)?$/.test(operation) || !query)
    throw new ApiError('INVALIDJOB', 'A query job needs a query, and the operation query or queryAll');
  const { scope } = bulkSelection(call.org.data, query, { operation, version: call.version, contentType: 'CSV' });
  const job = createJob(call, 'bulk2', {
    operation,
    query,
    lineEnding,
    columnDelimiter,
    contentType,
    object: scope.object.name,
  });
  job.state = 'UploadComplete';
  call.org.bulk.runner.add(job, call, query);
  return json({ ...summary(call, job), ...format(job) });
}

function startIngest(call: Call, job: Job) {
  checkBatchAllowance(call);
  const { bulk } = call.org;
  const { rows, ...upload } = bulk.uploadOf(call, job);
  job.state = 'UploadComplete';
  for (let first = 0; first === 0 || first < rows.length; first += BATCH_ROWS)
    bulk.runner.add(job, call, '', { ...upload, rows: rows.slice(first, first + BATCH_ROWS) });
}

/** The job and the CSV of a create that carries both. */
export function multipartJob(call: Call) {
  const text = (name: string) =>
    formParts(call)
      .find((part) => part.name === name)
      ?.bytes.toString();
  return { request: JSON.parse(text('job') ?? '{}'), uploaded: text('content') };
}

function createIngest(call: Call) {
  const { request, uploaded } = isMultipart(call) ? multipartJob(call) : { request: call.json };
  if (/^query/.test(request.operation))
    throw new ApiError('INVALIDJOB', `Invalid operation for an ingest job: ${request.operation}`);
  if (request.concurrencyMode === 'Serial') throw new ApiError('INVALIDJOB', 'Bulk API 2.0 has no serial mode');
  if (uploaded?.length > MULTIPART_CHARACTERS)
    throw new ApiError('CLIENTINPUTERROR', `A multipart job takes at most ${MULTIPART_CHARACTERS} characters`);
  const job = Object.assign(createJob(call, 'bulk2', request), { uploaded });
  if (uploaded) startIngest(call, job);
  return json({
    ...summary(call, job),
    contentUrl: `${call.root.slice(1)}/jobs/ingest/${job.id}/batches`,
    ...format(job),
  });
}

function upload(call: Call, job: Job) {
  if (job.state !== 'Open')
    throw new ApiError('INVALIDJOBSTATE', `Job is not open for uploads. Current job state is '${job.state}'`);
  if (job.uploaded)
    throw new ApiError(
      'INVALIDJOBSTATE',
      `Found multiple contents for job: ${job.id}, please 'Close' / 'Abort' / 'Delete' the current Job then create a new Job`,
    );
  if (!/text\/csv/i.test(call.headers['content-type']))
    throw new ApiError('UNSUPPORTED_MEDIA_TYPE', 'The upload must be text/csv', 415);
  if (call.bytes.length > UPLOAD_BYTES)
    throw new ApiError('LIMIT_EXCEEDED', 'The upload exceeds 150 MB after base64 encoding');
  job.uploaded = call.bytes.toString();
  return { status: 201 };
}

function changeState(call: Call, job: Job) {
  const { state } = call.json;
  if (state === 'UploadComplete' && job.state === 'Open') startIngest(call, job);
  else if (state === 'Aborted' && /Open|UploadComplete|InProgress/.test(job.state)) job.state = state;
  else throw new ApiError('INVALIDJOBSTATE', `Cannot change the job's state from ${job.state} to ${state}`);
  return json(summary(call, job));
}

function remove(_call: Call, job: Job) {
  if (job.state === 'Open' || job.state === 'InProgress')
    throw new ApiError('API_ERROR', 'Error encountered when deleting the job because the job is not terminated');
  Object.assign(job, { deleted: true, state: job.state === 'UploadComplete' ? 'Aborted' : job.state });
  return { status: 204 };
}

function list(call: Call, kind: string) {
  const wanted = call.parameters.get('jobType');
  const jobs = call.org.jobs.filter(
    (job) =>
      !job.deleted &&
      (job.api === 'bulk1' || job.isQuery === (kind === 'query')) &&
      (!wanted || jobType(job) === wanted),
  );
  return json({
    done: true,
    records: jobs.map((job) => ({ ...summary(call, job), jobType: jobType(job), ...format(job) })),
    nextRecordsUrl: null,
  });
}

export const v2Routes: Route[] = [
  ['GET', /^\/(query|ingest)$/, list],
  ['POST', /^\/query$/, createQuery],
  ['POST', /^\/ingest$/, createIngest],
  ['GET', /^\/(query|ingest)\/(\w+)$/, onJob(details)],
  ['PATCH', /^\/(query|ingest)\/(\w+)$/, onJob(changeState)],
  ['DELETE', /^\/(query|ingest)\/(\w+)$/, onJob(remove)],
  ['PUT', /^\/(ingest)\/(\w+)\/batches$/, onJob(upload)],
  ['GET', /^\/(ingest)\/(\w+)\/(successful|failed|unprocessed)(?:Results|[rR]ecords)$/, onJob(ingestResults)],
  ['GET', /^\/(query)\/(\w+)\/results$/, onJob(queryResults)],
  ['GET', /^\/(query)\/(\w+)\/result[pP]ages$/, onJob(resultPages)],
];
