// How long to wait for the records of a request that got no response.
import { quietTime } from '../../../org/retryTiming.ts';
import type { CheckContext } from '../context.ts';
import type { PendingInsert } from '../../store/journal/pendingWrites.ts';

/** A request may be this many times slower than the slowest recent one, since it may wait for locks too. */
const SLOWDOWN = 3;

/** For how many milliseconds a request may plausibly run. The slower an object's writes are, the longer. */
export const plausibleDuration = ({ journal }: CheckContext, object: string): number =>
  Math.max(quietTime(), SLOWDOWN * journal.pendingWrites.writeTime(object));

/** How many more milliseconds to wait for the records of these requests. */
export function remainingWait(context: CheckContext, requests: PendingInsert[]): number {
  const waits = requests.map(({ object, waitingSince, deadline }) => {
    const wait = plausibleDuration(context, object);
    return Math.min(waitingSince + wait - Date.now(), wait, deadline - context.org.http.orgTime());
  });
  return Math.max(0, ...waits);
}
