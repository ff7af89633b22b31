import { expect } from 'chai';
import { entry, importInto, lines, refused, succeeded, valuesOf, wipe } from '../import/imports.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

const undo = (org, folder, ...flags) => subset('undo', '-o', org.username, '-d', folder.dir, ...flags);

describe('the lookups that a delete clears', () => {
  const schema = {
    Discount_Rule__c: { fields: { Product__c: { type: 'reference', to: 'Product2' } } },
    Visit__c: { fields: { Contact__c: { type: 'reference', to: 'Contact' } } },
  };
  const addRules = (org, Product__c) => org.insert('Discount_Rule__c', Array(15).fill({ Product__c }));

  it('are counted in the prompt, the dry run and the result', async () => {
    const org = await startOrg({ schema });
    addRules(org, org.insert('Product2', { Name: 'Winch' }));
    const folder = workspace({ objects: [wipe('Product2')] });
    const { stdout, stderr } = await spawnSubset('import', ['-o', org.username, '-d', folder.dir]).done;
    expect(stdout).to.match(/Discount_Rule__c\W+Product__c\W+15/);
    expect(stderr).to.include('clears Product__c on 15 Discount_Rule__c records');
    for (const flag of ['--dry-run', '--no-prompt']) {
      const { result } = succeeded(await importInto(org, folder, flag));
      expect(result.sets[0].clearedLookups).to.deep.equal([
        { object: 'Discount_Rule__c', field: 'Product__c', rows: 15 },
      ]);
    }
  });

  it('include those to a cascaded record, but not those of records that a later set deletes', async () => {
    const org = await startOrg({ schema });
    const Contact__c = org.insert('Contact', { LastName: 'C', AccountId: org.insert('Account', { Name: 'A' }) });
    org.insert('Visit__c', [
      { Name: 'Stays', Contact__c },
      { Name: 'Goes', Contact__c },
    ]);
    const later = entry("SELECT Id FROM Visit__c WHERE Name = 'Goes'", 'Delete');
    const outcome = await importInto(org, workspace({ objectSets: [[wipe('Account')], [later]] }));
    expect(refused(outcome, 'ConfirmationNeededError')).to.include('clears Contact__c on 1 Visit__c record.');
  });

  it('are counted for the source org too', async () => {
    const source = await startOrg({ schema });
    addRules(source, source.insert('Product2', { Name: 'Winch' }));
    const folder = workspace({ objects: [entry('SELECT Name FROM Product2', 'DeleteSource')] });
    const outcome = await importInto(await startOrg(), folder, '--source-org', source.username, '--delete-source');
    expect(refused(outcome, 'ConfirmationNeededError')).to.include('clears Product__c on 15 Discount_Rule__c records');
  });

  it('are counted by undo', async () => {
    const org = await startOrg({ schema });
    const folder = workspace(
      { objects: [entry('SELECT Name FROM Product2')] },
      { 'Product2.csv': lines('Name', 'Winch') },
    );
    succeeded(await importInto(org, folder));
    addRules(org, org.rows('Product2')[0].Id);
    expect(refused(await undo(org, folder), 'ConfirmationNeededError')).to.include(
      'clears Product__c on 15 Discount_Rule__c records',
    );
  });
});

describe('a child object that cannot be queried', () => {
  const Account__c = { type: 'reference', to: 'Account', required: true, cascade: true };
  const schemas = {
    Secret__c: { Secret__c: { queryable: false, fields: { Account__c } } },
    Hidden__c: { Hidden__c: { fields: { Account__c: { ...Account__c, filterable: false } } } },
    Asset: { Asset: { queryable: false } },
  };
  const accounts = () =>
    workspace({ objects: [entry('SELECT Name FROM Account')] }, { 'Account.csv': lines('Name', 'A') });

  for (const [object, schema] of Object.entries(schemas)) {
    it(`is named before a delete, which --strict refuses: ${object}`, async () => {
      const org = await startOrg({ schema });
      org.insert('Account', { Name: 'A' });
      const folder = workspace({ objects: [wipe('Account')] });
      const asked = await importInto(org, folder);
      refused(asked, 'ConfirmationNeededError');
      expect(asked.warnings.join()).to.include(`cannot query ${object}`);
      refused(await importInto(org, folder, '--no-prompt', '--strict'), 'StrictError');
    });

    it(`keeps undo from deleting its possible parents: ${object}`, async () => {
      const org = await startOrg({ schema });
      const folder = accounts();
      succeeded(await importInto(org, folder));
      const outcome = succeeded(await undo(org, folder, '--no-prompt'));
      expect(outcome.warnings.join()).to.include(`cannot query ${object}`);
      expect(valuesOf(org, 'Account')).to.deep.equal(['A']);
    });
  }

  it('keeps DeleteSource from deleting its possible parents', async () => {
    const source = await startOrg({ schema: schemas.Secret__c });
    source.insert('Account', { Name: 'A' });
    const query = 'SELECT Name FROM Account';
    const folder = workspace({ objectSets: [[entry(query)], [entry(query, 'DeleteSource')]] });
    succeeded(
      await importInto(await startOrg(), folder, '--source-org', source.username, '--delete-source', '--no-prompt'),
    );
    expect(source.count('Account')).to.equal(1);
  });
});
