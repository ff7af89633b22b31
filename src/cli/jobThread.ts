// The init hook imports this file, so it must import nothing but Node's own modules.
import { extname } from 'node:path';
import { SHARE_ENV, Worker } from 'node:worker_threads';

/**
 * A job holds under 100 MB, but V8 collects garbage later the more memory it may take: with its defaults, a million rows
 * reach 600 MB. A thread's limits are the one supported way for a plugin to size its heap. Node's own
 * `--max-old-space-size` overrides them.
 */
const HEAP_LIMITS = { maxOldGenerationSizeMb: 1024, maxYoungGenerationSizeMb: 48 };

let thread: Worker | undefined;

/** The thread in which jobs run. It is started once, and keeps the process alive only while a job runs. */
export function jobThread(): Worker {
  if (thread) return thread;
  const main = new URL(`../job/thread/main${extname(import.meta.url)}`, import.meta.url);
  thread = new Worker(main, { env: SHARE_ENV, resourceLimits: HEAP_LIMITS });
  thread.once('exit', () => (thread = undefined)).unref();
  return thread;
}
