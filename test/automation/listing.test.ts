import { expect } from 'chai';
import { rollUp } from '../org/index.ts';
import { startOrg, workspace } from '../support/index.ts';
import { accountsFolder, importInto, orgWithEveryKind, orgWithRule, PAUSE } from './automatedOrg.ts';

const lines = ({ automation }) =>
  automation.map(({ kind, object, name, state }) => `${kind} ${object} ${name} ${state}`);
const listsAutomation = ({ api, soql }) => api === 'tooling' || /FlowDefinitionView/.test(soql.join());

describe('listing automation', () => {
  it('lists what is active on the written objects, and nothing else', async () => {
    const { org } = await orgWithEveryKind();
    org.addValidationRule({ object: 'Account', name: 'Retired', active: false });
    org.addFlow({ object: 'Account', name: 'Draft_Only', active: false });
    org.addWorkflowRule({ object: 'Account', name: 'Old', active: false });
    org.addTrigger({ object: 'Contact', name: 'ContactTrigger' });
    org.addProcess({ object: 'Contact', name: 'Contact_Process' });
    const { result } = await importInto(org, accountsFolder(), '--dry-run');
    expect(lines(result)).to.eql([
      'validationRule Account Account.Needs_Phone active',
      'flow Account Old_Process active',
      'flow Account Welcome active',
      'workflowRule Account Account.Tell Sales active',
      'trigger Account AccountTrigger active',
      'trigger Account npsp__TDTM_Account active',
      'duplicateRule Account Account.Same_Name active',
      'handler Account Account.ACCT_Accounts_TDTM active',
    ]);
  });

  it('says in a dry run what would be paused, and changes nothing', async () => {
    const { org } = await orgWithEveryKind();
    const folder = accountsFolder({ except: ['Welcome'] });
    const { result } = await importInto(org, folder, '--dry-run', PAUSE);
    const notPaused = result.automation.filter(({ state }) => state !== 'paused');
    expect(lines({ automation: notPaused })).to.eql([
      'flow Account Welcome active',
      'trigger Account npsp__TDTM_Account locked',
    ]);
    expect(org.requests.filter(({ isWrite, isSwitch }) => isWrite || isSwitch)).to.eql([]);
    expect(folder.exists('.subset')).to.equal(false);
  });

  it('includes custom objects, the parents and grandparents of roll-ups, and deleted objects', async () => {
    const master = (to) => ({ type: 'reference', to, required: true, cascade: true });
    const org = await startOrg({
      schema: {
        Mall__c: { fields: { Shops__c: rollUp('Shop__c', 'Mall__c') } },
        Shop__c: { fields: { Mall__c: master('Mall__c'), Items__c: rollUp('Item__c', 'Shop__c') } },
        Item__c: { fields: { Shop__c: master('Shop__c'), Account__c: { type: 'reference', to: 'Account' } } },
      },
    });
    org.insert('Shop__c', { Name: 'North', Mall__c: org.insert('Mall__c', { Name: 'Center' }) });
    org.insert('Lead', { LastName: 'Old', Company: 'Old' });
    for (const object of ['Mall__c', 'Shop__c', 'Item__c', 'Account', 'Lead'])
      org.addWorkflowRule({ object, name: 'Rule' });
    const objects = [
      { query: 'SELECT Name, Shop__c FROM Item__c', operation: 'Insert' },
      { query: 'SELECT Id FROM Lead', operation: 'Delete' },
    ];
    const folder = workspace({ objects }, { 'Item__c.csv': 'Name,Shop__r.Name\nPen,North\n' });
    const { result } = await importInto(org, folder, '--dry-run');
    expect(result.automation.map(({ name }) => name)).to.eql([
      'Item__c.Rule',
      'Lead.Rule',
      'Mall__c.Rule',
      'Shop__c.Rule',
    ]);
  });

  it("takes two calls in an org with no automation, one of which also looks for another run's list", async () => {
    const org = await startOrg();
    await importInto(org, accountsFolder());
    const mentionsList = ({ soql }) => soql.join().includes('sf-subset-pause-');
    expect(org.requests.filter((request) => listsAutomation(request) || mentionsList(request))).to.have.length(2);
  });

  it('imports without a word for a user who may not list', async () => {
    const org = await startOrg({ permissions: { ViewSetup: false } });
    const { status, result, warnings } = await importInto(org, accountsFolder(), '--strict');
    expect([status, result.automation, warnings]).to.eql([0, [], []]);
  });

  it('warns that user, if a pause was asked for', async () => {
    const { org } = await orgWithRule({ permissions: { ViewSetup: false } });
    const { status, warnings } = await importInto(org, accountsFolder({ except: ['Account.Needs_Phone'] }), PAUSE);
    expect(status).to.equal(68);
    expect(warnings.join()).to.include("The org's validation rules could not be listed");
  });

  for (const kind of ['unavailable', 'drop-before-commit', 'concurrency-limit', 'expired-token']) {
    it(`gives up after a few tries, and imports, if listing always meets ${kind}`, async () => {
      const org = await startOrg();
      const fault = org.fault({ kind, when: ({ api }) => api === 'tooling', times: Infinity });
      const { status } = await importInto(org, accountsFolder());
      expect([status, org.count('Account')]).to.eql([0, 2]);
      expect(fault.fired).to.be.within(1, 12);
    });
  }
});
