import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { expect } from 'chai';
import { afterwards, startOrg, workspace } from '../support/index.ts';
import { attempt, insert, run, snapshot } from './exports.ts';

/** Makes the next renames of a file fail as they do on Windows while another program has the file open. */
function lock(path, times) {
  const { renameSync } = fs;
  const refused = { count: 0 };
  fs.renameSync = (from, to) => {
    if (![from, to].includes(path) || refused.count === times) return renameSync(from, to);
    refused.count++;
    throw Object.assign(new Error('EBUSY: resource busy or locked, rename'), { code: 'EBUSY' });
  };
  syncBuiltinESMExports();
  afterwards(() => {
    fs.renameSync = renameSync;
    syncBuiltinESMExports();
  });
  return refused;
}

describe('a CSV file that another program has open', () => {
  async function exportedOnce() {
    const org = await startOrg();
    org.insert('Account', { Name: 'Harbor' });
    const folder = workspace({ objects: [insert('SELECT Name FROM Account')] });
    await run('export', org, folder);
    org.insert('Account', { Name: 'Summit' });
    return { org, folder };
  }

  it('is replaced once the program lets go of it', async () => {
    const { org, folder } = await exportedOnce();
    const refused = lock(folder.path('Account.csv'), 3);
    await run('export', org, folder);
    expect(refused.count).to.equal(3);
    expect(folder.csv('Account.csv').map(({ Name }) => Name)).to.deep.equal(['Harbor', 'Summit']);
  });

  it('is named if it stays open, and the earlier export stays whole', async () => {
    const { org, folder } = await exportedOnce();
    const before = snapshot(folder);
    const refused = lock(folder.path('Account.csv'), Infinity);
    const { error } = await attempt('export', org, folder);
    expect(refused.count).to.be.above(1);
    expect(error.name).to.equal('FileInUseError');
    expect(error.message).to.include(folder.path('Account.csv'));
    expect(snapshot(folder)).to.deep.equal(before);
  });
});
