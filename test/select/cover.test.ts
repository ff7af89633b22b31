import { expect } from 'chai';
import { deal, init, succeed } from '../init/support.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const schema = {
  Region__c: {},
  Account: {
    fields: {
      Region__c: { to: 'Region__c' },
      Channels__c: { type: 'multipicklist', values: ['Web', 'Shop', 'Phone'] },
    },
  },
};
const times = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));
const distinct = (rows, field: string) => [...new Set(rows.map((row) => row[field]))].sort();

function planOf(criterion: object, block: object = {}) {
  const objects = ['Account', 'Contact', 'Opportunity', 'Task', 'Region__c'].map((object) => ({
    query: `SELECT all FROM ${object}`,
    operation: 'Insert',
  }));
  const children = ['Contact.AccountId', 'Opportunity.AccountId', 'Task.WhoId$Contact', 'Task.WhatId$Account'];
  return { objects, subset: { criteria: [{ object: 'Account', ...criterion }], children, ...block } };
}

async function exported(org, plan, ...flags: string[]) {
  const folder = workspace(plan);
  const outcome = await succeed('export', org, folder, ...flags);
  return { ...outcome, folder, names: distinct(folder.csv('Account.csv'), 'Name') };
}

/** Adds an account with one opportunity in each stage. */
function addAccount(org, account: object, stages: string[] = []) {
  const AccountId = org.seed('Account', account);
  org.seed(
    'Opportunity',
    stages.map((StageName, index) => ({
      ...deal,
      Name: `Deal ${String(index).padStart(3, '0')}`,
      StageName,
      AccountId,
    })),
  );
  return AccountId;
}

function addOrdinary(org, count: number) {
  const ids = org.seed(
    'Account',
    times(count, (index) => ({ Name: `Shop ${index}`, Industry: 'Retail' })),
  );
  org.seed(
    'Opportunity',
    ids.map((AccountId) => ({ ...deal, AccountId })),
  );
}

