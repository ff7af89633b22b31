import { expect } from 'chai';
import { countsOf, entry, importInto, succeeded, valuesOf, wipe } from '../import/imports.ts';
import { startOrg, workspace } from '../support/index.ts';

const accounts = 'SELECT Name FROM Account';
const contacts = 'SELECT LastName, AccountId FROM Contact';
const fromSource = (query) => entry(query, 'DeleteSource');

const move = (source, target, folder, ...flags) =>
  importInto(target, folder, '--source-org', source.username, '--delete-source', '--no-prompt', ...flags);

async function sourceWithAccounts(...names) {
  const source = await startOrg();
  const ids = source.insert(
    'Account',
    names.map((Name) => ({ Name })),
  );
  return { source, ids };
}

describe('DeleteSource', () => {
  it('deletes nothing of an object that the target lacks', async () => {
    const [source, target] = [await startOrg({ schema: { Foo__c: {} } }), await startOrg()];
    source.insert('Foo__c', [{ Name: 'One' }, { Name: 'Two' }]);
    const query = 'SELECT Name FROM Foo__c';
    const outcome = succeeded(
      await move(source, target, workspace({ objectSets: [[entry(query)], [fromSource(query)]] })),
    );
    expect(source.count('Foo__c')).to.equal(2);
    expect(countsOf(outcome, 'Foo__c', 2)).to.include({ read: 2, deleted: 0, skipped: 2 });
    expect(outcome.warnings.join()).to.include('2 Foo__c records stay in the source org');
  });

  const partialLoads = {
    'a record filter': entry(accounts, 'Insert', { targetRecordsFilter: "Name = 'Loaded'" }),
    'a narrower query': entry(`${accounts} WHERE Name = 'Loaded'`),
    'an Update with no match': entry(accounts, 'Update', { externalId: 'Name' }),
  };
  for (const [cause, load] of Object.entries(partialLoads)) {
    it(`leaves the records that ${cause} kept out of the target, as the dry run predicts`, async () => {
      const { source } = await sourceWithAccounts('Loaded', 'Left out');
      const target = await startOrg();
      if (load.operation === 'Update') target.insert('Account', { Name: 'Loaded' });
      const folder = workspace({ objectSets: [[load], [fromSource(accounts)]] });
      for (const flags of [['--dry-run'], []]) {
        const outcome = succeeded(await move(source, target, folder, ...flags));
        expect(countsOf(outcome, 'Account', 2)).to.include({ read: 2, deleted: 1, skipped: 1 });
      }
      expect([valuesOf(source, 'Account'), valuesOf(target, 'Account')]).to.deep.equal([['Left out'], ['Loaded']]);
    });
  }

  it('leaves a parent whose delete would cascade to a child that was not loaded', async () => {
    const { source, ids } = await sourceWithAccounts('Moves', 'Contact left out', 'Deal not in the plan');
    source.insert('Contact', [
      { LastName: 'Loaded', AccountId: ids[0] },
      { LastName: 'Left out', AccountId: ids[1] },
    ]);
    source.insert('Opportunity', {
      Name: 'Deal',
      AccountId: ids[2],
      StageName: 'Prospecting',
      CloseDate: '2030-01-01',
    });
    const loads = [entry(accounts), entry(`${contacts} WHERE LastName = 'Loaded'`)];
    succeeded(await move(source, await startOrg(), workspace({ objectSets: [loads, [fromSource(accounts)]] })));
    expect(valuesOf(source, 'Account')).to.deep.equal(['Contact left out', 'Deal not in the plan']);
    expect([valuesOf(source, 'Contact'), source.count('Opportunity')]).to.deep.equal([['Left out'], 1]);
  });

  it('leaves a parent that gained a child during the load', async () => {
    const { source, ids } = await sourceWithAccounts('Gains', 'Moves');
    const target = await startOrg();
    target.onRequest(({ isWrite }) => isWrite && source.insert('Contact', { LastName: 'New', AccountId: ids[0] }));
    succeeded(await move(source, target, workspace({ objectSets: [[entry(accounts)], [fromSource(accounts)]] })));
    expect([valuesOf(source, 'Account'), valuesOf(source, 'Contact')]).to.deep.equal([['Gains'], ['New']]);
  });

  it('leaves a record that a later set deletes from the target', async () => {
    const { source } = await sourceWithAccounts('Pruned', 'Moves');
    const prune = entry("SELECT Id FROM Account WHERE Name = 'Pruned'", 'DeleteHierarchy');
    const folder = workspace({ objectSets: [[entry(accounts)], [prune], [fromSource(accounts)]] });
    succeeded(await move(source, await startOrg(), folder));
    expect(valuesOf(source, 'Account')).to.deep.equal(['Pruned']);
  });

  it('is not held back by the records that Salesforce made itself, or by files that were copied', async () => {
    const features = { contactsToMultipleAccounts: true };
    const [source, target] = [await startOrg({ features }), await startOrg({ features })];
    const AccountId = source.insert('Account', { Name: 'Moves' });
    source.insert('Contact', { LastName: 'Direct', AccountId });
    source.insert('Attachment', { Name: 'a.txt', Body: btoa('text'), ParentId: AccountId });
    source.insert('ContentVersion', {
      PathOnClient: 'b.txt',
      VersionData: btoa('text'),
      FirstPublishLocationId: AccountId,
    });
    const loads = [entry(accounts, 'Insert', { afterAddons: [{ module: 'core:ExportFiles' }] }), entry(contacts)];
    succeeded(await move(source, target, workspace({ objectSets: [loads, [fromSource(accounts)]] })));
    expect([source.count('Account'), target.count('Attachment')]).to.deep.equal([0, 1]);
  });

  it('takes the cascades of an object that the plan only deletes', async () => {
    const { source, ids } = await sourceWithAccounts('Purged');
    source.insert('Contact', { LastName: 'Purged', AccountId: ids[0] });
    succeeded(await move(source, await startOrg(), workspace({ objects: [fromSource(accounts)] })));
    expect([source.count('Account'), source.count('Contact')]).to.deep.equal([0, 0]);
  });

  it('deletes the records whose ids the target also deletes, as in a sandbox copy', async () => {
    const { source, ids } = await sourceWithAccounts('One', 'Two');
    const target = await startOrg();
    for (const Id of ids) target.seed('Account', { Id, Name: 'Copy' });
    const folder = workspace({ objectSets: [[wipe('Account')], [entry(accounts)], [fromSource(accounts)]] });
    const outcome = succeeded(await move(source, target, folder));
    expect(countsOf(outcome, 'Account', 3)).to.include({ deleted: 2 });
    expect([source.count('Account'), valuesOf(target, 'Account')]).to.deep.equal([0, ['One', 'Two']]);
  });
});
