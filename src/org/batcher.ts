import { failureOf } from './errors.ts';
import type { Http } from './http.ts';

type Part = { path: string; isQuery: boolean; resolve: (body: unknown) => void; reject: (error: unknown) => void };
type CompositeAnswer = { compositeResponse: Array<{ referenceId: string; httpStatusCode: number; body: unknown }> };

const MAX_PARTS = 25;
const MAX_QUERIES = 5;
/** Salesforce allows 16,384 bytes for the URI and the headers together. */
const MAX_GET_PATH = 12_000;

/** Sends the reads that are asked for in the same tick as one composite request, which counts as one API call. */
export class Batcher {
  readonly #http: Http;
  readonly #root: string;
  #parts: Part[] = [];

  constructor(http: Http, root: string) {
    this.#http = http;
    this.#root = root;
  }

  /** `alone` is for a read that may be slow, since the parts of one request run in turn. */
  get<T>(path: string, { isQuery = false, alone = false } = {}): Promise<T> {
    return new Promise((resolve, reject) => {
      const part = { path, isQuery, resolve: resolve as Part['resolve'], reject };
      if (alone) void this.#send([part]);
      else if (this.#parts.push(part) === 1) setImmediate(() => this.#flush());
    });
  }

  #flush(): void {
    const groups: Part[][] = [];
    for (const part of this.#parts) {
      const fits = (group: Part[]): boolean =>
        group.length < MAX_PARTS && (!part.isQuery || group.filter(({ isQuery }) => isQuery).length < MAX_QUERIES);
      const group = groups.find(fits);
      if (group) group.push(part);
      else groups.push([part]);
    }
    this.#parts = [];
    for (const group of groups) void this.#send(group);
  }

  async #send(parts: Part[]): Promise<void> {
    const [first] = parts;
    try {
      if (first && parts.length === 1 && first.path.length < MAX_GET_PATH) {
        return first.resolve(await this.#http.json({ method: 'GET', path: first.path }));
      }
      const compositeRequest = parts.map(({ path }, index) => ({ method: 'GET', url: path, referenceId: `r${index}` }));
      const { compositeResponse } = await this.#http.json<CompositeAnswer>({
        method: 'POST',
        path: `${this.#root}/composite`,
        body: JSON.stringify({ allOrNone: false, compositeRequest }),
      });
      parts.forEach((part, index) => {
        const answer = compositeResponse.find(({ referenceId }) => referenceId === `r${index}`);
        if (answer && answer.httpStatusCode < 300) part.resolve(answer.body);
        else part.reject(failureOf(answer?.httpStatusCode ?? 500, answer?.body));
      });
    } catch (error) {
      for (const part of parts) part.reject(error);
    }
  }
}
