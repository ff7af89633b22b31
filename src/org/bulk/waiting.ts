import { bundle } from '../../core/messages.ts';
import type { ApiSettings } from '../../plan/plan.ts';
import { OrgUnavailableError } from '../errors.ts';
import type { Http } from '../http.ts';
import { pollDelay } from '../retryTiming.ts';

const messages = bundle('org');

const STILL_RUNNING = 69;
const DEFAULT_TIMEOUT_MINUTES = 120;

/** Looks, at least once, until there is something to see. Undefined when the time runs out first. */
export async function poll<T>(http: Http, minutes: number, look: () => Promise<T | undefined>): Promise<T | undefined> {
  const started = performance.now();
  for (;;) {
    const seen = await look();
    const waited = performance.now() - started;
    const left = minutes * 60_000 - waited;
    if (seen !== undefined || left <= 0) return seen;
    await http.pause(Math.min(left, pollDelay(waited)));
  }
}

/** Polls a job of an export or import for as long as the plan allows. */
export async function awaitJob<T>(
  http: Http,
  jobId: string,
  { timeoutMinutes = DEFAULT_TIMEOUT_MINUTES }: ApiSettings,
  look: () => Promise<T | undefined>,
): Promise<T> {
  const seen = await poll(http, timeoutMinutes, look);
  if (seen !== undefined) return seen;
  throw new OrgUnavailableError(
    messages.createError('error.jobStillRunning', [jobId, timeoutMinutes], [], STILL_RUNNING),
  );
}
