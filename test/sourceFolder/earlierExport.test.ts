import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { deal, succeed } from '../init/support.ts';
import { run } from '../select/world.ts';
import { startOrg, subset, workspace } from '../support/index.ts';
import { exportFrom } from './support.ts';

async function production() {
  const org = await startOrg();
  const Product2Id = org.insert('Product2', { Name: 'Pump', IsActive: true });
  const [{ Id: Pricebook2Id }] = org.rows('Pricebook2');
  const PricebookEntryId = org.insert('PricebookEntry', { Product2Id, Pricebook2Id, UnitPrice: 5, IsActive: true });
  for (const [index, Industry] of ['Energy', 'Retail', 'Energy', 'Banking'].entries()) {
    const AccountId = org.insert('Account', { Name: `Account ${index}`, Industry });
    const person = { FirstName: 'Ann', LastName: `Vexley${index}`, Email: `ann${index}@corp.test` };
    org.insert('Contact', { ...person, AccountId });
    const OpportunityId = org.insert('Opportunity', { ...deal, AccountId, Pricebook2Id });
    org.insert('OpportunityLineItem', { OpportunityId, PricebookEntryId, Quantity: 1, UnitPrice: 5 });
    org.insert('Attachment', { ParentId: AccountId, Name: 'a.txt', Body: 'YQ==' });
    org.insert('ContentVersion', { PathOnClient: 'b.txt', VersionData: 'Yg==', FirstPublishLocationId: AccountId });
  }
  return org;
}

/** Exports all accounts with the plan that init writes, and gives a function that narrows that plan. */
async function exportAll(org, ...initFlags: string[]) {
  const folder = workspace();
  await succeed('init', org, folder, '--from', 'Account', '--with', 'Contact,OpportunityLineItem', ...initFlags);
  const plan = JSON.parse(folder.read('export.json'));
  plan.objects.find(({ query }) => /FROM Account\b/.test(query)).afterAddons = [{ module: 'core:ExportFiles' }];
  plan.subset.criteria = [{ object: 'Account' }];
  folder.write('export.json', plan);
  await succeed('export', org, folder);
  const narrowed = (criterion: object = { where: "Industry = 'Energy'" }) => ({
    ...plan,
    subset: { ...plan.subset, criteria: [{ object: 'Account', ...criterion }] },
  });
  return { folder, narrowed };
}

const filesOf = (folder) =>
  Object.fromEntries(folder.list().flatMap((name) => (name.startsWith('.') ? [] : [[name, folder.read(name)]])));

