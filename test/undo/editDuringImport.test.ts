import { expect } from 'chai';
import { entry, importInto, lines, succeeded, valuesOf } from '../import/imports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

describe("undo of an import during which a colleague edited the import's records", () => {
  /** The import inserts Harbor and Birch, and updates Pier and Quay. The edits come before its last write has ended. */
  async function importedWhileEdited(edits, auditFields = []) {
    const org = await startOrg({
      features: { auditFields: auditFields.length > 0 },
      users: [{ LastName: 'Colleague' }],
    });
    const colleague = org.rows('User').find(({ LastName }) => LastName === 'Colleague').Id;
    org.insert('Account', [
      { Name: 'Pier', Phone: 'old' },
      { Name: 'Quay', Phone: 'old' },
    ]);
    const edited = [];
    org.onRequest(({ isWrite, object }) => {
      if (!isWrite || object !== 'Contact') return;
      for (const { Id, Name } of org.rows('Account').filter((row) => row.Name in edits)) {
        org.seed('Account', { Id, ...edits[Name], LastModifiedById: colleague, LastModifiedDate: org.data.now() });
        edited.push(Name);
      }
    }, 'after');
    const columns = ['Name', 'Phone', ...auditFields].join();
    const cells = ['new', ...auditFields.map((name) => (name.endsWith('Id') ? colleague : '2020-01-01T00:00:00.000Z'))];
    const objectSets = [
      { objects: [entry(`SELECT ${columns} FROM Account`, 'Upsert')] },
      { objects: [entry('SELECT LastName FROM Contact')] },
    ];
    const folder = workspace(
      { objectSets },
      {
        'Account.csv': lines(columns, ...['Harbor', 'Birch', 'Pier', 'Quay'].map((name) => `${name},${cells.join()}`)),
        'Contact.csv': lines('LastName', 'Ames'),
      },
    );
    succeeded(await importInto(org, folder));
    expect(edited).to.have.members(Object.keys(edits));
    const undo = async (...flags) =>
      succeeded(await subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt', ...flags)).result;
    const phones = () => Object.fromEntries(org.rows('Account').map(({ Name, Phone }) => [Name, Phone]));
    return { org, undo, phones };
  }

  it('keeps an inserted record and an updated value that the colleague changed', async () => {
    const { undo, phones } = await importedWhileEdited({ Harbor: { Fax: 'theirs' }, Pier: { Phone: 'theirs' } });
    const { leftAlone } = await undo();
    expect(leftAlone.map(({ cause }) => cause)).to.deep.equal(['changed', 'changed']);
    expect(phones()).to.deep.equal({ Harbor: 'new', Pier: 'theirs', Quay: 'old' });
  });

  it("restores the import's value beside the colleague's edit of another field", async () => {
    const { org, undo, phones } = await importedWhileEdited({ Pier: { Fax: 'theirs' } });
    expect((await undo()).leftAlone).to.deep.equal([]);
    expect(phones()).to.deep.equal({ Pier: 'old', Quay: 'old' });
    expect(valuesOf(org, 'Account', 'Fax')).to.include('theirs');
  });

  it('keeps the inserted record although the importing user has saved it since', async () => {
    const { org, undo, phones } = await importedWhileEdited({ Harbor: { Fax: 'theirs' } });
    org.update('Account', { Id: org.rows('Account').find(({ Name }) => Name === 'Harbor').Id, Description: 'mine' });
    await undo();
    expect(phones()).to.deep.equal({ Harbor: 'new', Pier: 'old', Quay: 'old' });
  });

  for (const auditFields of [
    ['CreatedById', 'CreatedDate'],
    ['CreatedById', 'CreatedDate', 'LastModifiedById', 'LastModifiedDate'],
  ]) {
    it(`keeps only the edited record if the import names the colleague in ${auditFields.join(', ')}`, async () => {
      const { undo, phones } = await importedWhileEdited({ Harbor: { Fax: 'theirs' } }, auditFields);
      await undo();
      expect(phones()).to.deep.equal({ Harbor: 'new', Pier: 'old', Quay: 'old' });
    });
  }

  it('deletes the inserted record with --force', async () => {
    const { undo, phones } = await importedWhileEdited({ Harbor: { Fax: 'theirs' } });
    await undo('--force');
    expect(phones()).to.deep.equal({ Pier: 'old', Quay: 'old' });
  });
});
