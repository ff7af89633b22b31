import { expect } from 'chai';
import { alterResponses } from '../api/samples.ts';
import { startOrg } from '../support/index.ts';
import { entriesOf, estimate, queriesOf, rowsRead, run, select, startWorld } from './world.ts';

const many = (count: number, row) => Array.from({ length: count }, (_, index) => row(index));
const numbered = (prefix: string, index: number) => `${prefix}${String(index).padStart(4, '0')}`;
const seed = { object: 'Account', where: "Seed__c = 'yes'" };
const accounts = [
  { Key__c: 'A1', Name: 'A1', Seed__c: 'yes' },
  { Key__c: 'A2', Name: 'A2' },
];

describe('selection by data shape', () => {
  it('a parent that is reached sideways brings none of its children', async () => {
    const world = {
      objects: {
        Account: { fields: ['Name', 'Seed__c'] },
        Contact: { fields: ['LastName'], lookups: { AccountId: { to: 'Account' }, Billing__c: { to: 'Account' } } },
      },
      rows: {
        Account: accounts,
        Contact: [
          { Key__c: 'C1', LastName: 'One', AccountId: 'A1', Billing__c: 'A2' },
          ...many(50, (index) => ({ Key__c: `other${index}`, LastName: 'Other', AccountId: 'A2' })),
        ],
      },
    };
    const plan = { objects: entriesOf(world), subset: { criteria: [seed] } };
    const { keys, set } = await select(await startWorld(world), plan);
    expect(keys).to.deep.equal({ Account: ['A1', 'A2'], Contact: ['C1'] });
    expect(set.largest).to.deep.equal([
      { relationship: 'Contact.AccountId', direction: 'down', newRows: 1 },
      { relationship: 'Contact.Billing__c', direction: 'up', newRows: 1 },
    ]);
  });

  describe('a cap for each parent', () => {
    const world = {
      objects: {
        Account: { fields: ['Name', 'Seed__c'] },
        Case: { fields: ['Day__c'], lookups: { AccountId: { to: 'Account' } } },
      },
      rows: {
        Account: accounts,
        Case: [
          ...['3', '5', '4', '4', '1'].map((Day__c, index) => ({ Key__c: `K${index}`, Day__c, AccountId: 'A1' })),
          { Key__c: 'K5', Day__c: '0', AccountId: 'A2' },
        ],
      },
    };
    const children = [{ relationship: 'Case.AccountId', orderBy: 'Day__c DESC', limit: 2 }];
    const block = { criteria: [{ object: 'Account' }], children };

    it('takes the newest, breaks ties by id, and starves no parent', async () => {
      const { keys } = await select(await startWorld(world), { objects: entriesOf(world), subset: block });
      expect(keys.Case).to.deep.equal(['K1', 'K2', 'K5']);
    });

    it('gives no place to an excluded child', async () => {
      const subset = { ...block, exclude: [{ object: 'Case', where: "Day__c = '5'" }] };
      const { keys } = await select(await startWorld(world), { objects: entriesOf(world), subset });
      expect(keys.Case).to.deep.equal(['K2', 'K3', 'K5']);
    });

    it("breaks the ties of a criterion's limit and of a query's LIMIT by id", async () => {
      const org = await startWorld(world);
      const criteria = [{ object: 'Case', orderBy: 'Day__c DESC', limit: 2 }];
      const limited = await select(org, { objects: entriesOf(world), subset: { criteria } });
      expect(limited.keys).to.deep.equal({ Account: ['A1'], Case: ['K1', 'K2'] });
      const plain = await select(org, { objects: entriesOf(world, { Case: { clause: 'LIMIT 3' } }) });
      expect(plain.keys.Case).to.deep.equal(['K0', 'K1', 'K2']);
    });
  });

  describe('a polymorphic lookup', () => {
    const world = {
      objects: {
        Account: { fields: ['Name', 'Seed__c'] },
        Lead: { fields: ['LastName'] },
        Member__c: { lookups: { Holder__c: { to: ['Account', 'Lead'] } } },
      },
      rows: {
        Account: accounts,
        Lead: [{ Key__c: 'L1', LastName: 'Lead' }],
        Member__c: ['A1', 'A2', 'L1'].map((Holder__c, index) => ({ Key__c: `M${index + 1}`, Holder__c })),
      },
    };

    it('brings only the children of the selected parent', async () => {
      const { keys } = await select(await startWorld(world), {
        objects: entriesOf(world),
        subset: { criteria: [seed] },
      });
      expect(keys).to.deep.equal({ Account: ['A1'], Lead: [], Member__c: ['M1'] });
    });

    it('goes up to each kind of parent in one join', async () => {
      const plan = { objects: entriesOf(world), subset: { criteria: [{ object: 'Member__c' }] } };
      const { keys, set } = await select(await startWorld(world), plan);
      expect(keys).to.deep.include({ Account: ['A1', 'A2'], Lead: ['L1'] });
      expect(set.joins).to.deep.equal([{ relationship: 'Member__c.Holder__c', direction: 'up', rows: 3 }]);
    });

    it('is no route between two ANDed criteria that are both its parents', async () => {
      const org = await startOrg();
      for (const Name of ['Harbor', 'Summit']) {
        const AccountId = org.insert('Account', { Name });
        org.insert('Task', { WhatId: org.insert('Case', { AccountId, Subject: Name }) });
      }
      const objects = ['Account', 'Case', 'Task'].map((name) => ({ query: `SELECT all FROM ${name}` }));
      const criteria = [{ object: 'Account' }, { object: 'Case', where: "Subject = 'Harbor'" }];
      const { folder, keys } = await select(org, { objects, subset: { criteria } });
      expect([folder.csv('Account.csv').map(({ Name }) => Name), keys.Task.length]).to.deep.equal([['Harbor'], 1]);
    });

    it('is narrowed by Field$Object, in the query and in children', async () => {
      const org = await startWorld(world);
      const objects = entriesOf(world);
      const subset = { criteria: [seed, { object: 'Lead' }], logic: '1 OR 2', children: ['Member__c.Holder__c$Lead'] };
      expect((await select(org, { objects, subset })).keys.Member__c).to.deep.equal(['M3']);
      objects[2].query = 'SELECT Key__c, Holder__c$Lead FROM Member__c';
      const { keys } = await select(org, { objects, subset: { criteria: [{ object: 'Member__c' }] } });
      expect(keys).to.deep.include({ Account: [], Lead: ['L1'] });
    });
  });

  it('a small child of a huge parent costs the same whatever the size of the parent', async () => {
    const cost = async (cases: number, listed: boolean) => {
      const world = {
        objects: { Visit__c: { lookups: { Case__c: { to: 'Case' } } }, Case: {} },
        rows: {
          Case: many(cases, (index) => ({ Key__c: `K${index}` })),
          Visit__c: many(8, (index) => ({ Key__c: `V${index}`, Case__c: `K${index}` })),
        },
      };
      const org = await startWorld(world);
      const objects = entriesOf(world).slice(0, listed ? 2 : 1);
      const { result } = await run('export', org, { objects, subset: { criteria: [{ object: 'Visit__c' }] } });
      return [result.ownApiCalls, rowsRead(org)];
    };
    for (const listed of [false, true]) expect(await cost(5000, listed)).to.deep.equal(await cost(8, listed));
  });

  it('a broad criterion is not read whole when it is ANDed with a narrow one', async () => {
    const world = {
      objects: { Shop__c: {}, Sale__c: { lookups: { Shop__c: { to: 'Shop__c' } } } },
      rows: { Shop__c: many(3000, (index) => ({ Key__c: `S${index}` })), Sale__c: [{ Key__c: 'sale', Shop__c: 'S7' }] },
    };
    const org = await startWorld(world);
    const criteria = [{ object: 'Shop__c' }, { object: 'Sale__c' }];
    const { set } = await estimate(org, { objects: entriesOf(world), subset: { criteria } });
    expect(set.objects.map(({ uniqueRows }) => uniqueRows)).to.deep.equal([1, 1]);
    expect(rowsRead(org)).to.be.below(10);
  });

  describe('a chain 1,000 deep', () => {
    const key = (index: number) => numbered('N', index);
    const world = {
      objects: { Node__c: { lookups: { Parent__c: { to: 'Node__c' } } } },
      rows: { Node__c: many(1000, (index) => ({ Key__c: key(index), Parent__c: key(index - 1) })) },
    };
    const blocks = {
      upwards: { criteria: [{ object: 'Node__c', where: `Key__c = '${key(999)}'` }] },
      downwards: { criteria: [{ object: 'Node__c', where: `Key__c = '${key(0)}'` }], children: ['Node__c.Parent__c'] },
    };
    for (const [direction, subset] of Object.entries(blocks)) {
      it(`is followed ${direction} to its end, reading each row once`, async () => {
        const org = await startWorld(world);
        const why = org.ids.get(key(direction === 'upwards' ? 0 : 999));
        const { set, result } = await estimate(org, { objects: entriesOf(world), subset }, '--why', why);
        expect(set.objects[0].uniqueRows).to.equal(1000);
        expect(result.why.chain).to.have.length(1000);
        expect(rowsRead(org)).to.equal(1000);
      });
    }
  });

  describe('a hierarchy 20 deep that winds through two objects', () => {
    const world = {
      objects: {
        Team__c: { lookups: { Parent__c: { to: 'Team__c' }, Coach__c: { to: 'Coach__c' } } },
        Coach__c: { fields: ['Private__c'], lookups: { Team__c: { to: 'Team__c' } } },
      },
      rows: {
        Team__c: many(12, (index) => ({ Key__c: `T${index}`, Coach__c: `C${index}` })),
        Coach__c: many(12, (index) => ({ Key__c: `C${index}`, Team__c: `T${index - 1}`, Private__c: `${index}` })),
      },
    };
    const subset = { criteria: [{ object: 'Team__c', where: "Key__c = 'T9'" }], integrity: 'referential' };
    const plan = { objects: entriesOf(world), subset };
    const climbs = (org) => org.requests.filter(({ soql }) => /FROM (Team|Coach)__c WHERE Id IN/.test(soql.join()));

    it('is climbed several levels a request', async () => {
      const org = await startWorld(world);
      const { set } = await run('export', org, plan);
      expect(set.objects.map(({ uniqueRows }) => uniqueRows)).to.deep.equal([10, 10]);
      expect(climbs(org).length).to.be.within(1, 5);
    });

    it('is climbed a level at a time if the org refuses the paths', async () => {
      const org = await startWorld(world);
      let refusals = 0;
      await alterResponses(org, (answer, { url }) => {
        if (!url.includes('Team__r.Coach__c')) return;
        refusals++;
        Object.assign(answer, { status: 400, body: [{ errorCode: 'INVALID_FIELD', message: 'No such relation' }] });
      });
      const { set } = await run('export', org, plan);
      expect(set.objects.map(({ uniqueRows }) => uniqueRows)).to.deep.equal([10, 10]);
      expect(refusals).to.be.above(0);
    });

    it('is climbed without the paths, and without trying Bulk, if a query with them times out', async () => {
      const org = await startWorld(world);
      org.fault({ kind: 'query-timeout', when: ({ soql }) => soql.join().includes('Team__r.Coach__c'), times: 99 });
      const { set } = await run('export', org, plan);
      expect(set.objects.map(({ uniqueRows }) => uniqueRows)).to.deep.equal([10, 10]);
      expect(org.requests.filter(({ url }) => /jobs|async/.test(url))).to.deep.equal([]);
    });

    it('is climbed whole if the org gives null for the paths', async () => {
      const org = await startWorld(world);
      let emptied = 0;
      await alterResponses(org, ({ body }) => {
        for (const record of body?.records ?? []) {
          for (const name of Object.keys(record).filter((key) => key.endsWith('__r'))) {
            record[name] = null;
            emptied++;
          }
        }
      });
      const { set } = await run('export', org, plan);
      expect(set.objects.map(({ uniqueRows }) => uniqueRows)).to.deep.equal([10, 10]);
      expect(emptied).to.be.above(0);
    });

    it('counts each ancestor once against --max-rows', async () => {
      const org = await startWorld(world);
      const statusWith = async (rows: string) => (await run('export', org, plan, '--max-rows', rows)).status;
      expect([await statusWith('20'), await statusWith('19')]).to.deep.equal([0, 1]);
    });

    it('is not read beyond an excluded record', async () => {
      const org = await startWorld(world);
      const exclude = [{ object: 'Coach__c', where: "Private__c = '7'" }];
      const { keys } = await select(org, { ...plan, subset: { ...subset, exclude } });
      expect(keys).to.deep.equal({ Team__c: ['T7', 'T8', 'T9'], Coach__c: ['C8', 'C9'] });
      expect(queriesOf(org).join()).not.to.include(org.ids.get('T6'));
    });
  });

  it('the children of many parents are read by a few queries at once, unless the org is short of calls', async () => {
    const world = {
      objects: { Shop__c: {}, Sale__c: { lookups: { Shop__c: { to: 'Shop__c' } } } },
      rows: {
        Shop__c: many(1200, (index) => ({ Key__c: `S${index}` })),
        Sale__c: many(1200, (index) => ({ Key__c: `sale${index}`, Shop__c: `S${index}` })),
      },
    };
    const plan = { objects: entriesOf(world), subset: { criteria: [{ object: 'Shop__c' }] } };
    const queriesForSales = async (apiRequestsUsed: number) => {
      const org = await startWorld(world, { limits: { dailyApiRequests: 15_000, apiRequestsUsed } });
      const { set } = await estimate(org, plan);
      expect(set.objects.map(({ uniqueRows }) => uniqueRows)).to.deep.equal([1200, 1200]);
      return queriesOf(org).filter((soql) => soql.includes('FROM Sale__c')).length;
    };
    expect([await queriesForSales(0), await queriesForSales(14_000)]).to.deep.equal([3, 1]);
  });

  it('a plan of 100 objects is read a level at a time', async () => {
    const name = (index: number) => `${numbered('Level', index)}__c`;
    const parent = (index: number) => Math.floor((index - 1) / 3);
    const row = (index: number, side: string) => ({
      Key__c: `${side}${index}`,
      ...(index > 0 && { Parent__c: `${side}${parent(index)}` }),
    });
    const world = {
      objects: Object.fromEntries(
        many(100, (index) => [name(index), index ? { lookups: { Parent__c: { to: name(parent(index)) } } } : {}]),
      ),
      rows: Object.fromEntries(many(100, (index) => [name(index), [row(index, 'in'), row(index, 'out')]])),
    };
    const plan = { objects: entriesOf(world), subset: { criteria: [{ object: name(0), where: "Key__c = 'in0'" }] } };
    const { keys, result } = await select(await startWorld(world), plan);
    expect(Object.values(keys)).to.deep.equal(many(100, (index) => [`in${index}`]));
    expect(result.apiCalls).to.be.below(35);
  });

  it("a semi-join stays at the top level of WHERE beside the entry's own condition", async () => {
    const org = await startOrg();
    const [AccountId] = org.insert('Account', [{ Name: 'A or (B' }, { Name: 'C' }]);
    org.insert('Contact', { LastName: 'Berg', AccountId });
    const own = "Name = 'A or (B' OR Name = 'C'";
    const where = "Name != 'x OR (' AND Id IN (SELECT AccountId FROM Contact WHERE LastName = 'Berg' OR Title = 'x')";
    const { keys } = await select(org, {
      objects: [{ query: `SELECT Name FROM Account WHERE ${own}` }],
      subset: { criteria: [{ object: 'Account', where }] },
    });
    expect(keys.Account).to.deep.equal([AccountId]);
    expect(queriesOf(org).join()).to.contain(`WHERE (${own}) AND ${where}`);
  });

  it('an object that nothing reaches gets no rows, and a warning', async () => {
    const world = {
      objects: { Account: { fields: ['Name', 'Seed__c'] }, Island__c: {} },
      rows: { Account: accounts, Island__c: [{ Key__c: 'alone' }] },
    };
    const org = await startWorld(world);
    const { keys, warnings } = await select(org, { objects: entriesOf(world), subset: { criteria: [seed] } });
    expect(keys.Island__c).to.deep.equal([]);
    expect(warnings.join()).to.match(/nothing reaches Island__c/);
    expect(queriesOf(org).join()).not.to.contain('Island__c');
  });
});
