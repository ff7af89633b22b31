import { quietTime } from '../../../org/retryTiming.ts';
import type { CheckContext } from '../context.ts';
import type { PendingInsert } from '../../store/journal/pendingWrites.ts';

/** A request may be this many times slower than the slowest recent one, since it may wait for locks too. */
const SLOWDOWN = 3;

/** How many more milliseconds to wait for the records of these requests. The slower an object's writes are, the longer. */
export function remainingWait(
  context: CheckContext,
  requests: Array<Pick<PendingInsert, 'object' | 'waitingSince' | 'deadline'>>,
): number {
  const waits = requests.map(({ object, waitingSince, deadline }) => {
    const wait = Math.max(quietTime(), SLOWDOWN * context.journal.pendingWrites.writeTime(object));
    return Math.min(waitingSince + wait - Date.now(), wait, deadline - context.org.http.orgTime());
  });
  return Math.max(0, ...waits);
}
