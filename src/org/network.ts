// How requests leave this machine: the proxy, the version of HTTP and the time limits.
import { createRequire } from 'node:module';
import { setDefaults, setDispatcher } from '@jsforce/jsforce-node/lib/request.js';
import { EnvHttpProxyAgent, type Dispatcher } from 'undici';
import { bundle } from '../core/messages.ts';

const messages = bundle('org');

const { name, version } = createRequire(import.meta.url)('../../package.json') as { name: string; version: string };
export const USER_AGENT = `${name}/${version}`;

/** Salesforce gives a call ten minutes. */
const TIMEOUT_MS = 11 * 60_000;

/** A pool of connections that honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY. */
export function newAgent(): Dispatcher {
  return new EnvHttpProxyAgent({
    httpProxy: proxyAddress('http_proxy'),
    httpsProxy: proxyAddress('https_proxy'),
    headersTimeout: TIMEOUT_MS,
    bodyTimeout: TIMEOUT_MS,
    // Salesforce offers HTTP/2, but ends such connections in the middle of long runs. sf avoids it too.
    connect: { allowH2: false },
  });
}

function proxyAddress(lowerCase: string): string | undefined {
  const variable = lowerCase in process.env ? lowerCase : lowerCase.toUpperCase();
  const address = process.env[variable];
  if (!address || (/^(https?|socks5?):\/\//i.test(address) && URL.canParse(address))) return address;
  // The address may hold a password, so the error does not repeat it.
  throw messages.createError('error.proxyAddress', [variable], [variable]);
}

/**
 * sf makes a few requests of its own, to set up a connection and to renew its token. Its library, jsforce, crashes the
 * process when a response is cut short, and ignores NO_PROXY. This gives jsforce an agent that has neither fault.
 */
export function routeSfRequests(): void {
  setDefaults({ followRedirect: true });
  setDispatcher(newAgent().compose(wholeResponsesOnly));
}

/** Holds a response back until all of it has arrived, so that a cut one fails like a request with no response. */
const wholeResponsesOnly: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) => {
  const heldEvents: Array<() => void> = [];
  return dispatch(options, {
    onRequestStart: (...event) => handler.onRequestStart?.(...event),
    onResponseStart: (...event) => heldEvents.push(() => handler.onResponseStart?.(...event)),
    onResponseData: (...event) => heldEvents.push(() => handler.onResponseData?.(...event)),
    onResponseEnd: (...event) => {
      for (const replay of heldEvents) replay();
      handler.onResponseEnd?.(...event);
    },
    onResponseError: (...event) => handler.onResponseError?.(...event),
  });
};
