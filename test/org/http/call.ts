import type { WriteOptions } from '../dml/write.ts';
import { ApiError, notFound } from '../errors.ts';
import type { LocalOrg } from '../index.ts';
import { parseExactJson } from '../numbers.ts';
import type { LoggedRequest } from './log.ts';

/** A request, or one part of a composite request, on its way to a handler. */
export class Call {
  org: LocalOrg;
  method: string;
  path: string;
  parameters: URLSearchParams;
  headers: Record<string, string>;
  bytes: Buffer;
  /** The log entry of the whole request. */
  log: LoggedRequest;
  /** Options that hold for every write of the request. */
  writing: WriteOptions = {};
  /** An injected fault that fails the request's queries. */
  queryError?: ApiError;
  #json;

  constructor(org: LocalOrg, method: string, url: string, headers, bytes = Buffer.alloc(0)) {
    const [, path, search] = /^([^?]*)\??(.*)$/s.exec(url);
    Object.assign(this, { org, method, headers, bytes, parameters: new URLSearchParams(search) });
    this.path = path.replace(/^\/+/, '/').replace(/(?<=.)\/$/, '');
  }

  get version() {
    return /\/v?(\d+\.\d)(\/|$)/.exec(this.path)?.[1];
  }

  get root() {
    return `/services/data/v${this.version}`;
  }

  get json() {
    try {
      return (this.#json ??= parseExactJson(this.bytes.toString()));
    } catch (error) {
      throw new ApiError('JSON_PARSER_ERROR', error.message);
    }
  }

  part(method: string, url: string, body, headers = {}) {
    const lowered = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
    // A part does not inherit the query options, though it does the headers that govern saving.
    const { 'sforce-query-options': _options, ...inherited } = this.headers;
    const part = new Call(this.org, String(method).toUpperCase(), String(url), { ...inherited, ...lowered });
    Object.assign(part, { log: this.log, writing: this.writing, queryError: this.queryError });
    part.#json = body;
    return part;
  }
}

export type Reply = { status: number; body?: string | Buffer; headers?: Record<string, string>; failed?: boolean };

export const jsonText = (body: string, status = 200, headers = {}): Reply => ({
  status,
  body,
  headers: { 'Content-Type': 'application/json;charset=UTF-8', ...headers },
});
export const json = (value: unknown, status = 200, headers = {}) => jsonText(JSON.stringify(value), status, headers);
export const errorReply = ({ message, errorCode, status }: ApiError) => json([{ message, errorCode }], status);

export type Route = [method: string, path: RegExp, handler: (call: Call, ...captures: string[]) => Reply];

export function route(routes: Route[], call: Call, path: string): Reply {
  const matching = routes.filter(([, pattern]) => pattern.test(path));
  const found = matching.find(([method]) => method === call.method);
  if (found)
    return found[2](
      call,
      ...found[1]
        .exec(path)
        .slice(1)
        .map((text) => text && decodeURIComponent(text)),
    );
  if (!matching.length) throw notFound();
  throw new ApiError(
    'METHOD_NOT_ALLOWED',
    `HTTP Method '${call.method}' not allowed. Allowed are ${matching.map(([method]) => method).join()}`,
    405,
  );
}
