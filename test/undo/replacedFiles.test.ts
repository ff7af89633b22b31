import { expect } from 'chai';
import { run } from '../export/exports.ts';
import { startOrg, workspace } from '../support/index.ts';

const base64 = (text) => Buffer.from(text).toString('base64');
const plan = {
  objects: [{ query: 'SELECT Name FROM Account', operation: 'Upsert', afterAddons: [{ module: 'core:ExportFiles' }] }],
};

describe('undo of an import that replaced the bytes of files', () => {
  it('leaves alone a file that someone has edited since, and restores the others', async () => {
    const org = await startOrg();
    const ParentId = org.insert('Account', { Name: 'Harbor' });
    const [edited, untouched] = org.insert(
      'Attachment',
      ['a.txt', 'b.txt'].map((Name) => ({ ParentId, Name, Body: base64('old') })),
    );
    const folder = workspace(plan, {
      'Account.csv': 'Id,Name\n1,Harbor\n',
      'Attachment.csv': 'ParentId,Name,Body\n1,a.txt,new.txt\n1,b.txt,new.txt\n',
      'files/new.txt': 'imported',
    });
    await run('import', org, folder);
    org.update('Attachment', { Id: edited, Body: base64('theirs') });

    const { result } = await run('undo', org, folder, '--no-prompt');
    expect(result.leftAlone).to.deep.equal([{ object: 'Attachment', id: edited, cause: 'changed' }]);
    expect([edited, untouched].map((id) => Buffer.from(org.row(id).Body).toString())).to.deep.equal(['theirs', 'old']);
  });
});
