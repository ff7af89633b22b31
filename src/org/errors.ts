// The errors of requests to an org, and how a failed response's body becomes one.
import { SfError } from '@salesforce/core/sfError';
import { bundle } from '../core/messages.ts';

const messages = bundle('org');

/** Bulk 1.0 and SOAP say this of an expired token, and also of some tokens that REST accepts. */
export const TOKEN_REFUSED = 'InvalidSessionId';

/** The org responded with an error. */
export class RequestFailedError extends SfError {
  readonly status: number;
  readonly errorCode: string;
  /** The org's own words. */
  readonly detail: string;

  constructor(status: number, errorCode: string, detail: string) {
    const { message, name, actions } = messages.createError('error.requestFailed', [errorCode, detail]);
    super(message, name, actions);
    this.status = status;
    this.errorCode = errorCode;
    this.detail = detail;
  }
}

/** A request that must not be repeated blindly got no usable response: it may have taken effect, or may still. */
export class UnansweredError extends SfError {
  constructor(cause: string) {
    super(messages.getMessage('error.unanswered', [cause]), 'UnansweredError');
  }
}

/**
 * The org is out of reach for now, and nothing is wrong with the job: the network, the login or the day's API calls
 * gave out, or a Bulk job is slow. The same command resumes. Users see the name of the given error.
 */
export class OrgUnavailableError extends SfError {
  constructor({ message, name, actions, exitCode }: SfError) {
    super(message, name, actions, exitCode);
  }
}

/** An `OrgUnavailableError` from messages/org.md. */
export const unavailable = (...message: Parameters<typeof messages.createError>): OrgUnavailableError =>
  new OrgUnavailableError(messages.createError(...message));

/** A valid query that the org cannot run in the time, or at the size, that it allows. */
export class QueryTooHeavyError extends SfError {
  constructor(object: string, { errorCode, detail }: RequestFailedError) {
    const { message, name, actions } = messages.createError('error.queryTooHeavy', [object, errorCode, detail]);
    super(message, name, actions);
  }
}

/** For a response that claims success but is incomplete or malformed. It is retried like a gateway's fault. */
export const unreadableResponse = (): RequestFailedError =>
  new RequestFailedError(502, 'UNREADABLE_ANSWER', messages.getMessage('unreadable'));

/** The error that a failed response's parsed body stands for. */
export function failureOf(status: number, body: unknown): RequestFailedError {
  const soapFault = (body as { Body?: { Fault?: SoapFault } } | null | undefined)?.Body?.Fault;
  if (soapFault) return soapFailureOf(status, soapFault);
  type Fault = { errorCode?: string; message?: string; exceptionCode?: string; exceptionMessage?: string };
  const fault = (Array.isArray(body) ? body[0] : body) as Fault | null | undefined;
  const refusedAction = actionFailureOf(fault);
  if (refusedAction) return new RequestFailedError(status, `HTTP_${status}`, refusedAction);
  const redirected = status >= 300 && status < 400;
  return new RequestFailedError(
    status,
    fault?.errorCode ?? fault?.exceptionCode ?? `HTTP_${status}`,
    (fault?.message ?? fault?.exceptionMessage ?? messages.getMessage(redirected ? 'redirected' : 'noDetail')).trim(),
  );
}

/** An invocable action gives its reason among its errors, or in place of "Success" among its outputs. */
function actionFailureOf(body: unknown): string | undefined {
  type Result = { actionName?: string; errors?: Array<{ message: string }> | null; outputValues?: object | null };
  const { actionName, errors, outputValues } = (body ?? {}) as Result;
  const outputs = Object.values(outputValues ?? {}) as string[];
  return actionName && (errors?.[0]?.message ?? outputs.find((output) => output !== 'Success'));
}

type SoapFault = { faultcode?: string; faultstring?: string };

/** SOAP responds with status 500 even to a request that it refuses, so only the fault's code tells the two apart. */
function soapFailureOf(status: number, { faultcode, faultstring }: SoapFault): RequestFailedError {
  const code = String(faultcode).replace(/^\w+:/, '');
  return new RequestFailedError(
    status === 500 && code !== 'Server' ? 400 : status,
    code === 'INVALID_SESSION_ID' ? TOKEN_REFUSED : code,
    String(faultstring).replace(`${code}: `, ''),
  );
}

/** For a call whose outcome can be asked for afterwards, as a Bulk job says what became of its batch. */
export function ignoreUnanswered(error: unknown): undefined {
  if (!(error instanceof UnansweredError)) throw error;
}
