import { ApiError } from '../errors.ts';
import type { Call } from '../http/call.ts';
import { fullId } from '../ids.ts';
import { DELIMITERS, type Job } from './job.ts';

const OPERATIONS = ['insert', 'update', 'upsert', 'delete', 'hardDelete', 'query', 'queryAll'];

/** An error with Bulk 1.0's code, which Bulk 2.0 writes in capitals. */
const bulkError = (call: Call, code: string, message: string) =>
  new ApiError(call.path.includes('/async/') ? code : code.toUpperCase(), message);

export const findJob = (call: Call, id: string) => call.org.jobs.find((job) => job.id === fullId(id) && !job.deleted);

export function checkBatchAllowance(call: Call) {
  if (call.org.bulk.batchesUsed >= call.org.limits.dailyBulkBatches)
    throw bulkError(call, 'ExceededQuota', 'ApiBatchItems Limit exceeded.');
}

export function createJob(call: Call, api: Job['api'], request): Job {
  const { data, jobs } = call.org;
  const {
    operation,
    externalIdFieldName,
    assignmentRuleId,
    query,
    contentType = 'CSV',
    concurrencyMode = 'Parallel',
    columnDelimiter = 'COMMA',
    lineEnding = 'LF',
  } = request;
  const check = (holds: unknown, message: string, code = 'InvalidJob') => {
    if (!holds) throw bulkError(call, code, message);
  };
  const object = data.schema.find(request.object);
  check(OPERATIONS.includes(operation), `Invalid operation: ${operation}`);
  check(object, `Unable to find object: ${request.object}`);
  check(!object.noBulk, `Entity '${object.name}' is not supported by the Bulk API.`, 'InvalidEntity');
  check(
    contentType === 'CSV' || (contentType === 'JSON' && api === 'bulk1'),
    `Unsupported content type: ${contentType}`,
  );
  check(
    /^(Parallel|Serial)$/.test(concurrencyMode) && DELIMITERS[columnDelimiter] && /^(CR)?LF$/.test(lineEnding),
    'Invalid concurrency mode, column delimiter or line ending',
  );
  check(
    operation !== 'hardDelete' || data.features.hardDelete,
    'hardDelete operation requires special user profile permission, please contact your system administrator',
    'FeatureNotEnabled',
  );
  const key = operation === 'upsert' ? object.field(externalIdFieldName ?? '') : undefined;
  check(
    operation !== 'upsert' || externalIdFieldName,
    `External ID was blank for ${object.name}. An External ID must be specified for upsert.`,
  );
  check(
    operation !== 'upsert' || key?.idLookup,
    `Field name provided, ${externalIdFieldName} does not match an External ID, Salesforce Id, or indexed field for ${object.name}`,
  );
  const job: Job = {
    id: data.ids.next('750'),
    api,
    operation,
    object: object.name,
    isQuery: operation.startsWith('query'),
    state: 'Open',
    headers: call.headers,
    version: call.version,
    createdAt: data.time(),
    contentType,
    concurrencyMode,
    lineEnding,
    columnDelimiter,
    key,
    assignmentRuleId,
    query,
    batches: [],
  };
  jobs.push(job);
  return job;
}
