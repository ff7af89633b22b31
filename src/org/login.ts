/** Records are read from a source org, and written to a target org. */
export type OrgRole = 'source' | 'target';

/** What a job needs of sf's login to one org. `cli/logins.ts` makes it. */
export type Login = {
  role: OrgRole;
  instanceUrl: string;
  /** Unset when sf was given the token itself in place of a username. */
  username?: string;
  alias?: string;
  /** The version of --api-version, the one that sf would use without it, and the org's newest. */
  apiVersions: { given?: string; configured: string; newest?: string };
  accessToken: string;
  /** The login's other secrets, which no text may repeat. */
  secrets: string[];
  /** Gets a new access token. Absent if the login has no way to. */
  renew?: () => Promise<string>;
};

export type LoginNames = Pick<Login, 'instanceUrl' | 'username' | 'alias'>;

/** What messages call a login that has no alias. It is never a token. */
export const nameOfLogin = ({ username, instanceUrl }: LoginNames): string => username ?? new URL(instanceUrl).origin;

/** What the user calls the org, and messages too. */
export const nameOfOrg = (login: LoginNames): string => login.alias ?? nameOfLogin(login);
