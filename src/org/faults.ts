// Tells from a failed request's error whether another try can help, and whether the org may have acted on it.
import { SfError } from '@salesforce/core/sfError';
import { OrgUnavailableError, QueryTooHeavyError, RequestFailedError, TOKEN_REFUSED } from './errors.ts';

/** What a failed request means for the next try. */
export type Fault =
  /** Refused until the token is renewed. */
  | 'expired'
  /** Refused until fewer requests run. */
  | 'busy'
  | 'dailyLimit'
  /** The request never left this machine. */
  | 'unsent'
  /** The connection could not be made secure, as with an unknown certificate. */
  | 'untrusted'
  /** A proxy would not pass the request on. */
  | 'proxyRefused'
  /** Salesforce has no org at that host, or none yet. */
  | 'noSuchOrg'
  /** The request may or may not have taken effect. */
  | 'unknown'
  /** Another try would fail in the same way. */
  | 'final';

// The codes of Node's and undici's network errors.
const UNSENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const UNTRUSTED = /CERT|^UNABLE_TO_(GET|VERIFY)|^ERR_(TLS|SSL)_(WRONG|HANDSHAKE)|^UND_ERR_PRX/;
const CUT_OFF = /^(UND_ERR_(?!INVALID_ARG)|ECONN|EPIPE|ETIMEDOUT|E(HOST|NET)|ERR_SSL|Z_|ERR_STREAM_PREMATURE|HPE_)/;
const EXPIRED = new Set(['INVALID_SESSION_ID', 'Bad_OAuth_Token']);
const OUTCOME_UNKNOWN = new Set(['UNKNOWN_EXCEPTION', 'REQUEST_RUNNING_TOO_LONG', 'SERVER_UNAVAILABLE', 'Unknown']);

/** The system's code for a network error, which libraries bury under their own. */
export function networkCode(error: unknown): string {
  if (!(error instanceof Error)) return '';
  const { code } = error as NodeJS.ErrnoException;
  return typeof code === 'string' && !(error instanceof SfError) ? code : networkCode(error.cause);
}

/** The HTTP status with which a proxy refused to pass a request on. undici gives it only in its error's text. */
export function proxyStatus(error: unknown): number | undefined {
  if (!(error instanceof Error)) return undefined;
  const status = /^Proxy (?:response|Authentication Required) \((\d+)\)/.exec(error.message)?.[1];
  return status ? Number(status) : proxyStatus(error.cause);
}

export function faultOf(error: unknown): Fault {
  if (error instanceof RequestFailedError) return faultOfResponse(error);
  const fromProxy = proxyStatus(error);
  if (fromProxy) return fromProxy >= 500 ? 'unsent' : 'proxyRefused';
  const code = networkCode(error);
  if (UNSENT.test(code)) return 'unsent';
  if (UNTRUSTED.test(code)) return 'untrusted';
  return CUT_OFF.test(code) ? 'unknown' : 'final';
}

function faultOfResponse({ status, errorCode, detail }: RequestFailedError): Fault {
  if (errorCode === TOKEN_REFUSED) return 'final';
  if (status === 420) return 'noSuchOrg';
  if (status === 401 || EXPIRED.has(errorCode)) return 'expired';
  // The two limits share a code. One that is not plainly the daily one is waited out, which costs only time.
  if (errorCode === 'REQUEST_LIMIT_EXCEEDED' || errorCode === 'ExceededQuota') {
    if (/TotalRequests/i.test(detail)) return 'dailyLimit';
    if (errorCode === 'REQUEST_LIMIT_EXCEEDED' || /Concurrent/i.test(detail)) return 'busy';
  }
  if (status === 429) return 'busy';
  return status >= 500 || OUTCOME_UNKNOWN.has(errorCode) ? 'unknown' : 'final';
}

/** Whether the org objects to the request itself, so that only a different one can succeed. */
export const isRefusal = (error: unknown): error is RequestFailedError =>
  error instanceof RequestFailedError && faultOf(error) === 'final';

/** For a request that the caller can do without if the org refuses it. */
export function ignoreRefusal(error: unknown): undefined {
  if (!isRefusal(error)) throw error;
}

export const apiRefusedToken = (error: unknown): boolean => isRefusal(error) && error.errorCode === TOKEN_REFUSED;

/** REST reports any call that outlasts its ten minutes as a query's timeout, even a write, which may have been saved. */
export const ranOutOfTime = (error: unknown): boolean => isRefusal(error) && error.errorCode === 'QUERY_TIMEOUT';

/** Whether the org says that this user has no such object, or may not read it. */
export const isHidden = (error: unknown): boolean =>
  isRefusal(error) && ['INVALID_TYPE', 'INSUFFICIENT_ACCESS'].includes(error.errorCode);

/** For `.catch` on a query: an object that is hidden from the user has no records. */
export function noneIfHidden(error: unknown): never[] {
  if (isHidden(error)) return [];
  throw error;
}

/** Whether the org refuses the query, or cannot run it. */
export const isUnreadable = (error: unknown): boolean => isRefusal(error) || error instanceof QueryTooHeavyError;

/** Some objects can be queried only with filters or permissions of their own. Their records count as someone else's. */
export function noneIfUnreadable(error: unknown): false {
  if (isUnreadable(error)) return false;
  throw error;
}

/**
 * Whether an insert that threw this error certainly saved nothing. After any other error its records may be in the
 * org. This does not hold for updates and deletes: those are retried, so an earlier try may have been saved.
 */
export const insertSavedNothing = (error: unknown): boolean =>
  error instanceof RequestFailedError || error instanceof OrgUnavailableError;

/** Whether the run stopped for a passing reason, so that the same command can succeed with nothing changed. */
export const isInterruption = (error: unknown): boolean =>
  error instanceof OrgUnavailableError || faultOf(error) !== 'final';
