import { expect } from 'chai';
import { contentsOf, entry, importInto, lines, succeeded } from '../import/imports.ts';
import { hierarchySetting } from '../org/index.ts';
import { defaultFeatures } from '../org/options.ts';
import { seededRandom } from '../org/random.ts';
import { spawnSubset, startOrg, workspace } from '../support/index.ts';

/** How many of the runs to make, chosen by the seed. `npm run test:faults` makes them all. */
const RUNS = Number(process.env.FAULT_RUNS ?? 12);
const SEED = Number(process.env.FAULT_SEED ?? 1);
/** More requests than the job makes, so that every one of them meets every fault. */
const REQUESTS = 116;
/** Fewer than it makes. The number varies with the polls of a deploy. */
const CERTAIN_REQUESTS = 100;

const FAULTS = [
  'unavailable',
  'server-error-after-commit',
  'expired-token',
  'concurrency-limit',
  'row-lock',
  'cut-download',
  'drop-before-commit',
  'drop-after-commit',
  'late-commit',
];
const STOPPING = ['daily-limit', 'query-timeout'];
const STOPS = {
  'kill before the commit': { signal: 'SIGKILL', moment: 'before' },
  'kill after the commit': { signal: 'SIGKILL', moment: 'after' },
  'Ctrl-C': { signal: 'SIGINT', moment: 'before' },
};

const plan = {
  objects: [entry('SELECT Name FROM Account'), entry('SELECT LastName, Email, AccountId FROM Contact')],
  automation: {
    pause: true,
    except: ['Account.Stands_Aside', 'Reads_Setting'],
    permissionSets: ['Loader'],
    settings: { Bypass__c: { Triggers__c: true } },
  },
};
const files = {
  'Account.csv': lines('Id,Name', 'a1,Twin', 'a2,Twin'),
  'Contact.csv': lines('LastName,Email,AccountId', 'Ames,ames@example.com,a1', 'Bell,bell@example.com,a2'),
};

/** An org with every kind of automation. Any of it that ran for a row would refuse the row, or send an email. */
async function setUp(features = {}) {
  const org = await startOrg({
    schema: { Bypass__c: hierarchySetting({ Triggers__c: 'boolean', Flows__c: 'boolean' }) },
    features: { npsp: true, ...features },
  });
  const run = () => expect.fail('It ran.');
  org.seed('Bypass__c', { Flows__c: true });
  org.addPermissionSet({ name: 'Loader', customPermissions: ['Skip_Rules'] });
  org.addValidationRule({ object: 'Account', name: 'Refuses', field: 'Name' });
  org.addValidationRule({ object: 'Account', name: 'Was_Off', active: false });
  org.addValidationRule({ object: 'Account', name: 'Stands_Aside', bypass: { permission: 'Skip_Rules' } });
  org.addValidationRule({ object: 'Account', name: 'Locked', managed: true, when: () => false });
  org.addDuplicateRule({ object: 'Account', name: 'Same_Name' });
  org.addFlow({ object: 'Account', name: 'Has_Draft', activeVersion: 2, run });
  org.addFlow({ object: 'Account', name: 'Flow_Was_Off', active: false, run });
  org.addProcess({ object: 'Contact', name: 'Old_Process', run });
  org.addWorkflowRule({ object: 'Contact', name: 'Welcome', email: 'Email' });
  org.addTrigger({ object: 'Contact', name: 'Throws', run });
  org.addTrigger({ object: 'Contact', name: 'Trigger_Was_Off', active: false, run });
  org.addTrigger({ object: 'Account', name: 'Reads_Setting', bypass: { setting: 'Bypass__c.Triggers__c' }, run });
  org.addHandler({ object: 'Contact', name: 'ACCT_IndividualAccounts_TDTM', excluded: 'other@example.com', run });
  return { org, folder: workspace(plan, files), before: org.automationState() };
}

const recordsOf = (org) => ['Account', 'Contact'].map((object) => contentsOf(org, object));
const restoreElsewhere = (org) => spawnSubset('restore', ['-o', org.username, '--json'], { cwd: workspace().dir }).done;

async function expectAsItBegan({ org, before }) {
  await org.deploysDone();
  expect(org.automationState()).to.deep.equal(before);
  expect(org.count('ContentDocument'), 'lists of paused automation').to.equal(0);
  expect(org.sentEmails).to.deep.equal([]);
}

/** Returns whether the job came as far as that request. */
async function stopAt({ org, folder }, at: number, { signal, moment }) {
  const { child, done } = spawnSubset('import', ['-o', org.username, '-d', folder.dir, '--no-prompt', '--json']);
  const stop = () => child.kill(signal) && signal === 'SIGKILL' && done;
  const unhook = org.onRequest(({ index }) => index === at && stop(), moment);
  await done;
  unhook();
  return child.killed;
}

