import { setMaxListeners } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '@salesforce/core';
import { request as undiciRequest, type Dispatcher } from 'undici';
import { bundle } from '../core/messages.ts';
import { BodyReader, fromJsonOrXml, type Body } from './body.ts';
import { failureOf, OrgUnavailableError, RequestFailedError, UnansweredError } from './errors.ts';
import { apiRefusedToken, faultOf, isRefusal, networkCode, proxyStatus, ranOutOfTime, type Fault } from './faults.ts';
import { Gate } from './gate.ts';
import { newAgent, USER_AGENT } from './network.ts';
import { retryDelay } from './retryTiming.ts';
import { apiVersionOf, Session } from './session.ts';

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
  /** Writes last longer than reads, so the org's tolerance of each is learnt apart. */
  writes?: boolean;
  /** The job can do without the response. Such a request gives up soon, and its failure stops no other request. */
  optional?: boolean;
};

export type Response = { headers: Dispatcher.ResponseData['headers']; body: Body };

/** For each kind of fault. A busy org gets minutes, since the requests that fill it last 20 seconds or more. */
const MAX_TRIES: Partial<Record<Fault, number>> = { expired: 4, busy: 16, unsent: 8, unknown: 8, noSuchOrg: 4 };
const TRIES_OF_FIRST_CONTACT = 4;
const OPTIONAL_TRIES = 3;
const OPTIONAL_TIMEOUT_MS = 30_000;

/** Every request to an org: auth, retries, concurrency and the call count. */
export class Http {
  calls = 0;
  /** The day's API calls, as the org's latest answer gave them. */
  usage?: { used: number; max: number };
  readonly gate = new Gate();
  readonly bodies = new BodyReader();
  readonly session: Session;
  readonly #agent = newAgent();
  readonly #apiVersion: string;
  readonly #closing = new AbortController();
  #answered = false;
  #clockOffset = 0;
  /** A failure that every further request would meet too. */
  #fatal?: Error;
  #newestVersion?: Promise<number>;

  constructor(connection: Connection) {
    this.session = new Session(connection);
    this.#apiVersion = apiVersionOf(connection);
    setMaxListeners(0, this.#closing.signal);
  }

  json<T>(request: Request): Promise<T> {
    return this.send(request, ({ body }) => body.json() as Promise<T>);
  }

  /** `consume` runs again from the start if the download is cut short. */
  send<T>(request: Request, consume: (response: Response) => Promise<T>): Promise<T> {
    return this.#whileOpen(this.#persist(request, consume));
  }

  /** Infinity until a response has told. */
  get callsLeftToday(): number {
    return this.usage ? this.usage.max - this.usage.used : Infinity;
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

  /** Drops what is under way. Its promises never settle, so nothing runs on behalf of a job that has ended. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#agent.destroy();
    this.bodies.overflow.close();
  }

  async #whileOpen<T>(work: Promise<T>): Promise<T> {
    await work.catch(() => {});
    return this.#closing.signal.aborted ? new Promise(() => {}) : work;
  }

  async #persist<T>(request: Request, consume: (response: Response) => Promise<T>): Promise<T> {
    const tries: Partial<Record<Fault, number>> = {};
    let token = '';
    let sent = false;
    const started = Date.now();
    const attempt = async (): Promise<T> => {
      sent = false;
      if (this.#fatal) throw this.#fatal;
      token = await this.session.token();
      sent = true;
      return consume(await this.#exchange(request, token));
    };
    for (;;) {
      try {
        return await this.gate.pass(request.writes ? 'write' : 'read', attempt, (error) => faultOf(error) === 'busy');
      } catch (error) {
        const fault = await this.#faultOf(request, token, error);
        const count = (tries[fault] ?? 0) + 1;
        tries[fault] = count;
        if (request.optional && sent && !isWorthAnotherTry(fault, count, Date.now() - started)) throw error;
        if (fault === 'final') throw sent ? await this.#explain(request, error) : (this.#fatal = error as Error);
        if (fault === 'unknown' && sent) request.onLostResponse?.();
        if (fault === 'unknown' && sent && request.once) throw new UnansweredError(causeOf(error));
        const allowed = fault === 'unsent' && !this.#answered ? TRIES_OF_FIRST_CONTACT : (MAX_TRIES[fault] ?? 1);
        if (count >= allowed || (fault === 'busy' && this.#isSpent(error))) throw this.#giveUp(fault, error);
        if (fault === 'expired') this.session.expire(token);
        else await this.pause(retryDelay(count));
      }
    }
  }

  async #faultOf(request: Request, token: string, error: unknown): Promise<Fault> {
    if (request.writes && ranOutOfTime(error)) return 'unknown';
    const mayBeValid = apiRefusedToken(error) || (request.optional && faultOf(error) === 'expired');
    if (mayBeValid) return (await this.#hasExpired(token)) ? 'expired' : 'final';
    return faultOf(error);
  }

  /** Tries the token on REST. If REST refuses it too, that request renews it. */
  async #hasExpired(token: string): Promise<boolean> {
    try {
      await this.json({ method: 'GET', path: `/services/data/v${this.#apiVersion}/limits` });
    } catch (error) {
      if (!isRefusal(error)) throw error;
    }
    return token !== (await this.session.token());
  }

  /** Under an API version that the org does not have yet, every resource is "not found". */
  async #explain({ path }: Request, error: unknown): Promise<unknown> {
    const [, version] = /^\/services\/data\/v([\d.]+)\//.exec(path) ?? [];
    if (!version || !(error instanceof RequestFailedError) || error.status !== 404) return error;
    this.#newestVersion ??= this.json<Array<{ version: string }>>({ method: 'GET', path: '/services/data' })
      .then((versions) => Math.max(...versions.map((known) => Number(known.version))))
      .catch(() => Infinity);
    const newest = await this.#newestVersion;
    if (!(Number(version) > newest)) return error;
    const known = newest.toFixed(1);
    return (this.#fatal = messages.createError('error.apiVersionTooNew', [this.session.name, version, known], [known]));
  }

  /** Whether a refusal that does not name its limit comes with the day's calls used up. */
  #isSpent(error: unknown): boolean {
    return !/Concurrent/i.test(String(error)) && this.usage !== undefined && this.usage.used >= this.usage.max;
  }

