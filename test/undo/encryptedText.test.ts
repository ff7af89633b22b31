import { expect } from 'chai';
import { run } from '../export/exports.ts';
import { entry, lines } from '../import/imports.ts';
import { startOrg, workspace } from '../support/index.ts';

describe('encrypted text that the running user may not view', () => {
  it('is no difference to verify, and undo does not write its mask back', async () => {
    const org = await startOrg({
      schema: { Account: { fields: { Tax_Id__c: { type: 'encryptedstring', length: 20 } } } },
      permissions: { ViewEncryptedData: false },
    });
    const Id = org.insert('Account', { Name: 'Harbor', Tax_Id__c: '11111' });
    const folder = workspace(
      { objects: [entry('SELECT Name, Tax_Id__c FROM Account', 'Upsert')] },
      { 'Account.csv': lines('Name,Tax_Id__c', 'Harbor,222222222') },
    );
    await run('import', org, folder);
    await run('verify', org, folder);
    const { result } = await run('undo', org, folder, '--no-prompt');
    expect(org.row(Id).Tax_Id__c).to.equal('222222222');
    expect(result.leftAlone).to.deep.equal([{ object: 'Account', id: Id, cause: 'irreversible' }]);
  });
});
