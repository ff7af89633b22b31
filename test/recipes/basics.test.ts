import { expect } from 'chai';
import { deal, succeed, valuesOf } from '../init/support.ts';
import { startOrg, subset } from '../support/index.ts';
import { recipe } from './recipe.ts';

const BIRCH = '001Dn00000AbCdEIAV';

/** Harbor is the one energy account. Its case was raised by a contact of Birch. */
async function production() {
  const prod = await startOrg({ alias: 'prod', kind: 'production' });
  const AccountId = prod.insert('Account', { Name: 'Harbor', Industry: 'Energy' });
  prod.seed('Account', { Id: BIRCH, Name: 'Birch', Industry: 'Retail' });
  prod.insert('Account', { Name: 'Cedar', Industry: 'Retail' });
  prod.insert('Contact', { LastName: 'Quarrington', AccountId });
  prod.insert('Opportunity', { ...deal, AccountId });
  const ContactId = prod.insert('Contact', { LastName: 'Vexley', AccountId: BIRCH });
  prod.insert('Case', { Subject: 'Leak', AccountId, ContactId });
  return prod;
}

async function writePlan(prod, folder) {
  const data = { ...folder, dir: folder.path('data') };
  await succeed('init', prod, data, '--from', 'Account', '--where', "Industry = 'Energy'", '--with', 'Contact,Case');
  return data;
}

const counts = (org) => ['Account', 'Contact', 'Opportunity', 'Case'].map((object) => org.count(object));

describe('recipes', () => {
  recipe('Seed a scratch org', async ({ run }) => {
    await production();
    await run();
    const dev = await startOrg({ alias: 'dev' });
    await run();
    expect(counts(dev)).to.deep.equal([2, 2, 1, 1]);
    expect(valuesOf(dev, 'Contact', 'LastName')).to.not.include('Quarrington');
  });

  recipe('Refresh a sandbox every night', async ({ run }) => {
    await production();
    const qa = await startOrg({ alias: 'qa', kind: 'sandbox' });
    qa.insert('Case', { AccountId: qa.insert('Account', { Name: 'Left from yesterday' }) });
    await run();
    const fault = qa.fault({
      kind: 'daily-limit',
      when: ({ object, isWrite }) => isWrite && object === 'Contact',
      times: 1,
    });
    const { stderr } = await run({ env: { SF_SUBSET_MASK_SECRET: 'a secret that the pipeline keeps' } });
    expect(fault.fired).to.equal(1);
    expect(stderr).to.match(/resum/i);
    expect(counts(qa)).to.deep.equal([1, 1, 1, 0]);
    expect(valuesOf(qa, 'Account')).to.not.include('Left from yesterday');
  });

  recipe('Recover from a failed run', async ({ run, folder }) => {
    const prod = await production();
    const qa = await startOrg({ alias: 'qa', kind: 'sandbox' });
    await succeed('export', prod, await writePlan(prod, folder));
    const fault = qa.fault({
      kind: 'daily-limit',
      when: ({ object, isWrite }) => isWrite && object === 'Case',
      times: 1,
    });
    const stopped = await subset('import', '--target-org', 'qa', '--dir', folder.path('data'));
    expect([stopped.status, fault.fired]).to.deep.equal([1, 1]);
    await run();
    expect(counts(qa)).to.deep.equal([2, 2, 0, 1]);
    await run();
    expect(counts(qa)).to.deep.equal([0, 0, 0, 0]);
  });

  recipe('Find out why a subset is large', async ({ run, folder }) => {
    await writePlan(await production(), folder);
    await run();
    expect(folder.read('report.html')).to.include('Case.AccountId');
    const { stdout } = await run();
    expect(stdout).to.include(BIRCH).and.include('Case.ContactId');
  });
});
