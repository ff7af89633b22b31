// The main job between two local orgs, through the built plugin. It leaves nothing behind, and never sees your own logins.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { styleText } from 'node:util';
import { benchmarkIndustry, benchmarkPlan, benchmarkSchema, fillBenchmark } from './org/benchmarkData.ts';
import { LocalOrg } from './org/index.ts';
import { logIn, scratchEnvironment } from './org/login.ts';

const ACCOUNTS = 500;

const home = mkdtempSync(join(tmpdir(), 'subset-demo-'));
const dir = join(home, 'seed');
process.on('exit', () => rmSync(home, { recursive: true, force: true }));
process.on('SIGINT', () => process.exit(130));

async function startOrg(alias: string, kind: 'production' | 'scratch', accounts: number) {
  const org = await LocalOrg.start({ kind, schema: benchmarkSchema });
  fillBenchmark(org, accounts);
  logIn(home, org, { alias });
  return org;
}

async function step(purpose: string, command: string, alias: string, { flags = [], exitCode = 0 } = {}) {
  const args = ['subset', command, '--target-org', alias, ...flags];
  console.log(`\n${styleText('dim', `# ${purpose}`)}\n${styleText('bold', `$ sf ${args.join(' ')}`)}`);
  const child = spawn(process.execPath, [join(import.meta.dirname, '../bin/run.js'), ...args], {
    cwd: dir,
    env: { ...process.env, ...scratchEnvironment(home), no_proxy: '*', NO_PROXY: '*' },
    stdio: 'inherit',
  });
  const [status] = await once(child, 'close');
  if (status !== exitCode) process.exit(status || 1);
}

const source = await startOrg('prod', 'production', ACCOUNTS);
const target = await startOrg('scratch', 'scratch', 0);
const rule = target.addValidationRule({
  object: 'Case',
  name: 'Describe_Phone_Calls',
  message: 'Describe what the caller said.',
  when: (row) => row.Origin === 'Phone' && !row.Description,
});
const plan = benchmarkPlan({ subset: true });
mkdirSync(dir);
writeFileSync(join(dir, 'export.json'), JSON.stringify(plan, null, 2));
console.log(`Two simulated orgs run on this machine: "prod" has ${ACCOUNTS} accounts, and "scratch" has none.`);
console.log(`The plan starts from the accounts whose industry is ${benchmarkIndustry}.`);

await step('What would the subset hold?', 'estimate', 'prod');
await step('Write it as CSV files.', 'export', 'prod');
await step('Load it. A validation rule in "scratch" is newer than the cases.', 'import', 'scratch', { exitCode: 68 });
await step('Load the rest with the rule paused.', 'import', 'scratch', { flags: ['--pause-automation'] });
const writesOfLoad = target.writes;
await step('Load it again.', 'import', 'scratch');
await step('Compare the org with the files.', 'verify', 'scratch');

const objects = plan.objects.map(({ query }) => query.split(' ').at(-1));
const rowsIn = (org) => objects.reduce((rows, name) => rows + org.count(name), 0).toLocaleString('en-US');
console.log(
  `\nCounted in the orgs themselves, "prod" has ${rowsIn(source)} rows, and "scratch" now has ${rowsIn(target)}.`,
);
console.log(
  `The last import wrote ${target.writes - writesOfLoad} rows, and the validation rule is ${rule.active ? 'on' : 'off'}.`,
);
await Promise.all([source.stop(), target.stop()]);
