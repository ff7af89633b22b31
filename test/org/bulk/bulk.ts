import { notFound } from '../errors.ts';
import { type Call, route } from '../http/call.ts';
import { isMultipart } from '../http/multipart.ts';
import type { LocalOrg } from '../index.ts';
import type { Job, Upload } from './job.ts';
import { findJob } from './jobs.ts';
import { Runner } from './runner.ts';
import { readUpload } from './upload.ts';
import { v1Routes } from './v1.ts';
import { multipartJob, v2Routes } from './v2.ts';

const resource = (call: Call) => /^\/services\/(?:async\/\d+\.\d|data\/v\d+\.\d\/jobs)(\/.*)$/.exec(call.path)?.[1];

/** Both Bulk APIs. */
export class Bulk {
  runner: Runner;
  #org: LocalOrg;
  #uploads = new WeakMap<Call, Upload>();

  constructor(org: LocalOrg) {
    this.#org = org;
    this.runner = new Runner(org);
  }

  /** Bulk 2.0 queries are not counted in batches. */
  get batchesUsed() {
    return this.#org.jobs.reduce((sum, job) => sum + (job.api === 'bulk2' && job.isQuery ? 0 : job.batches.length), 0);
  }

  reply(call: Call) {
    if (!resource(call)) throw notFound();
    return route(call.log.api === 'bulk1' ? v1Routes : v2Routes, call, resource(call));
  }

  /** The rows that this call sets going, parsed once. */
  uploadOf(call: Call, job: Job) {
    if (!this.#uploads.has(call))
      this.#uploads.set(call, readUpload(job, job.api === 'bulk1' ? call.bytes.toString() : (job.uploaded ?? '')));
    return this.#uploads.get(call);
  }

  /** The queries and writes that a Bulk call sets going; undefined for any other call. */
  intent(call: Call) {
    const path = resource(call);
    if (!path) return undefined;
    const action = `${call.method} ${path}`;
    const writing = (job) => ({
      soql: [],
      writes: [{ operation: job.operation, object: job.object, rows: this.uploadOf(call, job).rows.length }],
    });
    if (action === 'POST /query') return { soql: [call.json.query], writes: [] };
    if (action === 'POST /ingest' && isMultipart(call)) {
      const { request, uploaded } = multipartJob(call);
      return writing({ api: 'bulk2', lineEnding: 'LF', columnDelimiter: 'COMMA', ...request, uploaded });
    }
    const job = findJob(call, path.split('/')[2]);
    const addsBatch = /^POST \/job\/\w+\/batch$/.test(action);
    if (job?.isQuery && addsBatch) return { soql: [call.bytes.toString()], writes: [] };
    if (job && (addsBatch || (/^PATCH \/ingest/.test(action) && call.json.state === 'UploadComplete')))
      return writing(job);
    return { soql: [], writes: [] };
  }
}
