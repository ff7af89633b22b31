import { expect } from 'chai';
import { spawnSubset, startOrg, workspace } from '../support/index.ts';

const plan = {
  objects: [
    { query: 'SELECT Name FROM Account', operation: 'Upsert', externalId: 'Name' },
    { query: 'SELECT LastName, Email, AccountId FROM Contact', operation: 'Upsert', externalId: 'LastName' },
    { query: 'SELECT Subject, AccountId FROM Case', operation: 'Upsert', externalId: 'Subject' },
  ],
};

async function twoOrgs() {
  const source = await startOrg({ alias: 'live' });
  const target = await startOrg({ alias: 'trial', emailAccess: 'all' });
  const AccountId = source.insert('Account', { Name: 'Harbor' });
  source.insert('Contact', { LastName: 'Ames', Email: 'ames@harbor-supply.com', AccountId });
  source.insert('Case', { Subject: 'Leak', AccountId });
  const { dir } = workspace(plan);
  const run = (command: string, ...flags: string[]) => spawnSubset(command, ['--dir', dir, ...flags]).done;
  return { source, target, run };
}

const BOTH_ORGS = ['--source-org', 'live', '--target-org', 'trial'];

describe('what a job between two orgs prints', () => {
  it('names both orgs, and gives an error once, with the rows that it kept out', async () => {
    const { source, target, run } = await twoOrgs();
    target.addValidationRule({ object: 'Account', name: 'Closed', message: 'No new accounts', when: () => true });
    const { status, stdout, stderr } = await run('import', ...BOTH_ORGS);

    expect(status).to.equal(68);
    expect(stderr).to.include(`Source org: live (${source.username})\nTarget org: trial (${target.username})\n`);
    expect(stdout.match(/No new accounts/g)).to.have.length(1);
    expect(stdout).to.include('Skipped, because they need those rows: 1 Contact, 1 Case.');
  });

  it('explains the risk of email once', async () => {
    const { target, run } = await twoOrgs();
    target.addFlow({ object: 'Contact', name: 'Welcome', email: 'Email' });
    const { status, stderr } = await run('import', ...BOTH_ORGS);

    expect(status).to.equal(1);
    expect(stderr.match(/the flow Welcome/g)).to.have.length(1);
    expect(stderr).to.include('In trial, automation that sends email');
  });

  it('starts with the verdict of --against, and calls that org by its alias', async () => {
    const { run } = await twoOrgs();
    const { stdout } = await run('estimate', '--target-org', 'live', '--against', 'trial');

    expect(stdout).to.match(/^It fits in trial:/);
  });
});
