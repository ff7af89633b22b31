import { LocalOrg, type OrgOptions } from '../org/index.ts';
import { logIn } from '../org/login.ts';
import { watchFaults } from './armedFaults.ts';
import { afterwards } from './cleanup.ts';

export { afterwards } from './cleanup.ts';
export { spawnProgram, spawnSubset, subset, subsetOnFullDisk, subsetWithRenames } from './commands.ts';
export { workspace } from './workspace.ts';

/** Starts a local org and logs sf in to it, so that `--target-org org.username` works. */
export async function startOrg(options: OrgOptions & { alias?: string; accessTokenOnly?: boolean } = {}) {
  const home = process.env.SUBSET_TEST_HOME;
  if (!home)
    throw new Error('Run mocha with --require test/support/hooks.ts, which keeps test logins out of your own.');
  const org = await LocalOrg.start(options);
  afterwards(() => org.stop());
  watchFaults(org);
  logIn(home, org, options);
  return org;
}
