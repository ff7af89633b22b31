import { expect } from 'chai';
import { Database } from '../../src/core/database.ts';
import { afterwards, startOrg, subset, workspace } from '../support/index.ts';

describe('a full disk', () => {
  it('stops a job with an error that says so', async () => {
    const org = await startOrg();
    org.insert('Account', { Name: 'Harbor' });
    const { dir } = workspace({ objects: [{ query: 'SELECT Name FROM Account', operation: 'Insert' }] });
    // SQLite answers a page limit with the same error as a full disk.
    const { exec } = Database.prototype;
    afterwards(() => (Database.prototype.exec = exec));
    Database.prototype.exec = function (sql) {
      exec.call(this, `PRAGMA max_page_count = 1; ${sql}`);
    };

    const { status, error } = await subset('estimate', '--target-org', org.username, '--dir', dir);

    expect(status).to.equal(1);
    expect(error.name).to.equal('DiskFullError');
    expect(error.actions[0]).to.include('Free some space');
  });
});
