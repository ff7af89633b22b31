import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { recipe } from './recipe.ts';

async function production(schema = {}) {
  const prod = await startOrg({ alias: 'prod', kind: 'production', schema });
  prod.insert('Contact', { LastName: 'Quarrington', AccountId: prod.insert('Account', { Name: 'Harbor' }) });
}

describe('recipes', () => {
  recipe('Show that test data holds nothing personal', async ({ run, folder }) => {
    await production();
    await run();
    const contacts = folder.read('data/Contact.csv');
    expect(contacts).not.to.include('Quarrington');
    expect(folder.read('privacy.html')).to.include('LastName').and.not.include('Quarrington');

    await production({ Contact: { fields: { Passport__c: 'string' } } });
    await run({ status: 1 });
    expect(folder.read('data/Contact.csv')).to.equal(contacts);
  });
});
