import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';
import { countsOf, entry, importInto, lines, linksOf, refused, succeeded, valuesOf } from './imports.ts';

const family = (operation, more = {}) => ({
  objects: [
    entry('SELECT Name, Phone FROM Account', operation, more),
    entry('SELECT LastName, AccountId FROM Contact', operation),
  ],
});

async function exported(plan, fill, options = {}) {
  const source = await startOrg(options);
  fill(source);
  const folder = workspace(plan);
  const exportAgain = async () => succeeded(await subset('export', '-o', source.username, '-d', folder.dir));
  await exportAgain();
  return { source, folder, exportAgain, target: await startOrg(options) };
}

const namesakes = (org) =>
  org.insert(
    'Contact',
    [1, 2, 3].map((n) => ({
      LastName: `C${n}`,
      AccountId: org.insert('Account', { Name: 'Harbor Supply', Phone: `${n}` }),
    })),
  );
const phones = (org) =>
  org.query('SELECT LastName, Account.Phone FROM Contact ORDER BY LastName').map(({ Account }) => Account.Phone);

describe('rows that share a key', () => {
  it('load separately, and the id map keeps them apart on the next Upsert', async () => {
    const { source, target, folder, exportAgain } = await exported(family('Upsert', { externalId: 'Name' }), namesakes);
    succeeded(await importInto(target, folder));
    source.update('Account', { Id: source.rows('Account')[1].Id, Phone: 'new' });
    await exportAgain();
    expect(countsOf(succeeded(await importInto(target, folder)), 'Account')).to.include({
      inserted: 0,
      updated: 1,
      unchanged: 2,
    });
    expect(phones(target)).to.deep.equal(['1', 'new', '3']);
  });

  it('are refused when the target has candidates and no map tells them apart', async () => {
    const { target, folder } = await exported(family('Upsert', { externalId: 'Name' }), namesakes);
    target.insert('Account', { Name: 'Harbor Supply' });
    expect(refused(await importInto(target, folder), 'AmbiguousKeyError')).to.include('Harbor Supply');
    expect(target.writes).to.equal(0);
  });
});

describe('a key', () => {
  const upsert = (query, ...rows) =>
    workspace(
      { objects: [entry(query, 'Upsert', { externalId: 'Name' })] },
      { 'Account.csv': lines('Name,Phone', ...rows) },
    );

  it('is looked for in the whole target, whatever the WHERE', async () => {
    const target = await startOrg();
    target.insert('Account', { Name: 'A', Phone: 'old' });
    succeeded(await importInto(target, upsert("SELECT Name, Phone FROM Account WHERE Phone = 'new'", 'A,new')));
    expect(valuesOf(target, 'Account', 'Phone')).to.deep.equal(['new']);
  });

  it('ignores case, and an exact match wins', async () => {
    const target = await startOrg();
    const [exact, other, folded] = target.insert('Account', [{ Name: 'Acme' }, { Name: 'ACME' }, { Name: 'BOLT' }]);
    succeeded(await importInto(target, upsert('SELECT Name, Phone FROM Account', 'Acme,1', 'Bolt,2')));
    expect([exact, other, folded].map((id) => target.row(id).Phone)).to.deep.equal(['1', null, '2']);
    expect(
      refused(await importInto(target, upsert('SELECT Name, Phone FROM Account', 'acme,3')), 'AmbiguousKeyError'),
    ).to.include('acme');
  });

  it('keeps its case where the field does', async () => {
    const target = await startOrg({
      schema: { Tag__c: { fields: { Key__c: { type: 'string', unique: true, caseSensitive: true } } } },
    });
    target.insert('Tag__c', { Key__c: 'abc' });
    const folder = workspace(
      { objects: [entry('SELECT Key__c FROM Tag__c', 'Upsert', { externalId: 'Key__c' })] },
      { 'Tag__c.csv': lines('Key__c', 'ABC') },
    );
    succeeded(await importInto(target, folder));
    expect(valuesOf(target, 'Tag__c', 'Key__c')).to.deep.equal(['ABC', 'abc']);
  });

  for (const [api, settings] of Object.entries({ REST: {}, Bulk: { bulkThreshold: 1 } })) {
    it(`matches a row whose empty cell clears the field, over ${api}`, async () => {
      const target = await startOrg();
      target.insert('Account', { Name: 'A', Phone: '1', Fax: '2' });
      const folder = workspace(
        { objects: [entry('SELECT Name, Phone FROM Account', 'Upsert')], ...settings },
        { 'Account.csv': lines('Name,Phone', 'A,') },
      );
      succeeded(await importInto(target, folder));
      expect(target.rows('Account')[0]).to.include({ Phone: null, Fax: '2' });
      expect(target.jobs.length).to.equal(api === 'Bulk' ? 1 : 0);
    });
  }
});

