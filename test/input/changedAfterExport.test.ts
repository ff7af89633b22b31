import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { afterwards, startOrg, workspace } from '../support/index.ts';
import { attempt, filesHolding, insert, run } from '../export/exports.ts';
import { importInto, refused, succeeded, valuesOf } from '../import/imports.ts';

const asFreshClone = (folder) => rmSync(folder.path('.subset'), { recursive: true });

function useSecret(secret) {
  afterwards(() => delete process.env.SF_SUBSET_MASK_SECRET);
  process.env.SF_SUBSET_MASK_SECRET = secret;
}

describe('sourceRecordsFilter on an exported file', () => {
  async function exported(objects) {
    const source = await startOrg();
    source.insert(
      'Account',
      ['A', 'B'].map((Name) => ({ Name, Fax: Name })),
    );
    source.insert(
      'Contact',
      ['A', 'B'].map((LastName) => ({ LastName, Fax: LastName })),
    );
    const folder = workspace({ objects });
    await run('export', source, folder);
    return { folder, target: await startOrg() };
  }
  const onlyA = { sourceRecordsFilter: "Fax = 'A'" };
  const ACCOUNTS = 'SELECT Name, Fax FROM Account';
  const CONTACTS = 'SELECT LastName, Fax FROM Contact';

  it('applies to a file that was replaced', async () => {
    const { folder, target } = await exported([insert(ACCOUNTS, onlyA)]);
    folder.write('Account.csv', 'Name,Fax\nC,A\nD,B\n');
    await run('import', target, folder);
    expect(valuesOf(target, 'Account')).to.deep.equal(['C']);
  });

  it('applies if only another object was exported with the same filter', async () => {
    const { folder, target } = await exported([insert(ACCOUNTS, onlyA), insert(CONTACTS)]);
    folder.write('export.json', { objects: [insert(ACCOUNTS, onlyA), insert(CONTACTS, onlyA)] });
    await run('import', target, folder);
    expect(valuesOf(target, 'Contact', 'LastName')).to.deep.equal(['A']);
  });

  it('applies to a masked file in a fresh clone, if it came after the export', async () => {
    const masked = { updateWithMockData: true, mockFields: [{ name: 'Name', pattern: 'company_name' }] };
    const { folder, target } = await exported([insert(ACCOUNTS, masked)]);
    asFreshClone(folder);
    folder.write('export.json', { objects: [insert(ACCOUNTS, { ...masked, ...onlyA })] });
    await run('import', target, folder);
    expect(valuesOf(target, 'Account', 'Fax')).to.deep.equal(['A']);
  });

  it('needs no column while the file holds the exported records, and is refused once it holds others', async () => {
    const { folder, target } = await exported([insert('SELECT Name FROM Account', onlyA)]);
    folder.write('Account.csv', folder.read('Account.csv').replace(',A\n', ',Corrected\r\n'));
    await run('import', target, folder);
    expect(valuesOf(target, 'Account')).to.deep.equal(['Corrected']);
    folder.write('Account.csv', `${folder.read('Account.csv')},Added\n`);
    expect(refused(await importInto(target, folder), 'InvalidFilterError')).to.include('no column Fax');
  });
});