/** Lets a late commit land after the next request, or else only after the same request has been sent again. */
function releaseLate(org, fault, afterResend: boolean) {
  org.onRequest((request) => {
    const [late] = fault.requests;
    const isResend = request.method === late?.method && request.url === late.url && request.body === late.body;
    return late && request !== late && (isResend || !afterResend) && fault.release();
  }, 'after');
}

function sample() {
  const random = seededRandom(SEED);
  const kinds = [...FAULTS, ...STOPPING, ...Object.keys(STOPS)];
  // The first request is sf's own, which asks for the API version.
  const runs = kinds.flatMap((kind) => Array.from({ length: REQUESTS }, (_, at) => ({ kind, at: at + 1 })));
  return runs.length <= RUNS ? runs : Array.from({ length: RUNS }, () => runs.splice(random(runs.length), 1)[0]);
}

describe('a job that pauses every kind of automation, with a fault at each request in turn', () => {
  let undisturbed;

  before(async () => {
    const job = await setUp();
    succeeded(await importInto(job.org, job.folder, '--no-prompt'));
    await expectAsItBegan(job);
    expect(job.org.requests.length, 'requests').to.be.within(CERTAIN_REQUESTS, REQUESTS);
    undisturbed = recordsOf(job.org);
    expect(undisturbed.map((records) => records.length)).to.deep.equal([2, 2]);
  });

  async function meetStop(job, kind: string, at: number) {
    const { signal, moment } = STOPS[kind];
    const wasStopped = await stopAt(job, at, STOPS[kind]);
    if (at <= CERTAIN_REQUESTS) expect(wasStopped, 'stopped').to.equal(true);
    // After half of the kills, the runner's disk is gone. After the others, the same command goes on.
    const isDiskGone = signal === 'SIGKILL' && (at + Number(moment === 'after')) % 2 === 0;
    if (isDiskGone) {
      const { status, stdout } = await restoreElsewhere(job.org);
      expect(status, stdout).to.equal(0);
    }
    if (isDiskGone || signal === 'SIGINT') await expectAsItBegan(job);
    succeeded(await importInto(job.org, job.folder, '--no-prompt'));
  }

  async function meetFault(job, kind: string, at: number) {
    const { org, folder } = job;
    // No query or write may follow the last requests.
    const mayNotFire = at > CERTAIN_REQUESTS || kind === 'row-lock';
    const fault = org.fault({ kind, when: ({ index }) => index >= at, mayNotFire });
    if (kind === 'late-commit') releaseLate(org, fault, at % 2 === 0);
    const outcome = await importInto(org, folder, '--no-prompt');
    fault.clear();
    if (kind === 'late-commit') await fault.release();

    const duplicateIds = outcome.error?.data?.duplicates && outcome.error.data.ids;
    if (duplicateIds) org.delete(duplicateIds);
    else if (!STOPPING.includes(kind)) succeeded(outcome);
    // What a run could not put back, it names, and the folder's next run restores.
    const isNamed = /sf subset restore|got no response/.test(JSON.stringify(outcome));
    if (!isNamed) await expectAsItBegan(job);
    if (isNamed || outcome.status !== 0) succeeded(await importInto(org, folder, '--no-prompt'));
  }

  for (const { kind, at } of sample()) {
    it(`leaves the automation as it began: ${kind}, request ${at}`, async () => {
      const job = await setUp();
      await (kind in STOPS ? meetStop : meetFault)(job, kind, at);
      await expectAsItBegan(job);
      expect(recordsOf(job.org)).to.deep.equal(undisturbed);
    });
  }
});

describe('the same job, in an org that differs where Salesforce has documented nothing', () => {
  const unconfirmed = [
    'managedRulesSwitchable',
    'omittedMetadataErased',
    'flowDescriptionErased',
    'formerVersionsObsolete',
    'objectIdsInSetup',
    'entityFilterFails',
    'deploysRollBackByDefault',
    'deploysListed',
    'duplicateRulesHaveNils',
    'sortOrderPassesTogether',
    'newSettingRowsInherit',
    'anonymousApex',
  ];

  it('leaves the automation as it began, although the response to a deploy is lost', async () => {
    const job = await setUp(Object.fromEntries(unconfirmed.map((name) => [name, !defaultFeatures[name]])));
    job.org.fault({ kind: 'drop-after-commit', when: ({ api, isSwitch }) => api === 'deploy' && isSwitch });
    succeeded(await importInto(job.org, job.folder, '--no-prompt'));
    await expectAsItBegan(job);
    expect(job.org.count('Contact')).to.equal(2);
  });
});
