import { expect } from 'chai';
import { entry, importInto, lines, succeeded, wipe } from '../import/imports.ts';
import { rollUp } from '../org/index.ts';
import { startOrg, subset, workspace } from '../support/index.ts';

const PAUSE = 'To get past it, run again with --pause-automation.';
const object = 'Account';
const run = () => expect.fail('Broken');

const accounts = (settings = {}) =>
  workspace({ objects: [entry('SELECT Name FROM Account')], ...settings }, { 'Account.csv': lines('Name', 'Acme') });

async function errorOf(org, folder = accounts(), ...flags) {
  const { result } = succeeded(await importInto(org, folder, ...flags), 68);
  return result.failures[0].error;
}

describe('the error of a row that automation refuses', () => {
  for (const [api, settings] of Object.entries({ REST: {}, Bulk: { bulkThreshold: 1 } }))
    it(`names the validation rule that has its message, over ${api}`, async () => {
      const org = await startOrg();
      org.addValidationRule({ object, name: 'Short', message: 'Give', when: () => false });
      org.addValidationRule({ object, name: 'Needs_Phone', message: 'Give a phone: any.', field: 'Phone' });
      const folder = accounts(settings);
      const error = await errorOf(org, folder);
      expect(error).to.equal(
        `FIELD_CUSTOM_VALIDATION_EXCEPTION: Give a phone: any. [Refused by the validation rule Account.Needs_Phone. ${PAUSE}]`,
      );
      expect(folder.read('reports/failed-rows.csv')).to.include(error);
      succeeded(await importInto(org, folder, '--pause-automation'));
    });

  const kinds = {
    'the flow Greet_Owner': (org) => org.addFlow({ object, name: 'Greet_Owner', label: 'Say "hello"', run }),
    'the flow Old_Process': (org) => org.addProcess({ object, name: 'Old_Process', run }),
    'the trigger acme__Totals': (org) => org.addTrigger({ object, name: 'Totals', namespace: 'acme', run }),
    'the duplicate rule Account.Same_Name': (org) => {
      org.addDuplicateRule({ object, name: 'Same_Name', fields: ['Phone'] });
      org.seed(object, { Name: 'Other', Phone: '1' });
      org.trigger(object, (row) => void (row.Phone = '1'));
    },
  };
  for (const [name, add] of Object.entries(kinds))
    it(`names ${name}, and no other`, async () => {
      const org = await startOrg();
      org.addFlow({ object, name: 'Innocent_Flow' });
      org.addTrigger({ object, name: 'InnocentTrigger' });
      add(org);
      expect(await errorOf(org)).to.include(`[Refused by ${name}. ${PAUSE}]`);
    });

  it("names the rule of a roll-up's parent", async () => {
    const Account__c = { type: 'reference', to: object, required: true, cascade: true };
    const org = await startOrg({
      schema: {
        Account: { fields: { Shops__c: rollUp('Shop__c', 'Account__c') } },
        Shop__c: { fields: { Account__c } },
      },
    });
    org.insert(object, { Name: 'Acme' });
    org.addValidationRule({ object, name: 'No_Shops', when: (row) => row.Shops__c > 0 });
    const folder = workspace(
      { objects: [entry('SELECT Name, Account__c FROM Shop__c')] },
      { 'Shop__c.csv': lines('Name,Account__r.Name', 'North,Acme') },
    );
    expect(await errorOf(org, folder)).to.include('Refused by the validation rule Account.No_Shops.');
  });

  it("suggests the object's trigger for a message that no rule has", async () => {
    const org = await startOrg();
    org.addValidationRule({ object, name: 'Innocent', when: () => false });
    org.addTrigger({ object, name: 'Guard', run: (_row, { addError }) => addError('Not today.') });
    expect(await errorOf(org)).to.include(`so it may come from the trigger Guard. ${PAUSE}`);
  });

  it('says that a managed trigger is locked, before anyone tries to pause it', async () => {
    const org = await startOrg();
    org.addTrigger({ object, name: 'Calc', managed: true, namespace: 'acme', run });
    expect(await errorOf(org))
      .to.include('Refused by the trigger acme__Calc. It is locked')
      .and.include('managed package');
  });

  it("points to CPQ's own checkbox", async () => {
    const org = await startOrg();
    org.addTrigger({ object, name: 'AccountBefore', managed: true, namespace: 'SBQQ', run });
    expect(await errorOf(org))
      .to.include('Salesforce CPQ, Configure')
      .and.not.include(PAUSE);
  });

  it('says that a managed rule is locked, once the org has refused to pause it', async () => {
    const org = await startOrg();
    org.addValidationRule({ object, name: 'Theirs', managed: true });
    expect(await errorOf(org, accounts(), '--pause-automation'))
      .to.include('It is locked')
      .and.not.include(PAUSE);
  });

  it("points past a package's trigger to its handlers", async () => {
    const org = await startOrg({ features: { npsp: true } });
    org.addHandler({ object, name: 'ACCT_Accounts_TDTM', run });
    expect(await errorOf(org)).to.include('which pauses the handlers');
  });

  it('says that the plan keeps the rule on', async () => {
    const org = await startOrg();
    org.addValidationRule({ object, name: 'Keep' });
    const folder = accounts({ automation: { pause: true, except: ['Account.Keep'] } });
    expect(await errorOf(org, folder)).to.include('automation.except names it');
  });

  it('suggests no pause in production', async () => {
    const org = await startOrg({ kind: 'production' });
    org.addValidationRule({ object, name: 'Strict' });
    expect(await errorOf(org, accounts(), '--allow-org', org.id))
      .to.include('automation.permissionSets')
      .and.not.include(PAUSE);
  });

  it("stays Salesforce's own where the automation is not known", async () => {
    const org = await startOrg({ permissions: { ViewSetup: false } });
    org.addValidationRule({ object, name: 'Unseen', message: 'No.' });
    expect(await errorOf(org)).to.equal('FIELD_CUSTOM_VALIDATION_EXCEPTION: No.');
  });

  it('names the trigger that refuses a delete, in an import and in an undo', async () => {
    const org = await startOrg();
    const folder = accounts();
    succeeded(await importInto(org, folder));
    org.addTrigger({ object, name: 'Keeper', on: ['delete'], run });
    const wiped = await importInto(org, workspace({ objects: [wipe(object)] }), '--no-prompt');
    const undone = await subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt');
    for (const outcome of [wiped, undone]) expect(JSON.stringify(outcome)).to.include('Refused by the trigger Keeper.');
  });
});
