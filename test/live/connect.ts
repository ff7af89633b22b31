import { Org } from '@salesforce/core';

/** Connects to the org that this environment variable names, and refuses any but a scratch org or a sandbox. */
export async function connect(variable: 'SOURCE_ORG' | 'TARGET_ORG') {
  const aliasOrUsername = process.env[variable];
  if (!aliasOrUsername) throw new Error('Set SOURCE_ORG and TARGET_ORG to the aliases of two scratch orgs.');
  const org = await Org.create({ aliasOrUsername });
  const { IsSandbox } = await org.retrieveOrganizationInformation();
  if (!IsSandbox) throw new Error(`${aliasOrUsername} is not a scratch org or a sandbox.`);
  return org.getConnection();
}
