import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { benchmarkPlan, benchmarkSchema, fillBenchmark } from '../org/benchmarkData.ts';
import { startOrg, workspace } from '../support/index.ts';
import { attempt, header, insert, run, snapshot } from './exports.ts';

describe('export: the files', () => {
  it('writes the rows that the result counts, and a header for an object with none', async () => {
    const org = await startOrg({ schema: benchmarkSchema });
    fillBenchmark(org, 30);
    const plan = benchmarkPlan({ subset: true });
    const folder = workspace({ ...plan, objects: [...plan.objects, insert('SELECT LastName, Company FROM Lead')] });
    const { result } = await run('export', org, folder);

    for (const { name, uniqueRows } of result.sets[0].objects) {
      const ids = folder.csv(`${name}.csv`).map(({ Id }) => Id);
      expect(ids, name).to.have.length(uniqueRows).and.deep.equal(ids.toSorted());
      expect(result.files).to.deep.include({ path: `${name}.csv`, rows: uniqueRows });
    }
    expect(header(folder, 'Lead.csv')).to.match(/^Id,LastName,Company/);
    for (const contact of folder.csv('Contact.csv')) {
      expect(contact['Account.External_Id__c']).to.equal(org.row(contact.AccountId).External_Id__c);
    }
    expect(result.apiCalls).to.be.within(1, 12);
    expect(folder.list().filter((name) => name.startsWith('.subset/export/'))).to.deep.equal([]);
  });

  it('gives the same bytes for the same data, and changes one line for one value', async () => {
    const org = await startOrg();
    const ids = org.insert(
      'Account',
      Array.from({ length: 40 }, (_, n) => ({ Name: `Harbor ${n}`, Phone: `${n}` })),
    );
    const folder = workspace({ objects: [insert('SELECT all FROM Account', { excludedFields: ['SystemModstamp'] })] });
    await run('export', org, folder);
    const first = snapshot(folder);
    await run('export', org, folder);
    expect(snapshot(folder)).to.deep.equal(first);

    org.seed('Account', { Id: ids[7], Phone: 'new' });
    await run('export', org, folder);
    const before = first['Account.csv'].split('\n');
    const after = snapshot(folder)['Account.csv'].split('\n');
    expect(after.filter((line, n) => line !== before[n])).to.have.length(1);
  });

  it("orders columns alike whatever the describe's order", async () => {
    const headers = [];
    for (const names of [
      ['B__c', 'A__c', 'C__c'],
      ['C__c', 'B__c', 'A__c'],
    ]) {
      const org = await startOrg({
        schema: { Shop__c: { fields: Object.fromEntries(names.map((n) => [n, 'string'])) } },
      });
      const folder = workspace({ objects: [insert('SELECT C__c, custom_true FROM Shop__c')] });
      await run('export', org, folder);
      headers.push(header(folder, 'Shop__c.csv'));
    }
    expect(headers).to.deep.equal(['Id,C__c,A__c,B__c,Name', 'Id,C__c,A__c,B__c,Name']);
  });

  it('escapes formulas and text that would read as null, unless the plan says not to', async () => {
    const org = await startOrg();
    const names = ['=1+1', '#N/A', 'null', '+1 555 0100', 'a,"b"'];
    org.insert(
      'Account',
      names.map((Name) => ({ Name })),
    );
    const objects = [insert('SELECT Name, Phone FROM Account')];
    const [escaped, plain] = [workspace({ objects }), workspace({ objects, csvEscapeFormulas: false })];
    await run('export', org, escaped);
    await run('export', org, plain);
    expect(escaped.csv('Account.csv').map(({ Name }) => Name)).to.have.members(["'=1+1", "'#N/A", ...names.slice(2)]);
    expect(plain.csv('Account.csv').map(({ Name }) => Name)).to.have.members(names);
    expect(plain.csv('Account.csv').map(({ Phone }) => Phone)).to.deep.equal(names.map(() => ''));
  });

  it('keeps empty values empty and all text as it is, from org to CSV to org', async () => {
    const fields = {
      Tier__c: { type: 'picklist', values: ['Gold'], restricted: true },
      Due__c: 'date',
      Text__c: { type: 'textarea', length: 500 },
    };
    const schema = { Shop__c: { fields } };
    const [org, target] = [await startOrg({ schema }), await startOrg({ schema })];
    const texts = ['null', '#N/A', "'=1", '=1+1', '@x', '1.23E+17', 'a\nb', 'a\rb', '"', 'a;b,c', '港 😀', null];
    org.insert(
      'Shop__c',
      texts.map((Text__c) => ({ Text__c })),
    );
    const folder = workspace({
      objects: [insert('SELECT Tier__c, Due__c, Text__c FROM Shop__c', { externalId: 'Text__c' })],
      excludeIdsFromCSVFiles: true,
    });
    await run('export', org, folder);
    await run('import', target, folder);
    expect(target.query('SELECT Tier__c, Due__c, Text__c FROM Shop__c')).to.have.deep.members(
      texts.map((Text__c) => ({ Tier__c: null, Due__c: null, Text__c })),
    );
  });

  it("follows the plan's delimiter, quoting, header case and encoding", async () => {
    const org = await startOrg();
    const id = org.insert('Account', { Name: 'Café €' });
    const folder = workspace({
      objects: [insert('SELECT Name, Phone FROM Account')],
      csvFileDelimiter: 'semicolon',
      csvAlwaysQuoted: true,
      csvWriteUpperCaseHeaders: true,
      csvFileEncoding: 'windows-1252',
    });
    await run('export', org, folder);
    const expected = `"ID";"NAME";"PHONE"\n"${id}";"Caf\xE9 \x80";\n`;
    expect(readFileSync(folder.path('Account.csv'), 'latin1')).to.equal(expected);

    org.insert('Account', { Name: '港' });
    expect((await attempt('export', org, folder)).error.name).to.equal('NotInEncodingError');
    expect(readFileSync(folder.path('Account.csv'), 'latin1')).to.equal(expected);
  });

  it('leaves out a binary field, whose query value is only an address', async () => {
    const org = await startOrg();
    org.insert('Attachment', { ParentId: org.insert('Account', { Name: 'A' }), Name: 'a.txt', Body: btoa('text') });
    const folder = workspace({ objects: [insert('SELECT Name, Body FROM Attachment')] });
    const { warnings } = await run('export', org, folder);
    expect(warnings.join()).to.contain('Body holds binary content');
    expect(folder.read('Attachment.csv')).to.contain('a.txt').and.not.contain('/services/');
  });
});

