import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { entriesOf, estimate, queriesOf, run, select, startWorld } from './world.ts';

const world = {
  objects: {
    Shop__c: { fields: ['Secret__c'], lookups: { Partner__c: { to: 'Shop__c' } } },
    Sale__c: {
      lookups: {
        Shop__c: { to: 'Shop__c', required: true, cascade: true },
        Supplier__c: { to: 'Shop__c', required: true },
        Item__c: { to: 'Item__c' },
      },
    },
    Line__c: { lookups: { Sale__c: { to: 'Sale__c', required: true, cascade: true } } },
    Item__c: {},
  },
  rows: {
    Shop__c: [
      { Key__c: 'hidden', Secret__c: 'yes' },
      { Key__c: 'open', Partner__c: 'hidden' },
      { Key__c: 'other', Secret__c: 'no' },
    ],
    Sale__c: [
      { Key__c: 'kept', Shop__c: 'open', Supplier__c: 'open' },
      { Key__c: 'dropped', Shop__c: 'open', Supplier__c: 'hidden', Item__c: 'item' },
      { Key__c: 'theirs', Shop__c: 'hidden', Supplier__c: 'open' },
    ],
    Line__c: [
      { Key__c: 'kept line', Sale__c: 'kept' },
      { Key__c: 'dropped line', Sale__c: 'dropped' },
    ],
    Item__c: [{ Key__c: 'item' }],
  },
};
const exclude = [{ object: 'Shop__c', where: "Secret__c = 'yes'" }];
const planFor = (criterion, more = {}) => ({
  objects: entriesOf(world, more),
  subset: { criteria: [{ object: 'Shop__c', ...criterion }], exclude },
});

describe('exclude', () => {
  it('empties optional lookups, drops the rows that require an excluded row, and counts both', async () => {
    const { keys, set, warnings, folder } = await select(await startWorld(world), planFor({}));
    expect(keys).to.deep.equal({ Shop__c: ['open', 'other'], Sale__c: ['kept'], Line__c: ['kept line'], Item__c: [] });
    expect(folder.csv('Shop__c.csv').map(({ Partner__c }) => Partner__c)).to.deep.equal(['', '']);
    expect(set.excluded).to.deep.equal({ droppedRows: 2, emptiedLookups: 1 });
    expect(warnings.join()).to.contain('Sale__c: 1, Line__c: 1').and.contain('Shop__c.Partner__c: 1');
  });

  it('never asks the org for more of an excluded row than its id', async () => {
    const org = await startWorld(world);
    await select(org, planFor({ where: "Key__c != 'other'" }));
    const answers = queriesOf(org).flatMap((soql) => org.query(soql));
    const hidden = answers.filter(({ Id }) => Id === org.ids.get('hidden'));
    expect(hidden.flatMap(Object.keys)).to.include('Id');
    expect(new Set(hidden.flatMap(Object.keys))).to.have.length(1);
  });

  it("empties a key that repeats the excluded parent's value", async () => {
    const plan = planFor({}, { Shop__c: { externalId: 'Key__c;Partner__r.Key__c' } });
    const { folder } = await select(await startWorld(world), plan);
    for (const file of folder.list().filter((name) => name.endsWith('.csv'))) {
      expect(folder.read(file), file).not.to.contain('hidden');
    }
  });

  it("does not spend a criterion's limit on an excluded row", async () => {
    const { keys } = await select(await startWorld(world), planFor({ orderBy: 'Key__c', limit: 1 }));
    expect(keys.Shop__c).to.deep.equal(['open']);
  });

  it('keeps a limit that two ORed groups share', async () => {
    const plan = planFor({ orderBy: 'Key__c', limit: 1 });
    plan.subset.criteria.push({ object: 'Sale__c' });
    const org = await startWorld(world);
    for (const flags of [[], ['--fit', '1MB']]) {
      const { keys, set } = await select(org, plan, '--logic', '1 OR (1 AND 2)', ...flags);
      expect(keys.Shop__c).to.deep.equal(['open']);
      expect(set.graph.starts.map(({ rows }) => rows)).to.deep.equal([2, 1]);
    }
  });

  it('takes a condition with a semi-join, which SOQL cannot negate', async () => {
    const plan = planFor({});
    plan.subset.exclude = [{ object: 'Shop__c', where: 'Id IN (SELECT Shop__c FROM Sale__c)' }];
    expect((await select(await startWorld(world), plan)).keys.Shop__c).to.deep.equal(['other']);
  });

  it('tells --why that a row is excluded or dropped', async () => {
    const org = await startWorld(world);
    const reason = async (key) => (await estimate(org, planFor({}), '--why', org.ids.get(key))).result.why.reason;
    expect(await reason('hidden')).to.contain('meets a condition in "exclude"');
    expect(await reason('dropped line')).to.contain('requires a row');
  });
});

