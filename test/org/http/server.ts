import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { ApiError } from '../errors.ts';
import type { LocalOrg } from '../index.ts';
import type { Transaction } from '../locks.ts';
import { writtenRecords } from '../rest/writtenRecords.ts';
import { Call, type Reply } from './call.ts';
import { dispatch, refusal } from './dispatch.ts';
import type { ArmedFault } from './faults.ts';
import { logEntry, type LoggedRequest } from './log.ts';

const URI_LIMIT = 16_384;

export type Hook = (request: LoggedRequest) => unknown;

function oversize({ url, rawHeaders }: IncomingMessage): Reply | undefined {
  const headers = { 'Content-Type': 'text/html;charset=iso-8859-1' };
  if (url.length > URI_LIMIT)
    return { status: 414, headers, body: '<h1>Bad Message 414</h1><pre>reason: URI Too Long</pre>' };
  if (url.length + rawHeaders.join(': ').length > URI_LIMIT)
    return { status: 431, headers, body: '<h1>Bad Message 431</h1><pre>reason: Request Header Fields Too Large</pre>' };
}

function send(call: Call, response: ServerResponse, reply: Reply, cut = false) {
  const headers = { ...reply.headers, Date: new Date(call.org.data.time()).toUTCString() };
  let body = typeof reply.body === 'object' ? reply.body : Buffer.from(reply.body ?? '');
  if (typeof reply.body === 'string' && body.length > 512 && /gzip/.test(call.headers['accept-encoding'])) {
    body = gzipSync(body, { level: 1 });
    headers['Content-Encoding'] = 'gzip';
  }
  if (cut && !body.length) return void response.destroy();
  call.log.status = reply.status;
  response.writeHead(reply.status, reply.status === 204 ? headers : { ...headers, 'Content-Length': body.length });
  if (cut) response.write(body.subarray(0, body.length >> 1), () => response.destroy());
  else response.end(body);
}

/** The HTTP side of the org: logs each request, and applies hooks, faults and costs round it. */
export class Server {
  faults: ArmedFault[] = [];
  hooks = { before: new Set<Hook>(), after: new Set<Hook>() };
  /** The most requests that were ever in flight together. */
  peakInFlight = 0;
  stopped = false;
  #org: LocalOrg;
  #logBodies: boolean;
  #inFlight = 0;
  #serving = 0;
  #queue: Array<() => void> = [];
  #http = createServer(
    { maxHeaderSize: 1 << 20, keepAliveTimeout: 120_000, requestTimeout: 0 },
    (request, response) => {
      this.peakInFlight = Math.max(this.peakInFlight, ++this.#inFlight);
      this.#handle(request, response)
        .catch((error) => {
          if (request.complete && !this.stopped) console.error(error);
          response.destroy();
        })
        .finally(() => this.#inFlight--);
    },
  );

  constructor(org: LocalOrg, logBodies: boolean) {
    this.#org = org;
    this.#logBodies = logBodies;
  }

  async listen(port = 0) {
    await once(this.#http.listen(port, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${this.#http.address().port}`;
  }

  async close() {
    this.stopped = true;
    const closed = once(this.#http.close(), 'close');
    this.#http.closeAllConnections();
    await closed;
  }

  async #handle(request: IncomingMessage, response: ServerResponse) {
    const org = this.#org;
    const bytes = await buffer(request);
    const call = new Call(
      org,
      request.method,
      request.url,
      request.headers,
      request.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes,
    );
    const log = (call.log = logEntry(call, request.url, org.requests.length));
    org.requests.push(log);
    const tooLarge = oversize(request);
    if (tooLarge) return send(call, response, tooLarge);
    const inFlight = this.#inFlight;
    for (const hook of this.hooks.before) await hook(log);

    const [fault] = this.faults.filter((armed) => armed.wants(log));
    const { transport, refuse, prepare, sabotage, queryError } = fault?.kind ?? {};
    fault?.requests.push(log);
    log.fault = fault?.options.kind;
    prepare?.(org);
    call.writing.sabotage = sabotage?.(fault.options);
    call.queryError = queryError;
    if (refuse) return send(call, response, refusal(call, refuse()));
    if (transport === 'redirect')
      return send(call, response, {
        status: 307,
        headers: { Location: `${fault.options.location ?? org.url}${request.url}` },
      });
    if (transport === 'drop-before' || transport === 'late') response.destroy();
    if (transport === 'drop-before') return;
    if (transport === 'late') return fault.commitLate(() => this.#serve(call, inFlight));

    const reply = await this.#serve(call, inFlight);
    if (transport === 'drop-after') response.destroy();
    else if (transport === 'server-error')
      send(
        call,
        response,
        refusal(
          call,
          new ApiError(
            'UNKNOWN_EXCEPTION',
            'An unexpected error occurred. Please include this ErrorId if you contact support: 1-1 (1)',
            500,
          ),
        ),
      );
    else send(call, response, reply, transport === 'cut');
    if (!this.#logBodies) Object.assign(log, { body: '', url: log.path, soql: [] });
  }

  async #serve(call: Call, inFlight: number) {
    const { costs, busy, locks } = this.#org;
    const { log } = call;
    if (this.#serving >= costs.concurrency) await new Promise<void>((resolve) => this.#queue.push(resolve));
    else this.#serving++;
    let transaction: Transaction | undefined;
    try {
      if (busy && log.api === 'rest' && log.isWrite && !this.stopped) {
        transaction = await locks.begin(writtenRecords(call), busy);
        call.writing.lockError = transaction.lockError;
      }
      if (this.stopped) return { status: 503 };
      const started = performance.now();
      const reply = dispatch(call, inFlight);
      const rowCost = log.api === 'rest' ? log.rowsRead * costs.rowRead + log.rowsWritten * costs.rowWritten : 0;
      // The time that the work really took counts towards its cost.
      const wait = costs.request + rowCost - (performance.now() - started);
      if (wait > 0) await sleep(wait);
      for (const hook of this.hooks.after) await hook(log);
      return reply;
    } finally {
      transaction?.release();
      if (this.#queue.length) this.#queue.shift()();
      else this.#serving--;
    }
  }
}
