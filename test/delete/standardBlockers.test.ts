import { expect } from 'chai';
import { entry, importInto, lines, refused, succeeded, wipe } from '../import/imports.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

describe('an activated contract', () => {
  const load = {
    plan: { objects: [entry('SELECT Name FROM Account'), entry('SELECT AccountId, Status FROM Contract')] },
    files: { 'Account.csv': lines('Id,Name', 'a1,Harbor'), 'Contract.csv': lines('AccountId,Status', 'a1,Activated') },
  };
  const wipeAll = (org) => importInto(org, workspace({ objects: [wipe('Account'), wipe('Contract')] }), '--no-prompt');

  async function loaded(DeleteActivatedContract) {
    const org = await startOrg({ permissions: { DeleteActivatedContract } });
    const folder = workspace(load.plan, load.files);
    succeeded(await importInto(org, folder));
    expect(org.rows('Contract')[0].Status).to.equal('Activated');
    return { org, folder };
  }

  it('is deleted by a user who has the permission', async () => {
    const { org } = await loaded(true);
    succeeded(await wipeAll(org));
    expect([org.count('Contract'), org.count('Account')]).to.deep.equal([0, 0]);
  });

  it('is undone by a user who has the permission', async () => {
    const { org, folder } = await loaded(true);
    succeeded(await subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt'));
    expect([org.count('Contract'), org.count('Account')]).to.deep.equal([0, 0]);
  });

  it('refuses the delete of any other user, and names the permission', async () => {
    const { org } = await loaded(false);
    expect(refused(await wipeAll(org), 'ActivatedForGoodError')).to.include('Delete Activated Contracts');
  });
});

describe('a Closed Won opportunity', () => {
  it('is deleted before its account, and counted as a cascade', async () => {
    const org = await startOrg();
    const AccountId = org.insert('Account', { Name: 'Harbor' });
    for (const StageName of ['Closed Won', 'Prospecting'])
      org.insert('Opportunity', { Name: StageName, StageName, AccountId, CloseDate: '2026-01-01' });
    expect(() => org.delete(AccountId)).to.throw('closed won');
    const { result } = succeeded(await importInto(org, workspace({ objects: [wipe('Account')] }), '--no-prompt'));
    expect(result.sets[0].cascades).to.deep.equal([{ object: 'Opportunity', rows: 2 }]);
    expect([org.count('Account'), org.count('Opportunity')]).to.deep.equal([0, 0]);
  });
});
