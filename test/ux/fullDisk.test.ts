import { expect } from 'chai';
import { startOrg, subsetOnFullDisk, workspace } from '../support/index.ts';

describe('a full disk', () => {
  it('stops a job with an error that says so', async () => {
    const org = await startOrg();
    org.insert('Account', { Name: 'Harbor' });
    const { dir } = workspace({ objects: [{ query: 'SELECT Name FROM Account', operation: 'Insert' }] });

    const { status, error } = await subsetOnFullDisk('at once', 'estimate', '--target-org', org.username, '--dir', dir);

    expect(status).to.equal(1);
    expect(error.name).to.equal('DiskFullError');
    expect(error.actions[0]).to.include('Free some space');
  });
});
