import { expect } from 'chai';
import { deal, succeed, valuesOf } from '../init/support.ts';
import { startOrg } from '../support/index.ts';
import { recipe } from './recipe.ts';

const distinct = (org, object: string, field: string) => [...new Set(valuesOf(org, object, field))];

describe('recipes', () => {
  recipe('Copy a broken case to your sandbox', async ({ run }) => {
    const prod = await startOrg({ alias: 'prod', kind: 'production' });
    const dev = await startOrg({ alias: 'dev', kind: 'sandbox' });
    const AccountId = prod.insert('Account', { Name: 'Harbor' });
    const ContactId = prod.insert('Contact', { LastName: 'Ames', AccountId });
    const broken = prod.seed('Case', { Id: '500Dn00000AbCdEIAV', Subject: 'Leak', AccountId, ContactId });
    prod.insert('Case', { Subject: 'Noise', AccountId });
    prod.insert('Task', { Subject: 'Call', WhatId: broken });
    prod.insert('EmailMessage', { Subject: 'Help', ParentId: broken });
    dev.seed('Account', { Id: AccountId, Name: 'Harbor (test)' });
    const counts = () => ['Account', 'Contact', 'Case', 'Task', 'EmailMessage'].map((object) => dev.count(object));

    const { stdout } = await run();
    expect(stdout.split('\n')[0]).to.include(dev.rows('Case')[0].Id);
    expect(counts()).to.deep.equal([1, 1, 1, 1, 1]);
    expect(valuesOf(dev, 'Account')).to.deep.equal(['Harbor (test)']);
    await run();
    expect(counts()).to.deep.equal([1, 0, 0, 0, 0]);
  });

  recipe('Get 50 representative customers', async ({ run, folder }) => {
    const prod = await startOrg({ alias: 'prod', kind: 'production' });
    const dev = await startOrg({ alias: 'dev' });
    const addAccount = (Industry: string, stages: string[]) => {
      const AccountId = prod.seed('Account', { Name: `Quarrington ${prod.count('Account')}`, Industry });
      for (const StageName of stages) prod.seed('Opportunity', { ...deal, StageName, AccountId });
    };
    for (let count = 0; count < 80; count++) addAccount('Retail', ['Prospecting']);
    addAccount('Banking', ['Qualification']);
    addAccount('Energy', ['Closed Lost', ...Array(300).fill('Prospecting')]);

    await run();
    expect([dev.count('Account'), dev.count('Opportunity')]).to.deep.equal([50, 49 + 25]);
    expect(distinct(dev, 'Account', 'Industry')).to.deep.equal(distinct(prod, 'Account', 'Industry'));
    expect(distinct(dev, 'Opportunity', 'StageName')).to.deep.equal(distinct(prod, 'Opportunity', 'StageName'));
    expect(valuesOf(dev, 'Account').join()).to.not.include('Quarrington');

    const aYearAgo = new Date(Date.now() - 365 * 24 * 3600 * 1000).toISOString().slice(0, 10);
    folder.write('data/exported-on.txt', `${aYearAgo}\n`);
    await succeed('import', dev, { ...folder, dir: folder.path('data') });
    const [closeDate, ...others] = distinct(dev, 'Opportunity', 'CloseDate');
    expect([closeDate.slice(0, 4), others]).to.deep.equal(['2031', []]);
  });
});
