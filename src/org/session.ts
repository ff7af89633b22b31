import { matchesJwtAccessToken, matchesOpaqueAccessToken, type Connection, type SfError } from '@salesforce/core';
import { bundle } from '../core/messages.ts';
import { failureOf, unavailable } from './errors.ts';
import { faultOf, networkCode } from './faults.ts';

const messages = bundle('org');

/** The OAuth errors that say nothing about the login. A response with no OAuth error gives an empty name. */
const ENDPOINT_DOWN = /^(|ERROR_HTTP_5\d\d|server_error|temporarily_unavailable|unknown_error)$/;
/** API versions. */
const LIBRARY_DEFAULT = '50.0';
const EVERY_ORG_HAS = '62.0';
const OLDEST_USABLE = '47.0';

/** sf's login to one org: its token, which no text may repeat, and the renewal of it. */
export class Session {
  readonly origin: string;
  /** Unset when sf was given the token itself in place of a username. */
  readonly username?: string;
  /** What messages call the login. */
  readonly name: string;
  readonly #connection: Connection;
  readonly #secrets = new Set<string>();
  #renewal?: Promise<void>;
  #state: 'valid' | 'expired' | 'renewing' | 'loginFailed' = 'valid';

  constructor(connection: Connection) {
    const username = connection.getUsername() ?? '';
    this.#connection = connection;
    this.origin = new URL(connection.instanceUrl).origin;
    const isToken = username === connection.accessToken || matchesOpaqueAccessToken(username);
    if (!isToken && !matchesJwtAccessToken(username)) this.username = username;
    this.name = this.username ?? this.origin;
    const { refreshToken, clientSecret } = connection.getAuthInfo().getFields(true);
    for (const secret of [refreshToken, clientSecret]) if (secret) this.#secrets.add(secret);
  }

  async token(): Promise<string> {
    if (this.#state === 'expired') {
      this.#state = 'renewing';
      this.#renewal = this.#renew().then(
        () => {
          this.#state = 'valid';
        },
        (error: unknown) => {
          this.#state = faultOf(error) === 'final' ? 'loginFailed' : 'expired';
          throw error;
        },
      );
    }
    await this.#renewal;
    const token = this.#connection.accessToken ?? '';
    if (token) this.#secrets.add(token);
    return token;
  }

  /** Requests that were refused together share one renewal, which the next `token()` makes. */
  expire(token: string | undefined): void {
    if (this.#state === 'valid' && token === (this.#connection.accessToken ?? '')) this.#state = 'expired';
  }

  /** Takes every token out of a text that users may see. */
  redact(text: string): string {
    return [...this.#secrets].reduce((rest, secret) => rest.replaceAll(secret, '<token>'), text);
  }

  loginFailed(detail: string): SfError {
    return unavailable('error.loginFailed', [this.name, this.redact(detail)], [this.origin]);
  }

  /** Calls sf's own refresh directly: `Connection.refreshAuth` would loop for as long as the org responds with 401. */
  async #renew(): Promise<void> {
    const { refreshFn } = this.#connection.getAuthInfo().getConnectionOptions();
    if (!refreshFn) throw unavailable('error.sessionExpired', [this.name]);
    this.#connection.accessToken = await new Promise<string | undefined>((resolve, reject) => {
      void refreshFn(this.#connection, (error, token) => {
        if (error) reject(this.#renewalFailure(error));
        else resolve(token);
        return Promise.resolve();
      });
    });
  }

  /** A token endpoint that is down or out of reach is worth another try, and says nothing about the login. */
  #renewalFailure(error: Error): Error {
    if (faultOf(error) !== 'final') return new Error('Token renewal failed', { cause: error.cause });
    // The cause is named after the OAuth error code, or else the HTTP status.
    if (error.cause instanceof Error && error.cause.name === 'ERROR_HTTP_420') return failureOf(420, undefined);
    const isDown = error.cause instanceof Error && ENDPOINT_DOWN.test(error.cause.name ?? '');
    return isDown ? failureOf(503, undefined) : this.loginFailed(error.message);
  }
}

/** The version that was asked for, unless it is older than composite requests, collections and Bulk 2.0 queries. */
export const apiVersionOf = (connection: Connection): string => atLeast(OLDEST_USABLE, askedVersion(connection));

export const atLeast = (oldest: string, version: string): string =>
  Number(version) < Number(oldest) ? oldest : version;

/** When sf fails to learn the org's newest version, it silently takes one so old that describes would lack fields. */
function askedVersion(connection: Connection): string {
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
