// How requests leave this machine: the proxy, the version of HTTP and the time limits.
import { createRequire } from 'node:module';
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