describe('a mask', () => {
  const masking = (...mockFields) => ({
    objects: [insert('SELECT LastName, Title, Birthdate FROM Contact', { updateWithMockData: true, mockFields })],
  });
  async function orgWithContacts(Title = 'Chief') {
    const org = await startOrg();
    org.insert(
      'Contact',
      ['Smith', 'Jones', 'Brown'].map((LastName, day) => ({ LastName, Title, Birthdate: `1980-01-0${day + 1}` })),
    );
    return org;
  }
  const lastName = { name: 'LastName', pattern: 'last_name' };

  it('whose pattern changed after the export is applied on import, and the others are not applied twice', async () => {
    const folder = workspace(masking(lastName, { name: 'Title', pattern: 'word' }));
    await run('export', await orgWithContacts(), folder);
    asFreshClone(folder);
    folder.write('export.json', masking(lastName, { name: 'Title', pattern: "c_set_value('Staff')" }));
    const target = await startOrg();
    const { warnings } = await run('import', target, folder);
    expect(valuesOf(target, 'Contact', 'Title')).to.deep.equal(['Staff', 'Staff', 'Staff']);
    expect(valuesOf(target, 'Contact', 'LastName')).to.have.members(
      folder.csv('Contact.csv').map((row) => row.LastName),
    );
    expect(warnings.join()).to.include('contact.title');
  });

  it('that a file of the first release names is not applied again', async () => {
    const folder = workspace(masking(lastName), {
      'Contact.csv': 'LastName,Title,Birthdate,_masked\nMasked,,,contact.lastname\n',
    });
    const target = await startOrg();
    expect((await run('import', target, folder)).warnings).to.deep.equal([]);
    expect(valuesOf(target, 'Contact', 'LastName')).to.deep.equal(['Masked']);
  });

  it('gives dates within the range that it names', async () => {
    const folder = workspace(masking({ name: 'Birthdate', pattern: "date('2027-02-01','2027-04-01')" }));
    await run('export', await orgWithContacts(), folder);
    const dates = folder.csv('Contact.csv').map(({ Birthdate }) => Birthdate);
    expect(dates.filter((date) => date >= '2027-02-01' && date <= '2027-04-01')).to.have.length(3);
  });

  it('is refused for half a range, and warns of arguments that its pattern ignores', async () => {
    const org = await orgWithContacts();
    const half = workspace(masking({ name: 'Birthdate', pattern: "date('2027-02-01')" }));
    refused(await attempt('export', org, half), 'MaskUnknownPatternError');
    const { warnings } = await run('export', org, workspace(masking({ name: 'Title', pattern: 'year(2020, 2021)' })));
    expect(warnings.join()).to.include('year(2020, 2021)');
  });

  it('warns when its secret is not that of the files that it replaces', async () => {
    const [org, folder] = [await orgWithContacts(), workspace(masking(lastName))];
    useSecret('first');
    await run('export', org, folder);
    asFreshClone(folder);
    expect((await run('export', org, folder)).warnings.join()).not.to.include('secret');
    asFreshClone(folder);
    useSecret('second');
    expect((await run('export', org, folder)).warnings.join()).to.include('another secret');
  });

  it('warns when its secret is not that of the last copy from org to org', async () => {
    const [source, target, folder] = [await orgWithContacts(), await startOrg(), workspace(masking(lastName))];
    useSecret('first');
    expect(succeeded(await importInto(target, folder, '-s', source.username)).warnings.join()).not.to.include('secret');
    useSecret('second');
    const { warnings } = succeeded(await importInto(target, folder, '-s', source.username));
    expect(warnings.join()).to.include('another secret');
  });

  it('stops if its regex never ends', async () => {
    const folder = workspace(masking({ name: 'Title', pattern: 'word', includedRegex: '^(a+)+$' }));
    const outcome = await attempt('export', await orgWithContacts(`${'a'.repeat(60)}!`), folder);
    expect(refused(outcome, 'SlowPatternError')).to.include('^(a+)+$');
  });
});

describe('an export that leaves users out', () => {
  it("removes an earlier export's User.csv in a fresh clone, and names a file that it may not remove", async () => {
    const org = await startOrg({ users: [{ LastName: 'Realname', Username: 'real@example.com' }] });
    const [{ Id }] = org.query("SELECT Id FROM User WHERE LastName = 'Realname'");
    org.insert('Account', { Name: 'Acme', OwnerId: Id });
    const masked = { updateWithMockData: true, mockFields: [{ name: 'Name', pattern: 'company_name' }] };
    const objects = [insert('SELECT Name, OwnerId FROM Account', masked)];
    const folder = workspace({ objects }, { 'Contact.csv': 'LastName\nMine\n' });
    await run('export', org, folder);
    expect(filesHolding(folder, 'Realname')).to.include('User.csv');
    asFreshClone(folder);
    folder.write('export.json', { objects, excludedObjects: ['User', 'Contact'] });
    const { warnings } = await run('export', org, folder);
    expect(filesHolding(folder, 'Realname')).to.deep.equal([]);
    expect(folder.read('Contact.csv')).to.equal('LastName\nMine\n');
    expect(warnings.join()).to.include('Contact.csv');
  });
});
