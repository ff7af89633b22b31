import { expect } from 'chai';
import { entry, importInto, lines, succeeded } from '../import/imports.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

describe('what verify says', () => {
  it('names a missing row that has no key', async () => {
    const [source, target] = [await startOrg(), await startOrg()];
    const id = source.insert('Contact', { FirstName: 'Ann', LastName: 'Ames' });
    const folder = workspace({ objects: [entry('SELECT all FROM Contact', 'Upsert', { externalId: 'Id' })] });
    succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
    const args = ['-o', target.username, '-d', folder.dir];
    const [missing] = succeeded(await subset('verify', args), 1).result.differences;
    expect(missing).to.include({ kind: 'missing', row: id, name: 'Ann Ames' });
    expect((await spawnSubset('verify', args).done).stdout).to.include(`Ann Ames ${id}`);
  });
});
