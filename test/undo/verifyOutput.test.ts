import { expect } from 'chai';
import { entry, importInto, lines, succeeded } from '../import/imports.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

describe('what verify says', () => {
  it('counts the rows of reference data that differ, and passes', async () => {
    const target = await startOrg();
    const products = entry('SELECT Name, Description, Family FROM Product2', 'Upsert', { skipExistingRecords: true });
    const files = { 'Product2.csv': lines('Name,Description,Family', 'Pump,New,Hardware', 'Valve,New,Hardware') };
    const folder = workspace({ matching: 'full', objects: [products] }, files);
    const args = ['-o', target.username, '-d', folder.dir];
    succeeded(await importInto(target, folder));
    const same = succeeded(await subset('verify', args));
    expect([same.result.referenceRows, same.warnings]).to.deep.equal([0, []]);

    const { Id } = target.rows('Product2').find(({ Name }) => Name === 'Pump');
    target.update('Product2', { Id, Description: 'Old', Family: 'Software' });
    const { result, warnings } = succeeded(await subset('verify', args));
    expect(result).to.deep.include({ total: 0, referenceRows: 1, differences: [] });
    expect(warnings.join()).to.match(/\[referenceDataDiffers\].*Product2.*1 row.*Pump.*Description.*"New".*"Old"/);
    const { stdout } = await spawnSubset('verify', args).done;
    expect(stdout).to.include('1 row of reference data differs').and.include('Otherwise, the org matches');
  });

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
