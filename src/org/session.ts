import { matchesJwtAccessToken, matchesOpaqueAccessToken, type Connection, type SfError } from '@salesforce/core';
import { bundle } from '../messages.ts';
import { failureOf } from './errors.ts';
import { faultOf, networkCode } from './faults.ts';

const messages = bundle('org');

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
    await this.#renewal;
    const token = this.#connection.accessToken ?? '';
    if (token) this.#secrets.add(token);
    return token;
  }

  /** Requests that were refused together share one renewal, which the next `token()` waits for. */
  expire(token: string): void {
    if (token !== (this.#connection.accessToken ?? '') || this.#renewal) return;
    this.#renewal = this.#renew().finally(() => (this.#renewal = undefined));
    this.#renewal.catch(() => {});
  }

  redact(text: string): string {
    return [...this.#secrets].reduce((rest, secret) => rest.replaceAll(secret, '<token>'), text);
  }

  loginFailed(detail: string): SfError {
    return messages.createError('error.loginFailed', [this.name, this.redact(detail)], [this.origin]);
  }

  /** Calls sf's own refresh directly: `Connection.refreshAuth` would loop for as long as the org answers 401. */
  async #renew(): Promise<void> {
    const { refreshFn } = this.#connection.getAuthInfo().getConnectionOptions();
    if (!refreshFn) throw messages.createError('error.sessionExpired', [this.name]);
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
    if (faultOf(error) !== 'final') return Object.assign(new Error(), { code: networkCode(error) });
    const status = /ERROR_HTTP_(5\d\d)/.exec(`${error.name} ${(error.cause as Error | undefined)?.name}`)?.[1];
    return status ? failureOf(Number(status), undefined) : this.loginFailed(error.message);
  }
}

/** sf looks the org's host up while it parses flags. This gives a failure there the name that it would have later. */
export function explainSetUp<E extends Error>(error: E): E | SfError {
  if (error.name !== 'DomainNotFoundError') return error;
  return messages.createError('error.noConnection', [messages.getMessage('itsAddress'), error.message]);
}
