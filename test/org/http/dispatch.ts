import { deployReply } from '../automation/deploys.ts';
import { soapRefusal, soapReply } from '../automation/soap.ts';
import { toolingReply } from '../automation/tooling.ts';
import { v1Refusal } from '../bulk/v1Format.ts';
import { ApiError } from '../errors.ts';
import { restReply, versions } from '../rest/routes.ts';
import { type Call, errorReply, type Reply, route } from './call.ts';
import { concurrencyLimit, dailyLimit } from './faults.ts';
import { oauthRoutes } from './session.ts';

const bulkReply = (call: Call) => call.org.bulk.reply(call);
const replies = {
  rest: restReply,
  bulk1: bulkReply,
  bulk2: bulkReply,
  tooling: toolingReply,
  deploy: deployReply,
  soap: soapReply,
};

export function refusal(call: Call, error: ApiError): Reply {
  if (call.log.api === 'soap') return soapRefusal(error);
  return call.log.api === 'bulk1' ? v1Refusal(call, error) : errorReply(error);
}

function admitted(call: Call, inFlight: number) {
  const { org, log } = call;
  if (log.api === 'oauth') return route(oauthRoutes, call, call.path);
  if (call.path === '/services/data') return versions();
  if (!org.session.admits(call)) throw new ApiError('INVALID_SESSION_ID', 'Session expired or invalid', 401);
  if (inFlight > org.limits.concurrentRequests) throw concurrencyLimit();
  if (org.apiRequestsUsed >= org.limits.dailyApiRequests) throw dailyLimit();
  org.apiCalls++;
  const reply = replies[log.api](call);
  return {
    ...reply,
    headers: {
      ...reply.headers,
      'Sforce-Limit-Info': `api-usage=${org.apiRequestsUsed}/${org.limits.dailyApiRequests}`,
    },
  };
}

/** Checks the session and the limits, and runs the request. All of its writes are committed when this returns. */
export function dispatch(call: Call, inFlight: number): Reply {
  try {
    return admitted(call, inFlight);
  } catch (error) {
    if (error instanceof ApiError) return refusal(call, error);
    // A fault of the local org itself, or of a test's trigger.
    console.error(error);
    return refusal(call, new ApiError('UNKNOWN_EXCEPTION', `An unexpected error occurred: ${error.message}`, 500));
  }
}
