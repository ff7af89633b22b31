import { bundle } from '../core/messages.ts';
import { noneIfHidden } from './faults.ts';
import type { Http } from './http.ts';
import type { Reader } from './reader.ts';
import { quote } from './soql.ts';
import { fullId } from '../core/ids.ts';
import type { Row } from '../core/row.ts';

const messages = bundle('org');

export type OrgKind = 'sandbox' | 'developer' | 'production';
type UserInfo = { user_id: string; organization_id: string };

const ORG_FIELDS = ['Id', 'Name', 'IsSandbox', 'OrganizationType', 'CreatedDate'];

/**
 * Which org and user a login stands for. Only a user who may view Setup can read the Organization row. A source needs
 * none of it, so it is missed only when one of its values is asked for.
 */
export class OrgIdentity {
  readonly id: string;
  readonly userId: string;
  /**
   * Tells this org from one that was made again under the same id: when the org was created or, for a user who may not
   * see that, when the user was.
   */
  readonly generation: string;
  readonly #login: string;
  readonly #organization?: Row;

  constructor(id: string, userId: string, login: string, organization?: Row, user?: Row) {
    this.id = fullId(id) ?? id;
    this.userId = fullId(userId) ?? userId;
    this.generation = organization?.CreatedDate ?? user?.CreatedDate ?? '';
    this.#login = login;
    this.#organization = organization;
  }

  get name(): string {
    return this.#organization?.Name ?? this.#login;
  }

  /** A scratch org is a sandbox too. */
  get kind(): OrgKind {
    if (this.#valueOf('IsSandbox') === 'true') return 'sandbox';
    return this.#valueOf('OrganizationType') === 'Developer Edition' ? 'developer' : 'production';
  }

  get createdDate(): string {
    return this.#valueOf('CreatedDate');
  }

  #valueOf(field: string): string {
    if (!this.#organization) throw messages.createError('error.organizationHidden', [this.#login]);
    return this.#organization[field] ?? '';
  }
}

/** The two queries share a request with others. The second finds nothing for a bare token, or a renamed user. */
export async function identify(http: Http, read: Reader): Promise<OrgIdentity> {
  const { username, name } = http.session;
  const [[organization], [user]] = await Promise.all([
    read.all({ object: 'Organization', fields: ORG_FIELDS }).catch(noneIfHidden),
    username
      ? read
          .all({ object: 'User', fields: ['Id', 'CreatedDate'], where: `Username = ${quote(username)}` })
          .catch(noneIfHidden)
      : [],
  ]);
  if (organization?.Id && user?.Id) return new OrgIdentity(organization.Id, user.Id, name, organization);
  const info = await http.json<UserInfo>({ method: 'GET', path: '/services/oauth2/userinfo' });
  return new OrgIdentity(organization?.Id ?? info.organization_id, user?.Id ?? info.user_id, name, organization, user);
}
