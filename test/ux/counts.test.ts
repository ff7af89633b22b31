import { expect } from 'chai';
import { layOut, leadingColumns } from '../../src/cli/table.ts';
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

  it('names on one line the org that it deletes from, and the objects that had nothing to delete', async () => {
    const org = await startOrg();
    org.insert('Lead', { LastName: 'Okafor', Company: 'Harbor Supply' });
    const wipes = ['Lead', 'Case', 'Asset'].map((name) => ({
      query: `SELECT Id FROM ${name}`,
      operation: 'DeleteHierarchy',
    }));
    const { dir } = workspace({ objects: wipes });
    const { stdout } = await spawnSubset('import', ['--target-org', org.username, '--dir', dir, '--no-prompt']).done;

    expect(stdout).to.include(`To be deleted from ${org.username}\n`);
    expect(stdout).to.match(/^ Lead +DeleteHierarchy /m);
    expect(stdout)
      .to.include('No rows to delete: Case, Asset.')
      .and.not.to.match(/^ Case/m);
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

describe('the columns of a wide result', () => {
  const data = [{ Id: '001000000000001AAA', Name: 'Harbor Supply', Site: 'HQ' }];
  const columns = Object.keys(data[0]).map((key) => ({ key, name: key }));
  const keysAt = (width?: number) => leadingColumns(columns, data, width).map(({ key }) => key);

  it('are the first that fit the terminal, and all of them in a pipe', () => {
    expect(keysAt()).to.deep.equal(['Id', 'Name', 'Site']);
    expect(keysAt(45)).to.deep.equal(['Id', 'Name', 'Site']);
    expect(keysAt(44)).to.deep.equal(['Id', 'Name']);
    expect(keysAt(37)).to.deep.equal(['Id']);
    expect(keysAt(10)).to.deep.equal(['Id']);
  });
});

describe('what verify prints', () => {
  it('shows a rare difference among many of another kind, and says that a link leads to a missing record', async () => {
    const org = await startOrg();
    org.insert('Contact', { LastName: 'Okafor' });
    const objects = [
      { query: 'SELECT Name FROM Account', operation: 'Upsert', externalId: 'Name' },
      { query: 'SELECT LastName, AccountId FROM Contact', operation: 'Upsert', externalId: 'LastName' },
    ];
    const { dir } = workspace(
      { objects },
      {
        'Account.csv': `Name\n${Array.from({ length: 60 }, (_, index) => `Shop ${index}\n`).join('')}`,
        'Contact.csv': 'LastName,Account.Name\nOkafor,Shop 1\n',
      },
    );
    const { status, stdout } = await spawnSubset('verify', ['--target-org', org.username, '--dir', dir]).done;

    expect(status).to.equal(1);
    expect(stdout.match(/ {2}missing {2}/g)).to.have.length(49);
    expect(stdout).to.match(/ Contact +Okafor +link +AccountId +\(a missing record\) /);
    expect(stdout).to.include('Found 61 differences.\nOnly 50 are shown');
  });
});
