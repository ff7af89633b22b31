import { failureOf, unreadableResponse, type RequestFailedError } from './errors.ts';
import { isRefusal } from './faults.ts';
import type { Http, Request } from './http.ts';
import { fromJson } from './json.ts';

type Part = { path: string; sharing: Sharing; resolve: (body: unknown) => void; reject: (error: unknown) => void };
type PartResponse = { referenceId: string; httpStatusCode: number; body: unknown };

export const MAX_PARTS = 25;
/** Salesforce allows 16,384 bytes for the URI and the headers together, and a token can take thousands. */
const MAX_GET_PATH = 12_000;

/** How a read shares a composite request. The org runs the parts in turn, so a query that may be slow goes `alone`. */
export type Sharing = 'describe' | 'shortQuery' | 'longQuery' | 'alone';

/** Salesforce's limit for one composite request. */
export const MAX_QUERIES = 5;
const MAX_LONG_QUERIES = 3;

/** Sends the reads that are asked for in the same tick as one composite request, which counts as one API call. */
export class Batcher {
  /** `/services/data/v62.0`, or the Tooling API under it. */
  readonly root: string;
  readonly #http: Http;
  readonly #optional: boolean;
  #parts: Part[] = [];

  /** With `optional`, the job can do without these reads, and they give up soon. */
  constructor(http: Http, root: string, { optional = false } = {}) {
    this.#optional = optional;
    this.#http = http;
    this.root = root;
  }

  get<T>(path: string, sharing: Sharing = 'describe'): Promise<T> {
    if (sharing === 'alone') return this.#getAlone(path) as Promise<T>;
    return new Promise((resolve, reject) => {
      const part = { path, sharing, resolve: resolve as Part['resolve'], reject };
      this.#parts.push(part);
      if (this.#parts.length === 1) setImmediate(() => this.#flush());
    });
  }

  /** Sends up to `MAX_PARTS` updates, once, and gives the failure of each. Throws `UnansweredError` if the response is lost. */
  patch(parts: Array<{ path: string; body: object }>): Promise<Array<RequestFailedError | undefined>> {
    return this.#composite(parts, (responses) =>
      responses.map((response) => (response.httpStatusCode < 300 ? undefined : this.#failureOf(response))),
    );
  }

  #flush(): void {
    const groups: Part[][] = [];
    for (const part of this.#parts) {
      const group = groups.find((others) => fitOneRequest([...others, part]));
      if (group) group.push(part);
      else groups.push([part]);
    }
    this.#parts = [];
    for (const group of groups) void this.#send(group);
  }

  /** A part is retried alone if another part may have caused its failure, or if that failure may pass. */
  async #send(parts: Part[]): Promise<void> {
    let responses: PartResponse[] = [];
    try {
      if (parts.length > 1) responses = await this.#composite(parts, (all) => all);
    } catch (error) {
      // One part can fail the whole request, so optional parts, which give up soon, are each tried alone.
      if (!isRefusal(error) && !this.#optional) return parts.forEach(({ reject }) => reject(error));
    }
    parts.forEach(({ path, resolve, reject }, index) => {
      const response = responses[index];
      if (response && response.httpStatusCode < 300) return resolve(response.body);
      const failure = response && this.#failureOf(response);
      if (isRefusal(failure) && failure.errorCode !== 'PROCESSING_HALTED') return reject(failure);
      this.#getAlone(path).then(resolve, reject);
    });
  }

  #getAlone(path: string): Promise<unknown> {
    if (path.replaceAll("'", '%27').length < MAX_GET_PATH)
      return this.#http.json({ method: 'GET', path, optional: this.#optional });
    // The path is too long for a GET. Thrown from within the request, the part's failure is retried or recognised as the request's own would be.
    return this.#composite([{ path }], ([response]) => {
      if (response && response.httpStatusCode >= 300) throw this.#failureOf(response);
      return response?.body;
    });
  }

  /** A part with a `body` is an update. */
  #composite<T>(parts: Array<{ path: string; body?: object }>, read: (responses: PartResponse[]) => T): Promise<T> {
    const compositeRequest = parts.map(({ path, body }, index) => {
      return { method: body ? 'PATCH' : 'GET', url: path, referenceId: `r${index}`, body };
    });
    const writes = parts.some(({ body }) => body);
    const request: Request = {
      method: 'POST',
      path: `${this.root}/composite`,
      body: JSON.stringify({ allOrNone: false, compositeRequest }),
      optional: this.#optional,
      once: writes,
      writes,
    };
    return this.#http.send(request, async ({ body }) => {
      const whole = (await body.json()) as { compositeResponse?: PartResponse[] } | null;
      const responses = compositeRequest.flatMap(
        ({ referenceId }) => whole?.compositeResponse?.find((response) => response.referenceId === referenceId) ?? [],
      );
      if (responses.length !== parts.length) throw unreadableResponse();
      return read(responses);
    });
  }

  #failureOf({ httpStatusCode, body }: PartResponse): RequestFailedError {
    return failureOf(httpStatusCode, fromJson(this.#http.session.redact(JSON.stringify(body ?? null))));
  }
}

function fitOneRequest(parts: Part[]): boolean {
  const queries = parts.filter(({ sharing }) => sharing !== 'describe');
  const longQueries = queries.filter(({ sharing }) => sharing === 'longQuery');
  return parts.length <= MAX_PARTS && queries.length <= MAX_QUERIES && longQueries.length <= MAX_LONG_QUERIES;
}
