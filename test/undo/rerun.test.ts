import { expect } from 'chai';
import { entry, importInto, lines, succeeded, valuesOf } from '../import/imports.ts';
import { deal } from '../init/support.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const SOME_ROWS_FAILED = 68;
const undo = async (org, { dir }) => succeeded(await subset('undo', '-o', org.username, '-d', dir, '--no-prompt'));
const accounts = (...rows) => lines('Name,Phone', ...rows);

/** An import that has updated Old and inserted Harbor, and in which Pier has failed and its contact was skipped. */
async function partlyFailed() {
  const org = await startOrg();
  org.insert('Account', { Name: 'Old', Phone: 'old' });
  org.addValidationRule({ object: 'Account', name: 'Needs_Phone', when: (row) => !row.Phone });
  const objects = [
    entry('SELECT Name, Phone FROM Account', 'Upsert'),
    entry('SELECT LastName, AccountId FROM Contact', 'Upsert', { externalId: 'LastName' }),
  ];
  const folder = workspace(
    { objects },
    {
      'Account.csv': accounts('Old,new', 'Harbor,1', 'Pier,'),
      'Contact.csv': lines('LastName,Account.Name', 'Ada,Harbor', 'Bo,Pier'),
    },
  );
  succeeded(await importInto(org, folder), SOME_ROWS_FAILED);
  return { org, folder };
}

describe('undo after failed rows and a rerun', () => {
  it('takes back every run of the import', async () => {
    const { org, folder } = await partlyFailed();
    succeeded(await importInto(org, folder), SOME_ROWS_FAILED);
    folder.write('Account.csv', accounts('Old,newer', 'Harbor,2', 'Pier,3'));
    succeeded(await importInto(org, folder));
    expect((await undo(org, folder)).result.leftAlone).to.deep.equal([]);
    expect([valuesOf(org, 'Account', 'Phone'), org.count('Contact')]).to.deep.equal([['old'], 0]);
  });

  it('takes back a parent whose total the rerun has changed, and the files of a row that had failed', async () => {
    const [source, target, folder] = [await startOrg(), await startOrg({ kind: 'sandbox' }), workspace()];
    const Pricebook2Id = source.standardPricebookId;
    const Product2Id = source.insert('Product2', { Name: 'Pump', IsActive: true });
    const PricebookEntryId = source.insert('PricebookEntry', {
      Product2Id,
      Pricebook2Id,
      UnitPrice: 5,
      IsActive: true,
    });
    const AccountId = source.insert('Account', { Name: 'Harbor' });
    const OpportunityId = source.insert('Opportunity', { ...deal, AccountId, Pricebook2Id });
    const line = { OpportunityId, PricebookEntryId, UnitPrice: 5 };
    source.insert('OpportunityLineItem', [
      { ...line, Quantity: 1 },
      { ...line, Quantity: 2 },
    ]);
    const ParentId = source.insert('Contact', { LastName: 'Bo', AccountId });
    source.insert('Note', { Title: 'About Bo', ParentId });
    source.insert('ContentVersion', { PathOnClient: 'bo.txt', VersionData: 'Qm8=', FirstPublishLocationId: ParentId });
    target.addValidationRule({ object: 'OpportunityLineItem', name: 'One', when: (row) => Number(row.Quantity) > 1 });
    target.addValidationRule({ object: 'Contact', name: 'None', when: () => true });
    const files = { afterAddons: [{ module: 'core:ExportFiles' }] };
    const objects = [
      entry('SELECT Name FROM Account'),
      entry('SELECT LastName, AccountId FROM Contact', 'Insert', files),
      entry('SELECT Name, IsActive FROM Product2'),
      entry('SELECT Product2Id, Pricebook2Id, UnitPrice, IsActive FROM PricebookEntry'),
      entry('SELECT Name, StageName, CloseDate, AccountId, Pricebook2Id FROM Opportunity'),
      entry('SELECT OpportunityId, PricebookEntryId, Quantity, UnitPrice FROM OpportunityLineItem'),
    ];
    folder.write('export.json', JSON.stringify({ objects }));
    succeeded(await importInto(target, folder, '-s', source.username), SOME_ROWS_FAILED);
    target.data.clockOffset += 2000;
    succeeded(await importInto(target, folder, '-s', source.username, '--pause-automation'));

    const counts = () =>
      ['Account', 'OpportunityLineItem', 'ContentDocument', 'Note'].map((name) => target.count(name));
    expect(counts()).to.deep.equal([1, 2, 1, 1]);
    expect((await undo(target, folder)).result.leftAlone).to.deep.equal([]);
    expect(counts()).to.deep.equal([0, 0, 0, 0]);
  });

  it('keeps a record that someone has edited between the runs', async () => {
    const { org, folder } = await partlyFailed();
    org.data.clockOffset += 2000;
    org.update('Contact', { Id: org.rows('Contact')[0].Id, Title: 'Boss' });
    folder.write('Account.csv', accounts('Old,new', 'Harbor,1', 'Pier,3'));
    succeeded(await importInto(org, folder));
    await undo(org, folder);
    expect([valuesOf(org, 'Account'), valuesOf(org, 'Contact', 'LastName')]).to.deep.equal([
      ['Harbor', 'Old'],
      ['Ada'],
    ]);
  });

  it('takes back only the rerun if that loads more rows than had failed', async () => {
    const { org, folder } = await partlyFailed();
    folder.write('Account.csv', accounts('Old,new', 'Harbor,1', 'Pier,3', 'Quay,4'));
    succeeded(await importInto(org, folder));
    await undo(org, folder);
    expect(valuesOf(org, 'Account', 'Phone')).to.deep.equal(['1', 'new']);
  });

  it('does not count rows that are skipped in every run among those that a rerun makes up for', async () => {
    const org = await startOrg();
    org.addValidationRule({ object: 'Account', name: 'Needs_Phone', when: (row) => !row.Phone });
    const objects = [
      entry('SELECT Name, Phone FROM Account', 'Upsert'),
      entry('SELECT LastName, Title FROM Contact', 'Update', { externalId: 'LastName' }),
    ];
    const contactsNotInOrg = lines('LastName,Title', 'Ada,Chair', 'Bo,Clerk', 'Cy,Cook');
    const folder = workspace(
      { objects },
      { 'Account.csv': accounts('Harbor,1', 'Pier,'), 'Contact.csv': contactsNotInOrg },
    );
    succeeded(await importInto(org, folder), SOME_ROWS_FAILED);
    folder.write('Account.csv', accounts('Harbor,1', 'Pier,', 'Quay,4', 'Wharf,5'));
    succeeded(await importInto(org, folder), SOME_ROWS_FAILED);
    await undo(org, folder);
    expect(valuesOf(org, 'Account')).to.deep.equal(['Harbor']);
  });

  it('takes back only a later import, once every row has been loaded', async () => {
    const { org, folder } = await partlyFailed();
    for (const more of [[], ['Quay,4']]) {
      folder.write('Account.csv', accounts('Old,new', 'Harbor,1', 'Pier,3', ...more));
      succeeded(await importInto(org, folder));
    }
    await undo(org, folder);
    expect(valuesOf(org, 'Account')).to.deep.equal(['Harbor', 'Old', 'Pier']);
  });
});

