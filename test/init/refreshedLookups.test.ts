import { expect } from 'chai';
import { startOrg, subset } from '../support/index.ts';
import { tableOf } from '../import/sfdmuFiles.ts';
import { init, succeed } from './support.ts';

const schema = {
  Region__c: { fields: { Tax__c: 'int', Head__c: { to: 'Account' } } },
  Account: { fields: { Region__c: { to: 'Region__c' } } },
};

describe('a lookup from reference data to a record that --refresh wipes', () => {
  /** The sandbox has its own tax rates, and has chosen to give South no head. */
  async function refreshPlan() {
    const [source, target] = [await startOrg({ schema }), await startOrg({ schema })];
    const regions = source.insert('Region__c', [{ Name: 'North' }, { Name: 'South' }, { Name: 'West' }]);
    for (const [index, Name] of ['Harbor', 'Birch'].entries()) {
      const Head__c = source.insert('Account', { Name, Region__c: regions[index] });
      source.update('Region__c', { Id: regions[index], Head__c, Tax__c: 10 });
    }
    target.insert('Region__c', [
      { Name: 'North', Tax__c: 1, Head__c: target.insert('Account', { Name: 'Harbor' }) },
      { Name: 'South', Tax__c: 2 },
    ]);
    const { folder } = await init(source, '--from', 'Account', '--refresh');
    await succeed('export', source, folder);
    return { target, folder };
  }
  const regionsIn = (org) => tableOf(org, 'Region__c', 'Name', 'Tax__c', 'Head__r.Name');
  const RESTORED = ['North|1|Harbor', 'South|2|'];

  it('is set again by each import, and nothing else of the record changes', async () => {
    const { target, folder } = await refreshPlan();
    const { result } = await succeed('import', target, folder, '--dry-run');
    expect(result.sets[1].objects.find(({ name }) => name === 'Region__c')).to.include({ updated: 1, unchanged: 1 });
    for (let run = 0; run < 2; run++) {
      await succeed('import', target, folder, '--no-prompt');
      expect(regionsIn(target)).to.deep.equal(RESTORED);
    }
    await succeed('verify', target, folder);
  });

  it('is set again by a later run if its new parent was rejected', async () => {
    const { target, folder } = await refreshPlan();
    let isRejecting = true;
    target.validate('Account', () => isRejecting && 'Not today');
    expect((await subset('import', '-o', target.username, '-d', folder.dir, '--no-prompt')).status).to.equal(68);
    isRejecting = false;
    await succeed('import', target, folder, '--no-prompt');
    expect(regionsIn(target)).to.deep.equal(RESTORED);
  });

  it('is set again by a run that resumes after the wipe', async () => {
    const { target, folder } = await refreshPlan();
    target.fault({ kind: 'daily-limit', when: () => target.count('Account') === 0 });
    expect((await subset('import', '-o', target.username, '-d', folder.dir, '--no-prompt')).status).to.equal(1);
    expect(regionsIn(target)).to.deep.equal(['North|1|', 'South|2|']);
    await succeed('import', target, folder, '--no-prompt');
    expect(regionsIn(target)).to.deep.equal(RESTORED);
  });
});
