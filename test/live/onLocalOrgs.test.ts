import { join } from 'node:path';
import { expect } from 'chai';
import { spawnProgram, startOrg, workspace } from '../support/index.ts';

const countsOf = (org) =>
  Object.fromEntries(
    org.data.schema.objects.filter(({ deletable }) => deletable).map(({ name }) => [name, org.count(name)]),
  );

/** What test/live/automation deploys. */
function addLiveAutomation(org) {
  const component = (kind, name) => ({
    object: 'Account',
    name: `Subset_Live_${name}`,
    when: (row) => row.Name.startsWith(`subset-probe-${kind}`),
  });
  const run = (row) => (row.Description = 'It ran.');
  org.addValidationRule(component('validationRule', 'Validation'));
  org.addFlow({ ...component('flow', 'Flow'), timing: 'before', run });
  org.addWorkflowRule({ ...component('workflowRule', 'Workflow'), update: () => ({ Description: 'It ran.' }) });
  org.addTrigger({ ...component('trigger', 'Trigger'), run });
  org.addDuplicateRule(component('duplicateRule', 'Duplicates'));
}

describe('the tests for two live orgs', () => {
  it('pass between two local orgs, report on each assumption, and leave both orgs as they were', async () => {
    const orgs = [
      await startOrg(),
      await startOrg({ permissions: { DeleteActivatedContract: true }, features: { guessedLocators: false } }),
    ];
    for (const org of orgs) org.insert('Case', { AccountId: org.insert('Account', { Name: 'Not ours' }) });
    orgs[1].seed('Pricebook2', { Id: orgs[1].standardPricebookId, IsActive: false });
    addLiveAutomation(orgs[1]);
    const usersRule = orgs[1].addValidationRule({ object: 'Account', name: 'Not_Ours', when: () => false });
    const switchesOfUsersRule = () =>
      orgs[1].requests.filter(({ isSwitch, url, body }) => isSwitch && `${url} ${body}`.includes(usersRule.id));
    const automationBefore = orgs[1].automationState();
    const before = orgs.map(countsOf);
    const folder = workspace();
    const env = {
      SOURCE_ORG: orgs[0].username,
      TARGET_ORG: orgs[1].username,
      LIVE_REPORT: folder.path('report.md'),
      LIVE_PAGED_ROWS: '1000',
    };
    const { status, stdout } = await spawnProgram('npm', ['run', 'test:live'], {
      env,
      cwd: join(import.meta.dirname, '../..'),
    }).done;
    expect([status, /5 passing/.test(stdout)], stdout).to.deep.equal([0, true]);
    expect(orgs.map(countsOf)).to.deep.equal(before);
    expect(orgs[1].automationState()).to.deep.equal(automationBefore);
    expect(switchesOfUsersRule()).to.deep.equal([]);

    const report = folder.read('report.md');
    const [, didNotHold, held, notTried] = report.split(/^## .*/m);
    expect(didNotHold).to.include('The pages of a query can be fetched at once');
    expect(held).to.include('80,000 characters').and.include('knows every child').and.include('activated contract');
    expect(held.match(/is off as soon as the plugin has paused it/g), didNotHold).to.have.length(5);
    expect(held).to.include('The org may send');
    expect(notTried).to.include('is not JWT-based').and.include('It needs Shield').and.not.include('The probe stopped');
    for (const secret of ['Not ours', 'subset-probe', orgs[1].username, orgs[1].url, orgs[1].accessToken])
      expect(report).not.to.include(secret);
    expect(report, 'a record id').not.to.match(/\b(?=\w*\d)\w{15}(\w{3})?\b/);
  });
});
