import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect } from 'chai';
import { run } from '../select/world.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';
import { exportFrom, folderOf, zipClaiming, zipOf } from './support.ts';

const [HARBOR, BIRCH, GONE] = ['001Dn00000AbCd1', '001Dn00000AbCd2', '001Dn00000AbCd3'];
const ACCOUNTS = `"ID","ISDELETED","NAME","PARENTID","INDUSTRY"
"${HARBOR}","0","Härbor","000000000000000AAA","Energy"
"${BIRCH}","0","Birch","","Retail"
"${GONE}","1","Gone","","Energy"
`;
const contacts = (id: string, name: string, account: string) =>
  `"Id","AccountId","FirstName","LastName"\n"003Dn00000AbCd${id}","${account}","Ann","${name}"\n`;
const planOf = (account = {}, more = {}) => ({
  objects: [
    { query: 'SELECT all FROM Account', operation: 'Insert', ...account },
    { query: 'SELECT LastName, AccountId FROM Contact', operation: 'Insert' },
  ],
  subset: { criteria: [{ object: 'Account', where: "Industry = 'energy'" }] },
  ...more,
});
const FILES = { 'Account.csv': ACCOUNTS, 'Contact.csv': contacts('1', 'Vexley', HARBOR) };
const column = (folder, file: string, name: string) => folder.csv(file).map((row) => row[name]);

