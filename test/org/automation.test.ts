import { Connection } from '@jsforce/jsforce-node';
import { expect } from 'chai';
import JSZip from 'jszip';
import { startOrg } from '../support/index.ts';
import { queryPath, REST, send } from '../support/rest.ts';
import { hierarchySetting, rollUp } from './index.ts';
import { LATEST_VERSION } from './options.ts';

const connect = (org) =>
  new Connection({ instanceUrl: org.url, accessToken: org.accessToken, version: `${LATEST_VERSION}.0` });
const failure = (promise) =>
  promise.then(
    () => expect.fail('The call was accepted.'),
    (error) => error,
  );
const insertError = async (org, object, record) => (await send(org, 'POST', `/sobjects/${object}`, record)).body[0];
const patch = (org, { type, id }, Metadata) => send(org, 'PATCH', `/tooling/sobjects/${type}/${id}`, { Metadata });

async function deployStatus(org, triggers, status: string, options = {}) {
  const zip = new JSZip();
  const members = triggers.map(({ fullName }) => `<members>${fullName}</members>`).join('');
  zip.file('package.xml', `<Package><types>${members}<name>ApexTrigger</name></types></Package>`);
  for (const { fullName, metadata } of triggers) {
    zip.file(`triggers/${fullName}.trigger`, metadata.body);
    zip.file(
      `triggers/${fullName}.trigger-meta.xml`,
      `<ApexTrigger><apiVersion>${metadata.apiVersion}.0</apiVersion><status>${status}</status></ApexTrigger>`,
    );
  }
  const bytes = await zip.generateAsync({ type: 'nodebuffer' });
  const deployOptions = { singlePackage: true, rollbackOnError: true, testLevel: 'NoTestRun', ...options };
  const { id } = await connect(org).metadata.deployRest(bytes, deployOptions);
  await org.deploysDone();
  return connect(org).metadata.checkDeployStatus(id, true, true);
}

