import type { ApiSettings } from '../../plan/plan.ts';
import { ignoreRefusal } from '../faults.ts';
import type { Http } from '../http.ts';
import { receiveCsv, type Receiver } from './csv.ts';

export type Job2 = {
  id: string;
  operation: string;
  object: string;
  state: 'Open' | 'UploadComplete' | 'InProgress' | 'JobComplete' | 'Failed' | 'Aborted';
  /** `Classic` is a job of Bulk 1.0. */
  jobType?: string;
  apiVersion?: number | string;
  columnDelimiter?: string;
  errorMessage?: string;
  numberRecordsProcessed?: number;
  numberRecordsFailed?: number;
};

/** Salesforce's guide shows `resultPages`, and its orgs are reported to respond with `resultChunks`. */
type PageList = {
  resultPages?: Array<{ resultUrl: string }>;
  resultChunks?: Array<{ resultLink: string }>;
  done?: boolean;
  nextRecordsUrl?: string | null;
  nextRecordUrl?: string | null;
};

const DELIMITERS: Record<string, string> = { BACKQUOTE: '`', CARET: '^', PIPE: '|', SEMICOLON: ';', TAB: '\t' };
const FIRST_WITH_PAGE_LISTS = 58;

export const isOver = ({ state }: Job2): boolean => ['JobComplete', 'Failed', 'Aborted'].includes(state);

/** Bulk API 2.0, call by call. A page is named by what follows the job's own path: `results?locator=…`. */
export class Bulk2 {
  readonly #http: Http;
  readonly #apiVersion: string;

  constructor(http: Http, apiVersion: string) {
    this.#http = http;
    this.#apiVersion = apiVersion;
  }

  openQuery(operation: string, query: string, { lineEnding }: ApiSettings): Promise<Job2> {
    const body = JSON.stringify({ operation, query, lineEnding });
    return this.#http.json({ method: 'POST', path: `/services/data/v${this.#apiVersion}/jobs/query`, body });
  }

  job(kind: 'query' | 'ingest', jobId: string): Promise<Job2> {
    return this.#http.json({ method: 'GET', path: `/services/data/v${this.#apiVersion}/jobs/${kind}/${jobId}` });
  }

  /** All of a finished query's pages, which can then be read at once. Undefined if the org does not list them. */
  async pages(job: Job2): Promise<string[] | undefined> {
    if (Number(job.apiVersion ?? this.#apiVersion) < FIRST_WITH_PAGE_LISTS) return undefined;
    const nameOf = (url: string): string => url.slice(url.indexOf('/', url.indexOf(job.id.slice(0, 15))) + 1);
    const pages: string[] = [];
    let next: string | undefined = 'resultPages';
    while (next) {
      const path: string = `${this.#pathOf(job)}/${next}`;
      const list = await this.#http.json<PageList>({ method: 'GET', path }).catch(ignoreRefusal);
      const urls =
        list?.resultPages?.map((page) => page.resultUrl) ?? list?.resultChunks?.map((page) => page.resultLink);
      if (!list || !urls) return undefined;
      pages.push(...urls.map(nameOf));
      const nextUrl = list.nextRecordsUrl ?? list.nextRecordUrl;
      next = !list.done && nextUrl ? nameOf(nextUrl) : undefined;
    }
    return pages.length > 0 ? pages : undefined;
  }

  /** Returns the number of rows, and the page that follows by locator. */
  download(job: Job2, page: string, receiver: Receiver): Promise<{ count: number; next?: string }> {
    const request = { method: 'GET', path: `${this.#pathOf(job)}/${page}`, headers: { accept: 'text/csv' } } as const;
    return this.#http.send(request, async (response) => {
      const count = await receiveCsv(response, receiver, DELIMITERS[job.columnDelimiter ?? '']);
      const locator = String(response.headers['sforce-locator'] ?? 'null');
      return {
        count,
        next: locator && locator !== 'null' ? `results?locator=${encodeURIComponent(locator)}` : undefined,
      };
    });
  }

  /** Results come only under the API version that made the job. */
  #pathOf({ id, operation, apiVersion = this.#apiVersion }: Job2): string {
    const kind = operation.startsWith('query') ? 'query' : 'ingest';
    return `/services/data/v${Number(apiVersion).toFixed(1)}/jobs/${kind}/${id}`;
  }
}
