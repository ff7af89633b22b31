import { expect } from 'chai';
import { startOrg } from '../support/index.ts';
import { accountsFolder, BYPASS_SCHEMA, importInto, listFiles, onFirst, writesAccounts } from './automatedOrg.ts';

const refuseUnless = (org, bypass) =>
  org.addValidationRule({ object: 'Account', name: 'Never', when: () => true, bypass });

describe('a permission set as a bypass', () => {
  const plan = { permissionSets: ['Bypass_Rules'] };
  async function orgWithPermissionSet(options = {}, assigned = false) {
    const org = await startOrg(options);
    org.addPermissionSet({ name: 'Bypass_Rules', customPermissions: ['Skip_Rules'], assigned });
    refuseUnless(org, { permission: 'Skip_Rules' });
    return org;
  }

  it('is assigned for the load alone, in production too', async () => {
    const org = await orgWithPermissionSet({ kind: 'production' });
    const { status } = await importInto(org, accountsFolder(plan), '--allow-org', org.id);
    expect([status, org.count('Account'), org.count('PermissionSetAssignment'), listFiles(org)]).to.eql([0, 2, 0, []]);
  });

  it('stays with a user who had it before', async () => {
    const org = await orgWithPermissionSet({}, true);
    expect([(await importInto(org, accountsFolder(plan))).status, org.count('PermissionSetAssignment')]).to.eql([0, 1]);
  });

  it('stops the job if the org will not assign it', async () => {
    const org = await orgWithPermissionSet({ permissions: { AssignPermissionSets: false } });
    const { error } = await importInto(org, accountsFolder(plan));
    expect([error.name, org.requests.some(writesAccounts), listFiles(org)]).to.eql(['BypassRefusedError', false, []]);
  });
});

describe('a hierarchy setting as a bypass', () => {
  const plan = { settings: { Bypass__c: { Triggers__c: true } } };
  const ownRecord = (org) => org.rows('Bypass__c').find(({ SetupOwnerId }) => SetupOwnerId === org.userId);
  async function orgWithSetting() {
    const org = await startOrg({ schema: BYPASS_SCHEMA });
    org.insert('Bypass__c', { Name: 'Default', SetupOwnerId: org.id, Audit__c: true, Key__c: 'top-secret' });
    refuseUnless(org, { setting: 'Bypass__c.Triggers__c' });
    return org;
  }

  it("gives the user a record with the org's other values, keeps those out of the list, and deletes it", async () => {
    const org = await orgWithSetting();
    const before = org.rows('Bypass__c');
    let during;
    let list;
    onFirst(org, writesAccounts, () => {
      during = ownRecord(org);
      list = Buffer.from(org.rows('ContentVersion')[0].VersionData).toString();
    });
    expect((await importInto(org, accountsFolder(plan))).status).to.equal(0);
    expect(during).to.include({ Triggers__c: true, Audit__c: true, Key__c: 'top-secret' });
    expect(list).to.include('Triggers__c').and.not.include('top-secret');
    expect(org.rows('Bypass__c')).to.eql(before);
  });

  it("resets only its own field of the user's existing record", async () => {
    const org = await orgWithSetting();
    const id = org.insert('Bypass__c', { Name: 'Mine', SetupOwnerId: org.userId, Key__c: 'mine' });
    expect((await importInto(org, accountsFolder(plan))).status).to.equal(0);
    expect(ownRecord(org)).to.include({ Id: id, Triggers__c: false, Key__c: 'mine' });
  });

  it('keeps a record that it created if someone has edited it', async () => {
    const org = await orgWithSetting();
    onFirst(org, writesAccounts, () => org.update('Bypass__c', { Id: ownRecord(org).Id, Key__c: 'edited' }));
    expect((await importInto(org, accountsFolder(plan))).status).to.equal(0);
    expect(ownRecord(org)).to.include({ Triggers__c: false, Key__c: 'edited' });
  });

  it('is refused for an unknown field, and for a value of the wrong type', async () => {
    const org = await orgWithSetting();
    const { error } = await importInto(
      org,
      accountsFolder({ settings: { Bypass__c: { Trigers__c: true, Audit__c: 'yes' } } }),
    );
    expect(error.data.map(({ name }) => name)).to.eql(['UnknownSettingFieldError', 'BadSettingValueError']);
    expect(org.writes).to.equal(0);
  });
});
