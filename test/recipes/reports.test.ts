import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { recipe } from './recipe.ts';

describe('recipes', () => {
  recipe('Let the team read the nightly refresh', async ({ run, folder }) => {
    const prod = await startOrg({
      alias: 'prod',
      kind: 'production',
      schema: { Account: { fields: { Tier__c: { type: 'double' } } } },
    });
    const qa = await startOrg({ alias: 'qa', kind: 'sandbox' });
    const AccountId = prod.insert('Account', { Name: 'Harbor', Industry: 'Energy', Tier__c: 1 });
    prod.insert('Contact', { LastName: 'Quarrington', AccountId });

    await run({ status: 1 });
    expect(qa.count('Account')).to.equal(0);
    expect(folder.read('data/reports/import.html')).to.include('did not begin').and.include('Tier__c');

    const { stdout } = await run();
    expect(stdout).to.include('The org matches');
    expect([qa.count('Account'), qa.count('Contact'), folder.exists('data/Account.csv')]).to.deep.equal([1, 1, false]);
    expect(folder.read('data/reports/import.html')).to.include('rejected no row').and.not.include('Quarrington');
  });

  recipe('Review a new export in git', async ({ run }) => {
    const prod = await startOrg({ alias: 'prod', kind: 'production' });
    const ids = ['Harbor', 'Birch', 'Cedar'].map((Name) => prod.insert('Account', { Name, Industry: 'Energy' }));
    const git = { GIT_AUTHOR_NAME: 'CI', GIT_AUTHOR_EMAIL: 'ci@example.com' };
    await run({ env: { ...git, GIT_COMMITTER_NAME: 'CI', GIT_COMMITTER_EMAIL: 'ci@example.com' } });

    prod.insert('Account', { Name: 'Pier', Industry: 'Energy' });
    prod.update('Account', { Id: ids[0], Site: 'Oslo' });
    // Saved with no change, so only its audit fields move.
    prod.update('Account', { Id: ids[1], Name: 'Birch' });
    const { stdout } = await run();
    expect(stdout).to.include('1 file changed, 2 insertions(+), 1 deletion(-)');
  });
});
