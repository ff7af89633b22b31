import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';
import { countsOf, entry, importInto, succeeded, valuesOf } from './imports.ts';
import { folderOf, loads, tableOf, upsert } from './sfdmuFiles.ts';

const ACCOUNTS = 'SELECT Name, Phone FROM Account';
const Account = ['Name,Phone', 'Acme,1', 'Bolt,2'];

async function exported(source, plan) {
  const folder = workspace(plan);
  expect(succeeded(await subset('export', '-o', source.username, '-d', folder.dir)).warnings).to.deep.equal([]);
  return folder;
}

async function orgWith(names: string[], options = {}) {
  const org = await startOrg(options);
  org.insert(
    'Account',
    names.map((Name, index) => ({ Name, Phone: String(index + 1) })),
  );
  return org;
}

describe('the field list of a query', () => {
  const fields = {
    Text__c: 'string',
    Day__c: 'date',
    Once__c: { updateable: false },
    Sum__c: { formula: () => 'x', formulaText: '"x"' },
    Number__c: { autoNumber: true },
    Lead__c: { to: 'Lead' },
  };
  const selections = {
    all: 'Day__c Lead__c Number__c Once__c OwnerId Sum__c Text__c',
    'ALL, type_date': 'Day__c Lead__c Number__c Once__c OwnerId Sum__c Text__c',
    custom_true: 'Day__c Lead__c Number__c Once__c Sum__c Text__c',
    standard_true: 'OwnerId',
    readonly_true: 'Number__c Sum__c',
    createable_false: 'Number__c Sum__c',
    updateable_false: 'Number__c Once__c Sum__c',
    lookup_true: 'Lead__c OwnerId',
    'type_date, text__C': 'Day__c Text__c',
    'custom_true, lookup_false, readonly_false': 'Day__c Once__c Text__c',
    person_true: 'PersonEmail',
    BillingAddress: 'BillingCity BillingStreet',
  };
  const watched = new Set(Object.values(selections).flatMap((names) => names.split(' ')));
  let org;

  before(async () => {
    org = await startOrg({ schema: { Account: { fields } }, features: { personAccounts: true } });
  });

  for (const [list, expected] of Object.entries(selections))
    it(`selects by ${list}`, async () => {
      const folder = await exported(org, { objects: [entry(`SELECT ${list} FROM Account`)] });
      const columns = folder.read('Account.csv').trim().split(',');
      const standard = ['BillingCity', 'BillingStreet', 'PersonEmail'];
      const wanted = [...expected.split(' '), ...(/^(all|standard)/i.test(list) ? standard : [])];
      expect(columns.filter((column) => watched.has(column))).to.have.members(wanted);
    });
});

