import { XMLParser } from 'fast-xml-parser';
import { ApiError } from '../errors.ts';
import { type Call, json, type Reply } from '../http/call.ts';
import { datetimeText } from '../values.ts';
import { type Batch, type Job, total } from './job.ts';

const ELEMENT_ORDER = ['operation', 'object', 'state', 'externalIdFieldName', 'concurrencyMode', 'contentType'];
const escape = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll("'", '&apos;');

export const sentJson = (call: Call) => /json/i.test(call.headers['content-type']);

function elements(values: object, indent: string): string {
  return Object.entries(values)
    .flatMap(([name, value]) => [value ?? []].flat().map((item) => [name, item]))
    .map(
      ([name, item]) =>
        `${indent}<${name}>${typeof item === 'object' ? `\n${elements(item, `${indent} `)}${indent}` : escape(String(item))}</${name}>\n`,
    )
    .join('');
}

export const xml = (root: string, values: object, status = 200): Reply => ({
  status,
  headers: { 'Content-Type': 'application/xml' },
  body: `<?xml version="1.0" encoding="UTF-8"?><${root}\n   xmlns="http://www.force.com/2009/06/asyncapi/dataload">\n${elements(values, ' ')}</${root}>`,
});

export function sentJobInfo(call: Call) {
  if (sentJson(call)) return call.json;
  const text = call.bytes.toString();
  const info =
    /xml/i.test(call.headers['content-type']) &&
    text.includes('asyncapi/dataload') &&
    new XMLParser({ parseTagValue: false }).parse(text).jobInfo;
  const places = Object.keys(info || {})
    .map((name) => ELEMENT_ORDER.indexOf(name))
    .filter((place) => place >= 0);
  if (!info || places.some((place, index) => place < places[index - 1]))
    throw new ApiError('InvalidJob', 'Unable to parse Job');
  return info;
}

const dates = (time: number, asJson: boolean) => {
  const text = asJson ? datetimeText(time) : datetimeText(time).replace('+0000', 'Z');
  return { createdDate: text, systemModstamp: text };
};
const times = { totalProcessingTime: 0, apiActiveProcessingTime: 0, apexProcessingTime: 0 };

export function jobReply(call: Call, job: Job, asJson: boolean, status = 200) {
  const { id, operation, object, state, concurrencyMode, contentType, batches } = job;
  const count = (wanted: string) => batches.filter((batch) => batch.state === wanted).length;
  const info = {
    id,
    operation,
    object,
    createdById: call.org.userId,
    ...dates(job.createdAt, asJson),
    state,
    externalIdFieldName: job.key?.name ?? null,
    concurrencyMode,
    contentType,
    numberBatchesQueued: count('Queued'),
    numberBatchesInProgress: count('InProgress'),
    numberBatchesCompleted: count('Completed'),
    numberBatchesFailed: count('Failed'),
    numberBatchesTotal: batches.length - count('NotProcessed'),
    numberRecordsProcessed: total(job, 'processed'),
    numberRetries: 0,
    apiVersion: asJson ? Number(job.version) : job.version,
    assignmentRuleId: job.assignmentRuleId ?? null,
    numberRecordsFailed: total(job, 'failed'),
    ...times,
  };
  return asJson ? json(info, status) : xml('jobInfo', info, status);
}

export const batchInfo = (job: Job, batch: Batch) => ({
  id: batch.id,
  jobId: job.id,
  state: batch.state,
  stateMessage: batch.stateMessage ?? null,
  ...dates(batch.createdAt, job.contentType === 'JSON'),
  numberRecordsProcessed: batch.processed,
  numberRecordsFailed: batch.failed,
  ...times,
});

/** What is said of a job's batches comes as JSON for a JSON job, and as XML for a CSV job. */
export const inJobFormat = (job: Job, root: string, values: object, status = 200) =>
  job.contentType === 'JSON' ? json(values, status) : xml(root, values, status);

const REST_CODES = {
  INVALID_SESSION_ID: 'InvalidSessionId',
  REQUEST_LIMIT_EXCEEDED: 'ExceededQuota',
  NOT_FOUND: 'InvalidUrl',
  UNKNOWN_EXCEPTION: 'Unknown',
  JSON_PARSER_ERROR: 'ClientInputError',
};

/** Bulk 1.0 responds with 400 to whatever the client got wrong, an expired session too. */
export function v1Refusal(call: Call, { errorCode, message, status }: ApiError) {
  const error = {
    exceptionCode: REST_CODES[errorCode] ?? errorCode,
    exceptionMessage: errorCode === 'INVALID_SESSION_ID' ? 'Invalid session id' : message,
  };
  return sentJson(call) ? json(error, status < 500 ? 400 : status) : xml('error', error, status < 500 ? 400 : status);
}
