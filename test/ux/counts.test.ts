import { expect } from 'chai';
import { layOut } from '../../src/ux/table.ts';
import { spawnSubset, startOrg, workspace } from '../support/index.ts';

const plan = { objects: [{ query: 'SELECT Name FROM Account', operation: 'Insert' }] };

describe('what import prints', () => {
  const importFrom = async (files) => {
    const org = await startOrg();
    return spawnSubset('import', ['--target-org', org.username, '--dir', workspace(plan, files).dir]).done;
  };

  it('counts one row, and two rows', async () => {
    const long = 'x'.repeat(300);
    const [one, two] = await Promise.all([
      importFrom({ 'Account.csv': `Name\n${long}\n` }),
      importFrom({ 'Account.csv': `Name\n${long}\n${long}y\n` }),
    ]);

    expect(one.stderr).to.include("1 row is longer than the target's 255 characters, and the org will reject it");
    expect(two.stderr).to.include("2 rows are longer than the target's 255 characters, and the org will reject them");
  });

  it('does not call a folder with no files done', async () => {
    const { stdout, stderr } = await importFrom({});

    expect(stdout).to.include('Nothing was changed').and.not.to.include('Done');
    expect(stderr).to.include('sf subset export');
  });
});

describe('a table in a terminal', () => {
  const row = { object: 'OpportunityContactRole', read: 1200, inserted: 1200, updated: 0, skipped: 0 };
  const shapeAt = (width: number) => {
    const { columns, padding } = layOut({ data: [row] }, width);
    return [columns.map(({ name }) => name).join(), padding];
  };

  it('sheds its columns of zeros, and then its padding, before it breaks a name', () => {
    expect(shapeAt(65)).to.deep.equal(['Object,Read,Inserted,Updated,Skipped', 1]);
    expect(shapeAt(64)).to.deep.equal(['Object,Read,Inserted', 1]);
    expect(shapeAt(44)).to.deep.equal(['Object,Read,Inserted', 0]);
  });
});