describe('the values of an excluded row', () => {
  const exportAll = async (org, objects, start: string, exclusion) => {
    const plan = { objects, subset: { criteria: [{ object: start }], exclude: [exclusion] } };
    const { error, folder } = await run('export', org, plan);
    expect(error, error?.stack).to.equal(undefined);
    for (const file of folder.list().filter((name) => name.endsWith('.csv'))) {
      expect(folder.read(file), file).not.to.contain('Hidden');
    }
    return folder;
  };
  const hidden = (object: string) => ({ object, where: "Name LIKE '%Hidden'" });

  describe('that formulas and keys repeat', () => {
    let org;
    before(async () => {
      const shows = (formulaText: string, formula) => ({ type: 'string', formulaText, formula });
      const fields = {
        Account__c: { to: 'Account' },
        Contact__c: { to: 'Contact' },
        Near__c: shows('Account__r.Name', (row) => row.Name),
        Again__c: shows('TRIM(Near__c)', (row) => row.Name),
        Far__c: shows('Contact__r.Account.Name', (row) => row.Name),
        Own__c: shows('LEFT(Name, 1)', (row) => row.Name[0]),
      };
      org = await startOrg({ schema: { Visit__c: { fields } } });
      for (const Name of ['Hidden', 'Open']) {
        const AccountId = org.insert('Account', { Name });
        const Contact__c = org.insert('Contact', { LastName: 'Berg', AccountId });
        org.insert('Visit__c', { Name, Account__c: AccountId, Contact__c });
      }
    });

    for (const [shape, lookups, ...others] of [
      ['selected lookups', 'Account__c, Contact__c, ', { query: 'SELECT LastName, AccountId FROM Contact' }],
      ['lookups that are not selected, and an object outside the set', ''],
    ]) {
      it(`are emptied through ${shape}`, async () => {
        const query = `SELECT ${lookups}Near__c, Again__c, Far__c, Own__c FROM Visit__c`;
        const objects = [
          { query, externalId: 'Own__c;Contact__r.Account.Name' },
          { query: 'SELECT Name FROM Account' },
        ];
        const folder = await exportAll(org, [...objects, ...others], 'Visit__c', hidden('Account'));
        const columns = ['Own__c', 'Near__c', 'Again__c', 'Far__c', 'Contact__r.Account.Name'];
        expect(folder.csv('Visit__c.csv').map((row) => columns.map((column) => row[column]))).to.have.deep.members([
          ['H', '', '', '', ''],
          ['O', 'Open', 'Open', 'Open', 'Open'],
        ]);
      });
    }
  });

  it('are not in the key of a parent outside the set', async () => {
    const org = await startOrg({ schema: { Offer__c: { fields: { Price__c: { to: 'PricebookEntry' } } } } });
    for (const Name of ['Hidden', 'Open']) {
      const price = {
        Product2Id: org.insert('Product2', { Name }),
        Pricebook2Id: org.standardPricebookId,
        UnitPrice: 1,
      };
      org.insert('Offer__c', { Name: Name[0], Price__c: org.insert('PricebookEntry', price) });
    }
    const objects = [{ query: 'SELECT all FROM Offer__c' }, { query: 'SELECT Name FROM Product2' }];
    const folder = await exportAll(org, objects, 'Offer__c', hidden('Product2'));
    expect(folder.csv('PricebookEntry.csv').map((row) => row['Product2.Name'])).to.have.members(['', 'Open']);
  });

  for (const half of ['Account', 'Contact']) {
    it(`are not in the other half of a person whose ${half} is excluded`, async () => {
      const org = await startOrg({ features: { personAccounts: true } });
      const RecordTypeId = org.rows('RecordType').find(({ IsPersonType }) => IsPersonType).Id;
      for (const LastName of ['Hidden', 'Open']) {
        const AccountId = org.insert('Account', { LastName, RecordTypeId, PersonEmail: `${LastName}@example.com` });
        org.insert('Case', { AccountId, ContactId: org.row(AccountId).PersonContactId });
      }
      const objects = ['Case', 'Account', 'Contact'].map((name) => ({ query: `SELECT all FROM ${name}` }));
      const folder = await exportAll(org, objects, 'Case', hidden(half));
      const counts = ['Case', 'Account', 'Contact'].map((name) => folder.csv(`${name}.csv`).length);
      expect(counts).to.deep.equal([2, 1, 1]);

      const withoutOtherHalf = ['Case', half].map((name) => ({ query: `SELECT all FROM ${name}` }));
      const keysOnly = await exportAll(org, withoutOtherHalf, 'Case', hidden(half));
      expect(keysOnly.csv('Case.csv').map((row) => row['Contact.Name'])).to.have.members(['', 'Open']);
    });
  }
});
