// Bulk API 2.0, call by call. A page is named by what follows the job's own path: `results?locator=…`.
import type { ApiSettings } from '../../plan/plan.ts';
import { ignoreRefusal } from '../faults.ts';
import type { Http } from '../http.ts';
import { receiveCsv, type Receiver } from './resultFiles.ts';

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

export function openQuery(http: Http, operation: string, query: string, { lineEnding }: ApiSettings): Promise<Job2> {
  const body = JSON.stringify({ operation, query, lineEnding });
  return http.json({ method: 'POST', path: `/services/data/v${http.apiVersion}/jobs/query`, body });
}

export function readJob2(http: Http, kind: 'query' | 'ingest', jobId: string): Promise<Job2> {
  return http.json({ method: 'GET', path: `/services/data/v${http.apiVersion}/jobs/${kind}/${jobId}` });
}

/** All of a finished query's pages, which can then be read at once. Undefined if the org does not list them. */
export async function listPages(http: Http, job: Job2): Promise<string[] | undefined> {
  if (Number(job.apiVersion ?? http.apiVersion) < FIRST_WITH_PAGE_LISTS) return undefined;
  const nameOf = (url: string): string => url.slice(url.indexOf('/', url.indexOf(job.id.slice(0, 15))) + 1);
  const pages: string[] = [];
  let next: string | undefined = 'resultPages';
  while (next) {
    const path: string = `${pathOf(http, job)}/${next}`;
    const list = await http.json<PageList>({ method: 'GET', path }).catch(ignoreRefusal);
    const urls = list?.resultPages?.map((page) => page.resultUrl) ?? list?.resultChunks?.map((page) => page.resultLink);
    if (!list || !urls) return undefined;
    pages.push(...urls.map(nameOf));
    const nextUrl = list.nextRecordsUrl ?? list.nextRecordUrl;
    next = !list.done && nextUrl ? nameOf(nextUrl) : undefined;
  }
  return pages.length > 0 ? pages : undefined;
}

/** Returns the number of rows, and the page that follows by locator. */
export function downloadPage(
  http: Http,
  job: Job2,
  page: string,
  receiver: Receiver,
): Promise<{ count: number; next?: string }> {
  const request = { method: 'GET', path: `${pathOf(http, job)}/${page}`, headers: { accept: 'text/csv' } } as const;
  return http.send(request, async (response) => {
    const count = await receiveCsv(response, receiver, DELIMITERS[job.columnDelimiter ?? '']);
    const locator = String(response.headers['sforce-locator'] ?? 'null');
    const next = locator && locator !== 'null' ? `results?locator=${encodeURIComponent(locator)}` : undefined;
    return { count, next };
  });
}

/** Results come only under the API version that made the job. */
function pathOf(http: Http, { id, operation, apiVersion = http.apiVersion }: Job2): string {
  const kind = operation.startsWith('query') ? 'query' : 'ingest';
  return `/services/data/v${Number(apiVersion).toFixed(1)}/jobs/${kind}/${id}`;
}
