import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { logIn } from '../test/org/login.ts';
import { benchmarkCosts, LATEST_VERSION, type Busy } from '../test/org/options.ts';
import { spawnOrg } from '../test/org/process.ts';

/** Starts an org with the benchmark's costs and data in a process of its own, and logs sf in to it under `home`. */
export async function startOrg(home: string, accounts: number, busy?: Busy) {
  const org = await spawnOrg({ accounts, costs: benchmarkCosts, busy });
  const sobjects = (path: string, init = {}) =>
    fetch(`${org.url}/services/data/v${LATEST_VERSION}.0/sobjects/${path}`, {
      headers: { authorization: `Bearer ${org.accessToken}`, 'content-type': 'application/json' },
      ...init,
    });
  // SFDMU finds the standard price book by its key alone.
  const [book] = await org.query('SELECT Id FROM Pricebook2 WHERE IsStandard = true');
  await sobjects(`Pricebook2/${book.Id}`, { method: 'PATCH', body: JSON.stringify({ External_Id__c: 'BOOK-0' }) });

  logIn(home, org);
  // sf asks the org for these once and keeps them, which would count against the first contender alone.
  const login = join(home, '.sfdx', `${org.username}.json`);
  const known = { orgEdition: 'Enterprise Edition', namespacePrefix: null };
  writeFileSync(login, JSON.stringify({ ...known, ...JSON.parse(readFileSync(login, 'utf8')) }));
  return { ...org, fields: async (object: string) => (await (await sobjects(`${object}/describe`)).json()).fields };
}
