import { bundle } from '../core/messages.ts';
import type { OrgClient } from './client.ts';
import { OrgUnavailableError } from './errors.ts';

const messages = bundle('org');

/** Refuses a run that would use up the org's daily API calls. An early `org.limits()` spares it a round trip. */
export async function assertAllowance(org: OrgClient, callsNeeded: number): Promise<void> {
  const { DailyApiRequests: daily } = await org.limits();
  // The header is fresher than the limits, and comes even to a user who may not see those.
  const { usage } = org.http;
  const remaining = Math.min(daily?.Remaining ?? Infinity, usage ? usage.max - usage.used : Infinity);
  if (callsNeeded < remaining || callsNeeded === 0) return;
  const tokens = [Math.ceil(callsNeeded), org.username, Math.max(0, remaining)];
  throw new OrgUnavailableError(messages.createError('error.notEnoughApiCalls', tokens));
}
