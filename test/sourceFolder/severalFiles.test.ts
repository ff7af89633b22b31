import { expect } from 'chai';
import { succeed } from '../init/support.ts';
import { run } from '../select/world.ts';
import { startOrg, workspace } from '../support/index.ts';
import { exportFrom, folderOf } from './support.ts';

const [HARBOR, BIRCH] = ['001Dn00000AbCd1', '001Dn00000AbCd2'];
const planOf = (query: string, more = {}) => ({ objects: [{ query, operation: 'Insert', ...more }] });
const flagsFor = (folders: string[]) => folders.flatMap((folder) => ['--source-folder', folder]);
const accounts = (...lines: string[]) => folderOf({ 'Account.csv': `${lines.join('\n')}\n` });
const withoutIds = (rows) => rows.map(({ Id, IsDeleted, ...row }) => row);

describe('files of one name with different columns', () => {
  for (const useSeparatedCSVFiles of [true, false]) {
    it(`keep their columns beside the keys that another set has exported ${useSeparatedCSVFiles ? 'apart' : 'among them'}`, async () => {
      const org = await startOrg();
      for (const [Name, Industry] of Object.entries({ Harbor: 'Energy', Birch: 'Energy', Cedar: 'Retail' }))
        org.insert('Contact', { LastName: Name, AccountId: org.insert('Account', { Name, Industry, Phone: '555' }) });
      const planWhere = (where: string) => ({
        useSeparatedCSVFiles,
        objectSets: [
          [{ query: `SELECT all FROM Account WHERE ${where}`, operation: 'Upsert', externalId: 'Name' }],
          [{ query: 'SELECT LastName, AccountId FROM Contact', operation: 'Insert' }],
        ],
      });
      const folder = workspace(planWhere("Industry != 'Retail'"));
      await succeed('export', org, folder);
      folder.write('export.json', planWhere("Industry != 'Retail' AND Name != 'Birch'"));
      const sources = [folder.dir, folder.path('objectset_source/object-set-2')];
      for (const folders of useSeparatedCSVFiles ? [sources, sources.toReversed()] : [[folder.dir]]) {
        const target = await startOrg();
        const { warnings } = await succeed('import', target, folder, ...flagsFor(folders));
        expect(target.rows('Account').map(({ Name, Phone, Industry }) => [Name, Phone, Industry])).to.deep.equal([
          ['Harbor', '555', 'Energy'],
        ]);
        expect(warnings.join()).to.match(/\[onlyKeysInFolder].*Account.csv.*Industry/);
      }
    });
  }

  it('each give a record the columns that they have, as they spell them', async () => {
    const folders = [
      accounts('Id,Name,Phone', `${HARBOR},Harbor,555`, `${BIRCH},Birch,`),
      accounts('Id;Name;AnnualRevenue;ParentId', `${HARBOR};Other;2,5;`, `${BIRCH};Other;7;${HARBOR}`),
    ];
    const plan = {
      ...planOf('SELECT Name, Phone, AnnualRevenue, ParentId FROM Account'),
      subset: { criteria: [{ object: 'Account', where: 'AnnualRevenue < 3' }], children: ['Account.ParentId'] },
    };
    const { folder } = await exportFrom(await startOrg(), folders, plan);
    expect(folder.csv('Account.csv').map((row) => [row.Name, row.Phone, row.AnnualRevenue])).to.deep.equal([
      ['Harbor', '555', '2.5'],
      ['Birch', '', '7'],
    ]);
  });

  it('are refused by name only where a record needs a column that none of its files has', async () => {
    const org = await startOrg();
    const folders = [
      accounts('Id,Name,Type,Phone', `${HARBOR},Harbor,Other,555`),
      accounts('Id,Name,Type', `${BIRCH},Birch,Other`),
    ];
    for (const query of ['SELECT all FROM Account', "SELECT Name FROM Account WHERE Phone = '555'"]) {
      const { error } = await run('export', org, planOf(query), ...flagsFor(folders));
      expect(error?.message).to.include(BIRCH).and.include(folders[1]).and.include('no column Phone');
    }
    const { folder } = await exportFrom(org, folders, planOf("SELECT all FROM Account WHERE Name = 'Harbor'"));
    expect(withoutIds(folder.csv('Account.csv'))).to.deep.equal([{ Name: 'Harbor', Phone: '555', Type: 'Other' }]);
  });

  it('leave out, and name, a read-only field that a keyword brings and some records lack', async () => {
    const folders = [
      accounts('Id,Name', `${HARBOR},Harbor`, `${BIRCH},Birch`),
      accounts('Id,Name,LastActivityDate', `${HARBOR},Harbor,2024-01-31`),
    ];
    const { folder, warnings } = await exportFrom(await startOrg(), folders, planOf('SELECT all FROM Account'));
    expect(withoutIds(folder.csv('Account.csv'))).to.deep.equal([{ Name: 'Harbor' }, { Name: 'Birch' }]);
    expect(warnings.join()).to.match(/\[columnsOfSomeRecords].*LastActivityDate/);
  });

  it('never put a clear value into a row that counts as masked', async () => {
    const org = await startOrg();
    const id = org.insert('Account', { Name: 'Harbor', Site: 'Oslo' });
    const masks = { updateWithMockData: true, mockFields: [{ name: 'Site', pattern: 'city' }] };
    const masked = (await run('export', org, planOf('SELECT Name FROM Account', masks))).folder.dir;
    const clear = accounts('Id,Name,Site', `${id},Harbor,Oslo`);
    const plan = planOf('SELECT Name, Site FROM Account', masks);
    expect((await run('export', org, plan, ...flagsFor([masked, clear]))).error.message).to.include(
      'no value for Site',
    );
    const { folder } = await exportFrom(org, [clear, masked], plan);
    expect(folder.csv('Account.csv')[0].Site).to.not.be.oneOf(['', 'Oslo']);
  });
});