describe('a criterion with cover', () => {
  it("takes exactly its limit, with every value of its own, its children's and its parents' fields", async () => {
    const org = await startOrg({ schema });
    addOrdinary(org, 40);
    const Region__c = org.seed('Region__c', { Name: 'North' });
    addAccount(org, { Name: 'Mine', Industry: 'Energy', Channels__c: 'Web;Shop' }, ['Closed Won']);
    addAccount(org, { Name: 'Northern', Industry: 'Retail', Region__c }, ['Closed Lost']);
    const WhoId = org.seed('Contact', { LastName: 'Ames', AccountId: addAccount(org, { Name: 'Called' }) });
    org.seed('Task', { Subject: 'Call', Priority: 'High', WhoId });
    addAccount(org, { Name: 'Outside', Industry: 'Banking' }, ['Qualification']);
    const cover = ['industry', 'Channels__c', 'Opportunity.StageName', 'Region__c.Name', 'Task.Priority', 'Owner.Name'];
    const plan = planOf({ where: "Name != 'Outside'", limit: 6, cover });

    const { result, folder, names, warnings } = await exported(org, plan);
    expect(names).to.have.length(6).and.include.members(['Mine', 'Northern', 'Called']).and.not.include('Outside');
    expect([result.uncovered, warnings]).to.deep.equal([[], []]);
    expect((await exported(org, plan)).names).to.deep.equal(names);
    const estimate = await succeed('estimate', org, folder);
    expect(estimate.result.sets[0].objects).to.deep.equal(result.sets[0].objects);
  });

  it('finds the few records that have all values, where the richest record is not among them', async () => {
    const org = await startOrg({ schema });
    addAccount(org, { Name: 'Rich' }, ['A', 'B', 'D', 'E']);
    addAccount(org, { Name: 'Left' }, ['A', 'B', 'C']);
    addAccount(org, { Name: 'Right' }, ['D', 'E', 'F']);
    for (const stage of ['C', 'C', 'F', 'F']) addAccount(org, { Name: 'Poor' }, [stage]);
    const { names } = await exported(org, planOf({ limit: 2, cover: ['Opportunity.StageName'] }));
    expect(names).to.deep.equal(['Left', 'Right']);
  });

  it('names the values that the limit or --fit has no room for', async () => {
    const org = await startOrg({ schema });
    for (const Industry of ['Energy', 'Retail', 'Banking']) addAccount(org, { Name: Industry, Industry });
    const { result, warnings, names } = await exported(org, planOf({ limit: 2, cover: ['Industry'] }));
    expect(names).to.deep.equal(['Energy', 'Retail']);
    expect(result.uncovered).to.deep.equal([{ field: 'Industry', values: ['Banking'] }]);
    expect(warnings.join()).to.include('lacks 1 value of Industry: Banking');

    const fitted = await succeed('estimate', org, workspace(planOf({ limit: 3, cover: ['Industry'] })), '--fit', '2KB');
    expect(fitted.result.uncovered).to.deep.equal([{ field: 'Industry', values: ['Banking', 'Retail'] }]);
  });

  it('keeps the children with rare values under a cap, and passes the cap only where nothing else helps', async () => {
    const org = await startOrg({ schema });
    addAccount(org, { Name: 'Many' }, ['Open', 'Open', 'Open', 'Won', 'Lost']);
    addAccount(org, { Name: 'Other' }, ['Open', 'Open', 'Open']);
    const stagesUnder = async (limit: number) => {
      const children = [{ relationship: 'Opportunity.AccountId', orderBy: 'Name', limit }];
      const { folder, result } = await exported(
        org,
        planOf({ limit: 2, cover: ['Opportunity.StageName'] }, { children }),
      );
      expect(result.uncovered).to.deep.equal([]);
      return folder.csv('Opportunity.csv').map((row) => `${row['Account.Name']} ${row.Name} ${row.StageName}`);
    };
    const rare = ['Many Deal 003 Won', 'Many Deal 004 Lost'];
    expect(await stagesUnder(2)).to.have.members([...rare, 'Other Deal 000 Open', 'Other Deal 001 Open']);
    expect(await stagesUnder(1)).to.have.members([...rare, 'Other Deal 000 Open']);
  });

  it('passes over a huge record unless a value needs it', async () => {
    const org = await startOrg({ schema });
    const AccountId = addAccount(org, { Name: 'Huge', Industry: 'Retail', Rating: 'Hot' }, ['Won', 'Lost']);
    org.seed(
      'Contact',
      times(200, (index) => ({ LastName: `Person ${index}`, AccountId })),
    );
    addOrdinary(org, 10);
    for (const stage of ['Won', 'Lost']) addAccount(org, { Name: stage }, [stage]);
    const without = await exported(org, planOf({ limit: 5, cover: ['Opportunity.StageName'] }));
    expect(without.names).to.have.length(5).and.include.members(['Won', 'Lost']).and.not.include('Huge');
    expect((await exported(org, planOf({ limit: 5, cover: ['Rating'] }))).names).to.include('Huge');
  });

  it('goes down to line items and up to their products, and works beside another criterion', async () => {
    const org = await startOrg({ schema });
    addOrdinary(org, 5);
    for (const Family of ['Pumps', 'Valves']) {
      const Pricebook2Id = org.standardPricebookId;
      const Product2Id = org.insert('Product2', { Name: Family, Family, IsActive: true });
      const PricebookEntryId = org.insert('PricebookEntry', { Product2Id, Pricebook2Id, UnitPrice: 1, IsActive: true });
      const AccountId = addAccount(org, { Name: Family });
      const OpportunityId = org.insert('Opportunity', { ...deal, AccountId, Pricebook2Id });
      org.insert('OpportunityLineItem', { OpportunityId, PricebookEntryId, Quantity: 1, UnitPrice: 1 });
    }
    const { plan } = await init(org, '--from', 'Account', '--limit', '2', '--cover', 'Product2.Family');
    plan.subset.criteria.push({ object: 'Account', where: "Name = 'Shop 3'" });
    plan.subset.logic = '1 OR 2';
    expect((await exported(org, plan)).names).to.deep.equal(['Pumps', 'Shop 3', 'Valves']);
    const anded = await succeed('estimate', org, workspace(plan), '--logic', '1 AND 2');
    expect(anded.result.uncovered).to.deep.equal([{ field: 'Product2.Family', values: ['Pumps', 'Valves'] }]);
  });

  it('counts no excluded record', async () => {
    const org = await startOrg({ schema });
    addAccount(org, { Name: 'Secret', Industry: 'Banking' }, ['Won']);
    addAccount(org, { Name: 'First' }, ['Open', 'Won']);
    addAccount(org, { Name: 'Second' }, ['Won']);
    addAccount(org, { Name: 'Third' });
    const exclude = [
      { object: 'Account', where: "Name = 'Secret'" },
      { object: 'Opportunity', where: "Name = 'Deal 001'" },
    ];
    const { names, result } = await exported(
      org,
      planOf({ limit: 2, cover: 'Industry,Opportunity.StageName' }, { exclude }),
    );
    expect([names, result.uncovered]).to.deep.equal([['First', 'Second'], []]);
  });

  it('finds rare values far into a large org without reading all of it', async () => {
    const org = await startOrg({ schema });
    addOrdinary(org, 12_000);
    addAccount(org, { Name: 'Mine', Industry: 'Energy' });
    addAccount(org, { Name: 'Loser', Industry: 'Retail' }, ['Closed Lost']);
    addAccount(org, { Name: 'Outside', Industry: 'Banking' }, ['Qualification']);
    const plan = planOf({ where: "Name != 'Outside'", limit: 10, cover: ['Industry', 'Opportunity.StageName'] });
    const { names, result } = await exported(org, plan);
    expect(names).to.have.length(10).and.include.members(['Mine', 'Loser']);
    expect(result.uncovered).to.deep.equal([]);
    expect(result.apiCalls).to.be.below(25);

    const { error } = await subset(
      'estimate',
      '-o',
      org.username,
      '-d',
      workspace(planOf({ limit: 5, cover: ['Name'] })).dir,
    );
    expect(error.message).to.include('Name has more than 1,000 distinct values');
  });

  it('reads a large object whole where a value is common only outside the criterion', async () => {
    const org = await startOrg({ schema });
    addOrdinary(org, 2100);
    const others = org.seed(
      'Account',
      times(10_100, () => ({ Name: 'Outside' })),
    );
    org.seed(
      'Opportunity',
      others.map((AccountId) => ({ ...deal, StageName: 'Won', AccountId })),
    );
    addAccount(org, { Name: 'Winner' }, ['Won']);
    const { names } = await exported(
      org,
      planOf({ where: "Name != 'Outside'", limit: 2, cover: ['Opportunity.StageName'] }),
    );
    expect(names).to.deep.equal(['Shop 0', 'Winner']);
  });

  it('refuses what cannot be covered', async () => {
    const org = await startOrg({ schema });
    const refusal = async (plan) =>
      (await subset('estimate', '-o', org.username, '-d', workspace(plan).dir)).error.message;
    expect(await refusal(planOf({ cover: ['Industy', 'Opportunity.Stage', 'Description'] })))
      .to.include('needs a "limit"')
      .and.match(/"Industy".*Nearest names: Industry/)
      .and.match(/"Opportunity.Stage".*Opportunity.StageName/)
      .and.include('Description cannot be covered');
    const unreached = planOf({ limit: 5, cover: ['Opportunity.StageName'] }, { children: ['Contact.AccountId'] });
    expect(await refusal(unreached)).to.include('reaches Opportunity neither');
  });
});

