import { expect } from 'chai';
import { accountsFolder, importInto, listFiles, onFirst, orgWithRule, PAUSE, writesAccounts } from './automatedOrg.ts';

describe('a paused job, in an org with few API calls left', () => {
  it('is refused before the pause if the restore might not fit', async () => {
    const { org } = await orgWithRule({ limits: { dailyApiRequests: 40 } });
    const { error } = await importInto(org, accountsFolder(), PAUSE);
    expect([error?.name, org.requests.some(({ isSwitch }) => isSwitch)]).to.eql(['NotEnoughApiCallsError', false]);
  });

  it('stops in time to restore, and can be resumed', async () => {
    const { org, rule } = await orgWithRule({ limits: { dailyApiRequests: 1000 } });
    const folder = accountsFolder();
    const objects = [{ query: 'SELECT Name FROM Account', operation: 'Insert' }];
    folder.write('export.json', { objects, restApiBatchSize: 1, parallelRestJobs: 1 });
    folder.write('Account.csv', `Name\n${Array.from({ length: 60 }, (_, n) => `A${n}\n`).join('')}`);
    const usedUp = onFirst(org, writesAccounts, () => void (org.apiCalls = 960));
    const { error } = await importInto(org, folder, PAUSE);
    expect([usedUp.fired, error?.name, rule.active, listFiles(org)]).to.eql([true, 'OnlyReserveLeftError', true, []]);
    org.apiCalls = 0;
    expect([(await importInto(org, folder, PAUSE)).status, org.count('Account'), rule.active]).to.eql([0, 60, true]);
  });
});