describe('undo after imports straight from an org, in which one row keeps failing', () => {
  it('takes back only the last one, if that has brought changes of the source', async () => {
    const [source, target] = [await startOrg(), await startOrg({ kind: 'sandbox' })];
    const [harbor] = source.insert('Account', [{ Name: 'Harbor', Phone: '1' }, { Name: 'Pier' }]);
    target.addValidationRule({ object: 'Account', name: 'Needs_Phone', when: (row) => !row.Phone });
    const folder = workspace({ objects: [entry('SELECT Name, Phone FROM Account', 'Upsert')] });
    succeeded(await importInto(target, folder, '-s', source.username), SOME_ROWS_FAILED);
    source.update('Account', { Id: harbor, Phone: '2' });
    succeeded(await importInto(target, folder, '-s', source.username), SOME_ROWS_FAILED);
    expect(valuesOf(target, 'Account', 'Phone')).to.deep.equal(['2']);
    await undo(target, folder);
    expect(valuesOf(target, 'Account', 'Phone')).to.deep.equal(['1']);
  });
});

describe('undo after a copy in which a row failed', () => {
  async function partlyCopied() {
    const source = await startOrg();
    const target = await startOrg({ kind: 'sandbox' });
    const [harbor, birch] = source.insert('Account', [{ Name: 'Harbor' }, { Name: 'Birch' }]);
    const [, bo] = source.insert('Contact', [
      { LastName: 'Ada', AccountId: harbor },
      { LastName: 'Bo', AccountId: harbor },
    ]);
    source.insert('Task', { Subject: 'Call', WhoId: bo });
    const rule = target.addValidationRule({ object: 'Contact', name: 'No_Bo', when: (row) => row.LastName === 'Bo' });
    const folder = workspace();
    const copy = (id) => subset('copy', '-s', source.username, '-o', target.username, '-d', folder.dir, '-r', id);
    succeeded(await copy(harbor), SOME_ROWS_FAILED);
    rule.edit({ active: false });
    return { target, folder, copy, harbor, birch };
  }

  it('takes back both runs of the same copy', async () => {
    const { target, folder, copy, harbor } = await partlyCopied();
    succeeded(await copy(harbor));
    const counts = () => ['Account', 'Contact', 'Task'].map((object) => target.count(object));
    expect(counts()).to.deep.equal([1, 2, 1]);
    await undo(target, folder);
    expect(counts()).to.deep.equal([0, 0, 0]);
  });

  it('takes back only the copy of another record', async () => {
    const { target, folder, copy, birch } = await partlyCopied();
    succeeded(await copy(birch));
    await undo(target, folder);
    expect(valuesOf(target, 'Account')).to.deep.equal(['Harbor']);
  });
});

describe("undo's note that deleted records stay deleted", () => {
  const upsert = (more) => ({ objects: [entry('SELECT Name, Phone FROM Account', 'Upsert', more)] });
  const isNoted = async (org, folder) => (await undo(org, folder)).warnings.join().includes('[deletesStay]');

  async function imported(more, existing) {
    const org = await startOrg();
    org.insert('Account', existing);
    const folder = workspace(upsert(more), { 'Account.csv': accounts('Harbor,1') });
    succeeded(await importInto(org, folder, '--no-prompt'));
    return { org, folder };
  }

  for (const key of ['deleteOldData', 'deleteMissing']) {
    it(`is printed only if ${key} has deleted a record`, async () => {
      for (const existing of [[], [{ Name: 'Old' }]]) {
        const { org, folder } = await imported({ [key]: true }, existing);
        expect(await isNoted(org, folder)).to.equal(existing.length > 0);
      }
    });
  }

  it('is about the last import that changed the org', async () => {
    for (const phone of ['1', '2']) {
      const { org, folder } = await imported({ deleteMissing: true }, [{ Name: 'Old' }]);
      folder.write('Account.csv', accounts(`Harbor,${phone}`));
      succeeded(await importInto(org, folder, '--no-prompt'));
      expect(await isNoted(org, folder)).to.equal(phone === '1');
    }
  });
});
