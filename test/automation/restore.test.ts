import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { spawnSubset, startOrg, subset } from '../support/index.ts';
import { accountsFolder, BYPASS_SCHEMA, importInto, listFiles, onFirst, orgWithEveryKind } from './automatedOrg.ts';
import { orgWithRule, PAUSE, restore, stopImport, writesAccounts } from './automatedOrg.ts';

const startsDeploy = ({ api, method }) => api === 'deploy' && method === 'POST';
const pollsDeploy = ({ api, method }) => api === 'deploy' && method === 'GET';
const uploadsList = ({ isWrite, object }) => isWrite && object === 'ContentVersion';
const base64 = (text: string) => Buffer.from(text).toString('base64');

/** Uploads a list as a run of `org`'s user would have, with `changes` made to it. */
function uploadList(org, switches, changes = {}) {
  const list = { format: 1, runId: randomUUID(), orgId: org.id, userId: org.userId, switches, ...changes };
  const PathOnClient = `sf-subset-pause-${list.orgId}-${list.runId}.json`;
  org.insert('ContentVersion', { PathOnClient, VersionData: base64(JSON.stringify(list)) });
}

describe('after a paused import is stopped', () => {
  it('Ctrl-C restores before the process ends', async () => {
    const { org } = await orgWithEveryKind();
    const before = org.automationState();
    const { status } = await stopImport(org, accountsFolder(), writesAccounts, 'SIGINT');
    expect([status, listFiles(org)]).to.eql([130, []]);
    expect(org.automationState()).to.eql(before);
  });

  it('Ctrl-C waits for a deploy that is still queued', async () => {
    const org = await startOrg();
    const trigger = org.addTrigger({ object: 'Account', name: 'AccountTrigger' });
    const hold = org.holdDeploys(({ index }) => index === 0);
    const readsAgain = (request) => request.soql.join().includes('ApexTrigger') && org.requests.some(pollsDeploy);
    const released = onFirst(org, readsAgain, () => hold.release(), 'after');
    const { status } = await stopImport(org, accountsFolder(), pollsDeploy, 'SIGINT');
    expect([status, released.fired, org.deploys.length, trigger.active]).to.eql([130, true, 2, true]);
  });

  it('other runs refuse, and `restore` needs nothing but the org', async () => {
    const { org, flow } = await orgWithEveryKind({ schema: BYPASS_SCHEMA });
    org.addPermissionSet({ name: 'Skip' });
    const before = org.automationState();
    await stopImport(org, accountsFolder({ permissionSets: ['Skip'], settings: { Bypass__c: { Audit__c: true } } }));
    expect(flow.active).to.equal(false);

    const other = accountsFolder();
    const undo = () => subset('undo', '-o', org.username, '-d', other.dir, '--no-prompt');
    for (const { error } of [await importInto(org, other), await importInto(org, other, '--dry-run'), await undo()]) {
      expect(error.name).to.equal('AutomationPausedError');
      expect(error.message).to.include(`sf subset restore --target-org ${org.username}`);
    }
    const { status, stdout } = await spawnSubset('restore', ['-o', org.username]).done;
    expect([status, listFiles(org), org.count('PermissionSetAssignment'), org.count('Bypass__c')]).to.eql([
      0,
      [],
      0,
      0,
    ]);
    expect(stdout).to.include('Account.Needs_Phone').and.include('Restored 9 items.');
    expect(org.automationState()).to.eql(before);
    expect(await restore(org)).to.deep.include({ status: 0, warnings: [] });
  });

  it('the same command resumes, even if someone has deleted the File', async () => {
    const { org, rule } = await orgWithRule();
    const folder = accountsFolder();
    await stopImport(org, folder);
    expect((await importInto(org, folder, '--dry-run')).warnings.join()).to.include(
      'An earlier run left 1 temporary change',
    );
    org.delete(listFiles(org)[0].Id);
    const { status, result } = await importInto(org, folder, PAUSE);
    expect([status, result.resumed, org.count('Account'), rule.active, listFiles(org)]).to.eql([0, true, 2, true, []]);
  });

  it('its folder does not switch on what an admin has switched off since `restore`', async () => {
    const { org, rule } = await orgWithRule();
    const folder = accountsFolder();
    await stopImport(org, folder);
    await restore(org);
    rule.edit({ active: false });
    expect([(await importInto(org, folder, PAUSE)).status, rule.active]).to.eql([0, false]);
  });

  it('`restore` reads the first version of a File that someone has renamed and replaced', async () => {
    const { org, rule } = await orgWithRule();
    await stopImport(org, accountsFolder());
    const [{ Id }] = listFiles(org);
    org.insert('ContentVersion', { ContentDocumentId: Id, PathOnClient: 'notes.txt', VersionData: base64('Edited.') });
    expect([(await restore(org)).status, rule.active, org.count('ContentDocument')]).to.eql([0, true, 0]);
  });

  for (const deploysListed of [true, false]) {
    it(`\`restore\` waits for a deploy that is still queued, in an org that ${deploysListed ? 'lists' : 'does not list'} deploys`, async () => {
      const org = await startOrg({ features: { deploysListed } });
      const trigger = org.addTrigger({ object: 'Account', name: 'AccountTrigger' });
      const hold = org.holdDeploys();
      // The kill comes before the run learns the deploy's id.
      await stopImport(org, accountsFolder(), startsDeploy);
      const waits = onFirst(org, pollsDeploy, () => hold.release({ newestFirst: true }));
      const { status } = await restore(org);
      await org.deploysDone();
      expect([status, waits.fired, trigger.active, listFiles(org)]).to.eql([0, true, true, []]);
      expect(org.deploys[0].status).to.equal('Succeeded');
    });
  }

  it("`restore` finds the queued deploy's id on the File", async () => {
    const org = await startOrg({ features: { deploysListed: false } });
    const trigger = org.addTrigger({ object: 'Account', name: 'AccountTrigger' });
    const hold = org.holdDeploys(({ index }) => index === 0);
    await stopImport(org, accountsFolder(), pollsDeploy);
    const waits = onFirst(
      org,
      ({ url }) => url.includes(`deployRequest/${org.deploys[0].id}`),
      () => hold.release(),
    );
    expect([(await restore(org)).status, waits.fired, trigger.active]).to.eql([0, true, true]);
  });
});

