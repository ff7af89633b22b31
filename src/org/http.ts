import { pipeline, type Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { SfError, type Connection } from '@salesforce/core';
import { EnvHttpProxyAgent, request as undiciRequest, type Dispatcher } from 'undici';
import { bundle } from '../messages.ts';
import { failureOf, RequestFailedError, UnansweredError } from './errors.ts';
import { Gate } from './gate.ts';
import { pauseBefore } from './patience.ts';
import { parseJson } from './values.ts';

const messages = bundle('org');

export type Request = {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** From the host on: `/services/data/v62.0/limits`. */
  path: string;
  /** A function, for a stream, which each try must open anew. */
  body?: string | (() => Readable);
  headers?: Record<string, string>;
  /** A repeat could do the work twice, so an unknown outcome throws `UnansweredError` in place of another try. */
  once?: boolean;
  /** Writes last longer than reads, so the org's tolerance of each is learnt apart. */
  writes?: boolean;
};

export type Response = { headers: Dispatcher.ResponseData['headers']; body: Readable };

const MAX_TRIES = 8;
const MAX_REFRESHES = 3;
/** Salesforce gives a call ten minutes. */
const TIMEOUT_MS = 11 * 60_000;
const NEVER_SENT = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'ENETUNREACH', 'UND_ERR_CONNECT_TIMEOUT']);
const CUT_OFF = /^(UND_ERR_|ECONN|EPIPE|ETIMEDOUT|EHOSTUNREACH|Z_BUF_ERROR|ERR_STREAM_PREMATURE_CLOSE|HPE_)/;
const OUTCOME_UNKNOWN = new Set(['UNKNOWN_EXCEPTION', 'REQUEST_RUNNING_TOO_LONG']);

/** Every request to an org: auth, retries, concurrency and the call count. */
export class Http {
  calls = 0;
  readonly readGate = new Gate();
  readonly writeGate = new Gate();
  readonly #connection: Connection;
  readonly #agent = new EnvHttpProxyAgent({ headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS });
  #refreshing?: Promise<void>;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async json<T>(request: Request): Promise<T> {
    return this.send(request, async ({ body }) => parseJson((await text(body)) || 'null') as T);
  }

  /** `consume` runs again from the start if the download is cut short. */
  async send<T>(request: Request, consume: (response: Response) => Promise<T>): Promise<T> {
    const gate = request.writes ? this.writeGate : this.readGate;
    for (let tries = 1, refreshes = 0; ;) {
      let token: string | undefined;
      try {
        return await gate.pass(async () => {
          await this.#refreshing;
          token = this.#connection.accessToken ?? '';
          return consume(await this.#exchange(request, token));
        });
      } catch (error) {
        if (error instanceof RequestFailedError && (error.status === 401 || error.errorCode === 'InvalidSessionId')) {
          if (++refreshes > MAX_REFRESHES) throw this.#loginFailed(error.detail);
          if (token === this.#connection.accessToken) await (this.#refreshing ??= this.#refresh());
        } else {
          this.#throwUnlessPassing(error, request, tries >= MAX_TRIES, gate);
          await pauseBefore(tries++);
        }
      }
    }
  }

  async close(): Promise<void> {
    await this.#agent.destroy();
  }

  async #exchange({ method, path, body, headers }: Request, token: string): Promise<Response> {
    const { origin } = new URL(this.#connection.instanceUrl);
    const url = new URL(path, origin);
    // Some paths come out of the org's answers, and the token must never follow one elsewhere.
    if (url.origin !== origin) throw messages.createError('error.otherHost', [url.origin, origin]);
    this.calls++;
    const response = await undiciRequest(url, {
      method,
      dispatcher: this.#agent,
      body: typeof body === 'function' ? body() : body,
      headers: {
        ...(url.pathname.startsWith('/services/async/')
          ? { 'x-sfdc-session': token }
          : { authorization: `Bearer ${token}` }),
        'accept-encoding': 'gzip',
        ...(body && { 'content-type': 'application/json' }),
        ...headers,
      },
    });
    const stream =
      response.headers['content-encoding'] === 'gzip'
        ? pipeline(response.body, createGunzip(), () => {})
        : response.body;
    if (response.statusCode < 300) return { headers: response.headers, body: stream };
    const answer = (await text(stream)).replaceAll(token, '<token>');
    const isJson = String(response.headers['content-type']).includes('json') && answer !== '';
    throw failureOf(response.statusCode, isJson ? parseJson(answer) : undefined);
  }

  #throwUnlessPassing(error: unknown, request: Request, lastTry: boolean, gate: Gate): void {
    if (error instanceof RequestFailedError) {
      if (error.errorCode === 'REQUEST_LIMIT_EXCEEDED' && /TotalRequests/i.test(error.detail)) {
        throw messages.createError('error.dailyLimit', [this.#connection.getUsername()]);
      }
      const pushedBack = error.errorCode === 'REQUEST_LIMIT_EXCEEDED' || error.status === 429;
      const unknown = error.status >= 500 || OUTCOME_UNKNOWN.has(error.errorCode);
      if (pushedBack) gate.backOff();
      if (unknown && request.once) throw new UnansweredError(error.errorCode);
      if (lastTry || !(pushedBack || unknown)) throw error;
      return;
    }
    const code = error instanceof SfError ? '' : String((error as { code?: string }).code);
    if (!NEVER_SENT.has(code) && !CUT_OFF.test(code)) throw error;
    if (request.once && !NEVER_SENT.has(code)) throw new UnansweredError(code);
    if (lastTry) throw messages.createError('error.noConnection', [this.#connection.instanceUrl, code]);
  }

  /** Calls sf's own refresh directly: `Connection.refreshAuth` would loop for as long as the org answers 401. */
  async #refresh(): Promise<void> {
    const { refreshFn } = this.#connection.getAuthInfo().getConnectionOptions();
    if (!refreshFn) throw messages.createError('error.sessionExpired', [this.#connection.getUsername()]);
    this.#connection.accessToken = await new Promise<string | undefined>((resolve, reject) => {
      void refreshFn(this.#connection, (error, token) => {
        if (error) reject(this.#loginFailed(error.message));
        else resolve(token);
        return Promise.resolve();
      });
    });
    this.#refreshing = undefined;
  }

  #loginFailed(detail: string): SfError {
    const username = this.#connection.getUsername();
    return messages.createError('error.loginFailed', [username, detail], [this.#connection.instanceUrl]);
  }
}
