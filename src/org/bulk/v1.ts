import type { ApiSettings } from '../../plan/plan.ts';
import { fromJsonOrXml } from '../body.ts';
import { unreadableResponse } from '../errors.ts';
import { isRefusal } from '../faults.ts';
import type { Http, Request } from '../http.ts';
import { receiveCsv, type Receiver } from './csv.ts';
import { flatRow, receiveRecords, saveResultRow } from './records.ts';

export type Job1 = {
  id: string;
  operation: string;
  object: string;
  state: 'Open' | 'Closed' | 'Aborted' | 'Failed';
  contentType: string;
};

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

/** Bulk API 1.0, call by call. */
export class Bulk1 {
  readonly #http: Http;
  readonly #path: string;

  constructor(http: Http, apiVersion: string) {
    this.#http = http;
    this.#path = `/services/async/${apiVersion}/job`;
  }

  /** A repeat after a lost response leaves only an empty job behind. */
  open(operation: string, object: string, api: ApiSettings): Promise<Job1> {
    const concurrencyMode = api.serial ? 'Serial' : 'Parallel';
    const chunking = api.pkChunkSize ? `chunkSize=${api.pkChunkSize}` : 'TRUE';
    return this.#postJob(
      this.#path,
      { operation, object, concurrencyMode, contentType: 'CSV' },
      {
        ...(api.pkChunking && isQuery({ operation }) && { 'sforce-enable-pkchunking': chunking }),
        ...(api.lineEnding && { 'sforce-line-ending': api.lineEnding }),
        ...(api.disableBatchRetry && { 'sforce-disable-batch-retry': 'TRUE' }),
      },
    );
  }

  /** `once` is for rows to write. A query that is added twice only returns its rows twice. */
  async addBatch(jobId: string, body: string | Buffer, once: boolean): Promise<void> {
    const headers = { 'content-type': 'text/csv; charset=UTF-8' };
    await this.#call({ method: 'POST', path: `${this.#path}/${jobId}/batch`, body, headers, once, writes: once });
  }

  job(jobId: string): Promise<Job1> {
    return this.#call({ method: 'GET', path: `${this.#path}/${jobId}` });
  }

  /** A job that is closed already stays so. */
  async close(jobId: string): Promise<void> {
    try {
      await this.#postJob(`${this.#path}/${jobId}`, { state: 'Closed' });
    } catch (error) {
      if (!isRefusal(error) || (await this.job(jobId)).state === 'Open') throw error;
    }
  }

  /** In the order in which they were created. */
  async batches(jobId: string): Promise<Batch[]> {
    const list = await this.#call<{ batchInfo?: Batch | Batch[] }>({
      method: 'GET',
      path: `${this.#path}/${jobId}/batch`,
    });
    const order = ({ createdDate, id }: Batch): string => `${createdDate} ${id}`;
    return [list.batchInfo ?? []].flat().sort((a, b) => (order(a) < order(b) ? -1 : 1));
  }

  /** The rows that a batch found, or one result for each row that it wrote, in order. Returns how many. */
  async download(job: Omit<Job1, 'state' | 'object'>, batchId: string, receiverOf: (file: string) => Receiver) {
    const path = `${this.#path}/${job.id}/batch/${batchId}/result`;
    if (!isQuery(job)) return this.#downloadFile(path, job, receiverOf(batchId));
    const list = await this.#call<string[] | { result?: string | string[] }>({ method: 'GET', path });
    let count = 0;
    for (const file of Array.isArray(list) ? list : [list.result ?? []].flat()) {
      count += await this.#downloadFile(`${path}/${file}`, job, receiverOf(`${batchId}/${file}`));
    }
    return count;
  }

  #downloadFile(path: string, job: Pick<Job1, 'contentType' | 'operation'>, receiver: Receiver): Promise<number> {
    const format = job.contentType.endsWith('JSON') ? 'json' : 'xml';
    return this.#http.send({ method: 'GET', path }, (response) =>
      job.contentType.endsWith('CSV')
        ? receiveCsv(response, receiver)
        : receiveRecords(response, format, receiver, isQuery(job) ? flatRow : saveResultRow),
    );
  }

  /** The values are Salesforce's own names, which need no escaping. The elements must keep the schema's order. */
  #postJob(path: string, info: Record<string, string>, headers?: Record<string, string>): Promise<Job1> {
    const elements = Object.entries(info).map(([name, value]) => `<${name}>${value}</${name}>`);
    return this.#call({
      method: 'POST',
      path,
      body: `<?xml version="1.0" encoding="UTF-8"?><jobInfo xmlns="http://www.force.com/2009/06/asyncapi/dataload">${elements.join('')}</jobInfo>`,
      headers: { 'content-type': 'application/xml; charset=UTF-8', ...headers },
    });
  }

  #call<T>(request: Request): Promise<T> {
    return this.#http.send(request, async ({ body }) => {
      const parsed = await fromJsonOrXml(await body.text());
      if (parsed === null || parsed === undefined) throw unreadableResponse();
      return parsed as T;
    });
  }
}
