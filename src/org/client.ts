import type { Connection } from '@salesforce/core';
import { Batcher } from './batcher.ts';
import { Catalog } from './catalog.ts';
import { RequestFailedError } from './errors.ts';
import { Http } from './http.ts';
import { Reader } from './reader.ts';
import { quote } from './soql.ts';
import { Writer } from './writer.ts';

export type OrgKind = 'scratch' | 'sandbox' | 'developer' | 'production';
export type OrgIdentity = { id: string; name: string; kind: OrgKind; createdDate: string; userId: string };
export type OrgLimits = Partial<Record<string, { Max: number; Remaining: number }>>;

/** One org, as the rest of the product sees it. */
export class OrgClient {
  readonly username: string;
  readonly apiVersion: string;
  /** `/services/data/v62.0` */
  readonly root: string;
  readonly http: Http;
  readonly catalog: Catalog;
  readonly read: Reader;
  readonly write: Writer;
  #identity?: Promise<OrgIdentity>;
  #limits?: Promise<OrgLimits>;

  constructor(connection: Connection) {
    this.username = connection.getUsername() ?? '';
    this.apiVersion = connection.getApiVersion();
    this.root = `/services/data/v${this.apiVersion}`;
    this.http = new Http(connection);
    const batcher = new Batcher(this.http, this.root);
    this.catalog = new Catalog(batcher, this.root);
    this.read = new Reader(batcher, this.root);
    this.write = new Writer(this.http, this.root);
  }

  get apiCalls(): number {
    return this.http.calls;
  }

  /** Asked of the org itself: sf's cached answer may predate a sandbox refresh. */
  identity(): Promise<OrgIdentity> {
    return (this.#identity ??= this.#identify());
  }

  /** As they stood at the first call. Empty for a user who may not see them. */
  limits(): Promise<OrgLimits> {
    this.#limits ??= this.http
      .json<OrgLimits>({ method: 'GET', path: `${this.root}/limits` })
      .catch((error: unknown) => {
        if (error instanceof RequestFailedError && (error.status === 403 || error.status === 404)) return {};
        throw error;
      });
    return this.#limits;
  }

  close(): Promise<void> {
    return this.http.close();
  }

  async #identify(): Promise<OrgIdentity> {
    const fields = ['Id', 'Name', 'IsSandbox', 'OrganizationType', 'TrialExpirationDate', 'CreatedDate'];
    const [[org], [user]] = await Promise.all([
      this.read.all({ object: 'Organization', fields }),
      this.read.all({ object: 'User', fields: ['Id'], where: `Username = ${quote(this.username)}` }),
    ]);
    const sandboxKind = org?.TrialExpirationDate ? 'scratch' : 'sandbox';
    const otherKind = org?.OrganizationType === 'Developer Edition' ? 'developer' : 'production';
    return {
      id: org?.Id ?? '',
      name: org?.Name ?? '',
      kind: org?.IsSandbox === 'true' ? sandboxKind : otherKind,
      createdDate: org?.CreatedDate ?? '',
      userId: user?.Id ?? '',
    };
  }
}
