import { expect } from 'chai';
import { entry, importInto, lines, refused, succeeded } from '../import/imports.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

const schema = {
  Region__c: { fields: { Code__c: { type: 'string', externalId: true } } },
  Rate__c: {
    fields: {
      Percent__c: 'double',
      Note__c: { type: 'textarea', length: 5000 },
      Region__c: { type: 'reference', to: 'Region__c' },
    },
  },
  Band__c: { fields: { Rate__c: { type: 'reference', to: 'Rate__c', cascade: true, required: true } } },
};
const regions = (more = {}) =>
  entry('SELECT Name, Code__c FROM Region__c', 'Upsert', { externalId: 'Code__c', ...more });
const rates = (more = {}) => entry('SELECT Name, Percent__c, Note__c, Region__c FROM Rate__c', 'Upsert', more);
const dryRun = async (org, folder) => succeeded(await importInto(org, folder, '--dry-run'));
const change = (object, key, action, ...fields) => ({
  object,
  key,
  action,
  fields: fields.map(([field, from, to]) => ({ field, from, to })),
});

async function promotion() {
  const org = await startOrg({ schema, kind: 'production' });
  const north = org.insert('Region__c', { Name: 'North', Code__c: 'N' });
  const [standard, , old] = org.insert('Rate__c', [
    { Name: 'Standard', Percent__c: 19, Note__c: 'Check', Region__c: north },
    { Name: 'Same', Percent__c: 7 },
    { Name: 'Old', Percent__c: 5 },
  ]);
  org.insert('Band__c', { Name: 'Low', Rate__c: old });
  const folder = workspace(
    { objects: [regions(), rates({ deleteMissing: true })] },
    {
      'Region__c.csv': lines('Name,Code__c', 'North,N', 'South,S'),
      'Rate__c.csv': lines(
        'Name,Percent__c,Note__c,Region__r.Code__c',
        'Standard,20.5,,S',
        'Same,7.0,,',
        "New,,'=1+1,N",
      ),
    },
  );
  return { org, folder, standard };
}

