import { expect } from 'chai';
import { benchmarkSchema, fillBenchmark } from '../org/benchmarkData.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const NEEDED_FOR_LOADING =
  'Id IsPersonAccount PersonContactId IsDirect IsStandard IsSyncing RecurrenceActivityId'.split(' ');

const csvFiles = (folder) =>
  Object.fromEntries(folder.list().flatMap((name) => (name.endsWith('.csv') ? [[name, folder.read(name)]] : [])));

async function exported(org, plan) {
  const folder = workspace(plan);
  const { status, error, warnings } = await subset('export', '-o', org.username, '-d', folder.dir);
  expect(status, error?.stack).to.equal(0);
  return { folder, warnings };
}

describe('a source user who may only read', () => {
  for (const fields of ['all', 'readonly_false', 'updateable_true']) {
    it(`exports the same files as an admin for SELECT ${fields}`, async () => {
      const org = await startOrg({ schema: benchmarkSchema });
      fillBenchmark(org, 3);
      const objects = ['Account', 'Contact', 'Opportunity', 'OpportunityLineItem', 'PricebookEntry', 'Task'];
      const plan = {
        objects: objects.map((name) => ({ query: `SELECT ${fields} FROM ${name}`, operation: 'Insert' })),
        subset: { criteria: [{ object: 'Account', limit: 2 }] },
      };
      const asAdmin = await exported(org, plan);
      org.data.features.readOnlyUser = true;
      const asReader = await exported(org, plan);

      expect(asReader.folder.csv('OpportunityLineItem.csv')).to.have.length.above(0);
      expect(csvFiles(asReader.folder)).to.deep.equal(csvFiles(asAdmin.folder));
      expect(asReader.warnings).to.deep.equal(asAdmin.warnings);
    });
  }

  it('gets, for readonly_false, the standard fields that an admin can create', async () => {
    const features = { personAccounts: true, contactsToMultipleAccounts: true, multiCurrency: true };
    const org = await startOrg({ features: { ...features, readOnlyUser: true } });
    const objects = org.data.schema.objects.filter(
      ({ name, createable, setup, associate }) =>
        createable && !setup && !associate && !/^(Content|Attachment|Currency)/.test(name),
    );
    const { folder } = await exported(org, {
      objects: objects.map(({ name }) => ({ query: `SELECT readonly_false FROM ${name}`, externalId: 'Id' })),
    });

    for (const { name, fields } of objects) {
      const header = folder
        .read(`${name}.csv`)
        .split(/\r?\n/)[0]
        .match(/[\w.]+/g);
      const createable = fields.filter((field) => field.createable).map((field) => field.name);
      const extra = header.filter((column) => !createable.includes(column) && !column.includes('.'));
      expect(header, name).to.include.members(createable);
      expect(NEEDED_FOR_LOADING, name).to.include.members(extra);
    }
  });

  it('masks the same fields under "all"', async () => {
    const org = await startOrg({ features: { readOnlyUser: true } });
    org.insert('Contact', { LastName: 'Quixote', Email: 'zq@private.example' });
    const masks = { updateWithMockData: true, mockFields: [{ name: 'all', pattern: 'word' }] };
    const { folder } = await exported(org, {
      objects: [{ query: 'SELECT LastName, Email FROM Contact', operation: 'Insert', externalId: 'Id', ...masks }],
    });

    expect(folder.csv('Contact.csv')).to.have.length(1);
    expect(folder.read('Contact.csv')).not.to.match(/Quixote|private/);
  });
});
