import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { entriesOf, startWorld } from '../select/world.ts';
import { workspace } from '../support/index.ts';
import { attempt, filesHolding, run, snapshot } from './exports.ts';

describe('an export whose last requests climb a hierarchy', () => {
  const regions = Array.from({ length: 12 }, (_, index) => ({ Key__c: `R${index}`, Parent__c: `R${index + 1}` }));
  const world = {
    objects: {
      Region__c: { lookups: { Parent__c: { to: 'Region__c' } } },
      Shop__c: { lookups: { Region__c: { to: 'Region__c' } } },
      Sale__c: { lookups: { Shop__c: { to: 'Shop__c' } } },
    },
    rows: {
      Region__c: regions,
      Shop__c: [{ Key__c: 'shop', Region__c: 'R0' }],
      Sale__c: [{ Key__c: 'first-sale', Shop__c: 'shop' }],
    },
  };
  const keyed = { externalId: 'Key__c' };
  const plan = {
    objects: entriesOf(world, { Region__c: keyed, Shop__c: keyed }),
    subset: { criteria: [{ object: 'Shop__c' }], children: ['Sale__c.Shop__c'] },
  };
  const asksForTop = (org, request) => request.soql.join().includes(org.ids.get('R11'));
  const draftsOfSales = (folder) => filesHolding(folder, 'first-sale').filter((name) => name.includes('drafts'));

  it("writes the other objects' files meanwhile, with their parents' keys", async () => {
    const org = await startWorld(world);
    const folder = workspace(plan);
    let drafts = [];
    org.onRequest(async (request) => {
      for (let tries = 0; asksForTop(org, request) && drafts.length === 0 && tries < 200; tries++) {
        await sleep(25);
        drafts = draftsOfSales(folder);
      }
    });
    await run('export', org, folder);
    expect(drafts).to.have.length(1);
    expect(folder.csv('Sale__c.csv')[0]).to.include({ 'Shop__r.Key__c': 'shop' });
    expect(folder.csv('Shop__c.csv')[0]).to.include({ 'Region__r.Key__c': 'R0' });
    expect(folder.csv('Region__c.csv')).to.have.length(12);
  });

  it('replaces no file if one of those requests fails, and the next run resumes', async () => {
    const org = await startWorld(world);
    const folder = workspace(plan);
    await run('export', org, folder);
    const before = snapshot(folder);
    org.insert('Sale__c', { Key__c: 'second-sale', Shop__c: org.ids.get('shop') });

    org.fault({ kind: 'daily-limit', when: (request) => asksForTop(org, request), times: 1 });
    expect((await attempt('export', org, folder)).status).to.equal(1);
    expect(snapshot(folder)).to.deep.equal(before);

    await run('export', org, folder);
    expect(folder.csv('Sale__c.csv').map((sale) => sale['Shop__r.Key__c'])).to.deep.equal(['shop', 'shop']);
  });
});
