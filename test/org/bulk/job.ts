import type { Operation, RowResult, WriteOptions } from '../dml/write.ts';
import type { ApiError } from '../errors.ts';
import type { LoggedRequest } from '../http/log.ts';
import type { Field } from '../schema/field.ts';

/** The rows of a batch: CSV cells under `columns`, or JSON records. `problem` fails the batch. */
export type Upload = { columns?: string[]; rows: unknown[]; problem?: string };

export type Batch = {
  id: string;
  /** Its place in the job, from 0. */
  index: number;
  state: 'Queued' | 'InProgress' | 'Completed' | 'Failed' | 'NotProcessed';
  stateMessage?: string;
  createdAt: number;
  /** The text that the client sent. */
  request: string;
  processed: number;
  failed: number;
  upload?: Upload;
  /** Made by PK chunking. */
  isChunk?: boolean;
  results: RowResult[];
  /** Where a query's rows are kept. */
  output?: { header: string; first: number; count: number };
  /** The request that added it, and the faults that that request met. */
  log: LoggedRequest;
  sabotage?: WriteOptions['sabotage'];
  queryError?: ApiError;
};

export type Job = {
  id: string;
  api: 'bulk1' | 'bulk2';
  operation: Operation | 'query' | 'queryAll';
  object: string;
  isQuery: boolean;
  state: 'Open' | 'Closed' | 'UploadComplete' | 'InProgress' | 'JobComplete' | 'Failed' | 'Aborted';
  /** Those of the request that created it, in lower case. */
  headers: Record<string, string>;
  version: string;
  createdAt: number;
  contentType: 'CSV' | 'JSON';
  concurrencyMode: 'Parallel' | 'Serial';
  lineEnding: 'LF' | 'CRLF';
  columnDelimiter: keyof typeof DELIMITERS;
  key?: Field;
  assignmentRuleId?: string;
  /** Bulk 2.0: the query, or the uploaded CSV. */
  query?: string;
  uploaded?: string;
  errorMessage?: string;
  deleted?: boolean;
  batches: Batch[];
};

export const DELIMITERS = { COMMA: ',', BACKQUOTE: '`', CARET: '^', PIPE: '|', SEMICOLON: ';', TAB: '\t' };
export const BATCH_ROWS = 10_000;

export const newline = (job: Job) => (job.lineEnding === 'CRLF' ? '\r\n' : '\n');
export const total = (job: Job, key: 'processed' | 'failed') => job.batches.reduce((sum, batch) => sum + batch[key], 0);
export const csvLine = (cells: unknown[], delimiter = ',') =>
  cells.map((cell) => `"${String(cell ?? '').replaceAll('"', '""')}"`).join(delimiter);
export const errorText = ({ error }: RowResult) =>
  error ? `${error.statusCode}:${error.message}:${error.fields.join(' ')} --` : '';
