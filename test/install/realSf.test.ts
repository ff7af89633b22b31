import { expect } from 'chai';
import { spawnProgram, startOrg, workspace } from '../support/index.ts';

describe('the real sf against the local org', () => {
  let source;

  async function sf(org, cwd: string, ...args: string[]) {
    const { status, stdout, stderr } = await spawnProgram(
      process.env.SF_BIN,
      ['data', ...args, '--target-org', org.username, '--json'],
      { cwd },
    ).done;
    expect(status, stdout + stderr).to.equal(0);
    return JSON.parse(stdout).result;
  }

  before(async () => {
    if (!process.env.SF_BIN) throw new Error('Set SF_BIN to the path of the sf binary.');
    source = await startOrg();
    const accounts = source.insert(
      'Account',
      Array.from({ length: 2100 }, (_, index) => ({ Name: `Firm ${index}, "Ltd"`, AnnualRevenue: index * 10_000 })),
    );
    source.insert(
      'Contact',
      ['Berg', 'Endo'].map((LastName, index) => ({ LastName, AccountId: accounts[index] })),
    );
  });

  it('queries page after page, refreshing an expired token', async () => {
    source.session.expire();
    const { records } = await sf(
      source,
      workspace().dir,
      'query',
      '--query',
      'SELECT Id, Owner.Name FROM Account ORDER BY Id',
    );
    expect(records.map((record) => record.Id)).to.eql(source.rows('Account').map((row) => row.Id));
  });

  it('lists validation rules through the Tooling API', async () => {
    const org = await startOrg();
    org.addValidationRule({ object: 'Account', name: 'Needs_Phone' });
    const soql = 'SELECT EntityDefinition.QualifiedApiName, Metadata FROM ValidationRule WHERE Active = true';
    const { records } = await sf(org, workspace().dir, 'query', '--use-tooling-api', '--query', soql);
    expect(records[0]).to.nested.include({ 'EntityDefinition.QualifiedApiName': 'Account', 'Metadata.active': true });
  });

  it('exports a tree and imports it', async () => {
    const target = await startOrg();
    const { dir } = workspace();
    await sf(
      source,
      dir,
      'export',
      'tree',
      '--plan',
      '--query',
      'SELECT Name, (SELECT LastName FROM Contacts) FROM Account WHERE AnnualRevenue < 30000',
    );
    await sf(target, dir, 'import', 'tree', '--plan', 'Account-Contact-plan.json');
    const soql = 'SELECT LastName, Account.Name FROM Contact ORDER BY LastName';
    expect(target.query(soql)).to.eql(source.query(soql));
    expect(target.count('Account')).to.equal(3);
  });

  it('exports and imports through Bulk', async () => {
    const target = await startOrg();
    const { dir } = workspace();
    const soql = 'SELECT Name, AnnualRevenue FROM Account';
    source.limits.bulkPageRows = 1000;
    await sf(source, dir, 'export', 'bulk', '--query', soql, '--output-file', 'accounts.csv', '--wait', '2');
    await sf(target, dir, 'import', 'bulk', '--sobject', 'Account', '--file', 'accounts.csv', '--wait', '2');
    expect(target.query(`${soql} ORDER BY Name`)).to.eql(source.query(`${soql} ORDER BY Name`));
  });
});
