// Bulk API 1.0, call by call.
import type { ApiSettings } from '../../plan/plan.ts';
import { fromJsonOrXml } from '../body.ts';
import { unreadableResponse } from '../errors.ts';
import { isRefusal } from '../faults.ts';
import type { Http, Request } from '../http.ts';
import { flatRow, receiveCsv, receiveRecords, saveResultRow, type Receiver, type ReceiverOf } from './resultFiles.ts';

export type Job1 = {
  id: string;
  operation: string;
  object: string;
  state: 'Open' | 'Closed' | 'Aborted' | 'Failed';
  contentType: string;
};

type JobWithResults = Pick<Job1, 'id' | 'operation' | 'contentType'>;

/** The counts are text in XML and numbers in JSON. */
export type Batch = {
  id: string;
  state: 'Queued' | 'InProgress' | 'Completed' | 'Failed' | 'NotProcessed';
  stateMessage?: string | null;
  createdDate: string;
  numberRecordsProcessed: string | number;
  numberRecordsFailed: string | number;
};

export const isQuery = ({ operation }: { operation: string }): boolean => operation.startsWith('query');
export const hasEnded = ({ state }: Batch): boolean => state !== 'Queued' && state !== 'InProgress';

const jobsPath = ({ apiVersion }: Http): string => `/services/async/${apiVersion}/job`;

/** A repeat after a lost response leaves only an empty job behind. */
export function openJob(http: Http, operation: string, object: string, api: ApiSettings): Promise<Job1> {
  const concurrencyMode = api.serial ? 'Serial' : 'Parallel';
  const chunking = api.pkChunkSize ? `chunkSize=${api.pkChunkSize}` : 'TRUE';
  const headers = {
    ...(api.pkChunking && isQuery({ operation }) && { 'sforce-enable-pkchunking': chunking }),
    ...(api.lineEnding && { 'sforce-line-ending': api.lineEnding }),
    ...(api.disableBatchRetry && { 'sforce-disable-batch-retry': 'TRUE' }),
  };
  return postJob(http, jobsPath(http), { operation, object, concurrencyMode, contentType: 'CSV' }, headers);
}

/** `once` is for rows to write. A query that is added twice only returns its rows twice. */
export async function addBatch(http: Http, jobId: string, body: string | Buffer, once: boolean): Promise<void> {
  const headers = { 'content-type': 'text/csv; charset=UTF-8' };
  await call(http, { method: 'POST', path: `${jobsPath(http)}/${jobId}/batch`, body, headers, once, writes: once });
}

export function readJob1(http: Http, jobId: string): Promise<Job1> {
  return call(http, { method: 'GET', path: `${jobsPath(http)}/${jobId}` });
}

/** A job that is closed already stays so. */
export async function closeJob(http: Http, jobId: string): Promise<void> {
  try {
    await postJob(http, `${jobsPath(http)}/${jobId}`, { state: 'Closed' });
  } catch (error) {
    if (!isRefusal(error) || (await readJob1(http, jobId)).state === 'Open') throw error;
  }
}

/** In the order in which they were created. */
export async function readBatches(http: Http, jobId: string): Promise<Batch[]> {
  const path = `${jobsPath(http)}/${jobId}/batch`;
  const list = await call<{ batchInfo?: Batch | Batch[] }>(http, { method: 'GET', path });
  const order = ({ createdDate, id }: Batch): string => `${createdDate} ${id}`;
  return [list.batchInfo ?? []].flat().sort((a, b) => (order(a) < order(b) ? -1 : 1));
}

/** The rows that a batch found, or one result for each row that it wrote, in order. Returns how many. */
export async function downloadBatch(http: Http, job: JobWithResults, batchId: string, receiverOf: ReceiverOf) {
  const path = `${jobsPath(http)}/${job.id}/batch/${batchId}/result`;
  if (!isQuery(job)) return downloadFile(http, path, job, receiverOf(batchId));
  const list = await call<string[] | { result?: string | string[] }>(http, { method: 'GET', path });
  let count = 0;
  for (const file of Array.isArray(list) ? list : [list.result ?? []].flat()) {
    count += await downloadFile(http, `${path}/${file}`, job, receiverOf(`${batchId}/${file}`));
  }
  return count;
}

function downloadFile(http: Http, path: string, job: JobWithResults, receiver: Receiver): Promise<number> {
  const format = job.contentType.endsWith('JSON') ? 'json' : 'xml';
  return http.send({ method: 'GET', path }, (response) =>
    job.contentType.endsWith('CSV')
      ? receiveCsv(response, receiver)
      : receiveRecords(response, format, receiver, isQuery(job) ? flatRow : saveResultRow),
  );
}

/** The values are Salesforce's own names, which need no escaping. The elements must keep the schema's order. */
function postJob(http: Http, path: string, info: Record<string, string>, headers?: Request['headers']): Promise<Job1> {
  const elements = Object.entries(info).map(([name, value]) => `<${name}>${value}</${name}>`);
  return call(http, {
    method: 'POST',
    path,
    body: `<?xml version="1.0" encoding="UTF-8"?><jobInfo xmlns="http://www.force.com/2009/06/asyncapi/dataload">${elements.join('')}</jobInfo>`,
    headers: { 'content-type': 'application/xml; charset=UTF-8', ...headers },
  });
}

function call<T>(http: Http, request: Request): Promise<T> {
  return http.send(request, async ({ body }) => {
    const parsed = await fromJsonOrXml(await body.text());
    if (parsed === null || parsed === undefined) throw unreadableResponse();
    return parsed as T;
  });
}