describe("the local org's automation", () => {
  describe('in a save', () => {
    it("runs in Salesforce's order, and only while active", async () => {
      const org = await startOrg();
      const object = 'Contact';
      org.addFlow({ object, name: 'AfterFlow' });
      org.addProcess({ object, name: 'Process' });
      org.addWorkflowRule({ object, name: 'Workflow', update: () => ({ Title: 'Set' }) });
      org.addTrigger({ object, name: 'AfterTrigger', timing: 'after', on: ['insert'] });
      org.addDuplicateRule({ object, name: 'Duplicates', fields: ['Email'] });
      org.addValidationRule({ object, name: 'Off', active: false });
      org.addValidationRule({ object, name: 'Filled', when: (row) => row.Department !== 'flow, trigger' });
      org.addTrigger({ object, name: 'BeforeTrigger', run: (row, { old }) => old || (row.Department += ', trigger') });
      org.addFlow({ object, name: 'BeforeFlow', timing: 'before', run: (row) => (row.Department = 'flow') });
      const id = org.insert(object, { LastName: 'Berg' });
      expect(org.setup.firings.join(' ')).to.equal(
        'BeforeFlow BeforeTrigger Duplicates AfterTrigger Workflow BeforeTrigger Process AfterFlow',
      );
      expect(org.row(id)).to.include({ Title: 'Set', Department: 'flow, trigger' });
    });

    it("fails rows with Salesforce's texts", async () => {
      const org = await startOrg();
      const named = (name) => ({ object: 'Account', name, when: (row) => row.Name === name });
      const run = () => org.insert('Contact', {});
      org.addValidationRule({ ...named('Rule'), message: 'Give a phone.', field: 'Phone' });
      org.addTrigger({ ...named('Calc'), managed: true, namespace: 'SBQQ', timing: 'after', run });
      org.addFlow({ ...named('Add_Contact'), run });
      expect(await insertError(org, 'Account', { Name: 'Rule' })).to.eql({
        errorCode: 'FIELD_CUSTOM_VALIDATION_EXCEPTION',
        message: 'Give a phone.',
        fields: ['Phone'],
      });
      expect((await insertError(org, 'Account', { Name: 'Calc' })).message).to.match(
        /^SBQQ.Calc: execution of AfterInsert\n\ncaused by: System.DmlException: .*REQUIRED_FIELD_MISSING, Required/,
      );
      expect((await insertError(org, 'Account', { Name: 'Add_Contact' })).message).to.include(
        'the “Add Contact” process failed',
      );
      expect(org.count('Account')).to.equal(0);
    });

    it('saves the parent and the grandparent of a roll-up', async () => {
      const master = (to) => ({ type: 'reference', to, required: true, cascade: true });
      const org = await startOrg({
        schema: {
          Account: { fields: { Items__c: rollUp('Shop__c', 'Account__c', 'Items__c') } },
          Shop__c: { fields: { Account__c: master('Account'), Items__c: rollUp('Item__c', 'Shop__c') } },
          Item__c: { fields: { Shop__c: master('Shop__c') } },
        },
      });
      const account = org.insert('Account', { Name: 'Harbor' });
      const Shop__c = org.insert('Shop__c', { Account__c: account });
      org.addValidationRule({ object: 'Account', name: 'One_Item', when: (row) => row.Items__c > 1 });
      const item = org.insert('Item__c', { Shop__c });
      expect((await insertError(org, 'Item__c', { Shop__c })).message).to.equal('One Item.');
      org.delete(item);
      expect(org.row(account).Items__c).to.equal(0);
    });

    it('sends email only for saved rows, and only if the org may send', async () => {
      const org = await startOrg();
      const probe = () => connect(org).tooling.executeAnonymous('Messaging.reserveSingleEmailCapacity(1);');
      org.addWorkflowRule({ object: 'Contact', name: 'Welcome', email: 'Email' });
      org.addFlow({ object: 'Contact', name: 'Fail', when: (row) => row.LastName === 'Bad', run: () => expect.fail() });
      org.insert('Contact', { LastName: 'Berg', Email: 'berg@example.com' });
      await insertError(org, 'Contact', { LastName: 'Bad', Email: 'bad@example.com' });
      expect(await probe()).to.include({ success: true });

      org.setup.email.access = 'system';
      org.insert('Contact', { LastName: 'Endo', Email: 'endo@example.com' });
      expect(org.sentEmails).to.eql([{ to: 'berg@example.com', by: 'Welcome' }]);
      expect((await probe()).exceptionMessage).to.match(/^System.NoAccessException/);
      org.addTrigger({ object: 'Contact', name: 'Mail', email: 'Email' });
      expect((await insertError(org, 'Contact', { LastName: 'Roy', Email: 'roy@example.com' })).message).to.include(
        'NO_MASS_MAIL_PERMISSION',
      );
    });

    it('runs every handler while the table is empty, and none for an excluded user', async () => {
      const org = await startOrg({ features: { npsp: true } });
      const handler = org.addHandler({ object: 'Contact', name: 'ACCT_IndividualAccounts_TDTM', row: false });
      const firesWith = (values) => {
        const before = handler.fired;
        if (values) org.update(handler.table, { Id: handler.row.Id, ...values });
        org.insert('Contact', { LastName: 'Berg' });
        return handler.fired > before;
      };
      expect(firesWith(undefined)).to.equal(true);
      expect(firesWith({ npsp__Usernames_to_Exclude__c: `a@example.com; ${org.username}` })).to.equal(true);
      expect(firesWith({ npsp__Usernames_to_Exclude__c: `a@example.com;${org.username.toUpperCase()}` })).to.equal(
        false,
      );
      expect(firesWith({ npsp__Usernames_to_Exclude__c: null, npsp__Active__c: false })).to.equal(false);
    });

    it('stands aside for a custom permission or a hierarchy setting', async () => {
      const org = await startOrg({
        schema: { Bypass__c: hierarchySetting({ Rules__c: 'boolean', Flows__c: 'boolean' }) },
      });
      const connection = connect(org);
      const saves = async () => !(await insertError(org, 'Account', { Name: 'Harbor' }));
      org.addValidationRule({
        object: 'Account',
        name: 'Never',
        bypass: { permission: 'Skip', setting: 'Bypass__c.Rules__c' },
      });
      const PermissionSetId = org.addPermissionSet({ name: 'Loader', customPermissions: ['Skip'] });
      const before = org.automationState();
      const { id } = await connection.create('PermissionSetAssignment', { PermissionSetId, AssigneeId: org.userId });
      expect(await saves()).to.equal(true);
      expect(org.automationState()).not.to.eql(before);
      await connection.destroy('PermissionSetAssignment', id);
      expect(await saves()).to.equal(false);
      expect(org.automationState()).to.eql(before);

      await connection.create('Bypass__c', { Rules__c: true });
      expect(await saves()).to.equal(true);
      await connection.create('Bypass__c', { SetupOwnerId: org.userId, Flows__c: true });
      expect(await saves()).to.equal(false);
    });
  });

  describe('through jsforce', () => {
    it('lists nothing in an org that has none, and refuses a user who may not view Setup', async () => {
      const { tooling } = connect(await startOrg());
      for (const object of ['ValidationRule', 'WorkflowRule', 'ApexTrigger', 'FlowDefinition', 'Flow'])
        expect((await tooling.query(`SELECT Id FROM ${object}`)).records).to.eql([]);
      const denied = connect(await startOrg({ permissions: { ViewSetup: false } }));
      expect((await failure(denied.tooling.query('SELECT Id FROM ValidationRule'))).errorCode).to.equal('INVALID_TYPE');
      expect((await failure(denied.query('SELECT Id FROM DuplicateRule'))).errorCode).to.equal('INVALID_TYPE');
    });

    it('gives Metadata for one row at a time, and replaces it whole', async () => {
      const org = await startOrg({ schema: { Shop__c: {} }, limits: { queryPageRows: 1 } });
      const { tooling } = connect(org);
      const rule = org.addValidationRule({ object: 'Shop__c', name: 'Tier', field: 'Name' });
      const [{ Metadata }] = (await tooling.query('SELECT Metadata FROM ValidationRule')).records;
      org.addValidationRule({ object: 'Account', name: 'Phone' });
      expect((await failure(tooling.query('SELECT FullName FROM ValidationRule'))).message).to.include(
        'Result size: 2',
      );
      const listing = 'SELECT EntityDefinition.QualifiedApiName FROM ValidationRule WHERE Active = true';
      const { records } = await tooling.query(listing, { autoFetch: true });
      expect(records.map((record) => record.EntityDefinition.QualifiedApiName)).to.have.members(['Shop__c', 'Account']);

      expect((await patch(org, rule, { active: false })).body[0].message).to.equal(
        'Required field is missing: errorConditionFormula',
      );
      await tooling.update('ValidationRule', { Id: rule.id, Metadata: { ...Metadata, active: false } });
      expect(org.requests.at(-1)).to.include({ api: 'tooling', isSwitch: true, isWrite: false });
      expect((await tooling.retrieve('ValidationRule', rule.id)).Metadata).to.eql({ ...Metadata, active: false });
      await patch(org, rule, { active: true, errorConditionFormula: 'true', errorMessage: 'No.' });
      expect(rule.metadata).to.include({ description: null, errorDisplayField: null });
    });

    it('switches a flow by version, and refuses one that is missing or invalid', async () => {
      const org = await startOrg();
      const flow = org.addFlow({ object: 'Account', name: 'Greet', activeVersion: 2 });
      const process = org.addProcess({ object: 'Lead', name: 'Route' });
      const soql =
        "SELECT DurableId, IsActive, VersionNumber, TriggerObjectOrEvent.QualifiedApiName FROM FlowDefinitionView WHERE TriggerObjectOrEventId = 'Account'";
      const view = async () => (await connect(org).query(soql)).records[0];
      expect(await view()).to.include({ DurableId: flow.id, IsActive: true, VersionNumber: 2 });
      expect((await view()).TriggerObjectOrEvent.QualifiedApiName).to.equal('Account');
      await patch(org, flow, { activeVersionNumber: 0 });
      expect(await view()).to.include({ IsActive: false, VersionNumber: 3 });
      expect((await patch(org, flow, { activeVersionNumber: 4 })).body[0].message).to.equal(
        'Invalid version number: 4',
      );
      flow.invalidate(2);
      expect((await patch(org, flow, { activeVersionNumber: 2 })).status).to.equal(400);
      const { Metadata } = await connect(org).tooling.retrieve('Flow', process.versions[0].id);
      expect(Metadata.processMetadataValues).to.deep.include({ name: 'ObjectType', value: { stringValue: 'Lead' } });
      expect(org.query('SELECT Id FROM FlowVersionView')).to.eql([]);
    });

    it('refuses managed components, a trigger, and a user without the permission', async () => {
      const org = await startOrg({ permissions: { ManageInteraction: false, ModifyMetadata: false } });
      const code = async (component) => (await patch(org, component, { ...component.metadata })).body[0]?.errorCode;
      const object = 'Account';
      expect(await code(org.addWorkflowRule({ object, name: 'Theirs', managed: true }))).to.equal(
        'CANNOT_MODIFY_MANAGED_OBJECT',
      );
      expect(await code(org.addWorkflowRule({ object, name: 'Ours', namespace: 'acme' }))).to.equal(undefined);
      expect(await code(org.addTrigger({ object, name: 'Apex' }))).to.equal('INVALID_TYPE');
      expect(await code(org.addFlow({ object, name: 'Greet' }))).to.equal('INSUFFICIENT_ACCESS');
      expect((await failure(connect(org).metadata.read('DuplicateRule', 'Account.A'))).errorCode).to.equal(
        'sf:INSUFFICIENT_ACCESS',
      );
    });

    it('limits a composite call, and rolls it back if asked', async () => {
      const org = await startOrg();
      const rule = org.addValidationRule({ object: 'Account', name: 'Phone' });
      const call = (parts, allOrNone = false) => {
        const compositeRequest = parts.map((part, index) => ({ ...part, referenceId: `part${index}` }));
        return send(org, 'POST', '/tooling/composite', { allOrNone, compositeRequest });
      };
      const url = `${REST}/tooling/sobjects/ValidationRule/${rule.id}`;
      const query = { method: 'GET', url: REST + queryPath('SELECT Id FROM Flow', 'tooling/query') };
      expect((await call(Array(26).fill({ method: 'GET', url }))).status).to.equal(400);
      expect((await call(Array(6).fill(query))).status).to.equal(400);
      const patches = [{ ...rule.metadata, active: false }, {}].map((Metadata) => ({
        method: 'PATCH',
        url,
        body: { Metadata },
      }));
      await call(patches, true);
      expect(rule.active).to.equal(true);
      expect((await call(patches)).body.compositeResponse.map((part) => part.httpStatusCode)).to.eql([204, 400]);
      expect(rule.active).to.equal(false);
    });

    it('switches triggers by a deploy, which one that does not compile fails', async () => {
      const org = await startOrg();
      const good = org.addTrigger({ object: 'Account', name: 'Good' });
      const broken = org.addTrigger({ object: 'Account', name: 'Broken', compiles: false });
      const managed = org.addTrigger({ object: 'Account', name: 'Theirs', managed: true });
      const before = org.automationState();
      const { status, details } = await deployStatus(org, [good, broken, managed], 'Inactive');
      expect(status).to.equal('Failed');
      expect(details.componentFailures.map(({ fullName }) => fullName)).to.eql(['Broken', 'pkg__Theirs']);
      await deployStatus(org, [good], 'Inactive', { checkOnly: true });
      expect(good.active).to.equal(true);
      const { id } = await deployStatus(org, [good], 'Inactive');
      expect(await connect(org).metadata.checkDeployStatus(id)).to.include({ done: true, success: true });
      expect(org.query("SELECT Name FROM ApexTrigger WHERE Status = 'Inactive'")).to.eql([{ Name: 'Good' }]);
      await deployStatus(org, [good], 'Active');
      expect(org.automationState()).to.eql(before);
    });

    it('lets a later deploy overtake one that is held', async () => {
      const org = await startOrg();
      const trigger = org.addTrigger({ object: 'Account', name: 'Good' });
      const held = org.holdDeploys(({ index }) => index === 0);
      expect(await deployStatus(org, [trigger], 'Inactive')).to.include({ status: 'Pending', done: false });
      expect(await deployStatus(org, [trigger], 'Active')).to.include({ status: 'Succeeded' });
      await held.release();
      expect(trigger.active).to.equal(false);
    });

    it('switches duplicate rules over SOAP, ten at a time and in their sort order', async () => {
      const org = await startOrg();
      const { metadata } = connect(org);
      const rules = [1, 2, 1].map((sortOrder, index) =>
        org.addDuplicateRule({ object: 'Account', name: `Rule${index}`, sortOrder }),
      );
      const before = org.automationState();
      const names = rules.map((rule) => rule.fullName);
      expect((await failure(metadata.read('DuplicateRule', Array(11).fill(names[0])))).message).to.include(
        'more than 10',
      );
      expect((await metadata.read('DuplicateRule', 'Rule0')).fullName).to.equal(undefined);
      const read = await metadata.read('DuplicateRule', names);
      expect((await failure(metadata.update('DuplicateRule', read))).message).to.include('well-formed');

      const withoutNils = (isActive) =>
        read.map((rule) => ({
          ...rule,
          isActive,
          duplicateRuleFilter: null,
          duplicateRuleMatchRules: rule.duplicateRuleMatchRules.map((match) => ({ ...match, objectMapping: null })),
        }));
      const alone = await metadata.update('DuplicateRule', withoutNils(false)[0]);
      expect(alone.errors[0].message).to.equal('SortOrder must be in sequential order from 1');
      org.insert('Account', { Name: 'Harbor' });
      expect((await insertError(org, 'Account', { Name: 'Harbor' })).errorCode).to.equal('DUPLICATES_DETECTED');
      await metadata.update('DuplicateRule', withoutNils(false));
      expect(await insertError(org, 'Account', { Name: 'Harbor' })).to.equal(undefined);
      await metadata.update('DuplicateRule', withoutNils(true));
      expect(org.automationState()).to.eql(before);
    });
  });
});
