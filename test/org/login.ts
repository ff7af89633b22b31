import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LATEST_VERSION } from './options.ts';

/** The variables that keep sf inside a scratch home and off the network. */
export const scratchEnvironment = (home: string) => ({
  HOME: home,
  USERPROFILE: home,
  XDG_DATA_HOME: join(home, '.local/share'),
  XDG_CONFIG_HOME: join(home, '.config'),
  XDG_CACHE_HOME: join(home, '.cache'),
  SF_USE_GENERIC_UNIX_KEYCHAIN: 'true',
  SF_DISABLE_TELEMETRY: 'true',
  SF_SKIP_NEW_VERSION_CHECK: 'true',
  SF_DISABLE_AUTOUPDATE: 'true',
  SF_DISABLE_DNS_CHECK: 'true',
});

/** Writes the files that `sf org login` would, under `home`. */
export function logIn(
  home: string,
  org,
  { alias, accessTokenOnly }: { alias?: string; accessTokenOnly?: boolean } = {},
) {
  const folder = join(home, '.sfdx');
  const save = (name: string, value: object) =>
    writeFileSync(join(folder, name), JSON.stringify(value, null, 2), { mode: 0o600 });
  mkdirSync(folder, { recursive: true });
  // Made here so that two sf processes never race to make it.
  if (!existsSync(join(folder, 'key.json')))
    save('key.json', { service: 'sfdx', account: 'local', key: randomBytes(16).toString('hex') });
  save(`${org.username}.json`, {
    username: org.username,
    orgId: org.id,
    instanceUrl: org.url,
    loginUrl: org.url,
    accessToken: org.accessToken,
    ...(accessTokenOnly ? {} : { refreshToken: org.refreshToken, clientId: 'PlatformCLI' }),
    isDevHub: false,
    instanceApiVersion: `${LATEST_VERSION}.0`,
    instanceApiVersionLastRetrieved: new Date().toLocaleString(),
  });
  if (!alias) return;
  const aliases = join(folder, 'alias.json');
  const known = existsSync(aliases) ? JSON.parse(readFileSync(aliases, 'utf8')).orgs : {};
  save('alias.json', { orgs: { ...known, [alias]: org.username } });
}