describe('an earlier export as the source', () => {
  it('gives the files that the org gives, under a condition, a cover and --fit', async () => {
    const org = await production();
    const { folder, narrowed } = await exportAll(org);
    const before = filesOf(folder);
    for (const [plan, ...flags] of [
      [narrowed()],
      [narrowed({ limit: 3, cover: ['Industry'] })],
      [narrowed({}), '--fit', '24KB'],
    ]) {
      const fromOrg = await run('export', org, plan, ...flags);
      const fromFolder = await exportFrom(org, folder.dir, plan, ...flags);
      expect(fromFolder.folder.csv('Account.csv').length).to.be.within(1, 3);
      expect(filesOf(fromFolder.folder)).to.deep.equal(filesOf(fromOrg.folder));
    }
    expect(filesOf(folder)).to.deep.equal(before);
  });

  it('does not mask its values twice, and needs no secret', async () => {
    const org = await production();
    process.env.SF_SUBSET_MASK_SECRET = 'a secret that the pipeline keeps';
    const { folder, narrowed } = await exportAll(org, '--mask').finally(() => delete process.env.SF_SUBSET_MASK_SECRET);
    const slice = (await exportFrom(org, folder.dir, narrowed({ limit: 2 }))).folder;
    const rowsOf = (from, file: string) => from.csv(file).map(({ _masked, ...row }) => row);
    for (const file of ['Account.csv', 'Contact.csv', 'User.csv', 'Attachment.csv'])
      expect(rowsOf(folder, file), file).to.deep.include.members(rowsOf(slice, file));
    expect(slice.csv('Contact.csv')).to.have.length(2);
    expect(slice.read('Contact.csv')).to.include('_masked').and.not.include('Vexley');
  });

  it('passes on the fingerprint of the secret that masked its values', async () => {
    const org = await production();
    const planOf = (...names: string[]) => {
      const mockFields = names.map((name) => ({ name, pattern: name === 'Email' ? 'email' : 'last_name' }));
      const query = 'SELECT LastName, Email FROM Contact';
      return { objects: [{ query, operation: 'Insert', externalId: 'Id', updateWithMockData: true, mockFields }] };
    };
    const secretsOf = ({ folder }) => folder.csv('Contact.csv')[0]._masked.match(/secret:\w+/g);
    try {
      process.env.SF_SUBSET_MASK_SECRET = 'a secret that the pipeline keeps';
      const masked = await run('export', org, planOf('Email'));
      process.env.SF_SUBSET_MASK_SECRET = 'the secret of a developer';
      const ownSecret = secretsOf(await run('export', org, planOf('Email')));
      expect(secretsOf(await exportFrom(org, masked.folder.dir, planOf('Email')))).to.deep.equal(secretsOf(masked));
      expect(secretsOf(await exportFrom(org, masked.folder.dir, planOf('Email', 'LastName')))).to.have.members([
        ...secretsOf(masked),
        ...ownSecret,
      ]);
    } finally {
      delete process.env.SF_SUBSET_MASK_SECRET;
    }
  });

  it('is masked if it was not before', async () => {
    const org = await production();
    const { folder, narrowed } = await exportAll(org);
    const plan = narrowed();
    const contacts = plan.objects.find(({ query }) => /FROM Contact\b/.test(query));
    Object.assign(contacts, { updateWithMockData: true, mockFields: [{ name: 'Email', pattern: 'email' }] });
    const slice = (await exportFrom(org, folder.dir, plan)).folder;
    expect(slice.csv('Contact.csv')).to.have.length(2);
    expect(slice.read('Contact.csv')).to.not.include('corp.test');
  });

  it("takes a parent's key from its children's columns when the parent has no file", async () => {
    const org = await production();
    const query = 'SELECT LastName, AccountId FROM Contact';
    const { folder } = await run('export', org, { objects: [{ query, operation: 'Insert' }] });
    rmSync(folder.path('Account.csv'));
    const plan = { objects: [{ query: `${query} WHERE Account.Name = 'account 1'`, operation: 'Insert' }] };
    const slice = (await exportFrom(org, folder.dir, plan)).folder;
    expect(slice.csv('Contact.csv').map((row) => [row.LastName, row['Account.Name']])).to.deep.equal([
      ['Vexley1', 'Account 1'],
    ]);
  });

  it('is exported again for wider criteria, for files without ids, and for an OFFSET', async () => {
    const org = await production();
    const planOf = (where: string, more) => ({
      objectSets: ['Account', 'Product2'].map((name) => [
        { query: `SELECT Name FROM ${name} WHERE ${where}`, operation: 'Insert' },
      ]),
      ...more,
    });
    const noteFor = async (more: object, offset = '') => {
      const folder = workspace(planOf(`Name = 'Pump' ${offset}`, more));
      await succeed('export', org, folder);
      folder.write('export.json', planOf(`Name != null ${offset}`, more));
      return (await succeed('import', await startOrg(), folder, '--dry-run')).warnings.join();
    };
    expect(await noteFor({ useSeparatedCSVFiles: true })).to.match(/export again.*--source-folder .*object-set-2"/);
    expect(await noteFor({ excludeIdsFromCSVFiles: true }))
      .to.include('export again')
      .and.not.include('--source-folder');
    expect(await noteFor({}, 'LIMIT 5 OFFSET 1'))
      .to.include('export again')
      .and.not.include('--source-folder');
  });

  it('is not exported over, and import says how to load only what a narrowed plan selects', async () => {
    const { folder, narrowed } = await exportAll(await production());
    const target = await startOrg();
    const flags = ['-o', target.username, '-d', folder.dir];
    expect((await subset('import', flags, '--dry-run')).warnings.join()).to.not.include('every row');
    folder.write('export.json', narrowed());
    const before = filesOf(folder);
    expect((await subset('export', flags, '--source-folder', folder.dir)).error.name).to.equal('ExportOverSourceError');
    expect((await subset('import', flags, '--dry-run')).warnings.join()).to.match(/every row.*--source-folder/);

    const { error, warnings } = await subset('import', flags, '--source-folder', folder.dir);
    expect(error?.message).to.equal(undefined);
    expect(warnings.join()).to.not.include('every row');
    expect(['Account', 'OpportunityLineItem', 'Attachment'].map((name) => target.count(name))).to.deep.equal([2, 2, 2]);
    expect(filesOf(folder)).to.deep.equal(before);
  });

  it('is not noted as coming from the org that gave the schema, but from the org that gave the rows', async () => {
    const origin = await production();
    const { folder, narrowed } = await exportAll(origin);
    const target = await startOrg();
    const slice = (await exportFrom(target, folder.dir, narrowed())).folder;
    slice.write('export.json', { objects: [{ query: 'SELECT Name FROM Account', operation: 'Insert' }] });
    for (const flags of [[], ['--source-folder', folder.dir]])
      expect((await subset('import', '-o', origin.username, '-d', slice.dir, flags)).error?.name).to.equal(
        'SourceOrgError',
      );
    slice.write('export.json', narrowed());
    await succeed('import', target, slice);
    expect(target.count('Contact')).to.equal(2);
  });

  it('lets an interrupted import resume', async () => {
    const { folder, narrowed } = await exportAll(await production());
    const target = await startOrg();
    const flags = ['-o', target.username, '-d', workspace(narrowed()).dir, '--source-folder', folder.dir];
    const fault = target.fault({
      kind: 'daily-limit',
      when: ({ object, isWrite }) => isWrite && object === 'Contact',
      times: 1,
    });
    expect([(await subset('import', flags)).status, fault.fired]).to.deep.equal([1, 1]);
    expect((await subset('import', flags)).result.resumed).to.equal(true);
    expect([target.count('Account'), target.count('Contact')]).to.deep.equal([2, 2]);
    expect((await subset('verify', flags)).status).to.equal(0);
  });
});