describe('a Data Export as the source', () => {
  it('joins the files of several zips, and writes only the columns that they have', async () => {
    const org = await startOrg();
    const second = { 'backup/contact.csv': `LastName,AccountId,Id,FirstName\nQuill,${HARBOR},003Dn00000AbCd2,\n` };
    const { folder } = await exportFrom(org, [await zipOf(FILES), await zipOf(second)], planOf());
    const [harbor, ...others] = folder.csv('Account.csv');
    expect(others).to.deep.equal([]);
    expect(harbor).to.include({ Name: 'Härbor', ParentId: '' });
    expect(harbor.Id).to.have.length(18).and.include(HARBOR);
    expect(harbor).to.not.have.property('Phone');
    expect(column(folder, 'Contact.csv', 'LastName')).to.deep.equal(['Vexley', 'Quill']);
    expect(column(folder, 'Contact.csv', 'Account.Name')).to.deep.equal(['Härbor', 'Härbor']);
  });

  it('joins the folders that lie side by side in one zip', async () => {
    const id = '00PDn00000AbCd1';
    const zip = await zipOf({
      'backup/WE_1/Account.csv': ACCOUNTS,
      'backup/WE_1/Contact.csv': contacts('1', 'Vexley', HARBOR),
      'backup/WE_1/old/Contact.csv': contacts('4', 'Subfolder', HARBOR),
      'backup/WE_2/Contact.csv': contacts('2', 'Quill', HARBOR),
      'backup/later/WE_3/Contact.csv': contacts('3', 'Ash', HARBOR),
      'backup/later/WE_3/Attachment.csv': `Id,ParentId,Name\n${id},${HARBOR},a.txt\n`,
      [`backup/WE_4/Attachments/${id}`]: 'scan',
      'backup/.subset/transfer/Contact.csv': contacts('5', 'Hidden', HARBOR),
    });
    const plan = planOf({ afterAddons: [{ module: 'core:ExportFiles' }] });
    const { folder } = await exportFrom(await startOrg(), zip, plan);
    expect(column(folder, 'Contact.csv', 'LastName')).to.deep.equal(['Vexley', 'Quill', 'Ash']);
    expect(folder.read(folder.csv('Attachment.csv')[0].Body)).to.equal('scan');
  });

  it('reads ISO-8859-1 when the plan names it, and otherwise says to name it', async () => {
    const org = await startOrg();
    const zip = await zipOf({ ...FILES, 'Account.csv': Buffer.from(ACCOUNTS, 'latin1') });
    const { error } = await run('export', org, planOf(), '--source-folder', zip);
    expect(error.message).to.include('backup.zip/Account.csv, line 2');
    expect(error.actions.join()).to.include('csvFileEncoding');
    const plan = workspace(planOf({}, { csvFileEncoding: 'iso-8859-1' }));
    await subset('import', '-o', org.username, '-d', plan.dir, '--source-folder', zip);
    expect(org.rows('Account').map(({ Name }) => Name)).to.deep.equal(['Härbor']);
  });

  it('reads and writes Shift-JIS, and reads UTF-16 that has no byte order mark', async () => {
    const [before, after] = `Id,Name,Industry\n${HARBOR},港,Energy\n`.split('港');
    const files = {
      shift_jis: Buffer.from(`${before}\x8D\x60${after}`, 'latin1'),
      'utf-16be': Buffer.from(`${before}港${after}`, 'utf-16le').swap16(),
    };
    for (const [csvFileEncoding, bytes] of Object.entries(files)) {
      const org = await startOrg();
      const plan = workspace({
        objects: [{ query: 'SELECT Name FROM Account', operation: 'Insert' }],
        csvFileEncoding,
      });
      const backup = folderOf({ 'Account.csv': bytes });
      const { error } = await subset('import', '-o', org.username, '-d', plan.dir, '--source-folder', backup);
      expect(error?.message).to.equal(undefined);
      expect(org.rows('Account').map(({ Name }) => Name)).to.deep.equal(['港']);
    }
  });

  it('reads files that a spreadsheet has saved as import reads them', async () => {
    const saved = [
      'Id;IsDeleted;Name;Industry;AnnualRevenue;LastActivityDate',
      `${HARBOR};FALSCH; Harbor; Energy;1.500;01/02/2024`,
      `${BIRCH};FALSCH;Birch;Energy;2,5;25/02/2024`,
      `${GONE};WAHR;Gone;Energy;;`,
    ];
    const backup = folderOf({ ...FILES, 'Account.csv': saved.join('\r\n') });
    const { folder } = await exportFrom(await startOrg(), backup, planOf());
    expect(column(folder, 'Account.csv', 'Name')).to.deep.equal(['Harbor', 'Birch']);
    expect(column(folder, 'Account.csv', 'AnnualRevenue')).to.deep.equal(['1500', '2.5']);
    expect(column(folder, 'Account.csv', 'LastActivityDate')).to.deep.equal(['2024-02-01', '2024-02-25']);
  });

  it('gives archived tasks and events, as an org does', async () => {
    const org = await startOrg();
    for (const [object, prefix] of Object.entries({ Task: '00T', Event: '00U' })) {
      const csv = `Id,Subject,IsArchived,IsDeleted\n${prefix}Dn00000AbCd1,Old,1,0\n${prefix}Dn00000AbCd2,Gone,1,1\n`;
      const plan = { objects: [{ query: `SELECT Subject FROM ${object}`, operation: 'Insert' }] };
      const { folder } = await exportFrom(org, folderOf({ [`${object}.csv`]: csv }), plan);
      expect(column(folder, `${object}.csv`, 'Subject')).to.deep.equal(['Old']);
    }
  });

  it('explains a record with --why', async () => {
    const flags = ['--source-folder', folderOf(FILES), '--why', '003Dn00000AbCd1'];
    const { result } = await run('estimate', await startOrg(), planOf(), ...flags);
    expect(JSON.stringify(result.why)).to.include('Contact.AccountId').and.include(HARBOR);
  });

  it('knows a custom object by its file, whatever its prefix is in the org', async () => {
    const org = await startOrg({ schema: { Item__c: { fields: {}, activities: true } } });
    const backup = folderOf({
      'Item__c.csv': 'Id,Name\naZ9Dn00000AbCd1,Pump\naZ9Dn00000AbCd2,Valve\n',
      'Task.csv': 'Id,Subject,WhatId\n00TDn00000AbCd1,Fix,aZ9Dn00000AbCd2\n',
    });
    const objects = ['SELECT Name FROM Item__c', 'SELECT Subject, WhatId FROM Task'];
    const plan = workspace({
      objects: objects.map((query) => ({ query, operation: 'Insert' })),
      subset: { criteria: [{ object: 'Task' }] },
    });
    const { error } = await subset('import', '-o', org.username, '-d', plan.dir, '--source-folder', backup);
    expect(error?.message).to.equal(undefined);
    expect(org.count('Item__c')).to.equal(1);
    expect(org.row(org.rows('Task')[0].WhatId).Name).to.equal('Valve');
  });

  it('copies attachments, whose bytes may be in another zip', async () => {
    const org = await startOrg();
    const id = '00PDn00000AbCd1';
    const first = await zipOf({ ...FILES, 'Attachment.csv': `Id,ParentId,Name\n${id},${HARBOR},../a.txt\n` });
    const plan = planOf({ afterAddons: [{ module: 'core:ExportFiles' }] });
    expect((await run('export', org, plan, '--source-folder', first)).error.name).to.equal('SourceBytesMissingError');
    const { folder, warnings } = await exportFrom(org, [first, await zipOf({ [`Attachments/${id}`]: 'scan' })], plan);
    expect(folder.read(folder.csv('Attachment.csv')[0].Body)).to.equal('scan');
    expect(warnings.join()).to.include('no Note.csv');
  });

  it('refuses a named field, a file or a cell that it cannot give', async () => {
    const org = await startOrg();
    const refusals = [
      [FILES, planOf({ query: 'SELECT Name, Phone FROM Account' }), 'Account.csv has no column Phone'],
      [{ 'Account.csv': ACCOUNTS }, planOf(), 'there is no Contact.csv'],
      [{ ...FILES, 'Contact.csv': 'LastName\nVexley\n' }, planOf(), 'Contact.csv has no Id column'],
      [
        { ...FILES, 'Contact.csv': contacts('', 'Vexley', HARBOR) },
        planOf(),
        'Contact.csv, line 2, column Id: "003Dn00000AbCd" is not a record id',
      ],
      [
        { ...FILES, 'Account.csv': ACCOUNTS.replace('"0"', '"perhaps"') },
        planOf(),
        'line 2, column IsDeleted: "perhaps" is neither true nor false',
      ],
      [{ 'notes.txt': '' }, planOf(), 'has no CSV file'],
    ];
    for (const [files, plan, text] of refusals) {
      const { error, folder } = await run('export', org, plan, '--source-folder', folderOf(files));
      expect(error.message).to.include(text);
      expect(folder.exists('Account.csv')).to.equal(false);
    }
  });

  it('refuses a zip by what its directory claims, before it unpacks anything', async () => {
    const org = await startOrg();
    const GB = 2 ** 30;
    const refusals = [
      [zipClaiming([10], { entryCount: 200_001 }), 'it has more than 200,000 entries'],
      // The zip is large enough for the ratio to pass.
      [zipClaiming(Array(17).fill(3 * GB), { padding: GB / 3 }), 'it unpacks to more than 50 GB'],
      [zipClaiming([GB / 20, GB / 20, GB / 20]), 'it unpacks to more than 200 times its size'],
    ];
    for (const [zip, text] of refusals) {
      const { error } = await run('estimate', org, planOf(), '--source-folder', zip);
      expect(error.name).to.equal('ZipTooLargeError');
      expect(error.message).to.include(text);
    }
  });

  it('leaves no unpacked row behind when it is killed', async () => {
    const org = await startOrg();
    const zip = await zipOf({
      ...FILES,
      'Account.csv': `Id,Name,Industry,OwnerId\n${HARBOR},Harbor,Energy,005Dn00000AbCd1\n`,
    });
    const [plan, temporary] = [workspace(planOf({ query: 'SELECT Name, OwnerId FROM Account' })), workspace()];
    const args = ['-o', org.username, '-d', plan.dir, '--source-folder', zip];
    const { child, done } = spawnSubset('export', args, { env: { TMPDIR: temporary.dir } });
    // Export asks about the owners once it has read the files' headers.
    org.onRequest((request) => JSON.stringify(request).includes('/User/describe') && child.kill('SIGKILL') && done);
    expect((await done).signal).to.equal('SIGKILL');
    expect(readdirSync(temporary.dir)).to.deep.equal([]);
  });

  it('refuses a zip that is damaged, is past a limit, or has a path that leads out of it', async () => {
    const org = await startOrg();
    const DIRECTORY_ENTRY = Buffer.from('PK\x01\x02');
    const edited = async (offset: number, value: number) => {
      const path = await zipOf(FILES);
      const bytes = readFileSync(path);
      bytes.writeUInt32LE(value, bytes.indexOf(DIRECTORY_ENTRY) + offset);
      writeFileSync(path, bytes);
      return path;
    };
    const [CHECKSUM, INFLATED_SIZE] = [16, 24];
    const refusals = [
      [await edited(INFLATED_SIZE, 2 ** 31), 'more than 200 times its size'],
      [await edited(INFLATED_SIZE, 10), 'too many bytes'],
      [await edited(CHECKSUM, 1), 'Account.csv is damaged'],
      [await zipOf({ ...FILES, '../Lead.csv': 'Id\n' }), 'invalid relative path'],
      [`${folderOf(FILES)}/Account.csv`, 'cannot be read as a zip'],
    ];
    for (const [zip, text] of refusals)
      expect((await run('estimate', org, planOf(), '--source-folder', zip)).error.message).to.include(text);
  });
});
