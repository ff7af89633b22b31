import { expect } from 'chai';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';
import { accountsFolder, importInto, listFiles, onFirst, orgWithEveryKind, orgWithRule } from './automatedOrg.ts';
import { PAUSE, restore, writesAccounts } from './automatedOrg.ts';

const stateOf = ({ automation }, name) => automation.find((item) => item.name === name).state;
const changes = (org) => org.requests.filter(({ isWrite, isSwitch }) => isWrite || isSwitch);

describe('pausing automation', () => {
  it('loads past every kind, and leaves the org as it was', async () => {
    const { org, ...items } = await orgWithEveryKind();
    const off = org.addValidationRule({ object: 'Account', name: 'Retired', active: false });
    const before = org.automationState();
    const { status, result, warnings } = await importInto(org, accountsFolder(), PAUSE);
    expect([status, org.count('Account')]).to.eql([0, 3]);
    expect(Object.values(items).map(({ fired }) => fired)).to.eql([0, 0, 0, 0, 0, 0, 0]);
    expect(org.automationState()).to.eql(before);
    expect([items.flow.activeVersion, off.active, listFiles(org)]).to.eql([2, false, []]);
    expect(stateOf(result, 'AccountTrigger')).to.equal('paused');
    expect(warnings.join()).to.include('the trigger npsp__TDTM_Account: It belongs to a managed package');
  });

  it('does so too where Salesforce behaves otherwise than the local org assumes', async () => {
    const features = {
      managedRulesSwitchable: true,
      managedFlowsSwitchable: false,
      formerVersionsObsolete: false,
      objectIdsInSetup: false,
      entityFilterFails: true,
      deploysRollBackByDefault: true,
      deploysListed: false,
      duplicateRulesHaveNils: false,
    };
    const { org } = await orgWithEveryKind({ features });
    const packaged = { object: 'Account', name: 'Packaged', managed: true, namespace: 'pkg' };
    org.addValidationRule({ ...packaged, when: () => true });
    org.addFlow(packaged);
    const before = org.automationState();
    const { status, result } = await importInto(org, accountsFolder(), PAUSE);
    expect([status, stateOf(result, 'Account.pkg__Packaged'), stateOf(result, 'pkg__Packaged')]).to.eql([
      0,
      'paused',
      'locked',
    ]);
    expect(org.automationState()).to.eql(before);
  });

  it("pauses a handler that names a package's object without the namespace", async () => {
    const org = await startOrg({ features: { npsp: true }, schema: { npsp__Gift__c: { fields: {} } } });
    const values = { npsp__Class__c: 'GIFT_TDTM', npsp__Object__c: 'Gift__c', npsp__Active__c: true };
    org.insert('npsp__Trigger_Handler__c', values);
    const objects = [{ query: 'SELECT Name FROM npsp__Gift__c', operation: 'Insert' }];
    const { result } = await importInto(org, workspace({ objects }, { 'npsp__Gift__c.csv': 'Name\nSpring\n' }), PAUSE);
    expect(result.automation).to.eql([
      { kind: 'handler', object: 'npsp__Gift__c', name: 'Gift__c.GIFT_TDTM', state: 'paused' },
    ]);
  });

  it('has the list in the org, shared with every user, before the first switch', async () => {
    const { org } = await orgWithRule();
    let sharedWith;
    onFirst(
      org,
      ({ isSwitch }) => isSwitch,
      () => {
        sharedWith = org.rows('ContentDocumentLink').map(({ LinkedEntityId }) => LinkedEntityId);
      },
    );
    await importInto(org, accountsFolder(), PAUSE);
    expect(sharedWith).to.include(org.id);
  });

  it('pauses only the listed kinds, and not what `except` names', async () => {
    const { org } = await orgWithRule();
    const kept = org.addValidationRule({ object: 'Account', name: 'Keep', when: ({ Name }) => Name === 'Ridge Tools' });
    const trigger = org.addTrigger({ object: 'Account', name: 'Counts' });
    org.addFlow({ object: 'Lead', name: 'Elsewhere_And_Off', active: false });
    const before = org.automationState();
    const folder = accountsFolder({ pause: ['validationRule'], except: ['account.keep', 'Elsewhere_And_Off'] });
    const { status } = await importInto(org, folder);
    expect([status, org.count('Account'), kept.active]).to.eql([68, 1, true]);
    expect(trigger.fired).to.be.above(0);
    expect(org.automationState()).to.eql(before);
  });

  it('pauses for an undo too', async () => {
    const org = await startOrg();
    const folder = accountsFolder();
    await importInto(org, folder);
    const trigger = org.addTrigger({ object: 'Account', name: 'NoDeletes', on: ['delete'], run: () => expect.fail() });
    const { status, result } = await subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt', PAUSE);
    expect([status, org.count('Account'), trigger.active, stateOf(result, 'NoDeletes')]).to.eql([0, 0, true, 'paused']);
  });

  it('pauses nothing for a job that has nothing to write', async () => {
    const { org } = await orgWithRule();
    const folder = accountsFolder({ pause: true });
    await importInto(org, folder);
    const earlier = changes(org).length;
    const { result } = await importInto(org, folder);
    expect([changes(org).length, stateOf(result, 'Account.Needs_Phone')]).to.eql([earlier, 'active']);
  });

  it('switches more rules than one call holds', async () => {
    const org = await startOrg();
    for (let number = 0; number < 30; number++)
      org.addValidationRule({ object: 'Account', name: `Rule_${number}`, when: () => true });
    const before = org.automationState();
    expect((await importInto(org, accountsFolder(), PAUSE)).status).to.equal(0);
    expect(org.automationState()).to.eql(before);
  });

  it('shows people what was paused', async () => {
    const { org } = await orgWithRule();
    const { stdout } = await spawnSubset('import', ['-o', org.username, '-d', accountsFolder().dir, PAUSE]).done;
    expect(stdout).to.match(/Account.*validationRule.*paused, then restored.*Needs_Phone/);
  });

  describe('what the org will not switch', () => {
    it('is locked, and the rest is paused', async () => {
      const { org } = await orgWithRule();
      org.addValidationRule({
        object: 'Account',
        name: 'Packaged',
        managed: true,
        namespace: 'pkg',
        when: () => false,
      });
      org.addTrigger({ object: 'Account', name: 'Broken', compiles: false });
      const sound = org.addTrigger({ object: 'Account', name: 'Sound', namespace: 'mine' });
      const before = org.automationState();
      const { status, result, warnings } = await importInto(org, accountsFolder(), PAUSE);
      expect(result.automation.map(({ state }) => state)).to.eql(['paused', 'locked', 'locked', 'paused']);
      expect([status, sound.fired]).to.eql([0, 0]);
      expect(warnings.join()).to.include('Account.pkg__Packaged: CANNOT_MODIFY_MANAGED_OBJECT');
      expect(org.automationState()).to.eql(before);
    });

    it('is everything, for a user who may list but not switch', async () => {
      const permissions = { CustomizeApplication: false, ManageInteraction: false, ModifyMetadata: false };
      const { org } = await orgWithEveryKind({ permissions });
      const { status, result } = await importInto(org, accountsFolder(), PAUSE);
      const paused = result.automation.filter(({ state }) => state !== 'locked').map(({ kind }) => kind);
      expect([status, paused, listFiles(org)]).to.eql([68, ['handler'], []]);
    });

    it('includes a managed process, whose object is hidden', async () => {
      const { org } = await orgWithRule();
      org.addProcess({ object: 'Lead', name: 'Routing', managed: true, namespace: 'pkg' });
      const { status, warnings } = await importInto(org, accountsFolder(), PAUSE);
      expect([status, warnings.join().includes('hides the definition of the flow pkg__Routing')]).to.eql([0, true]);
    });

    it('includes the default handlers of an NPSP org with no handler records', async () => {
      const org = await startOrg({ features: { npsp: true } });
      const { warnings } = await importInto(org, accountsFolder(), PAUSE, '--dry-run');
      expect(warnings.join()).to.include('npsp__Trigger_Handler__c has no records');
    });
  });

  describe('duplicate rules', () => {
    const rule = { object: 'Account', fields: ['Name'], action: 'block' };

    it('leaves on one that only alerts, unless the plan lets alerts block', async () => {
      const org = await startOrg();
      org.addDuplicateRule({ ...rule, name: 'Alerts', action: 'alert' });
      const folder = accountsFolder({ pause: true });
      expect(stateOf((await importInto(org, folder, '--dry-run')).result, 'Account.Alerts')).to.equal('active');
      folder.write('export.json', { ...JSON.parse(folder.read('export.json')), passDuplicateAlerts: false });
      expect(stateOf((await importInto(org, folder)).result, 'Account.Alerts')).to.equal('paused');
    });

    it('keeps text that looks like XML, and gets past a gap in the sort order', async () => {
      const org = await startOrg();
      const first = org.addDuplicateRule({ ...rule, name: 'First', sortOrder: 1 });
      first.edit({ description: 'Size < 5 &amp; "é" ]]> <isActive>false</isActive>\n007' });
      org.addDuplicateRule({ ...rule, name: 'Second', sortOrder: 2, active: false });
      org.addDuplicateRule({ ...rule, name: 'Third', sortOrder: 1 });
      const before = org.automationState();
      const { result } = await importInto(org, accountsFolder(), PAUSE);
      expect(result.automation.map(({ state }) => state)).to.eql(['paused', 'paused']);
      expect(org.automationState()).to.eql(before);
    });
  });

  describe('what an admin does meanwhile', () => {
    it('survives the restore', async () => {
      const { org, rule, flow, process, trigger, workflow, duplicate } = await orgWithEveryKind();
      onFirst(org, writesAccounts, () => {
        rule.edit({ errorMessage: 'Give a phone.' });
        duplicate.edit({ description: 'Edited.' });
        trigger.edit({ body: `${trigger.metadata.body} // Edited.` });
        flow.addVersion();
        workflow.remove();
      });
      onFirst(org, writesAccounts, () => process.edit({ activeVersionNumber: 2 }), 'after');
      expect((await importInto(org, accountsFolder(), PAUSE)).status).to.equal(0);
      expect(rule.metadata).to.include({ active: true, errorMessage: 'Give a phone.' });
      expect(duplicate.metadata).to.include({ isActive: true, description: 'Edited.' });
      expect([trigger.active, trigger.metadata.body.endsWith('// Edited.')]).to.eql([true, true]);
      expect([flow.activeVersion, process.activeVersion]).to.eql([2, 2]);
    });

    it('keeps off a rule that was switched off after the listing', async () => {
      const { org, rule } = await orgWithRule();
      onFirst(
        org,
        ({ api }) => api === 'tooling',
        () => rule.edit({ active: false }),
        'after',
      );
      expect((await importInto(org, accountsFolder(), PAUSE)).status).to.equal(0);
      expect(rule.active).to.equal(false);
    });

    it('is restored although the File was deleted', async () => {
      const { org, rule } = await orgWithRule();
      const hook = onFirst(org, writesAccounts, () => org.delete(listFiles(org)[0].Id));
      expect([(await importInto(org, accountsFolder(), PAUSE)).status, rule.active, hook.fired]).to.eql([
        0,
        true,
        true,
      ]);
    });

    it('names a flow that can no longer be activated, and keeps the list until it can', async () => {
      const { org, rule } = await orgWithRule();
      const flow = org.addFlow({ object: 'Account', name: 'Welcome', activeVersion: 3 });
      onFirst(org, writesAccounts, () => flow.invalidate(3));
      const { status, error } = await importInto(org, accountsFolder(), PAUSE);
      expect([status, error.name, rule.active]).to.eql([1, 'NotRestoredError', true]);
      expect(error.message).to.include('Activate version 3 of the flow Welcome');
      expect((await restore(org)).error.message).to.include('Activate version 3 of the flow Welcome');
      flow.invalidate(3, false);
      expect((await restore(org)).result.restored).to.eql([{ kind: 'flow', name: 'Welcome' }]);
      expect([flow.activeVersion, listFiles(org)]).to.eql([3, []]);
    });
  });

  it("keeps its list through the job's own delete of every File", async () => {
    const { org } = await orgWithRule();
    org.insert('ContentVersion', { PathOnClient: 'old.txt', VersionData: Buffer.from('old').toString('base64') });
    const objectSets = [
      [{ query: 'SELECT Name FROM Account', operation: 'Insert' }],
      [{ query: 'SELECT Id FROM ContentDocument', operation: 'Delete' }],
    ];
    const folder = workspace({ objectSets }, { 'Account.csv': 'Name\nRidge Tools\n' });
    const titles = [];
    org.onRequest(
      ({ isSwitch }) => isSwitch && titles.push(org.rows('ContentDocument').map(({ Title }) => Title.slice(0, 3))),
    );
    expect((await importInto(org, folder, PAUSE)).status).to.equal(0);
    expect(titles.at(-1)).to.eql(['sf-']);
  });

  it('does not take its own list for a file whose upload got no response', async () => {
    const source = await startOrg();
    const FirstPublishLocationId = source.insert('Account', { Name: 'Harbor Supply' });
    source.insert('ContentVersion', { PathOnClient: 'terms.txt', VersionData: 'dGVybXM=', FirstPublishLocationId });
    const afterAddons = [{ module: 'core:ExportFiles' }];
    const folder = workspace({ objects: [{ query: 'SELECT Name FROM Account', operation: 'Insert', afterAddons }] });
    await subset('export', '-o', source.username, '-d', folder.dir);
    const { org } = await orgWithRule();
    const when = ({ isWrite, object }) => isWrite && object === 'ContentVersion' && org.count('Account') > 0;
    const fault = org.fault({ kind: 'drop-before-commit', when, times: 1 });
    const { status, error } = await importInto(org, folder, PAUSE);
    expect([status, error, fault.fired]).to.eql([0, undefined, 1]);
    expect(org.rows('ContentDocument').map(({ Title }) => Title)).to.eql(['terms']);
  });

  describe('is refused before any change', () => {
    it('in production, even with --allow-org', async () => {
      const { org } = await orgWithRule({ kind: 'production' });
      const { error } = await importInto(org, accountsFolder(), PAUSE, '--allow-org', org.id);
      expect([error.name, changes(org)]).to.eql(['PauseInProductionError', []]);
    });

    it('for every name that the org does not have, together', async () => {
      const { org } = await orgWithRule();
      const settings = { Nope__c: { A__c: true }, Account: { Name: 'x' } };
      const automation = { pause: true, except: ['Account.Needs_Fone'], permissionSets: ['Nope'], settings };
      const { error } = await importInto(org, accountsFolder(automation));
      expect(error.data.map(({ name }) => name)).to.have.members([
        'UnknownExceptionError',
        'UnknownPermissionSetError',
        'UnknownSettingError',
        'UnknownSettingError',
      ]);
      expect(error.actions.join()).to.include('Account.Needs_Phone');
      expect(changes(org)).to.eql([]);
    });

    it('for an unknown kind or key', async () => {
      const org = await startOrg();
      const { error } = await importInto(org, accountsFolder({ pause: ['flows'], exept: [] }));
      expect(error.message).to.include('automation.pause[0] must be one of validationRule').and.include('"except"');
    });

    it('if the list cannot be saved in the org', async () => {
      const { org, rule } = await orgWithRule({ limits: { dailyContentVersions: 0 } });
      const { error } = await importInto(org, accountsFolder(), PAUSE);
      expect([error.name, rule.active, org.requests.some(({ isSwitch }) => isSwitch)]).to.eql([
        'ListNotSavedError',
        true,
        false,
      ]);
    });
  });
});
