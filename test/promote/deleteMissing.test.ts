import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { countsOf, entry, importInto, lines, linksOf, refused, succeeded, valuesOf, wipe } from '../import/imports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const schema = {
  Rule__c: { fields: { Kind__c: 'string' } },
  Step__c: {
    fields: { Rule__c: { type: 'reference', to: 'Rule__c', cascade: true, required: true, updateable: true } },
  },
};
const rules = (more = {}) => entry('SELECT Name, Kind__c FROM Rule__c', 'Upsert', { deleteMissing: true, ...more });
const steps = (more = {}) => entry('SELECT Name, Rule__c FROM Step__c', 'Upsert', more);
const rulesFile = (...names) => ({ 'Rule__c.csv': lines('Name,Kind__c', ...names.map((name) => `${name},new`)) });
const load = (org, folder, ...flags) => importInto(org, folder, '--no-prompt', ...flags);
const verify = (org, folder) => subset('verify', '-o', org.username, '-d', folder.dir);

async function orgWithRules(...names) {
  const org = await startOrg({ schema });
  const ids = Object.fromEntries(names.map((Name) => [Name, org.insert('Rule__c', { Name, Kind__c: 'old' })]));
  return { org, ids };
}

describe('deleteMissing', () => {
  it('is counted with its cascades and confirmed before the load, and is seen by verify and the dry run', async () => {
    const { org, ids } = await orgWithRules('Kept', 'Gone');
    org.insert('Step__c', { Name: 'Under gone', Rule__c: ids.Gone });
    const folder = workspace({ objects: [rules()] }, rulesFile('Kept', 'New'));
    const { differences } = succeeded(await verify(org, folder), 1).result;
    expect(differences.map(({ kind }) => kind)).to.have.members(['value', 'missing', 'extra']);
    expect(differences.find(({ kind }) => kind === 'extra').targetId).to.equal(ids.Gone);

    const predicted = succeeded(await importInto(org, folder, '--dry-run'));
    const question = refused(await importInto(org, folder), 'ConfirmationNeededError');
    expect(question).to.include('1 Rule__c').and.include('1 Step__c');
    expect(org.writes).to.equal(0);

    const outcome = succeeded(await load(org, folder));
    expect(outcome.result.sets).to.deep.equal(predicted.result.sets);
    expect(countsOf(outcome, 'Rule__c')).to.include({ read: 2, inserted: 1, updated: 1, deleted: 1 });
    expect([valuesOf(org, 'Rule__c'), org.count('Step__c')]).to.deep.equal([['Kept', 'New'], 0]);
    succeeded(await verify(org, folder));
    // With nothing left to delete, there is no question.
    succeeded(await importInto(org, folder));
  });

  it('deletes only what deleteQuery, or else the query with its source filter, selects', async () => {
    const { org } = await orgWithRules('A1', 'A2', 'A3', 'B1', 'C1');
    const query = "SELECT Name, Kind__c FROM Rule__c WHERE Name LIKE 'A%'";
    const folder = workspace({ objects: [rules({ query, sourceRecordsFilter: "Name != 'A3'" })] }, rulesFile('A1'));
    succeeded(await load(org, folder));
    expect(valuesOf(org, 'Rule__c')).to.deep.equal(['A1', 'A3', 'B1', 'C1']);
    succeeded(await verify(org, folder));
    const deleteQuery = "SELECT Id FROM Rule__c WHERE Name IN ('A1', 'B1')";
    folder.write('export.json', { objects: [rules({ query, deleteQuery })] });
    expect(succeeded(await load(org, folder)).warnings).to.deep.equal([]);
    expect(valuesOf(org, 'Rule__c')).to.deep.equal(['A1', 'A3', 'C1']);
  });

  it('keeps the records of rejected and filtered rows, and those that appear during the load', async () => {
    const { org } = await orgWithRules('Rejected', 'Filtered', 'Gone');
    org.validate('Rule__c', ({ Name }) => Name === 'Rejected' && 'No');
    org.trigger('Rule__c', ({ Name }) => void (Name === 'New' && org.seed('Rule__c', { Name: 'By trigger' })));
    const objects = [rules({ targetRecordsFilter: "Name != 'Filtered'" })];
    const folder = workspace({ objects }, rulesFile('Rejected', 'Filtered', 'New'));
    const outcome = succeeded(await load(org, folder), 68);
    expect(countsOf(outcome, 'Rule__c')).to.include({ inserted: 1, failed: 1, skipped: 1, deleted: 1 });
    expect(valuesOf(org, 'Rule__c')).to.deep.equal(['By trigger', 'Filtered', 'New', 'Rejected']);
  });

  it('refuses to guess which record is that of a filtered row', async () => {
    const { org } = await orgWithRules('Kept', 'Twin');
    org.insert('Rule__c', { Name: 'Twin' });
    const objects = [rules({ targetRecordsFilter: "Name != 'Twin'" })];
    refused(await load(org, workspace({ objects }, rulesFile('Kept', 'Twin'))), 'FilteredRowAmbiguousError');
  });

  it('keeps what another entry loads into the same object', async () => {
    const { org } = await orgWithRules('Gone');
    const plan = { useSeparatedCSVFiles: true, objectSets: [[rules({ deleteMissing: false })], [rules()]] };
    const folder = workspace(plan, rulesFile('First'));
    folder.write('objectset_source/object-set-2/Rule__c.csv', lines('Name,Kind__c', 'Second,new'));
    for (const deleted of [1, 0]) {
      expect(countsOf(succeeded(await load(org, folder)), 'Rule__c', 2)).to.include({ deleted });
    }
    expect(valuesOf(org, 'Rule__c')).to.deep.equal(['First', 'Second']);
  });

  it('moves a child before it deletes its old parent', async () => {
    const { org, ids } = await orgWithRules('Old');
    org.insert(
      'Step__c',
      ['Moved', 'Dropped'].map((Name) => ({ Name, Rule__c: ids.Old })),
    );
    const folder = workspace({ objects: [rules(), steps({ deleteMissing: true })] }, rulesFile('New'));
    folder.write('Step__c.csv', lines('Name,Rule__r.Name', 'Moved,New'));
    expect(countsOf(succeeded(await load(org, folder)), 'Step__c')).to.include({ updated: 1, deleted: 1 });
    expect(linksOf(org, 'Step__c', 'Rule__c')).to.deep.equal(['Moved>New']);
  });

  for (const child of ['Existing', 'New']) {
    it(`refuses a cascade to the ${child.toLowerCase()} record of a row`, async () => {
      const { org, ids } = await orgWithRules('Kept', 'Gone');
      org.insert('Step__c', { Name: 'Existing', Rule__c: ids.Gone });
      const folder = workspace({ objects: [rules(), steps()] }, rulesFile('Kept'));
      folder.write('Step__c.csv', lines('Name,Rule__r.Name', `${child},Gone`));
      expect(refused(await load(org, folder), 'DeleteMissingTakesRowsError')).to.include('1 Step__c record');
      expect(org.writes).to.equal(0);
    });
  }

  it('stops before a cascade to a child whose move was rejected', async () => {
    const { org, ids } = await orgWithRules('Old');
    org.insert('Step__c', { Name: 'Stuck', Rule__c: ids.Old });
    org.validate('Step__c', () => 'No');
    const folder = workspace({ objects: [rules(), steps()] }, rulesFile('New'));
    folder.write('Step__c.csv', lines('Name,Rule__r.Name', 'Stuck,New'));
    expect(refused(await load(org, folder), 'DeleteMissingTakesRowsError')).to.include('failed-rows.csv');
    expect(linksOf(org, 'Step__c', 'Rule__c')).to.deep.equal(['Stuck>Old']);
  });

  it('names the records that block it, and takes them with a "master": false entry', async () => {
    const org = await startOrg();
    for (const Name of ['Kept', 'Gone'])
      org.insert('Case', { Subject: Name, AccountId: org.insert('Account', { Name }) });
    const accounts = entry('SELECT Name FROM Account', 'Upsert', { deleteMissing: true });
    const folder = workspace({ objects: [accounts] }, { 'Account.csv': lines('Name', 'Kept') });
    refused(await load(org, folder), 'DeleteBlockedError');
    folder.write('export.json', { objects: [accounts, wipe('Case', { master: false })] });
    succeeded(await load(org, folder));
    expect([valuesOf(org, 'Account'), valuesOf(org, 'Case', 'Subject')]).to.deep.equal([['Kept'], ['Kept']]);
  });

  it('resumes after a stop, and spares a record whose row has been put back meanwhile', async () => {
    const { org } = await orgWithRules('Kept', 'Gone', 'Needed');
    const folder = workspace({ objects: [rules()] }, rulesFile('Kept', 'New'));
    org.fault({ kind: 'daily-limit', when: ({ operation }) => operation === 'delete' });
    expect((await load(org, folder)).status).to.equal(1);
    expect(valuesOf(org, 'Rule__c')).to.deep.equal(['Gone', 'Kept', 'Needed', 'New']);
    folder.write('Rule__c.csv', rulesFile('Kept', 'New', 'Needed')['Rule__c.csv']);
    expect(succeeded(await load(org, folder)).result.resumed).to.equal(true);
    expect(valuesOf(org, 'Rule__c')).to.deep.equal(['Kept', 'Needed', 'New']);
    succeeded(await verify(org, folder));
  });

  it('refuses a file that is missing or has no rows', async () => {
    const { org } = await orgWithRules('Kept');
    const folder = workspace({ objects: [rules()] }, rulesFile());
    refused(await load(org, folder), 'DeleteMissingWithoutRowsError');
    folder.write('Rule__c.csv', '');
    expect((await load(org, folder)).status).to.equal(1);
    rmSync(folder.path('Rule__c.csv'));
    refused(await load(org, folder), 'DeleteMissingWithoutRowsError');
    const source = await startOrg({ schema });
    refused(await load(org, folder, '-s', source.username), 'DeleteMissingWithoutRowsError');
    expect(org.writes).to.equal(0);
  });

  it('refuses a plan whose file need not hold all that its query selects', async () => {
    const { org } = await orgWithRules();
    const plans = {
      DeleteQueryNeededError: { objects: [rules()], subset: { criteria: [{ object: 'Rule__c', limit: 1 }] } },
      DeleteMissingOfPartError: { objects: [rules({ master: false })] },
      DeleteMissingNeedsUpsertError: { objects: [rules({ operation: 'Insert' })] },
      DeleteMissingAndOldDataError: { objects: [rules({ deleteOldData: true })] },
    };
    for (const [error, plan] of Object.entries(plans)) refused(await load(org, workspace(plan, rulesFile('A'))), error);
  });
});
