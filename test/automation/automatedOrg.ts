import { hierarchySetting } from '../org/index.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';

export const PAUSE = '--pause-automation';

const refuse = () => {
  throw new Error('Not during a load.');
};

/** An org in which one item of each kind refuses every account. */
export async function orgWithEveryKind(options = {}) {
  const org = await startOrg({ ...options, features: { npsp: true, ...options.features } });
  org.insert('Account', { Name: 'Harbor Supply' });
  const object = 'Account';
  const items = {
    rule: org.addValidationRule({ object, name: 'Needs_Phone', when: (row) => !row.Phone }),
    flow: org.addFlow({ object, name: 'Welcome', activeVersion: 2, run: refuse }),
    process: org.addProcess({ object, name: 'Old_Process', run: refuse }),
    workflow: org.addWorkflowRule({ object, name: 'Tell Sales' }),
    trigger: org.addTrigger({ object, name: 'AccountTrigger', run: refuse }),
    duplicate: org.addDuplicateRule({ object, name: 'Same_Name', fields: ['Name'], action: 'block' }),
    handler: org.addHandler({ object, name: 'ACCT_Accounts_TDTM', run: refuse }),
  };
  return { org, ...items };
}

export async function orgWithRule(options = {}) {
  const org = await startOrg(options);
  return { org, rule: org.addValidationRule({ object: 'Account', name: 'Needs_Phone', when: (row) => !row.Phone }) };
}

export const BYPASS_SCHEMA = {
  Bypass__c: hierarchySetting({ Triggers__c: 'boolean', Audit__c: 'boolean', Key__c: 'string' }),
};

export const accountsFolder = (automation?: object) =>
  workspace(
    { automation, objects: [{ query: 'SELECT Name FROM Account', operation: 'Insert' }] },
    { 'Account.csv': 'Id,Name\n1,Harbor Supply\n2,Ridge Tools\n' },
  );

export const importInto = (org, { dir }, ...flags) =>
  subset('import', '-o', org.username, '-d', dir, '--no-prompt', flags);

export const restore = (org) => subset('restore', '-o', org.username);

export const listFiles = (org) =>
  org.rows('ContentDocument').filter(({ Title }) => Title.startsWith('sf-subset-pause-'));

export const writesAccounts = ({ isWrite, object }) => isWrite && object === 'Account';

/** Runs `work` once, just before the org serves the first request that `when` picks. */
export function onFirst(org, when, work, moment = 'before') {
  const hook = { fired: false };
  org.onRequest((request) => {
    if (hook.fired || !when(request)) return undefined;
    hook.fired = true;
    return work();
  }, moment);
  return hook;
}

/** Starts a paused import in its own process, and sends it the signal after the first request that `when` picks. */
export async function stopImport(org, { dir }, when = writesAccounts, signal = 'SIGKILL') {
  const { child, done } = spawnSubset('import', ['-o', org.username, '-d', dir, '--no-prompt', PAUSE]);
  const stop = () => {
    child.kill(signal);
    return signal === 'SIGKILL' ? done : undefined;
  };
  const hook = onFirst(org, when, stop, 'after');
  const outcome = await done;
  if (!hook.fired) throw new Error(`The import ended before it was stopped: ${outcome.stderr}`);
  return outcome;
}