describe('the changes of a dry run', () => {
  it('show each field, parents by their keys, and deletes, also against production', async () => {
    const { org, folder, standard } = await promotion();
    const { result, warnings } = await dryRun(org, folder);
    expect(result.changes).to.deep.equal([
      change('Region__c', 'S', 'insert', ['Name', null, 'South'], ['Code__c', null, 'S']),
      change(
        'Rate__c',
        'Standard',
        'update',
        ['Percent__c', '19', '20.5'],
        ['Note__c', 'Check', null],
        ['Region__c', 'N', 'S'],
      ),
      change('Rate__c', 'New', 'insert', ['Name', null, 'New'], ['Note__c', null, '=1+1'], ['Region__c', null, 'N']),
      change('Rate__c', 'Old', 'delete'),
      change('Band__c', 'Low', 'delete'),
    ]);
    const report = folder.csv('reports/changes.csv').map((line) => Object.values(line).join());
    expect(report).to.have.length(10);
    expect(report).to.include.members([
      `Rate__c,Standard,update,Region__c,N,S,${standard}`,
      "Rate__c,New,insert,Note__c,,'=1+1,",
    ]);
    expect(warnings.join()).to.include('--allow-org');
    expect([org.writes, folder.exists('.subset')]).to.deep.equal([0, false]);
    refused(await importInto(org, folder, '--no-prompt'), 'ProductionOrgError');
  });

  it('are none after the import, which itself lists none', async () => {
    const { org, folder } = await promotion();
    await dryRun(org, folder);
    const { result } = succeeded(await importInto(org, folder, '--no-prompt', '--allow-org', org.id));
    expect(result).not.to.have.property('changes');
    expect((await dryRun(org, folder)).result).to.deep.include({ changes: [], totalChanges: 0 });
    expect(folder.csv('reports/changes.csv')).to.deep.equal([]);
  });

  it('are in the result although reports/ cannot be written', async () => {
    const { org, folder } = await promotion();
    folder.write('reports', 'a file in the place of the folder');
    const { result, warnings } = await dryRun(org, folder);
    expect(result.changes).to.have.length(5);
    expect(result).not.to.have.property('changesFile');
    expect(warnings.join()).to.include('changes.csv was not written');
  });

  it('are a table for people', async () => {
    const { org, folder } = await promotion();
    const { stdout } = await spawnSubset('import', ['-o', org.username, '-d', folder.dir, '--dry-run']).done;
    expect(stdout).to.match(/update\W+Rate__c\W+Standard\W+Percent__c\W+19\W+20\.5/);
    expect(stdout).to.match(/delete\W+Rate__c\W+Old/);
    expect(stdout).to.include('5 records would change');
  });

  it('name owners, polymorphic parents and people, and tell parents of one name apart', async () => {
    const users = [{ Username: 'jo@acme.example.uat', LastName: 'Jo' }];
    const org = await startOrg({ users });
    const [first, second] = org.insert('Account', [{ Name: 'Twin' }, { Name: 'Twin' }]);
    const WhatId = org.insert('Opportunity', { Name: 'Deal', StageName: 'Prospecting', CloseDate: '2030-01-01' });
    org.insert('Contact', { FirstName: 'Al', LastName: 'Ames', Email: 'al@example.com', AccountId: first });
    org.insert('Task', { Subject: 'Call', WhatId });
    const set = [{ field: 'OwnerId', value: 'jo@acme.example' }];
    const objects = [
      entry('SELECT LastName, Email, AccountId FROM Contact', 'Upsert', { externalId: 'Email', set }),
      entry('SELECT Subject, WhatId FROM Task', 'Upsert'),
    ];
    const folder = workspace(
      { objects },
      {
        'Contact.csv': lines('LastName,Email,AccountId', `Ames,al@example.com,${second}`, 'Boyd,,'),
        'Task.csv': lines('Subject,WhatId', `Call,${second}`),
      },
    );
    const owner = users[0].Username;
    expect((await dryRun(org, folder)).result.changes).to.deep.equal([
      change(
        'Contact',
        'al@example.com',
        'update',
        ['AccountId', `Twin (${first})`, 'Twin'],
        ['OwnerId', org.username, owner],
      ),
      change('Contact', 'Boyd', 'insert', ['LastName', null, 'Boyd'], ['OwnerId', null, owner]),
      change('Task', 'Call', 'update', ['WhatId', 'Deal', 'Twin']),
    ]);
  });

  it("show a child's key with its parent's, and the lookups that a delete empties", async () => {
    const [source, org] = [await startOrg({ schema }), await startOrg({ schema })];
    const fill = (into, code, band) => {
      const Region__c = into.insert('Region__c', { Name: 'Region', Code__c: code });
      into.insert('Band__c', { Name: band, Rate__c: into.insert('Rate__c', { Name: 'Standard', Region__c }) });
    };
    fill(source, 'S', 'High');
    fill(org, 'N', 'Low');
    const bands = entry('SELECT Name, Rate__c FROM Band__c', 'Upsert', {
      externalId: 'Name;Rate__c',
      deleteMissing: true,
    });
    const folder = workspace({
      objects: [regions({ deleteMissing: true }), entry('SELECT Name FROM Rate__c', 'Upsert'), bands],
    });
    succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
    expect((await dryRun(org, folder)).result.changes).to.deep.include.members([
      change('Band__c', 'High;Standard', 'insert', ['Name', null, 'High'], ['Rate__c', null, 'Standard']),
      change('Band__c', 'Low;Standard', 'delete'),
      change('Rate__c', 'Standard', 'update', ['Region__c', 'N', null]),
    ]);
  });

  it('include new files, without their contents', async () => {
    const [source, org] = [await startOrg(), await startOrg()];
    const FirstPublishLocationId = source.insert('Account', { Name: 'Harbor' });
    source.insert('ContentVersion', {
      Title: 'Terms',
      PathOnClient: 'a.txt',
      VersionData: 'aGk=',
      FirstPublishLocationId,
    });
    const afterAddons = [{ module: 'core:ExportFiles' }];
    const folder = workspace({ objects: [entry('SELECT Name FROM Account', 'Upsert', { afterAddons })] });
    succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
    const { changes } = (await dryRun(org, folder)).result;
    const version = changes.find(({ object }) => object === 'ContentVersion');
    expect(version).to.include({ key: 'Terms', action: 'insert' });
    expect(version.fields.map(({ field }) => field))
      .to.include('PathOnClient')
      .and.not.include('VersionData');
  });

  it('are all in the file, and the first thousand in the result, with long values cut', async () => {
    const org = await startOrg({ schema });
    const rows = Array.from({ length: 1001 }, (_, index) => `Rate ${index},`);
    const file = lines('Name,Note__c', `Long,${'x'.repeat(3000)}`, ...rows);
    const folder = workspace({ objects: [entry('SELECT Name, Note__c FROM Rate__c')] }, { 'Rate__c.csv': file });
    const { changes, totalChanges } = (await dryRun(org, folder)).result;
    expect([changes.length, totalChanges]).to.deep.equal([1000, 1002]);
    expect(changes[0].fields[1].to).to.equal(`${'x'.repeat(1000)}…`);
    const report = folder.csv('reports/changes.csv');
    expect([report.length, report[1].To.length]).to.deep.equal([1003, 3000]);
  });
});
