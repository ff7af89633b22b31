// Each checkout makes a secret of its own, so it cannot recognize the records that another one has masked.
import { expect } from 'chai';
import { init, succeed } from '../init/support.ts';
import { startOrg, subset, workspace } from '../support/index.ts';
import { useSecret } from './support.ts';

async function loadedOnce() {
  const [source, target] = [await startOrg(), await startOrg()];
  const AccountId = source.insert('Account', { Name: 'Harbor Supply', Industry: 'Energy' });
  source.insert('Contact', { LastName: 'Okonkwo', AccountId });
  target.insert('Account', { Name: 'Nakamura', Industry: 'Energy' });
  const { folder } = await init(source, '--from', 'Account', '--mask');
  const fromSource = ['--source-org', source.username];
  const first = await succeed('import', target, folder, ...fromSource, '--strict');
  return { source, target, folder, fromSource, first, checkout: workspace(folder.read('export.json')) };
}

const alarmsOf = ({ warnings }) => warnings.filter((text) => text.includes('[maskedElsewhere]'));

describe('a masked import from a second checkout', () => {
  it('warns before it adds the records again, and --strict refuses it', async () => {
    const { source, target, checkout, fromSource } = await loadedOnce();
    const dryRun = await succeed('import', target, checkout, ...fromSource, '--dry-run');
    expect(alarmsOf(dryRun).join()).to.include('Account, Contact').and.include('SF_SUBSET_MASK_SECRET');

    const writes = target.writes;
    await succeed('export', source, checkout);
    const { error } = await subset('import', '-o', target.username, '-d', checkout.dir, '--strict');
    expect(error.message).to.include('[maskedElsewhere]');
    expect(target.writes).to.equal(writes);
  });

  it('does not warn the first checkout, or of other records', async () => {
    const { source, target, folder, fromSource, first } = await loadedOnce();
    const other = source.insert('Account', { Name: 'Birch Bank', Industry: 'Banking' });
    const copy = await succeed('copy', target, workspace(), ...fromSource, '--record', other, '--mask');
    const again = await succeed('import', target, folder, ...fromSource);
    expect([first, copy, again].flatMap(alarmsOf)).to.deep.equal([]);
  });

  it('does not warn with a shared secret', async () => {
    useSecret('shared by the team');
    const { target, checkout, fromSource } = await loadedOnce();
    expect(alarmsOf(await succeed('import', target, checkout, ...fromSource))).to.deep.equal([]);
    expect(target.count('Contact')).to.equal(1);
  });
});
