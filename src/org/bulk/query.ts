import { hash } from 'node:crypto';
import pMap from 'p-map';
import { sameName } from '../../schema/describe.ts';
import type { Catalog } from '../catalog.ts';
import { RequestFailedError } from '../errors.ts';
import { ignoreRefusal } from '../faults.ts';
import type { Http } from '../http.ts';
import type { OnRows, Read } from '../reader.ts';
import { statementOf } from '../soql.ts';
import { canonicalText } from '../values.ts';
import { rowMaker, type Row } from '../../core/row.ts';
import { findJob, jobOfBulk1, jobOfBulk2, type BulkJob, type Part } from './job.ts';
import { addBatch, closeJob, openJob } from './v1.ts';
import { openQuery } from './v2.ts';
import { awaitJob } from './waiting.ts';

/** What a checkpoint holds: the job, and for each part whose rows were handed over, their number and the next part. */
type Position = { query: string; jobId: string; done: Record<string, { count: number; next?: string }> };

const PARTS_AT_ONCE = 3;
const UNREADABLE_TYPES = new Set(['address', 'location', 'base64', 'anyType', 'complexvalue']);

/** Reads through a Bulk job, with the values that REST would give. */
export class BulkQuery {
  readonly #http: Http;
  readonly #catalog: Catalog;
  readonly #refusedObjects = new Set<string>();

  constructor(http: Http, catalog: Catalog) {
    this.#http = http;
    this.#catalog = catalog;
  }

  /** Bulk has no OFFSET and keeps no order. */
  allows({ object, orderBy, limit, offset, api }: Read): boolean {
    return api?.queryApi !== 'rest' && !orderBy && limit === undefined && !offset && !this.#refusedObjects.has(object);
  }

  wasBegun(read: Read): boolean {
    return savedPosition(read) !== undefined;
  }

  /** False if Bulk cannot give all the rows, which leaves them to REST. */
  async read(read: Read, onRows: OnRows): Promise<boolean> {
    const toRow = await this.#rowReader(read);
    if (!toRow) return false;
    const handOver: OnRows = (rows) => {
      this.#http.assertOpen();
      if (rows.length > 0) onRows(rows.map(toRow));
    };
    if (await this.#run(read, handOver).catch(ignoreRefusal)) return true;
    this.#refusedObjects.add(read.object);
    return false;
  }

  async #run(read: Read, onRows: OnRows): Promise<boolean> {
    const { api = {}, checkpoint } = read;
    const saved = savedPosition(read);
    const resumed = saved && (await findJob(this.#http, saved.jobId));
    const job = resumed ?? (await startJob(this.#http, read));
    const position: Position = { query: hashOf(read), jobId: job.id, done: resumed ? saved.done : {} };
    checkpoint?.save(JSON.stringify(position));
    const outcome = await awaitJob(this.#http, job.id, api, () => job.outcome());
    // A job that is closed before PK chunking has made its batches fails.
    if (usesBulk1(read)) await closeJob(this.#http, job.id);
    if (outcome.failures.length > 0) return false;

    const downloadFrom = async (first: Part): Promise<void> => {
      let part: Part | undefined = first;
      while (part) {
        if (!position.done[part.id]) {
          const { count, next } = await part.download(() => ({ rows: onRows }));
          position.done[part.id] = { count, next: next?.id };
          checkpoint?.save(JSON.stringify(position));
        }
        const nextId: string | undefined = position.done[part.id]!.next;
        part = nextId ? outcome.part(nextId) : undefined;
      }
    };
    await pMap(outcome.parts, downloadFrom, { concurrency: api.subsetSize || PARTS_AT_ONCE });
    return Object.values(position.done).reduce((sum, { count }) => sum + count, 0) >= outcome.rowsProcessed;
  }

  /** Undefined if a field is of a type that CSV cannot carry. */
  async #rowReader({ object, fields }: Read): Promise<((cells: Row) => Row) | undefined> {
    const types = await this.#catalog.typesOf(object, fields);
    if (types.some((type) => UNREADABLE_TYPES.has(type))) return undefined;
    const readers = types.map(canonicalText);
    const toRow = rowMaker(fields);
    let columns: string[] | undefined;
    return (cells) => {
      // Bulk may spell a column in another letter case.
      columns ??= fields.map((field) => Object.keys(cells).find((column) => sameName(column, field)) ?? field);
      return toRow((index) => {
        const cell = cells[columns![index]!];
        if (cell === undefined) throw new RequestFailedError(400, 'MISSING_COLUMN', fields[index]!);
        return cell && readers[index]?.(cell);
      });
    };
  }
}

async function startJob(http: Http, read: Read): Promise<BulkJob> {
  const { object, api = {} } = read;
  const { resource, soql } = statementOf(read);
  if (!usesBulk1(read)) return jobOfBulk2(http, await openQuery(http, resource, soql, api));
  const job = await openJob(http, resource, object, api);
  await addBatch(http, job.id, soql, false);
  return jobOfBulk1(http, job);
}

/** The headers that these settings stand for exist only in Bulk 1.0. */
const usesBulk1 = ({ api = {} }: Read): boolean =>
  Boolean(api.pkChunking || (api.bulkApiVersion ? api.bulkApiVersion === '1.0' : api.disableBatchRetry));

const hashOf = (read: Read): string =>
  hash('sha256', JSON.stringify([statementOf(read), usesBulk1(read)]), 'base64url');

function savedPosition(read: Read): Position | undefined {
  const position = JSON.parse(read.checkpoint?.load() ?? 'null') as Position | null;
  return position?.query && position.query === hashOf(read) ? position : undefined;
}
