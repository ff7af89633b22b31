import { expect } from 'chai';
import { plainDisplay } from '../../src/cli/progress.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

describe('output leads with what was asked for', () => {
  it('gives the rows to export first, and leaves the joins of 20 criteria to the report', async () => {
    const org = await startOrg();
    const names = Array.from({ length: 20 }, (_, n) => `A${n}`);
    for (const Name of names) {
      const AccountId = org.insert('Account', { Name });
      org.insert('Case', { AccountId, ContactId: org.insert('Contact', { LastName: Name, AccountId }) });
    }
    const { dir } = workspace({
      objects: ['Name FROM Account', 'AccountId FROM Contact', 'AccountId, ContactId FROM Case'].map((rest) => ({
        query: `SELECT Id, ${rest}`,
        operation: 'Insert',
      })),
      subset: {
        criteria: names.map((name) => ({ object: 'Account', where: `Name = '${name}'` })),
        logic: names.map((_, n) => n + 1).join(' OR '),
      },
    });
    const flags = ['-o', org.username, '-d', dir];
    const [{ stdout }, { result }] = await Promise.all([
      spawnSubset('estimate', flags).done,
      subset('estimate', flags),
    ]);

    const { joins } = result.sets[0];
    expect(joins.length).to.be.at.least(40);
    expect(stdout).to.include('Starting rows: Account (20).').and.include(`The ${joins.length} joins that select`);
    expect(/^ Account {2}.*/m.exec(stdout)![0]).to.match(/ 20 +40 KB /);
    expect(stdout).to.match(/ Contact\.AccountId +↓ down +20 +33% /);
    expect(stdout.split('\n').length).to.be.below(35);
  });

  it('keeps the alias of the org in a hint', async () => {
    await startOrg({ alias: 'prod' });
    const { dir } = workspace({});
    const { stdout } = await spawnSubset('init', ['-o', 'prod', '-d', dir, '--from', 'Account', '--overwrite']).done;
    expect(stdout).to.include('--target-org prod ');
  });

  it('logs progress only once a run has been going for a while', () => {
    const printed: string[] = [];
    let clock = 0;
    const display = plainDisplay(
      (line) => printed.push(line),
      () => clock,
    );
    display.stage('Loading');
    display.detail('10 rows');
    clock = 60_000;
    display.detail('900 rows');
    display.detail('910 rows');
    expect(printed).to.deep.equal(['Loading... 900 rows']);
  });
});
