// Pauses the components of test/live/automation with the plugin, one kind at a time. No other automation is switched.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { runSubset } from '../runSubset.ts';
import { CannotTry, errorCodeOf, type Probe, type ProbeOrg } from './probeOrg.ts';

const isOurs = (name: string) => name.includes('Subset_Live_');

const toolingRecord = async (org: ProbeOrg, soql: string) => (await org.query(soql, 'tooling/query'))[0];

/** For each kind, a read of all that pausing could damage. */
const KINDS = {
  validationRule: {
    label: 'validation rule',
    read: (org) =>
      toolingRecord(org, "SELECT Metadata FROM ValidationRule WHERE ValidationName = 'Subset_Live_Validation'"),
  },
  flow: {
    label: 'flow',
    read: (org) => toolingRecord(org, "SELECT Metadata FROM FlowDefinition WHERE DeveloperName = 'Subset_Live_Flow'"),
  },
  workflowRule: {
    label: 'workflow rule',
    read: (org) => toolingRecord(org, "SELECT Metadata FROM WorkflowRule WHERE Name = 'Subset_Live_Workflow'"),
  },
  trigger: {
    label: 'trigger',
    read: (org) =>
      toolingRecord(org, "SELECT Status, ApiVersion, Body FROM ApexTrigger WHERE Name = 'Subset_Live_Trigger'"),
  },
  duplicateRule: {
    label: 'blocking duplicate rule',
    async read(org) {
      const [rule] = await org.query("SELECT Id FROM DuplicateRule WHERE DeveloperName = 'Subset_Live_Duplicates'");
      return rule && org.connection.metadata.read('DuplicateRule', 'Account.Subset_Live_Duplicates');
    },
  },
};

/** An account for which only the component of this kind runs. With this address, two of them are duplicates. */
const account = (org: ProbeOrg, kind: string) => ({
  Name: org.tag.replace('subset-probe', `subset-probe-${kind}`),
  BillingStreet: '1 Market Street',
  BillingCity: 'San Francisco',
  BillingPostalCode: '94105',
  Phone: '4155550100',
});

/** Whether the component ran for the two accounts that were just sent: it refuses one, or gives it a description. */
async function ranFor(org: ProbeOrg, { Name }: { Name: string }) {
  const saved = await org.query(`SELECT Id, Description FROM Account WHERE Name = '${Name}'`);
  org.adopt(
    'Account',
    saved.map(({ Id }) => Id),
  );
  await org.cleanUp();
  return saved.length < 2 || saved.some(({ Description }) => Description);
}

async function runs(org: ProbeOrg, record: { Name: string }) {
  await org.tryInsert('Account', [record]);
  await org.tryInsert('Account', [record]);
  return ranFor(org, record);
}

/** Imports the account twice with this kind paused. Returns what the plugin said of the component. */
async function importPaused(kind: string, record: object) {
  const dir = mkdtempSync(join(tmpdir(), 'subset-live-'));
  const run = (automation: object, ...flags: string[]) => {
    // One row to a request, since a duplicate rule does not compare the rows of one request with each other.
    const objects = [{ query: `SELECT ${Object.keys(record).join(', ')} FROM Account`, operation: 'Insert' }];
    writeFileSync(join(dir, 'export.json'), JSON.stringify({ objects, automation, restApiBatchSize: 1 }));
    return runSubset('import', '-o', process.env.TARGET_ORG, '-d', dir, '--no-prompt', ...flags);
  };
  try {
    const rows = ['first', 'second'].map((id) => [id, ...Object.values(record)]);
    writeFileSync(join(dir, 'Account.csv'), [['Id', ...Object.keys(record)], ...rows].join('\n'));
    const listed = (await run({}, '--dry-run')).result?.automation ?? [];
    if (!listed.some((item) => item.kind === kind && isOurs(item.name))) return 'not listed';
    const except = listed.map(({ name }) => name).filter((name) => !isOurs(name));
    const { result, name: errorName } = await run({ pause: [kind], except });
    return errorName ?? result.automation.find((item) => item.kind === kind && isOurs(item.name)).state;
  } finally {
    rmSync(dir, { recursive: true });
  }
}

const switchProbe = ([kind, { label, read }]): Probe => ({
  assumption: `A ${label} is off as soon as the plugin has paused it, and comes back with the same definition.`,
  async run(org) {
    const before = await read(org);
    if (!before) throw new CannotTry('It needs the components of test/live/automation.');
    const record = account(org, kind);
    if (!(await runs(org, record))) throw new CannotTry(`The ${label} does not run even while it is on.`);
    const state = await importPaused(kind, record);
    const ranWhilePaused = await ranFor(org, record);
    const runsAgain = await runs(org, record);
    const isSame = isDeepStrictEqual(await read(org), before);
    return {
      held: state === 'paused' && !ranWhilePaused && runsAgain && isSame,
      observed: `Import: ${state}. Ran while paused: ${ranWhilePaused}. Runs again: ${runsAgain}. Same definition: ${isSame}.`,
    };
  },
});

export const automationProbes: Probe[] = [
  ...Object.entries(KINDS).map(switchProbe),
  {
    assumption: 'Anonymous Apex that reserves one email tells whether the org may send email.',
    async run(org) {
      const apex = encodeURIComponent('Messaging.reserveSingleEmailCapacity(1);');
      const response = await org.send('GET', `/tooling/executeAnonymous/?anonymousBody=${apex}`);
      if (!response.ok) throw new CannotTry(`Running Apex failed with ${errorCodeOf(response)}.`);
      const { success, exceptionMessage } = response.body;
      const exception = /System\.\w+/.exec(exceptionMessage)?.[0];
      return {
        held: success === true || exception === 'System.NoAccessException',
        observed: `${success ? 'The org may send' : `It threw ${exception}`}. Compare this with Deliverability in Setup.`,
      };
    },
  },
];
