import { expect } from 'chai';
import { attempt, run } from '../export/exports.ts';
import { startOrg, workspace } from '../support/index.ts';

const fields = {
  Kind__c: { type: 'picklist', values: ['Permit', 'Invoice'] },
  Signed__c: 'boolean',
  Pages__c: 'double',
  Signer__c: 'string',
};
const schema = { ContentVersion: { fields }, Attachment: { fields }, Note: { fields } };
const values = { Kind__c: 'Permit', Signed__c: true, Pages__c: 3, Signer__c: 'Ada Real' };
const OBJECTS = Object.keys(schema);

const planWith = (more = {}) => ({
  objects: [
    {
      query: 'SELECT Name, Phone FROM Account',
      operation: 'Upsert',
      externalId: 'Name',
      afterAddons: [{ module: 'core:ExportFiles' }],
      ...more,
    },
  ],
});
const MASKED = { updateWithMockData: true, mockFields: [{ name: 'Phone', pattern: 'phone' }] };

async function exported(plan = planWith()) {
  const source = await startOrg({ schema });
  const ParentId = source.insert('Account', { Name: 'Harbor' });
  const bytes = Buffer.from('text').toString('base64');
  const version = { PathOnClient: 'a.txt', VersionData: bytes, FirstPublishLocationId: ParentId };
  source.insert('ContentVersion', { ...version, ...values });
  source.insert('Attachment', { ParentId, Name: 'b.txt', Body: bytes, ...values });
  source.insert('Note', { ParentId, Title: 'Call', ...values });
  const folder = workspace(plan);
  const { warnings } = await run('export', source, folder);
  return { source, folder, warnings };
}

describe('the custom fields of files, attachments and notes', () => {
  it('are copied, verified, updated and restored', async () => {
    const { source, folder } = await exported();
    const target = await startOrg({ schema });
    await run('import', target, folder);
    for (const object of OBJECTS) expect(target.rows(object)[0], object).to.include(values);

    const changed = { Kind__c: null, Signed__c: false, Pages__c: 4 };
    for (const object of OBJECTS) source.update(object, { Id: source.rows(object)[0].Id, ...changed });
    await run('export', source, folder);
    expect((await attempt('verify', target, folder)).result.total).to.equal(9);
    await run('import', target, folder);
    for (const object of OBJECTS) expect(target.rows(object)[0], object).to.include(changed);
    await run('undo', target, folder, '--no-prompt');
    for (const object of OBJECTS) expect(target.rows(object)[0], object).to.include(values);
  });

  it('are named where the target lacks them', async () => {
    const { folder } = await exported();
    const target = await startOrg({ schema: { ContentVersion: { fields: { ...fields, Signer__c: null } } } });
    const { warnings } = await run('import', target, folder);
    expect(target.rows('ContentVersion')[0].Kind__c).to.equal('Permit');
    expect(warnings.filter((text) => text.includes('ContentVersion')).join())
      .to.include('Signer__c')
      .and.not.to.include('Kind__c');
  });

  it('carry no typed value past the masks of a plan, on export or on import', async () => {
    const masked = await exported(planWith(MASKED));
    for (const object of OBJECTS) {
      expect(masked.folder.read(`${object}.csv`))
        .to.include('Permit')
        .and.not.to.include('Ada Real');
    }
    expect(masked.warnings.join()).to.include('Signer__c');

    const { folder } = await exported();
    folder.write('export.json', JSON.stringify(planWith(MASKED)));
    const target = await startOrg({ schema });
    await run('import', target, folder);
    for (const object of OBJECTS) expect(target.rows(object)[0]).to.include({ Kind__c: 'Permit', Signer__c: null });
  });
});

describe('a custom lookup of a file', () => {
  it('points at the copy of its record, and is named if the set does not load that record', async () => {
    const lookups = { Vendor__c: { type: 'reference', to: 'Account' }, Lead__c: { type: 'reference', to: 'Lead' } };
    const options = { schema: { ContentVersion: { fields: lookups } } };
    const [source, target] = [await startOrg(options), await startOrg(options)];
    const [FirstPublishLocationId, Vendor__c] = source.insert('Account', [{ Name: 'Harbor' }, { Name: 'Vendor' }]);
    const Lead__c = source.insert('Lead', { LastName: 'Lee', Company: 'Dock' });
    source.insert('ContentVersion', {
      PathOnClient: 'a.txt',
      VersionData: 'YQ==',
      FirstPublishLocationId,
      Vendor__c,
      Lead__c,
    });
    const folder = workspace(planWith());
    await run('export', source, folder);
    const { warnings } = await run('import', target, folder);
    const [copy] = target.rows('ContentVersion');
    expect([target.row(copy.Vendor__c).Name, copy.Lead__c]).to.deep.equal(['Vendor', null]);
    expect(warnings.join()).to.include('Lead__c').and.not.to.include('Vendor__c');
  });
});
