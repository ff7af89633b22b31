import { randomBytes } from 'node:crypto';
import { soapSessionId } from '../automation/soap.ts';
import { type Call, json, type Route } from './call.ts';

const secret = () => randomBytes(36).toString('hex');

/** The running user's tokens. */
export class Session {
  readonly refreshToken = `5Aep861${secret()}`;
  /** The one issued last. */
  accessToken: string;
  /** True makes the token endpoint refuse the refresh token. */
  revoked = false;
  /** False makes Bulk 1.0 refuse the tokens that REST accepts, as it does for some kinds of login. */
  worksForBulk1 = true;
  #orgId: string;
  #valid = new Set<string>();

  constructor(orgId: string) {
    this.#orgId = orgId;
    this.issue();
  }

  issue() {
    this.accessToken = `${this.#orgId.slice(0, 15)}!AQ${secret()}`;
    this.#valid.add(this.accessToken);
    return this.accessToken;
  }

  expire() {
    this.#valid.clear();
  }

  admits(call: Call) {
    const { path, headers } = call;
    if (call.log.api === 'soap') return this.#valid.has(soapSessionId(call));
    const isBulk1 = path.startsWith('/services/async');
    if (isBulk1 && !this.worksForBulk1) return false;
    return this.#valid.has(
      isBulk1 ? headers['x-sfdc-session'] : /^(?:Bearer|OAuth) (.+)$/.exec(headers.authorization)?.[1],
    );
  }
}

function token({ org, bytes }: Call) {
  const form = new URLSearchParams(bytes.toString());
  if (form.get('grant_type') !== 'refresh_token')
    return json({ error: 'unsupported_grant_type', error_description: 'grant type not supported' }, 400);
  if (org.session.revoked || form.get('refresh_token') !== org.session.refreshToken)
    return json({ error: 'invalid_grant', error_description: 'expired access/refresh token' }, 400);
  return json({
    access_token: org.session.issue(),
    signature: secret(),
    scope: 'refresh_token api',
    instance_url: org.url,
    id: `${org.url}/id/${org.id}/${org.userId}`,
    token_type: 'Bearer',
    issued_at: String(Date.now()),
  });
}

function userInfo(call: Call) {
  const { org } = call;
  if (!org.session.admits(call) && call.parameters.get('oauth_token') !== org.accessToken)
    return { status: 403, body: 'Bad_OAuth_Token' };
  const user = org.data.row(org.userId);
  return json({
    sub: `${org.url}/id/${org.id}/${org.userId}`,
    user_id: org.userId,
    organization_id: org.id,
    preferred_username: org.username,
    username: org.username,
    name: user.Name,
    email: user.Email,
    active: true,
  });
}

export const oauthRoutes: Route[] = [
  ['POST', /^\/services\/oauth2\/token$/, token],
  ['GET', /^\/services\/oauth2\/userinfo$/, userInfo],
  ['GET', /^\/id\/\w+\/\w+$/, userInfo],
];
