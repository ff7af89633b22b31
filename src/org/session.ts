import type { SfError } from '@salesforce/core/sfError';
import { failureOf, unavailable } from './errors.ts';
import { faultOf } from './faults.ts';
import { nameOfLogin, type Login } from './login.ts';

/** The OAuth errors that say nothing about the login. A response with no OAuth error gives an empty name. */
const ENDPOINT_DOWN = /^(|ERROR_HTTP_5\d\d|server_error|temporarily_unavailable|unknown_error)$/;
const OLDEST_USABLE_VERSION = '47.0';

/** sf's login to one org: its token, which no text may repeat, and the renewal of it. */
export class Session {
  readonly origin: string;
  readonly username?: string;
  /** What messages call the login. */
  readonly name: string;
  readonly #login: Login;
  readonly #secrets: Set<string>;
  #renewal?: Promise<void>;
  #state: 'valid' | 'expired' | 'renewing' | 'loginFailed' = 'valid';

  constructor(login: Login) {
    this.#login = login;
    this.origin = new URL(login.instanceUrl).origin;
    this.username = login.username;
    this.name = nameOfLogin(login);
    this.#secrets = new Set(login.secrets.filter(Boolean));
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
    const token = this.#login.accessToken;
    if (token) this.#secrets.add(token);
    return token;
  }

  /** Requests that were refused together share one renewal, which the next `token()` makes. */
  expire(token: string | undefined): void {
    if (this.#state === 'valid' && token === this.#login.accessToken) this.#state = 'expired';
  }

  /** Takes every token out of a text that users may see. */
  redact(text: string): string {
    return [...this.#secrets].reduce((rest, secret) => rest.replaceAll(secret, '<token>'), text);
  }

  loginFailed(detail: string): SfError {
    return unavailable('error.loginFailed', [this.name, this.redact(detail)], [this.origin]);
  }

  async #renew(): Promise<void> {
    const login = this.#login;
    if (!login.renew) throw unavailable('error.sessionExpired', [this.name]);
    login.accessToken = await login.renew().catch((error: Error) => Promise.reject(this.#renewalFailure(error)));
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

/**
 * The version that was asked for, unless it is older than composite requests, collections and Bulk 2.0 queries. A plan
 * is shared between orgs on different releases, so its version gives way to an org's newest.
 */
export function apiVersionOf({ apiVersions: { given, configured, newest } }: Login, inPlan?: string): string {
  const planned = Number(inPlan) > Number(newest) ? newest : inPlan;
  return atLeast(OLDEST_USABLE_VERSION, given ?? planned ?? configured);
}

export const atLeast = (oldest: string, version: string): string =>
  Number(version) < Number(oldest) ? oldest : version;
