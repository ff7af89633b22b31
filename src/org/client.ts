import { Batcher } from './batcher.ts';
import { BulkQuery } from './bulk/query.ts';
import { Catalog } from './catalog.ts';
import { ignoreRefusal } from './faults.ts';
import { Http } from './http.ts';
import { identify, type OrgIdentity } from './identity.ts';
import { nameOfOrg, type Login } from './login.ts';
import { Reader } from './reader.ts';
import { RestQuery } from './restQuery.ts';
import { apiVersionOf } from './session.ts';

export type { OrgIdentity };
export type OrgLimits = Partial<Record<string, { Max: number; Remaining: number }>>;

/** One org, as the rest of the product sees it. */
export class OrgClient {
  /** Never a token: a login that has no other name goes by the org's address. */
  readonly username: string;
  readonly apiVersion: string;
  /** `/services/data/v62.0` */
  readonly root: string;
  readonly http: Http;
  readonly catalog: Catalog;
  readonly read: Reader;
  /** What the user calls the org, and messages too: its alias, or else the username. */
  readonly name: string;
  readonly #login: Login;
  #identity?: Promise<OrgIdentity>;
  #limits?: Promise<OrgLimits>;

  /** `versionInPlan` is the plan's `apiVersion`. */
  constructor(login: Login, versionInPlan?: string) {
    this.#login = login;
    this.apiVersion = apiVersionOf(login, versionInPlan);
    this.root = `/services/data/v${this.apiVersion}`;
    this.http = new Http(login, this.apiVersion);
    this.username = this.http.session.name;
    this.name = nameOfOrg(login);
    const batcher = new Batcher(this.http, this.root);
    this.catalog = new Catalog(batcher, login.role);
    this.read = new Reader(new RestQuery(batcher), new BulkQuery(this.http, this.catalog), this.http.bodies.overflow);
  }

  get apiCalls(): number {
    return this.http.calls;
  }

  /** Asked of the org itself: sf's cached response may predate a sandbox refresh. */
  identity(): Promise<OrgIdentity> {
    this.#identity ??= identify(this.http, this.read);
    return this.#identity;
  }

  /** As they stood at the first call. Empty for a user who may not see them. */
  limits(): Promise<OrgLimits> {
    this.#limits ??= this.http
      .json<OrgLimits>({ method: 'GET', path: `${this.root}/limits` })
      .catch((error: unknown) => ignoreRefusal(error) ?? {});
    // It may be asked for early and never awaited.
    this.#limits.catch(() => {});
    return this.#limits;
  }

  /** Another client of the same org, for cleaning up after this one has been closed. */
  reopen(): OrgClient {
    return new OrgClient(this.#login, this.apiVersion);
  }

  close(): Promise<void> {
    return this.http.close();
  }
}
