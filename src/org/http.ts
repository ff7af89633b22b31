import { setMaxListeners } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { request as undiciRequest, type Dispatcher } from 'undici';
import { bundle } from '../core/messages.ts';
import { BodyReader, fromJsonOrXml, type Body } from './body.ts';
import { failureOf, RequestFailedError, UnansweredError, unavailable } from './errors.ts';
import {
  apiRefusedToken,
  faultOf,
  ignoreRefusal,
  networkCode,
  proxyStatus,
  ranOutOfTime,
  type Fault,
} from './faults.ts';
import { ConcurrencyLimiter } from './concurrencyLimiter.ts';
import type { Login } from './login.ts';
import { newAgent, USER_AGENT } from './network.ts';
import { retryDelay } from './retryTiming.ts';
import { Session } from './session.ts';

const messages = bundle('org');

export type Request = {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** From the host on: `/services/data/v62.0/limits`. */
  path: string;
  /** A function for a body that each try must make anew: a stream, or a SOAP envelope, which holds the token. */
  body?: string | Buffer | ((token: string) => Readable | string);
  headers?: Record<string, string>;
  /** A repeat could do the work twice, so an unknown outcome throws `UnansweredError` in place of another try. */
  once?: boolean;
  /** Called for each try whose outcome is unknown. The org may still carry out such a try, even after a later one. */
  onLostResponse?: () => void;
  /** Whether the request changes the org. Writes have their own limit on requests at once. */
  writes?: boolean;
  /** The job can do without the response. Such a request gives up soon, and its failure stops no other request. */
  optional?: boolean;
};

export type Response = { headers: Dispatcher.ResponseData['headers']; body: Body };

/** For each kind of fault. A busy org gets minutes, since the requests that fill it last 20 seconds or more. */
const MAX_TRIES: Partial<Record<Fault, number>> = { expired: 4, busy: 16, unsent: 8, unknown: 8, noSuchOrg: 4 };
/** An org that has never responded is more likely a wrong address than a passing fault. */
const TRIES_OF_FIRST_CONTACT = 4;
const OPTIONAL_TRIES = 3;
const OPTIONAL_TIMEOUT_MS = 30_000;

/** Every request to an org: auth, retries, concurrency and the call count. */
export class Http {
  calls = 0;
  /** As the org's latest response gave it, and Infinity before that. */
  callsLeftToday = Infinity;
  readonly bodies = new BodyReader();
  readonly session: Session;
  readonly apiVersion: string;
  readonly #limiter = new ConcurrencyLimiter();
  readonly #agent = newAgent();
  readonly #closing = new AbortController();
  #reservedCalls = 0;
  #hasResponded = false;
  #clockOffset = 0;
  /** A failure that every further request would meet too. */
  #fatal?: Error;
  #newestVersion?: Promise<number>;

