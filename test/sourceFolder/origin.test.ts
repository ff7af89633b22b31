import { expect } from 'chai';
import { run } from '../select/world.ts';
import { startOrg, subset, workspace } from '../support/index.ts';
import { exportFrom, zipOf } from './support.ts';

const accounts = [{ query: 'SELECT Name FROM Account', operation: 'Insert' }];
const flagsFor = (sources: string[]) => sources.flatMap((source) => ['--source-folder', source]);
const zipped = (folder) => zipOf(Object.fromEntries(folder.list().map((name) => [`data/${name}`, folder.read(name)])));

async function exported() {
  const org = await startOrg();
  org.insert('Account', { Name: 'Harbor' });
  const { folder } = await run('export', org, { useSeparatedCSVFiles: true, objectSets: [accounts, accounts] });
  return { org, folder, secondSet: folder.path('objectset_source/object-set-2') };
}

describe('what an earlier export has noted beside its files', () => {
  it('keeps its rows out of their own org, from a zip, the folder of a set, or among other folders', async () => {
    const [{ org, folder, secondSet }, other] = [await exported(), await exported()];
    for (const sources of [[await zipped(folder)], [secondSet], [other.folder.dir, folder.dir]]) {
      const { dir } = workspace({ objects: accounts });
      const direct = await subset('import', '-o', org.username, '-d', dir, flagsFor(sources));
      expect(direct.error?.name, sources.join()).to.equal('SourceOrgError');
      const dryRun = await subset('import', '-o', org.username, '-d', dir, flagsFor(sources), '--dry-run');
      expect(dryRun.warnings.join()).to.include('[needsAllowOrg]');
      const slice = (await exportFrom(org, sources, { objects: accounts })).folder;
      expect((await subset('import', '-o', org.username, '-d', slice.dir)).error?.name).to.equal('SourceOrgError');
    }
    expect(org.count('Account')).to.equal(1);
  });

  it('refuses files that may be a mix of two exports', async () => {
    const { org, folder, secondSet } = await exported();
    folder.write('export-unfinished.txt', 'stopped');
    for (const source of [folder.dir, secondSet, await zipped(folder)]) {
      const { error } = await run('estimate', org, { objects: accounts }, '--source-folder', source);
      expect(error?.message).to.include(source).and.include('a mix of two exports');
    }
  });
});
