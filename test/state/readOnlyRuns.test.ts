import { readdirSync } from 'node:fs';
import { expect } from 'chai';
import { countsOf, entry, importInto, lines, refused, succeeded } from '../import/imports.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';
import { digestsOf } from './stateFolder.ts';

const accounts = (settings = {}) =>
  workspace({ objects: [entry('SELECT Name FROM Account')], ...settings }, { 'Account.csv': lines('Name', 'A') });
const verify = (org, folder) => subset('verify', '-o', org.username, '-d', folder.dir);

describe('a dry run and verify', () => {
  it('do not create .subset/', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    source.insert('Account', { Name: 'Real' });
    const masked = entry('SELECT Name FROM Account', 'Insert', {
      updateWithMockData: true,
      mockFields: [{ name: 'Name', pattern: 'name' }],
    });
    for (const folder of [accounts(), accounts({ objects: [masked] })]) {
      succeeded(await importInto(target, folder, '--dry-run'));
      succeeded(await importInto(target, folder, '--dry-run', '--source-org', source.username));
      await verify(target, folder);
      expect(readdirSync(folder.dir).sort()).to.deep.equal(['Account.csv', 'export.json', 'reports']);
    }
    const simulated = accounts({ simulationMode: true });
    succeeded(await importInto(target, simulated));
    expect(simulated.exists('.subset')).to.equal(false);
  });

  it('see what a killed import did, and leave its journal as it is', async () => {
    const [org, folder] = [await startOrg(), accounts()];
    const { child, done } = spawnSubset('import', ['-o', org.username, '-d', folder.dir]);
    const unhook = org.onRequest(({ isWrite }) => isWrite && child.kill('SIGKILL') && done, 'after');
    await done;
    unhook();
    const before = digestsOf(folder);
    expect(countsOf(succeeded(await importInto(org, folder, '--dry-run')), 'Account')).to.include({ unchanged: 1 });
    succeeded(await importInto(org, folder, '--dry-run', '--restart'));
    succeeded(await verify(org, folder));
    expect(digestsOf(folder)).to.deep.equal(before);
  });

  it('are refused while an import runs', async () => {
    const [org, folder] = [await startOrg(), accounts()];
    let dryRun;
    org.onRequest(async ({ isWrite }) => isWrite && (await (dryRun ??= importInto(org, folder, '--dry-run'))));
    succeeded(await importInto(org, folder));
    refused(await dryRun, 'StateInUseError');
  });

  it('leave no copy of the journal behind on Ctrl-C', async () => {
    const [org, folder, temporary] = [await startOrg(), accounts(), workspace()];
    succeeded(await importInto(org, folder));
    const env = { TMPDIR: temporary.dir };
    const { child, done } = spawnSubset('import', ['-o', org.username, '-d', folder.dir, '--dry-run'], { env });
    const journals = () => temporary.list().filter((name) => name.endsWith('.db'));
    org.onRequest(() => journals().length > 0 && child.kill('SIGINT') && done);
    expect([(await done).status, journals()]).to.deep.equal([130, []]);
  });
});