  constructor(login: Login, apiVersion: string) {
    this.session = new Session(login);
    this.apiVersion = apiVersion;
    setMaxListeners(0, this.#closing.signal);
  }

  json<T>(request: Request): Promise<T> {
    return this.send(request, ({ body }) => body.json() as Promise<T>);
  }

  /** `consume` runs again from the start if the download is cut short. */
  send<T>(request: Request, consume: (response: Response) => Promise<T>): Promise<T> {
    return this.#whileOpen(this.#sendWithRetries(request, consume));
  }

  /** While `work` runs, a request throws if the day's API calls are down to `calls`. Those are kept for a restore. */
  async withReserve<T>(calls: number, work: () => Promise<T>): Promise<T> {
    this.#reservedCalls = calls;
    try {
      return await work();
    } finally {
      this.#reservedCalls = 0;
    }
  }

  /** The time on the org's clock, from its latest response. It can be a second or so behind. */
  orgTime(): number {
    return Date.now() + this.#clockOffset;
  }

  /** A wait that does not keep a closed client's process alive. */
  pause(milliseconds: number): Promise<void> {
    return this.#whileOpen(sleep(milliseconds, undefined, { signal: this.#closing.signal }));
  }

  /** For a `consume` that calls back as it reads: what has arrived may still be in its buffers. */
  assertOpen(): void {
    this.#closing.signal.throwIfAborted();
  }

  /** Drops the requests under way. Their promises never settle, so nothing runs on behalf of a job that has ended. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#agent.destroy();
    this.bodies.overflow.close();
  }

  async #whileOpen<T>(work: Promise<T>): Promise<T> {
    await work.catch(() => {});
    return this.#closing.signal.aborted ? new Promise(() => {}) : work;
  }

  async #sendWithRetries<T>(request: Request, consume: (response: Response) => Promise<T>): Promise<T> {
    if (this.#reservedCalls > 0 && this.callsLeftToday <= this.#reservedCalls)
      throw unavailable('error.onlyReserveLeft', [this.session.name, this.#reservedCalls]);
    const triesByFault: Partial<Record<Fault, number>> = {};
    const started = Date.now();
    for (;;) {
      // Stays undefined if the try fails before it is sent, as when the token cannot be renewed.
      let sentWith: string | undefined;
      const tryOnce = async (): Promise<T> => {
        if (this.#fatal) throw this.#fatal;
        sentWith = await this.session.token();
        return consume(await this.#exchange(request, sentWith));
      };
      try {
        return await this.#limiter.run(request.writes ? 'write' : 'read', tryOnce, isOrgBusy);
      } catch (error) {
        const fault = await this.#faultOf(request, sentWith, error);
        const tries = (triesByFault[fault] ?? 0) + 1;
        triesByFault[fault] = tries;
        if (sentWith !== undefined) {
          if (request.optional && !isWorthAnotherTry(fault, tries, Date.now() - started)) throw error;
          if (fault === 'final') throw await this.#explainNotFound(request, error);
          if (fault === 'unknown') request.onLostResponse?.();
          if (fault === 'unknown' && request.once) throw new UnansweredError(causeOf(error));
        }
        if (fault === 'final') throw this.#stopAll(error as Error);
        const allowed = fault === 'unsent' && !this.#hasResponded ? TRIES_OF_FIRST_CONTACT : (MAX_TRIES[fault] ?? 1);
        if (tries >= allowed || this.#isDailyLimit(fault, error)) throw this.#giveUp(fault, error);
        if (fault === 'expired') this.session.expire(sentWith);
        else await this.pause(retryDelay(tries));
      }
    }
  }

  async #faultOf(request: Request, token: string | undefined, error: unknown): Promise<Fault> {
    if (request.writes && ranOutOfTime(error)) return 'unknown';
    const mayBeValid = apiRefusedToken(error) || (request.optional && faultOf(error) === 'expired');
    if (mayBeValid) return (await this.#hasExpired(token)) ? 'expired' : 'final';
    return faultOf(error);
  }

  /** Tries the token on REST. If REST refuses it too, that request renews it. */
  async #hasExpired(token: string | undefined): Promise<boolean> {
    await this.json({ method: 'GET', path: `/services/data/v${this.apiVersion}/limits` }).catch(ignoreRefusal);
    return token !== (await this.session.token());
  }

