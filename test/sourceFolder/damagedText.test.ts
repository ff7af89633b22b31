import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';
import { folderOf } from './support.ts';

const ACCOUNTS = `Id,Name,Phone
001Dn00000AbCd1,Harbor,4.15556E+11
001Dn00000AbCd2,CafÃ©,555
001Dn00000AbCd3,'RenÃ©,556
`;

async function importSlice(entry: object, more = {}) {
  const org = await startOrg();
  const backup = folderOf({ 'Account.csv': ACCOUNTS });
  const { dir } = workspace({ objects: [{ operation: 'Insert', ...entry }], ...more });
  const outcome = await subset('import', '-o', org.username, '-d', dir, '--source-folder', backup);
  return { ...outcome, backup, names: org.rows('Account').map(({ Name }) => Name) };
}

describe('text in a source folder that a spreadsheet has damaged', () => {
  it('is refused as import refuses it, by its place in the source', async () => {
    const refusals = {
      "Name = 'Harbor'": 'line 2, column Phone: "4.15556E+11" is not the real value',
      "Phone = '555'": 'line 3, column Name: "CafÃ©" has garbled characters',
    };
    for (const [where, text] of Object.entries(refusals)) {
      const { error, backup, names } = await importSlice({ query: `SELECT Name, Phone FROM Account WHERE ${where}` });
      expect(error?.message).to.include(backup).and.include(text);
      expect(error.actions.join()).to.include('"csvEscapeFormulas": false');
      expect(names).to.deep.equal([]);
    }
  });

  it('does not matter outside the slice, behind an apostrophe, or under a mask', async () => {
    const escaped = await importSlice({ query: "SELECT Name FROM Account WHERE Phone != '555'" });
    expect(escaped.names).to.have.members(['Harbor', 'RenÃ©']);
    const masks = { updateWithMockData: true, mockFields: [{ name: 'Phone', pattern: 'phone' }] };
    const masked = await importSlice({ query: "SELECT Name, Phone FROM Account WHERE Name = 'Harbor'", ...masks });
    expect(masked.names).to.deep.equal(['Harbor']);
  });

  it("is refused in a file's details too", async () => {
    const org = await startOrg();
    const notes = 'Id,ParentId,Title\n002Dn00000AbCd1,001Dn00000AbCd1,MenÃ¼\n';
    const backup = folderOf({ 'Account.csv': 'Id,Name\n001Dn00000AbCd1,Harbor\n', 'Note.csv': notes });
    const entry = {
      query: 'SELECT Name FROM Account',
      operation: 'Insert',
      afterAddons: [{ module: 'core:ExportFiles' }],
    };
    const folder = workspace({ objects: [entry] });
    const { error } = await subset('export', '-o', org.username, '-d', folder.dir, '--source-folder', backup);
    expect(error?.message).to.include('Note.csv, line 2, column Title');
    expect(folder.exists('Account.csv')).to.equal(false);
  });

  it('loads with a warning when the escape is off', async () => {
    const { names, warnings } = await importSlice({ query: 'SELECT Name FROM Account' }, { csvEscapeFormulas: false });
    expect(names).to.include('CafÃ©');
    expect(warnings.join()).to.include('[doubtfulText]');
  });
});
