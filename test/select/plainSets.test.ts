import { expect } from 'chai';
import { entriesOf, estimate, queriesOf, select, startWorld } from './world.ts';

const world = {
  objects: {
    Account: { fields: ['Name', 'Seed__c'], lookups: { Head__c: { to: 'Account' } } },
    Case: { fields: ['Rank__c'], lookups: { AccountId: { to: 'Account' }, Payer__c: { to: 'Account' } } },
  },
  rows: {
    Account: [
      { Key__c: 'A1', Name: 'A1', Seed__c: 'yes' },
      { Key__c: 'A2', Name: 'A2', Head__c: 'A3' },
      { Key__c: 'A3', Name: 'A3', Head__c: 'A4' },
      { Key__c: 'A4', Name: 'A4' },
    ],
    Case: [
      { Key__c: 'K1', Rank__c: 'b', AccountId: 'A1' },
      { Key__c: 'K2', Rank__c: 'a', AccountId: 'A1' },
      { Key__c: 'K3', Rank__c: 'c', AccountId: 'A2', Payer__c: 'A1' },
      { Key__c: 'K4', Rank__c: 'd', AccountId: 'A2' },
    ],
  },
};
const seeded = { clause: "WHERE Seed__c = 'yes'" };
const keysOf = async (more) => (await select(await startWorld(world), { objects: entriesOf(world, more) })).keys;

describe('a set without a subset block', () => {
  it('takes the children of a filtered parent, and never reads the whole child table', async () => {
    const org = await startWorld(world);
    const objects = entriesOf(world, { Account: seeded, Case: { master: false } }).reverse();
    const { keys, warnings, set } = await select(org, { objects });
    expect(keys).to.deep.equal({ Account: ['A1'], Case: ['K1', 'K2', 'K3'] });
    expect(set.integrity).to.equal('none');
    expect(queriesOf(org).filter((soql) => /FROM Case(?! WHERE)/.test(soql))).to.deep.equal([]);
    expect(warnings.join()).to.match(/1 lookup points.*Case\.AccountId: 1.*"subset" block/);
  });

  it('follows only the lookups that the entry allows', async () => {
    const only = await keysOf({ Account: seeded, Case: { master: false, includedInClauseFields: ['Payer__c'] } });
    const except = await keysOf({ Account: seeded, Case: { master: false, excludedFromInClauseFields: ['Payer__c'] } });
    expect([only.Case, except.Case]).to.deep.equal([['K3'], ['K1', 'K2']]);
  });

  it('takes parents and all their ancestors, within their WHERE', async () => {
    const Case = { clause: "WHERE Key__c = 'K4'" };
    expect((await keysOf({ Case, Account: { master: false } })).Account).to.deep.equal(['A2', 'A3', 'A4']);
    const within = { master: false, clause: "WHERE Name != 'A3'" };
    expect((await keysOf({ Case, Account: within })).Account).to.deep.equal(['A2']);
  });

  it("bounds a related object's total by its LIMIT, in its order", async () => {
    const keys = await keysOf({ Account: seeded, Case: { master: false, clause: 'ORDER BY Rank__c DESC LIMIT 2' } });
    expect(keys.Case).to.deep.equal(['K1', 'K3']);
    const parents = await keysOf({
      Case: { clause: "WHERE Key__c = 'K4'" },
      Account: { master: false, clause: 'LIMIT 2' },
    });
    expect(parents.Account).to.deep.equal(['A2', 'A3']);
  });

  it('reads a related object whole when it has no relatives', async () => {
    const { keys } = await select(await startWorld(world), {
      objects: [entriesOf(world, { Case: { master: false } })[1]],
    });
    expect(keys.Case).to.have.length(4);
  });

  it('applies sourceRecordsFilter, and OFFSET', async () => {
    const keys = await keysOf({
      Account: { clause: 'LIMIT 2 OFFSET 1' },
      Case: { sourceRecordsFilter: "Rank__c > 'b'" },
    });
    expect(keys).to.deep.equal({ Account: ['A2', 'A3'], Case: ['K3', 'K4'] });
  });

  it('takes deleted rows only with useQueryAll', async () => {
    const org = await startWorld(world);
    org.delete(org.ids.get('K4'));
    const cases = async (useQueryAll) =>
      (await select(org, { objects: entriesOf(world, { Case: { useQueryAll } }) })).keys.Case;
    expect(await cases(false)).to.have.length(3);
    expect(await cases(true)).to.have.length(4);
  });

  it('gives an object that is listed twice the rows and columns of both entries', async () => {
    const objects = [
      { query: "SELECT Key__c, Name FROM Account WHERE Name IN ('A1', 'A2')", operation: 'Insert' },
      { query: "SELECT Key__c, Seed__c FROM account WHERE Name IN ('A2', 'A3')", operation: 'Insert' },
    ];
    const { keys, folder } = await select(await startWorld(world), { objects });
    expect(keys).to.deep.equal({ Account: ['A1', 'A2', 'A3'] });
    expect(folder.csv('Account.csv')[0]).to.include({ Name: 'A1', Seed__c: 'yes' });
  });

  it('passes over entries that delete by query, and selects those that delete by key', async () => {
    const objectSets = [
      { objects: [{ query: 'SELECT Id FROM Account', operation: 'DeleteHierarchy' }] },
      { objects: [{ query: 'SELECT Key__c FROM Case', operation: 'DeleteHierarchy', externalId: 'Key__c' }] },
    ];
    const { result } = await estimate(await startWorld(world), { objectSets });
    expect(result.sets.map(({ set, objects }) => [set, objects.map(({ uniqueRows }) => uniqueRows)])).to.deep.equal([
      [1, []],
      [2, [4]],
    ]);
  });
});
