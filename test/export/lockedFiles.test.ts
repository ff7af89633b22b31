import { readdirSync } from 'node:fs';
import { expect } from 'chai';
import { startOrg, subsetWithRenames, workspace } from '../support/index.ts';
import { insert, run, snapshot } from './exports.ts';

/** Exports while Account.csv is open in another program, for so many tries or for good. */
async function exportWhileOpen(org, folder, times?: number) {
  const settings = { notes: workspace().dir, inUse: folder.path('Account.csv'), times };
  const outcome = await subsetWithRenames(settings, 'export', '-o', org.username, '-d', folder.dir);
  return { ...outcome, refusals: readdirSync(settings.notes).length };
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
    expect(await exportWhileOpen(org, folder, 3)).to.include({ status: 0, refusals: 3 });
    expect(folder.csv('Account.csv').map(({ Name }) => Name)).to.deep.equal(['Harbor', 'Summit']);
  });

  it('is named if it stays open, and the earlier export stays whole', async () => {
    const { org, folder } = await exportedOnce();
    const before = snapshot(folder);
    const { error, refusals } = await exportWhileOpen(org, folder);
    expect(refusals).to.be.above(1);
    expect(error.name).to.equal('FileInUseError');
    expect(error.message).to.include(folder.path('Account.csv'));
    expect(snapshot(folder)).to.deep.equal(before);
  });
});