  #giveUp(fault: Fault, error: unknown): unknown {
    const { name, origin } = this.session;
    if (fault === 'proxyRefused') {
      this.#fatal = new OrgUnavailableError(messages.createError('error.proxyRefused', [origin, proxyStatus(error)]));
      return this.#fatal;
    }
    if (fault === 'noSuchOrg') {
      this.#fatal = new OrgUnavailableError(messages.createError('error.orgNotFound', [origin, name]));
      return this.#fatal;
    }
    if (!(error instanceof RequestFailedError)) {
      return new OrgUnavailableError(messages.createError('error.noConnection', [this.session.origin, causeOf(error)]));
    }
    if (fault === 'expired') return (this.#fatal = this.session.loginFailed(error.detail));
    if (fault === 'dailyLimit' || (fault === 'busy' && this.#isSpent(error))) {
      return (this.#fatal = new OrgUnavailableError(messages.createError('error.dailyLimit', [this.session.name])));
    }
    return error;
  }

  async #exchange({ method, path, body, headers, optional }: Request, token: string): Promise<Response> {
    const { origin } = this.session;
    const url = new URL(path, origin);
    // Some paths come out of the org's answers, and the token must never follow one elsewhere.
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
    this.#answered = true;
    const sentAt = Date.parse(String(response.headers.date));
    if (!Number.isNaN(sentAt)) this.#clockOffset = sentAt - Date.now();
    const [, used, max] = /(?<![\w-])api-usage=(\d+)\/(\d+)/.exec(String(response.headers['sforce-limit-info'])) ?? [];
    if (max) this.usage = { used: Number(used), max: Number(max) };
    const content = this.bodies.bodyOf(
      response.body,
      response.headers['content-encoding'] === 'gzip' && response.statusCode !== 204,
    );
    if (response.statusCode < 300) return { headers: response.headers, body: content };
    const answer = this.session.redact(await content.text());
    // The OAuth resources answer with a bare code.
    const fault = /^\w+_\w+$/.test(answer) ? { errorCode: answer } : await fromJsonOrXml(answer).catch(() => undefined);
    throw failureOf(response.statusCode, fault);
  }
}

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
