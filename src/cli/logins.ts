/** The only code that uses sf's connections. A job gets a `Login` in their place. */
import { setDefaults, setDispatcher } from '@jsforce/jsforce-node/lib/request.js';
import { matchesJwtAccessToken, matchesOpaqueAccessToken, type Connection, type SfError } from '@salesforce/core';
import type { Dispatcher } from 'undici';
import { bundle } from '../core/messages.ts';
import { networkCode } from '../org/faults.ts';
import type { Login, LoginNames, OrgRole } from '../org/login.ts';
import { newAgent } from '../org/network.ts';

const messages = bundle('org');

/** API versions. */
const LIBRARY_DEFAULT = '50.0';
const EVERY_ORG_HAS = '62.0';

export function loginNamesOf(connection: Connection): LoginNames {
  const { accessToken, instanceUrl } = connection;
  const username = connection.getUsername() ?? '';
  const isToken = username === accessToken || matchesOpaqueAccessToken(username) || matchesJwtAccessToken(username);
  return { instanceUrl, username: isToken ? undefined : username };
}

export function loginOf(connection: Connection, role: OrgRole, givenVersion?: string): Login {
  const { refreshToken, clientSecret, instanceApiVersion } = connection.getAuthInfo().getFields(true);
  const { refreshFn } = connection.getAuthInfo().getConnectionOptions();
  // Calls sf's own refresh directly: `Connection.refreshAuth` would loop for as long as the org responds with 401.
  const renew = (): Promise<string> =>
    new Promise((resolve, reject) => {
      void refreshFn!(connection, (error, token) => Promise.resolve(error ? reject(error) : resolve(token ?? '')));
    });
  return {
    role,
    ...loginNamesOf(connection),
    apiVersions: { given: givenVersion, configured: configuredVersion(connection), newest: instanceApiVersion },
    accessToken: connection.accessToken ?? '',
    secrets: [refreshToken ?? [], clientSecret ?? []].flat(),
    renew: refreshFn && renew,
  };
}

/** When sf fails to learn the org's newest version, it silently takes one so old that describes would lack fields. */
function configuredVersion(connection: Connection): string {
  const setUp = connection as unknown as {
    maxApiVersion?: string;
    options: { connectionOptions?: { version?: string } };
  };
  const version = connection.getApiVersion();
  if (version !== LIBRARY_DEFAULT || setUp.maxApiVersion || setUp.options.connectionOptions?.version) return version;
  return connection.getAuthInfoFields().instanceApiVersion ?? EVERY_ORG_HAS;
}

/** sf looks the org's host up while it parses flags. This gives a failure there the name that it would have later. */
export function explainSetUp<E extends Error>(error: E): E | SfError {
  if (error.name !== 'DomainNotFoundError') return error;
  return messages.createError('error.noConnection', [
    messages.getMessage('itsAddress'),
    networkCode(error) || error.name,
  ]);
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