describe('a lost response during a pause', () => {
  const requests = {
    'the upload of the list': uploadsList,
    'a rule': ({ isSwitch }) => isSwitch,
    'a deploy': startsDeploy,
  };
  for (const [name, when] of Object.entries(requests)) {
    for (const kind of ['drop-before-commit', 'drop-after-commit']) {
      it(`is recovered from: ${kind} of ${name}`, async () => {
        const { org } = await orgWithRule();
        const trigger = org.addTrigger({ object: 'Account', name: 'AccountTrigger' });
        const before = org.automationState();
        const fault = org.fault({ kind, when, times: 1 });
        const { status } = await importInto(org, accountsFolder(), PAUSE);
        expect([status, fault.fired, trigger.fired, listFiles(org)]).to.eql([0, 1, 0, []]);
        expect(org.automationState()).to.eql(before);
      });
    }
  }

  it('is taken back by the next run, if the org carries the request out after the job', async () => {
    const { org, rule } = await orgWithRule();
    const folder = accountsFolder();
    const fault = org.fault({ kind: 'late-commit', when: ({ isSwitch }) => isSwitch, times: 1 });
    const { warnings } = await importInto(org, folder, PAUSE);
    expect(warnings.join()).to.include('A request to pause the validation rule Account.Needs_Phone got no response');
    await fault.release();
    expect(rule.active).to.equal(false);
    expect([(await importInto(org, folder)).status, rule.active]).to.eql([0, true]);
  });

  it('is taken back by `restore` in the same folder, if the org carries the request out after the job', async () => {
    const { org, rule } = await orgWithRule();
    const folder = accountsFolder();
    const fault = org.fault({ kind: 'late-commit', when: ({ isSwitch }) => isSwitch, times: 1 });
    await importInto(org, folder, PAUSE);
    const restoreInFolder = () => subset('restore', '-o', org.username, '-d', folder.dir);
    const tooEarly = await restoreInFolder();
    expect([tooEarly.status, tooEarly.result.restored]).to.eql([0, []]);
    expect(tooEarly.warnings.join()).to.include('[inDoubt]');

    await fault.release();
    expect(rule.active).to.equal(false);
    const { status, result, warnings } = await restoreInFolder();
    expect([status, rule.active, warnings]).to.eql([0, true, []]);
    expect(result.restored).to.eql([{ kind: 'validationRule', name: 'Account.Needs_Phone' }]);
    rule.edit({ active: false });
    expect([(await restoreInFolder()).status, rule.active]).to.eql([0, false]);
  });

  it('leaves no state in a folder that `restore` finds none in', async () => {
    const [org, folder] = [await startOrg(), accountsFolder()];
    expect((await subset('restore', '-o', org.username, '-d', folder.dir)).status).to.equal(0);
    expect(folder.exists('.subset')).to.equal(false);
  });

  it('names what stays off while the org is out of reach', async () => {
    const { org, rule } = await orgWithRule();
    let isDown = false;
    onFirst(org, writesAccounts, () => (isDown = true), 'after');
    const fault = org.fault({ kind: 'daily-limit', when: () => isDown, times: Infinity });
    const { status, error } = await importInto(org, accountsFolder(), PAUSE);
    expect([status, fault.fired > 0]).to.eql([1, true]);
    expect(error.message)
      .to.include('Activate the validation rule Account.Needs_Phone')
      .and.include('sf subset restore');
    isDown = false;
    expect([(await restore(org)).status, rule.active]).to.eql([0, true]);
  });
});

