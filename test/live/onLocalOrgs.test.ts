import { join } from 'node:path';
import { expect } from 'chai';
import { spawnProgram, startOrg } from '../support/index.ts';

describe('the tests for two live orgs', () => {
  it('pass between two local orgs, and leave both as they were', async () => {
    const orgs = [await startOrg(), await startOrg()];
    for (const org of orgs) org.insert('Case', { AccountId: org.insert('Account', { Name: 'Not ours' }) });
    const env = { SOURCE_ORG: orgs[0].username, TARGET_ORG: orgs[1].username };
    const { status, stdout } = await spawnProgram('npm', ['run', 'test:live'], {
      env,
      cwd: join(import.meta.dirname, '../..'),
    }).done;
    expect([status, /4 passing/.test(stdout)], stdout).to.deep.equal([0, true]);
    for (const org of orgs)
      expect(['Account', 'Case', 'Contact', 'Task'].map((object) => org.count(object))).to.deep.equal([1, 1, 0, 0]);
  });
});
