// Waits for work that the org does in the background, such as a Bulk job or a deploy.
import type { ApiSettings } from '../../plan/plan.ts';
import { unavailable } from '../errors.ts';
import type { Http } from '../http.ts';
import { pollDelay } from '../retryTiming.ts';

const STILL_RUNNING = 69;
const DEFAULT_TIMEOUT_MINUTES = 120;

/** Calls `check`, at least once, until it gives a result. Undefined when the time runs out first. */
export async function poll<T>(
  http: Http,
  minutes: number,
  check: () => Promise<T | undefined>,
): Promise<T | undefined> {
  const started = performance.now();
  for (;;) {
    const result = await check();
    const waited = performance.now() - started;
    const left = minutes * 60_000 - waited;
    if (result !== undefined || left <= 0) return result;
    await http.pause(Math.min(left, pollDelay(waited)));
  }
}

/** Polls a job of an export or import for as long as the plan allows. */
export async function awaitJob<T>(
  http: Http,
  jobId: string,
  { timeoutMinutes = DEFAULT_TIMEOUT_MINUTES }: ApiSettings,
  check: () => Promise<T | undefined>,
): Promise<T> {
  const result = await poll(http, timeoutMinutes, check);
  if (result !== undefined) return result;
  throw unavailable('error.jobStillRunning', [jobId, timeoutMinutes], [], STILL_RUNNING);
}