describe('export: parents outside the set', () => {
  it('writes only those referred to, by key, and never reads their whole table', async () => {
    const org = await startOrg({ users: [{ LastName: 'Unused', Username: 'unused@example.com' }] });
    const [harbor] = org.insert('Account', [{ Name: 'Harbor', Phone: '555' }, { Name: 'Other' }]);
    const lead = org.insert('Lead', { LastName: 'Berg', Company: 'B' });
    const queue = org.addQueue('Support', ['Case']);
    const parent = org.insert('Case', { Subject: 'Broken', OwnerId: queue, AccountId: harbor });
    org.insert('Task', [
      { Subject: 'a', WhatId: harbor },
      { Subject: 'c', WhoId: lead },
      { Subject: 'b', WhatId: parent },
    ]);
    const folder = workspace({
      objects: [
        insert('SELECT Subject, WhatId, WhoId, CreatedById FROM Task'),
        insert('SELECT OwnerId, AccountId FROM Case'),
      ],
    });
    await run('export', org, folder);

    expect(folder.csv('Account.csv')).to.deep.equal([{ Id: harbor, Name: 'Harbor' }]);
    expect(folder.csv('Lead.csv')).to.deep.equal([{ Id: lead, Name: 'Berg' }]);
    expect(folder.csv('Group.csv')).to.deep.equal([
      { Id: queue, DeveloperName: 'Support', Name: 'Support', Type: 'Queue' },
    ]);
    expect(folder.csv('User.csv').map(({ Username }) => Username)).to.deep.equal([org.username]);
    expect(folder.csv('Case.csv')[0]).to.include({ OwnerId: queue, 'Account.Name': 'Harbor' });
    expect(folder.exists('Contact.csv')).to.equal(false);
    const ofParents = org.requests
      .flatMap(({ soql }) => soql)
      .filter((soql) => /FROM (Account|Lead|Group|User)\b/.test(soql));
    for (const soql of ofParents) expect(soql).to.match(/WHERE \(?(Id IN|Username =)/);
  });

  it('does not follow a read-only lookup', async () => {
    const org = await startOrg();
    org.insert('Task', { Subject: 'Call', WhatId: org.insert('Account', { Name: 'Harbor' }) });
    const folder = workspace({ objects: [insert('SELECT Subject, AccountId FROM Task')] });
    await run('export', org, folder);
    expect(Object.keys(snapshot(folder))).to.deep.equal(['Task.csv', 'export.json']);
  });

  it("names a listed parent that the query left out by its key, without adding it to the parent's file", async () => {
    const org = await startOrg();
    const [kept, left] = org.insert('Account', [{ Name: 'Kept' }, { Name: 'Left' }]);
    org.insert('Contact', [
      { LastName: 'a', AccountId: kept },
      { LastName: 'b', AccountId: left },
    ]);
    const folder = workspace({
      objects: [
        insert("SELECT Name FROM Account WHERE Name = 'Kept'"),
        insert('SELECT LastName, AccountId FROM Contact'),
      ],
    });
    await run('export', org, folder);
    expect(folder.csv('Account.csv').map(({ Name }) => Name)).to.deep.equal(['Kept']);
    expect(folder.csv('Contact.csv').map((row) => row['Account.Name'])).to.have.members(['Kept', 'Left']);
  });
});

describe('export: several sets', () => {
  const twoAccounts = async () => {
    const org = await startOrg();
    const [a, b] = org.insert('Account', [
      { Name: 'A', Phone: '1' },
      { Name: 'B', Phone: '2' },
    ]);
    org.insert('Contact', { LastName: 'c', AccountId: a });
    return { org, a, b };
  };
  const account = (name: string, fields = 'Name') => insert(`SELECT ${fields} FROM Account WHERE Name = '${name}'`);

  it('writes the union of a shared file, with _sets only where the rows differ', async () => {
    const { org, a, b } = await twoAccounts();
    const differing = workspace({ objectSets: [[account('A')], [insert('SELECT Name, Phone FROM Account')]] });
    await run('export', org, differing);
    expect(differing.csv('Account.csv')).to.have.deep.members([
      { Id: a, Name: 'A', Phone: '1', _sets: '1;2' },
      { Id: b, Name: 'B', Phone: '2', _sets: '2' },
    ]);
    const alike = workspace({ objectSets: [[account('A')], [account('A', 'Phone')]] });
    await run('export', org, alike);
    expect(alike.csv('Account.csv')).to.deep.equal([{ Id: a, Name: 'A', Phone: '1' }]);
  });

  it("keeps one set's outside parent from being loaded by another", async () => {
    const { org } = await twoAccounts();
    const folder = workspace({ objectSets: [[account('B')], [insert('SELECT LastName, AccountId FROM Contact')]] });
    await run('export', org, folder);
    expect(folder.csv('Account.csv').map(({ Name, _sets }) => `${Name} ${_sets}`)).to.have.members(['A 2', 'B 1']);
    const target = await startOrg();
    await run('import', target, folder);
    expect(target.rows('Account').map(({ Name }) => Name)).to.deep.equal(['B']);
  });

  it('gives each later set its own folder with useSeparatedCSVFiles', async () => {
    const { org } = await twoAccounts();
    const folder = workspace({ objects: [account('A')], objectSets: [[account('B')]], useSeparatedCSVFiles: true });
    await run('export', org, folder);
    expect(folder.csv('Account.csv').map(({ Name }) => Name)).to.deep.equal(['A']);
    expect(folder.csv('objectset_source/object-set-2/Account.csv').map(({ Name }) => Name)).to.deep.equal(['B']);
  });

  it('writes an object that is listed twice once, with the rows and columns of both', async () => {
    const { org } = await twoAccounts();
    const folder = workspace({ objects: [account('A'), account('B', 'Phone')] });
    await run('export', org, folder);
    expect(folder.csv('Account.csv').map(({ Name, Phone }) => Name + Phone)).to.have.members(['A1', 'B2']);

    folder.write('export.json', { objects: [account('A'), { ...account('B'), operation: 'DeleteHierarchy' }] });
    expect((await attempt('export', org, folder)).error.name).to.equal('TwinsShareFileError');
  });
});

describe('export: without ids', () => {
  const plan = (externalId: string) => ({
    excludeIdsFromCSVFiles: true,
    objects: [
      insert('SELECT Name, Site FROM Account', { externalId }),
      insert('SELECT LastName, AccountId FROM Contact'),
      insert('SELECT Subject, WhatId FROM Task'),
    ],
  });

  it('links by key, and refuses a key that cannot tell the parents apart', async () => {
    const org = await startOrg();
    const [north] = org.insert('Account', [
      { Name: 'Harbor', Site: 'North' },
      { Name: 'Harbor', Site: 'South' },
    ]);
    org.insert('Contact', { LastName: 'Berg', AccountId: north });
    org.insert('Task', { Subject: 'Call', WhatId: north });

    const refused = workspace(plan('Name'));
    expect((await attempt('export', org, refused)).error.message)
      .to.contain('Contact.AccountId')
      .and.contain(north);
    expect(Object.keys(snapshot(refused))).to.deep.equal(['export.json']);

    const folder = workspace(plan('Name;Site'));
    await run('export', org, folder);
    expect(folder.csv('Account.csv')).to.deep.include({ Name: 'Harbor', Site: 'North', $$Name$Site: 'Harbor;North' });
    expect(folder.csv('Contact.csv')[0]).to.include({ 'Account.Name': 'Harbor', 'Account.Site': 'North' });
    expect(folder.csv('Task.csv')[0]).to.include({ 'What._type': 'Account', 'What.Site': 'North' });
    expect(Object.values(snapshot(folder)).join()).to.not.contain(north);

    const target = await startOrg();
    await run('import', target, folder);
    expect(
      [target.rows('Contact')[0].AccountId, target.rows('Task')[0].WhatId].map((id) => target.row(id).Site),
    ).to.deep.equal(['North', 'North']);
  });
});