describe("another user's list", () => {
  /** As an admin without Query All Files would, the running user finds it only through its link to the org. */
  function shareList(org, switchesOf) {
    const [userId] = org
      .rows('User')
      .map(({ Id }) => Id)
      .filter((id) => id !== org.userId);
    const list = { format: 1, runId: randomUUID(), orgId: org.id, userId, switches: switchesOf(userId) };
    const Title = `sf-subset-pause-${org.id}-${list.runId}`;
    const Id = org.insert('ContentVersion', {
      Title,
      PathOnClient: 'hidden',
      VersionData: base64(JSON.stringify(list)),
    });
    org.seed('ContentVersion', { Id, CreatedById: userId });
    org.insert('ContentDocumentLink', { ContentDocumentId: org.row(Id).ContentDocumentId, LinkedEntityId: org.id });
    return userId;
  }
  const options = { schema: BYPASS_SCHEMA, users: [{ Username: 'pipeline@example.com', LastName: 'Pipeline' }] };
  const setting = (userId) => [
    {
      kind: 'setting',
      name: 'Bypass__c',
      userId,
      fields: [{ name: 'Key__c', original: 'before', temporary: 'during' }],
    },
  ];

  it("is found through its link, and that user's bypass is taken back", async () => {
    const org = await startOrg(options);
    const userId = shareList(org, setting);
    org.seed('Bypass__c', { Name: 'Theirs', SetupOwnerId: userId, Key__c: 'during', LastModifiedById: userId });
    expect((await importInto(org, accountsFolder())).error.name).to.equal('AutomationPausedError');
    expect([(await restore(org)).status, org.rows('Bypass__c')[0].Key__c, listFiles(org)]).to.eql([0, 'before', []]);
  });

  it('cannot set a value in a record that an admin has saved', async () => {
    const org = await startOrg(options);
    org.insert('Bypass__c', { Name: 'Theirs', SetupOwnerId: shareList(org, setting), Key__c: 'during' });
    expect([(await restore(org)).status, org.rows('Bypass__c')[0].Key__c]).to.eql([1, 'during']);
  });
});

describe('two runs that pause at once', () => {
  it('do not both go on', async () => {
    const { org, rule } = await orgWithRule();
    onFirst(org, uploadsList, () => uploadList(org, []));
    const { error } = await importInto(org, accountsFolder(), PAUSE);
    expect([error.name, rule.active, org.count('Account')]).to.eql(['AutomationPausedError', true, 0]);
    expect([listFiles(org).length, org.requests.some(({ isSwitch }) => isSwitch)]).to.eql([1, false]);
  });
});

describe('a File that is named like a list', () => {
  const inactiveRule = (org) => org.addValidationRule({ object: 'Account', name: 'Retired', active: false });
  const switchOf = ({ id }) => ({ kind: 'validationRule', id, name: 'Account.Retired' });

  it("is ignored, with a warning, if it is a sandbox's copy of another org's", async () => {
    const [org, other] = [await startOrg(), await startOrg()];
    const rule = inactiveRule(org);
    uploadList(org, [switchOf(rule)], { orgId: other.id });
    for (const { status, warnings } of [await importInto(org, accountsFolder()), await restore(org)]) {
      expect(status).to.equal(0);
      expect(warnings.join()).to.include(`paused in another org, ${other.id}`);
    }
    expect(rule.active).to.equal(false);
  });

  const otherUser = (org) => org.newId('User');
  const badLists = {
    'more than a name and an id': (org, rule) => [{ ...switchOf(rule), Metadata: { errorConditionFormula: 'true' } }],
    'an id that is none': (org, rule) => [{ ...switchOf(rule), id: `${rule.id}') OR (Id != '` }],
    'a flow version of 0': (org, rule) => [{ ...switchOf(rule), kind: 'flow', version: 0 }],
    "another user's permission set": (org, rule) => [
      { ...switchOf(rule), kind: 'permissionSet', userId: otherUser(org) },
    ],
    'an object that is no custom setting': (org) => [
      {
        kind: 'setting',
        name: 'Account',
        userId: org.userId,
        fields: [{ name: 'A__c', original: 'a', temporary: 'b' }],
      },
    ],
  };
  for (const [name, switchesFor] of Object.entries(badLists)) {
    it(`changes nothing if it lists ${name}`, async () => {
      const org = await startOrg();
      uploadList(org, switchesFor(org, inactiveRule(org)));
      const { status, error } = await restore(org);
      expect([status, error.name]).to.eql([1, 'NotRestoredError']);
      expect(org.requests.filter(({ isWrite, isSwitch }) => isWrite || isSwitch)).to.eql([]);
    });
  }

  it('switches nothing on in production', async () => {
    const org = await startOrg({ kind: 'production' });
    const rule = inactiveRule(org);
    uploadList(org, [switchOf(rule)]);
    expect((await restore(org)).error.message).to.include('pauses nothing in a production org');
    expect(rule.active).to.equal(false);
  });

  it('does not keep a real list from being restored, if it holds no JSON', async () => {
    const org = await startOrg();
    const rule = inactiveRule(org);
    org.insert('ContentVersion', {
      PathOnClient: `sf-subset-pause-${org.id}-${randomUUID()}.json`,
      VersionData: base64('{'),
    });
    uploadList(org, [switchOf(rule)]);
    expect((await restore(org)).error.message).to.include('is not a list that sf subset writes');
    expect([rule.active, listFiles(org).length]).to.eql([true, 1]);
  });
});