describe('the id map', () => {
  const oneFamily = (org) => org.insert('Contact', { LastName: 'C', AccountId: org.insert('Account', { Name: 'A' }) });

  it('lets Insert run twice, and a later Upsert follow a renamed row', async () => {
    const { source, target, folder, exportAgain } = await exported(family('Insert'), oneFamily);
    succeeded(await importInto(target, folder));
    source.update('Account', { Id: source.rows('Account')[0].Id, Name: 'Renamed' });
    await exportAgain();
    expect(countsOf(succeeded(await importInto(target, folder)), 'Account')).to.include({ unchanged: 1 });
    expect(valuesOf(target, 'Account')).to.deep.equal(['A']);
    folder.write('export.json', family('Upsert'));
    succeeded(await importInto(target, folder));
    expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['C>Renamed']);
  });

  it('is checked against the org, belongs to one org, and is forgotten by --restart', async () => {
    const { target, folder } = await exported(family('Insert'), oneFamily);
    succeeded(await importInto(target, folder));
    target.delete(target.rows('Contact')[0].Id);
    succeeded(await importInto(target, folder));
    expect([linksOf(target, 'Contact', 'AccountId'), target.count('Account')]).to.deep.equal([['C>A'], 1]);
    const other = await startOrg();
    succeeded(await importInto(other, folder));
    expect(other.count('Contact')).to.equal(1);
    succeeded(await importInto(target, folder, '--restart', '--dry-run'));
    expect(countsOf(succeeded(await importInto(target, folder)), 'Account').unchanged).to.equal(1);
    succeeded(await importInto(target, folder, '--restart'));
    expect(target.count('Account')).to.equal(2);
  });

  it('is discarded when the org has been recreated', async () => {
    const { target, folder } = await exported(family('Insert'), oneFamily);
    succeeded(await importInto(target, folder));
    target.seed('Organization', { Id: target.id, CreatedDate: '2031-01-01T00:00:00.000+0000' });
    const outcome = succeeded(await importInto(target, folder, '--strict'));
    expect(outcome.warnings.join()).to.include('recreated');
    expect(countsOf(outcome, 'Account').inserted).to.equal(1);
  });

  it('links a later set to the rows of an earlier one, and the check knows it will', async () => {
    const objectSets = family('Insert').objects.map((one) => [one]);
    const { target, folder } = await exported({ objectSets, useSeparatedCSVFiles: true }, oneFamily);
    expect(succeeded(await importInto(target, folder, '--strict')).warnings).to.deep.equal([]);
    expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['C>A']);
  });
});

describe('a parent', () => {
  const schema = {
    Batch__c: { fields: { Name: { type: 'string', autoNumber: true }, Code__c: 'string' } },
    Item__c: { fields: { Key__c: 'string', Batch__c: { type: 'reference', to: 'Batch__c' } } },
  };
  const fill = (org) =>
    org.insert(
      'Item__c',
      ['x', 'y'].map((Code__c) => ({ Key__c: Code__c, Batch__c: org.insert('Batch__c', { Code__c }) })),
    );
  const plan = (operation) => ({
    objects: [
      entry('SELECT Key__c, Batch__c FROM Item__c'),
      entry('SELECT Name, Code__c FROM Batch__c', operation, operation === 'Readonly' ? { externalId: 'Code__c' } : {}),
    ],
  });
  const codes = (org) =>
    org.query('SELECT Batch__r.Code__c FROM Item__c ORDER BY Key__c').map(({ Batch__r }) => Batch__r?.Code__c);

  it('with an auto-number name is reached by its source id when both load together', async () => {
    const { target, folder } = await exported(plan('Insert'), fill, { schema });
    target.insert('Batch__c', { Code__c: 'older' });
    succeeded(await importInto(target, folder));
    expect(codes(target)).to.deep.equal(['x', 'y']);
  });

  it('that is Readonly is reached by its key, and two that fit are an error', async () => {
    const { target, folder } = await exported(plan('Readonly'), fill, { schema });
    const [twin] = target.insert(
      'Batch__c',
      ['y', 'y', 'x'].map((Code__c) => ({ Code__c })),
    );
    refused(await importInto(target, folder), 'AmbiguousParentError');
    target.delete(twin);
    succeeded(await importInto(target, folder));
    expect(codes(target)).to.deep.equal(['x', 'y']);
  });

  it('that the target lacks is counted, never clears a value, and stops a strict run', async () => {
    const target = await startOrg();
    target.insert('Contact', { LastName: 'C', AccountId: target.insert('Account', { Name: 'Kept' }) });
    const objects = [entry('SELECT LastName, AccountId FROM Contact', 'Upsert', { externalId: 'LastName' })];
    const folder = workspace({ objects }, { 'Contact.csv': lines('LastName,Account.Name', 'C,Nowhere', 'D,Nowhere') });
    refused(await importInto(target, folder, '--strict'), 'StrictError');
    expect(target.writes).to.equal(0);
    expect(succeeded(await importInto(target, folder)).warnings.join()).to.match(
      /Contact.AccountId is not set in 2 rows.*Nowhere/,
    );
    expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['C>Kept', 'D>']);
  });

  it('in a huge unlisted object is read by key alone', async () => {
    const target = await startOrg();
    target.seed(
      'Account',
      Array.from({ length: 5000 }, (_, n) => ({ Name: `A${n}` })),
    );
    const folder = workspace(
      { objects: [entry('SELECT LastName, AccountId FROM Contact')] },
      { 'Contact.csv': lines('LastName,Account.Name', 'C,A77') },
    );
    succeeded(await importInto(target, folder));
    expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['C>A77']);
    expect(target.requests.reduce((rows, { rowsRead }) => rows + rowsRead, 0)).to.be.below(20);
  });
});
