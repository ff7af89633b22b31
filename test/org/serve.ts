// `npm run org`: a filled source and an empty target, until Ctrl-C.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { benchmarkPlan, benchmarkSchema, fillBenchmark } from './benchmarkData.ts';
import { LocalOrg } from './index.ts';
import { logIn, scratchEnvironment } from './login.ts';

const ACCOUNTS = 500;

const home = mkdtempSync(join(tmpdir(), 'subset-orgs-'));
process.on('exit', () => rmSync(home, { recursive: true, force: true }));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());

async function start(alias: string, kind: 'production' | 'scratch', accounts: number) {
  const org = await LocalOrg.start({ schema: benchmarkSchema, kind, logBodies: false });
  fillBenchmark(org, accounts);
  logIn(home, org, { alias });
  return org;
}

const source = await start('prod', 'production', ACCOUNTS);
const target = await start('dev', 'scratch', 0);

const work = join(home, 'work');
mkdirSync(work);
writeFileSync(join(work, 'export.json'), `${JSON.stringify(benchmarkPlan({ subset: true }), null, 2)}\n`);

const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
const script = [
  ...Object.entries(scratchEnvironment(home)).map(([name, value]) => `export ${name}=${quoted(value)}`),
  `export PATH=${quoted(dirname(process.execPath))}:"$PATH"`,
  `subset() { node ${quoted(join(import.meta.dirname, '../../bin/run.js'))} subset "$@"; }`,
  `cd ${quoted(work)}`,
];
writeFileSync(join(home, 'env.sh'), `${script.join('\n')}\n`);

console.log(`Two simulated orgs are running:

  prod  ${source.url}  ${ACCOUNTS} accounts with their contacts, opportunities, cases and tasks
  dev   ${target.url}  an empty scratch org

In a new terminal, switch to a scratch HOME that is logged in to both. Your own sf logins are not touched.

  . ${quoted(join(home, 'env.sh'))}

That opens a folder with a sample export.json, and defines \`subset\` as this checkout's \`sf subset\`,
as \`npm ci\` or \`npm run build\` last built it:

  subset --help
  subset estimate --target-org prod --against dev
  subset export --target-org prod
  subset import --target-org dev

If you have sf, it sees both orgs in that terminal:

  sf data query --target-org dev --query "SELECT COUNT() FROM Account"

Ctrl-C stops the orgs and removes ${home}.`);
