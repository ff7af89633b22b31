// The reports of runs without masks hold real values, and must not stay beside masked files.
import { expect } from 'chai';
import { filesHolding } from '../export/exports.ts';
import { init, succeed } from '../init/support.ts';
import { startOrg, subset } from '../support/index.ts';

async function twoOrgs() {
  const [source, target] = [await startOrg(), await startOrg()];
  const AccountId = source.insert('Account', { Name: 'Harbor Supply' });
  source.insert('Contact', { LastName: 'Okonkwo', AccountId });
  return { source, target };
}

const switchToMasks = (source, folder) => succeed('init', source, folder, '--from', 'Account', '--mask', '--overwrite');
const leaksIn = (folder) => filesHolding(folder, 'Okonkwo').filter((name) => !name.startsWith('.subset'));

describe('the reports of earlier runs', () => {
  it('are removed by the first export under masks, which names the files that the user has put there', async () => {
    const { source, target } = await twoOrgs();
    target.validate('Contact', () => 'No new contacts');
    const { folder } = await init(source, '--from', 'Account');
    await succeed('export', source, folder);
    await succeed('import', target, folder, '--dry-run', '--html', folder.path('review.html'));
    await subset('import', '-o', target.username, '-d', folder.dir, '--html', folder.path('reports/import.html'));
    folder.write('reports/mine.csv', folder.read('reports/failed-rows.csv'));
    await succeed('export', source, folder);
    expect(leaksIn(folder)).to.include.members([
      'reports/changes.csv',
      'reports/failed-rows.csv',
      'reports/import.html',
    ]);

    await switchToMasks(source, folder);
    const { warnings } = await succeed('export', source, folder);

    expect(leaksIn(folder)).to.deep.equal(['reports/import.html', 'reports/mine.csv', 'review.html']);
    expect(warnings.join()).to.match(/\[reportStays\].*mine\.csv.*review\.html/);
  });

  it('stay while the masks are the same', async () => {
    const { source, target } = await twoOrgs();
    const { folder } = await init(source, '--from', 'Account', '--mask');
    await succeed('export', source, folder);
    await succeed('import', target, folder, '--dry-run', '--html', folder.path('review.html'));
    const { warnings } = await succeed('export', source, folder);
    expect(folder.exists('reports/changes.csv')).to.equal(true);
    expect(warnings.join()).not.to.include('reportStays');
  });
});
