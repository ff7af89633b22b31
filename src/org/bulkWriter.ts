import type { ObjectDescribe } from '../schema/describe.ts';
import { bundle } from '../core/messages.ts';
import type { ApiSettings } from '../plan/plan.ts';
import { addBatch, closeJob, downloadBatch, hasEnded, openJob, readBatches, type Batch } from './bulk/v1.ts';
import { awaitJob } from './bulk/waiting.ts';
import { chunks } from '../core/chunks.ts';
import { UnansweredError } from './errors.ts';
import { isRefusal } from './faults.ts';
import type { Http } from './http.ts';
import type { Row } from '../core/row.ts';
import type { WriteResult } from './writer.ts';

const messages = bundle('org');

export type BulkOperation = 'insert' | 'update' | 'delete' | 'hardDelete';

const MAX_BATCH_ROWS = 10_000;
/** Salesforce's 10,000,000, less room for the header and for the empty cells of absent fields. */
const MAX_BATCH_BYTES = 8_000_000;
/** Bulk refuses a longer value or row. */
const MAX_FIELD_LENGTH = 32_000;
const MAX_ROW_LENGTH = 400_000;
const NULL = '#N/A';
/** The id of a job that the org refused to create. Journals store it. */
const NO_JOB = 'refused';

/**
 * Writes through Bulk API 1.0, whose results keep the rows' order. A job holds one batch, so its id, saved before
 * `submit`, is enough to find out later what became of the rows. Bulk cannot pass duplicate alerts or be all-or-none.
 */
export class BulkWriter {
  readonly #http: Http;
  /** Jobs whose work REST cannot do, so that a refusal is an error. */
  readonly #withoutFallback = new Set<string>();

  constructor(http: Http) {
    this.#http = http;
  }

  /** False for a row that Bulk would refuse, or save otherwise than REST does. */
  fitsBulk(row: Row, api: ApiSettings | undefined): boolean {
    // Bulk may rewrite the line breaks within a value to the job's line ending.
    const altered = api?.lineEnding === 'CRLF' ? /[\0\r\n]|^\s|\s$/ : /[\0\r]|^\s|\s$/;
    const values = Object.values(row);
    let length = 0;
    for (const value of values) {
      if (value && (value === NULL || value.length > MAX_FIELD_LENGTH || altered.test(value))) return false;
      length += (value ?? NULL).length + 3;
    }
    return values.length > 0 && length < MAX_ROW_LENGTH;
  }

  /** Cuts items into batches within Salesforce's limits of rows and bytes, in order. */
  batchesOf<T>(items: Iterable<T>, rowOf: (item: T) => Row): Generator<T[]> {
    // The Id that an update adds counts too.
    const bytesOf = (item: T): number => Buffer.byteLength(Object.values(rowOf(item)).map(cellOf).join(',')) + 23;
    return chunks(items, MAX_BATCH_ROWS, MAX_BATCH_BYTES, bytesOf);
  }

  /** Returns the job's id. If the org refuses the job or its batch, `collect` finds no row processed. */
  async open(operation: BulkOperation, object: ObjectDescribe, api: ApiSettings): Promise<string> {
    try {
      const { id } = await openJob(this.#http, operation, object.name, api);
      if (operation === 'hardDelete') this.#withoutFallback.add(id);
      return id;
    } catch (error) {
      if (!isRefusal(error) || operation === 'hardDelete') throw error;
      return NO_JOB;
    }
  }

  /** A field that a row lacks is left alone; null clears it. Throws `UnansweredError` if the batch may have arrived. */
  async submit(jobId: string, object: ObjectDescribe, rows: Row[], { lineEnding }: ApiSettings): Promise<void> {
    if (jobId === NO_JOB) return;
    await addBatch(this.#http, jobId, csvOf(object, rows, lineEnding), true).catch((error: unknown) => {
      if (!isRefusal(error) || this.#withoutFallback.has(jobId)) throw error;
    });
  }

  /**
   * One result for each row, in order; undefined for a row that was certainly not processed. Closes the job first, so
   * that a batch still on its way is refused. Throws `UnansweredError` if the org no longer says what it did.
   */
  async collect(jobId: string, rowCount: number, api: ApiSettings): Promise<Array<WriteResult | undefined>> {
    if (jobId === NO_JOB) return Array.from({ length: rowCount });
    try {
      await closeJob(this.#http, jobId);
      const [batch] = await awaitJob(this.#http, jobId, api, async () => {
        const batches = await readBatches(this.#http, jobId);
        return batches.every(hasEnded) ? batches : undefined;
      });
      const processed = batch?.state === 'Completed' ? rowCount : Number(batch?.numberRecordsProcessed ?? 0);
      const results = batch && processed > 0 ? await this.#resultsOf(jobId, batch) : [];
      if (results.length < processed || results.length > rowCount) {
        throw new UnansweredError(messages.getMessage('resultsMissing', [jobId, results.length, rowCount]));
      }
      return Array.from({ length: rowCount }, (_, index) => results[index]);
    } catch (error) {
      throw isRefusal(error) ? new UnansweredError(`${jobId}: ${error.detail}`) : error;
    }
  }

  /** Whether the job can save nothing more. Closes it, without waiting for its batch. A job that the org has forgotten has ended. */
  async hasEnded(jobId: string): Promise<boolean> {
    if (jobId === NO_JOB) return true;
    try {
      await closeJob(this.#http, jobId);
      return (await readBatches(this.#http, jobId)).every(hasEnded);
    } catch (error) {
      if (isRefusal(error)) return true;
      throw error;
    }
  }

  async #resultsOf(jobId: string, batch: Batch): Promise<WriteResult[]> {
    let results: WriteResult[] = [];
    await downloadBatch(this.#http, { id: jobId, operation: 'write', contentType: 'CSV' }, batch.id, () => ({
      begin: () => (results = []),
      rows: (rows) => results.push(...rows.map(resultOf)),
    }));
    return results;
  }
}

function csvOf(object: ObjectDescribe, rows: Row[], lineEnding: ApiSettings['lineEnding']): Buffer {
  const columns = new Set<string>();
  for (const row of rows) for (const column in row) columns.add(column);
  const types = new Map(object.fields.map(({ name, type }) => [name, type]));
  const cells = [...columns].map((column) => {
    const type = types.get(column);
    return ({ [column]: value }: Row): string => {
      if (value === undefined) return columns.size === 1 ? '""' : '';
      if (type === 'boolean') return String(value === 'true');
      return cellOf(type === 'datetime' && value ? value.replace('+0000', 'Z') : value);
    };
  });
  const lines = [[...columns].join(','), ...rows.map((row) => cells.map((cell) => cell(row)).join(',')), ''];
  return Buffer.from(lines.join(lineEnding === 'CRLF' ? '\r\n' : '\n'));
}

const cellOf = (value: string | null): string => (value ? `"${value.replaceAll('"', '""')}"` : NULL);

/** An error reads `CODE:message:fields --`, and the message may hold colons of its own. */
function resultOf(row: Row): WriteResult {
  if (row.Success === 'true') return { id: row.Id ?? '' };
  const [, code = 'UNKNOWN_EXCEPTION', message = '', fields = ''] =
    /^(?:([A-Z_0-9]+):)?(.*?)(?::([\w, ]*)--)?\s*$/s.exec(row.Error ?? '') ?? [];
  return { error: { code, message, fields: fields.match(/\w+/g) ?? [] } };
}