describe('a setting of SFDMU', () => {
  for (const key of ['simulationMode', 'validateCSVFilesOnly'])
    it(`${key} counts the deletes and inserts, and makes none`, async () => {
      const org = await orgWith(['Old']);
      const objects = [entry(ACCOUNTS, 'Insert', { deleteOldData: true })];
      const outcome = succeeded(await importInto(org, folderOf({ objects, [key]: true }, { Account })));
      expect(countsOf(outcome, 'Account')).to.include({ deleted: 1, inserted: 2 });
      expect([outcome.result.dryRun, org.writes]).to.deep.equal([true, 0]);
    });

  it('skipRecordsComparison sends rows that do not differ', async () => {
    const org = await orgWith(['Acme', 'Bolt']);
    succeeded(
      await importInto(org, folderOf([upsert(ACCOUNTS, 'Name', { skipRecordsComparison: true })], { Account })),
    );
    expect([org.writes, org.count('Account')]).to.deep.equal([2, 2]);
  });

  it("respectOrderByOnDeleteRecords deletes a row a call, in the query's order", async () => {
    const [org, deleted] = [await orgWith(['B', 'D', 'A', 'C']), []];
    org.validateDelete('Account', ({ Name }) => void deleted.push(Name));
    const objects = [entry(`${ACCOUNTS} ORDER BY Name DESC`, 'Delete', { respectOrderByOnDeleteRecords: true })];
    succeeded(await importInto(org, folderOf(objects), '--no-prompt'));
    expect(deleted).to.deep.equal(['D', 'C', 'B', 'A']);
    expect(org.requests.filter(({ isWrite }) => isWrite)).to.have.length(4);
  });

  it('hardDelete takes old data past the recycle bin', async () => {
    const org = await orgWith(['Old'], { features: { hardDelete: true } });
    const objects = [entry(ACCOUNTS, 'Insert', { deleteOldData: true, hardDelete: true })];
    succeeded(await importInto(org, folderOf(objects, { Account }), '--no-prompt'));
    expect(org.query('SELECT Name FROM Account', { all: true }).map(({ Name }) => Name)).to.have.members([
      'Acme',
      'Bolt',
    ]);
  });

  it('alwaysUseRestApiToUpdateRecords beats the Bulk threshold', async () => {
    for (const alwaysUseRestApiToUpdateRecords of [true, false]) {
      const plan = { objects: [upsert(ACCOUNTS, 'Name')], bulkThreshold: 1, alwaysUseRestApiToUpdateRecords };
      const org = await loads(folderOf(plan, { Account }));
      expect(org.jobs).to.have.length(alwaysUseRestApiToUpdateRecords ? 0 : 1);
    }
  });

  it('csvWriteFileDelimiter gives files that import reads, whatever csvReadFileDelimiter says', async () => {
    for (const csvReadFileDelimiter of [undefined, 'semicolon']) {
      const plan = { objects: [upsert(ACCOUNTS, 'Name')], csvWriteFileDelimiter: '~', csvReadFileDelimiter };
      const folder = await exported(await orgWith(['A;B', 'C~D']), plan);
      expect(folder.read('Account.csv')).to.include('Id~Name~Phone\n');
      expect(tableOf(await loads(folder), 'Account', 'Name', 'Phone')).to.deep.equal(['A;B|1', 'C~D|2']);
    }
  });

  it('excludeIdsFromCSVFiles gives a file that import reads although its last record is named Total', async () => {
    const plan = { objects: [upsert(ACCOUNTS, 'Name')], excludeIdsFromCSVFiles: true };
    const folder = await exported(await orgWith(['Net', 'Tax', 'Total']), plan);
    expect(tableOf(await loads(folder), 'Account', 'Name', 'Phone')).to.deep.equal(['Net|1', 'Tax|2', 'Total|3']);
  });

  it('baseBinaryFilePath names the folder of the contents', async () => {
    const [source, target] = [await orgWith(['Acme']), await startOrg()];
    const id = source.insert('Attachment', { ParentId: source.rows('Account')[0].Id, Name: 'a.txt', Body: btoa('hi') });
    const args = { baseBinaryFilePath: './data/bytes', maxChunkSize: 1, contentDocumentLinkOrderBy: 'Id' };
    const objects = [entry(ACCOUNTS, 'Insert', { beforeUpdateAddons: [{ module: 'core:ExportFiles', args }] })];
    const folder = await exported(source, { objects });
    expect(folder.read(`data/bytes/exported/${id}`)).to.equal('hi');
    succeeded(await importInto(target, folder));
    expect(valuesOf(target, 'Attachment', 'BodyLength')).to.deep.equal([2]);
  });

  it('useValuesMapping warns of a field that the object lacks', async () => {
    const ValueMapping = ['ObjectName,FieldName,RawValue,Value', 'Account,Phon,1,9', 'Account,Phon,2,8', 'Lead,X,1,2'];
    const folder = folderOf([entry(ACCOUNTS, 'Insert', { useValuesMapping: true })], { Account, ValueMapping });
    const { warnings } = succeeded(await importInto(await startOrg(), folder));
    expect(warnings).to.have.length(1);
    expect(warnings[0]).to.match(/ValueMapping.csv, line 2: Account has no field Phon.* Nearest names: Phone/);
  });

  it('that only tunes, or has its default value, changes nothing', async () => {
    const pace = { parallelBulkJobs: 2, parallelRestJobs: 2 };
    const keys = {
      ...{ queryAllTarget: true, targetFullQueryRecordsThreshold: 1, polymorphicLookups: [], allRecords: true },
      ...{ deleteQuery: '', sourceRecordsFilter: '', targetRecordsFilter: '', mockFields: [], fieldMapping: [] },
      ...{ useCSVValuesMapping: false, allowDuplicates: true, afterUpdateAddons: [], ...pace },
    };
    const plan = {
      objects: [upsert(ACCOUNTS, '', keys)],
      ...{ promptOnIssuesInCSVFiles: false, promptOnMissingParentObjects: false, importCSVFilesAsIs: true },
      ...{ createTargetCSVFiles: false, forcePostProcessCsvIdFix: true, parallelBinaryDownloads: 2, groupQuery: '' },
      ...{ pollingIntervalMs: 1, pollingQueryTimeoutMs: 1, sourceRecordsCache: 'FileCache', apiVersion: '' },
      ...{ binaryDataCache: 'CleanFileCache', beforeAddons: [], dataRetrievedAddons: [], objectSets: [], ...pace },
    };
    const org = await loads(await exported(await orgWith(['Acme', 'Bolt']), plan));
    expect(tableOf(org, 'Account', 'Name', 'Phone')).to.deep.equal(['Acme|1', 'Bolt|2']);
  });
});