describe('init --cover', () => {
  it('caps the children of a huge record that a value needs, and adds the objects that it names', async () => {
    const org = await startOrg();
    addOrdinary(org, 10);
    const AccountId = addAccount(org, { Name: 'Huge', Industry: 'Energy' }, [
      ...times(100, () => 'Prospecting'),
      'Lost',
    ]);
    org.seed('Case', { AccountId, Status: 'Escalated' });
    const flags = ['--from', 'Account', '--limit', '4', '--cover', 'Industry,Opportunity.StageName,Case.Status'];
    const { folder } = await init(org, ...flags);
    const { result } = await succeed('export', org, folder);
    expect(result.uncovered).to.deep.equal([]);
    expect(folder.csv('Opportunity.csv')).to.have.length(25 + 3);
    expect(distinct(folder.csv('Opportunity.csv'), 'StageName')).to.deep.equal(['Lost', 'Prospecting']);
    expect(folder.csv('Case.csv')).to.have.length(1);
  });

  it('refuses an unknown field, and needs --limit', async () => {
    const org = await startOrg();
    const folder = workspace();
    const run = (...flags) => subset('init', '-o', org.username, '-d', folder.dir, '--from', 'Account', flags);
    expect((await run('--limit', '5', '--cover', 'Industy')).error.message).to.match(/--cover: "Industy".*Industry/);
    expect((await run('--cover', 'Industry')).status).to.equal(2);
    expect(folder.list()).to.deep.equal([]);
  });
});