  /** Under an API version that the org does not have yet, every resource is "not found". */
  async #explainNotFound({ path }: Request, error: unknown): Promise<unknown> {
    const [, version] = /^\/services\/data\/v([\d.]+)\//.exec(path) ?? [];
    if (!version || !(error instanceof RequestFailedError) || error.status !== 404) return error;
    this.#newestVersion ??= this.json<Array<{ version: string }>>({ method: 'GET', path: '/services/data' })
      .then((versions) => Math.max(...versions.map((known) => Number(known.version))))
      .catch(() => Infinity);
    const newest = await this.#newestVersion;
    if (!(Number(version) > newest)) return error;
    const known = newest.toFixed(1);
    return this.#stopAll(messages.createError('error.apiVersionTooNew', [this.session.name, version, known], [known]));
  }

  /** A refusal that does not name its limit is the daily one if the day's calls are used up. */
  #isDailyLimit(fault: Fault, error: unknown): boolean {
    if (fault === 'busy') return !/Concurrent/i.test(String(error)) && this.callsLeftToday <= 0;
    return fault === 'dailyLimit';
  }

  /** The error that users see when the tries have run out. */
  #giveUp(fault: Fault, error: unknown): unknown {
    const { name, origin } = this.session;
    if (fault === 'proxyRefused') return this.#stopAll(unavailable('error.proxyRefused', [origin, proxyStatus(error)]));
    if (fault === 'noSuchOrg') return this.#stopAll(unavailable('error.orgNotFound', [origin, name]));
    if (!(error instanceof RequestFailedError)) return unavailable('error.noConnection', [origin, causeOf(error)]);
    if (fault === 'expired') return this.#stopAll(this.session.loginFailed(error.detail));
    if (this.#isDailyLimit(fault, error)) return this.#stopAll(unavailable('error.dailyLimit', [name]));
    return error;
  }

  #stopAll(error: Error): Error {
    this.#fatal = error;
    return error;
  }

  async #exchange({ method, path, body, headers, optional }: Request, token: string): Promise<Response> {
    const { origin } = this.session;
    const url = new URL(path, origin);
    // Some paths come out of the org's responses, and the token must never follow one elsewhere.
    if (url.origin !== origin) throw messages.createError('error.otherHost', [url.origin, origin]);
    this.calls++;
    const response = await undiciRequest(url, {
      method,
      dispatcher: this.#agent,
      body: typeof body === 'function' ? body(token) : body,
      ...(optional && { headersTimeout: OPTIONAL_TIMEOUT_MS, bodyTimeout: OPTIONAL_TIMEOUT_MS }),
      headers: {
        ...(url.pathname.startsWith('/services/async/')
          ? { 'x-sfdc-session': token }
          : { authorization: `Bearer ${token}` }),
        'accept-encoding': 'gzip',
        'user-agent': USER_AGENT,
        ...(body && { 'content-type': 'application/json' }),
        ...headers,
      },
    });
    this.#noteHeaders(response.headers);
    const content = this.bodies.bodyOf(
      response.body,
      response.headers['content-encoding'] === 'gzip' && response.statusCode !== 204,
    );
    if (response.statusCode < 300) return { headers: response.headers, body: content };
    const text = this.session.redact(await content.text());
    // The OAuth resources respond with a bare code.
    const fault = /^\w+_\w+$/.test(text) ? { errorCode: text } : await fromJsonOrXml(text).catch(() => undefined);
    throw failureOf(response.statusCode, fault);
  }

  #noteHeaders(headers: Response['headers']): void {
    this.#hasResponded = true;
    const sentAt = Date.parse(String(headers.date));
    if (!Number.isNaN(sentAt)) this.#clockOffset = sentAt - Date.now();
    // Not `per-app-api-usage`, which the same header may hold.
    const [, used, max] = /(?<![\w-])api-usage=(\d+)\/(\d+)/.exec(String(headers['sforce-limit-info'])) ?? [];
    if (max) this.callsLeftToday = Number(max) - Number(used);
  }
}

const isOrgBusy = (error: unknown): boolean => faultOf(error) === 'busy';

/** For an optional request. */
function isWorthAnotherTry(fault: Fault, tries: number, elapsedMs: number): boolean {
  const isPassing = ['expired', 'busy', 'unsent', 'unknown'].includes(fault);
  return isPassing && tries < OPTIONAL_TRIES && elapsedMs < OPTIONAL_TIMEOUT_MS;
}

function causeOf(error: unknown): string {
  if (error instanceof RequestFailedError) return error.errorCode;
  const status = proxyStatus(error);
  return status ? messages.getMessage('proxyStatus', [status]) : networkCode(error);
}
