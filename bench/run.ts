import { AssertionError } from 'node:assert';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { benchmarkBusy } from '../test/org/options.ts';
import { widePlan } from '../test/org/wideData.ts';
import { CHECKS } from './checks.ts';
import { contenders } from './contenders.ts';
import { FOLDER_JOBS, runFolderJob } from './folder.ts';
import { MASKED_JOBS, runMaskedJob } from './masked.ts';
import { measure } from './measure.ts';
import { startOrg } from './org.ts';
import { runWideJob, WIDE_JOBS } from './wideRows.ts';

const EVERY_STEP = ['export', 'import', 'import again', 'verify', 'undo'];

/** An account brings 20 rows. SFDMU runs the jobs `withPeers` too. */
const JOBS = {
  small: { accounts: 500, subset: true, steps: ['export', 'import'], withPeers: true },
  large: {
    accounts: 10_000,
    subset: true,
    steps: ['export', 'import', 'import again', 'import busy'],
    withPeers: true,
  },
  all: { accounts: 10_000, subset: false, steps: ['export'], withPeers: true },
  '100k': { accounts: 5000, subset: false, steps: EVERY_STEP, withPeers: false },
  '1m': { accounts: 50_000, subset: false, steps: EVERY_STEP, withPeers: false },
};

const ALL_JOBS = { ...JOBS, ...WIDE_JOBS, ...MASKED_JOBS, ...FOLDER_JOBS };

const USAGE = `npm run bench -- [options]

  --jobs <list>        of ${Object.keys(ALL_JOBS).join(', ')}; all of them by default
  --contenders <list>  of ${Object.keys(contenders).join(', ')}; SFDMU's only if SFDMU_COMMAND is set
  --accounts <number>  the size of the source org, in place of each job's own
  --runs <number>      how often to run the jobs that SFDMU runs too; the run of median time counts
  --export-only        leave out the imports
  --keep               keep the working directories and logs, as after a failure

SFDMU_COMMAND is what runs SFDMU 5.8, such as "node ../sfdmu/bin/run.js sfdmu run".`;

function stop(problem?: string): never {
  console.error(problem ? `${problem}\n\n${USAGE}` : USAGE);
  process.exit(problem ? 2 : 0);
}

function readOptions() {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }] as const;
  try {
    return parseArgs({
      options: {
        jobs: text,
        contenders: text,
        accounts: text,
        runs: text,
        'export-only': flag,
        keep: flag,
        help: flag,
      },
    }).values;
  } catch (error) {
    stop(error.message);
  }
}

function chosen(list: string | undefined, known: object, fallback = Object.keys(known)) {
  const names = list?.split(',') ?? fallback;
  for (const name of names) if (!Object.hasOwn(known, name)) stop(`Unknown name: ${name}`);
  return names;
}

const options = readOptions();
if (options.help) stop();
if (options.accounts && !/^[1-9]\d+$/.test(options.accounts)) stop('--accounts takes a whole number from 10 up.');
if (options.runs && !/^[1-9]$/.test(options.runs)) stop('--runs takes a number from 1 to 9.');
const jobNames = chosen(options.jobs, ALL_JOBS);
const contenderNames = chosen(options.contenders, contenders, process.env.SFDMU_COMMAND ? undefined : ['subset']);
if (contenderNames.some((name) => contenders[name].isPeer) && !process.env.SFDMU_COMMAND)
  stop('SFDMU_COMMAND is not set.');

const root = mkdtempSync(join(tmpdir(), 'subset-bench-'));
const home = join(root, 'home');
const results = [];

function folderWithPlan(name: string, plan: object) {
  const dir = join(root, name);
  mkdirSync(dir);
  writeFileSync(join(dir, 'export.json'), JSON.stringify(plan, null, 2));
  return dir;
}

/** A new org's own code is still cold, which would count against the first contender alone. */
const warmUp = (source, dir: string) =>
  measure(contenders.subset.export(source.username), { home, dir, log: join(dir, 'export.log') });

async function runStep(step: string, { job, contender, source, org, dir }) {
  const [commandName] = step.split(' ');
  const [command, check] = [contender[commandName], CHECKS[commandName]];
  const log = join(dir, `${step}.log`);
  const before = await org.counters();
  const { status, ...measured } = await measure(command(org.username), { home, dir, log });
  const after = await org.counters();
  const figures = {
    ...measured,
    calls: after.apiCalls - before.apiCalls,
    ...(step === 'import busy' && { lockWaits: after.lockWaits, lockErrors: after.lockErrors }),
  };
  try {
    if (status !== 0) return { ...figures, wrong: `exit ${status}; see ${log}` };
    return { ...figures, ...(await check({ source, target: org, dir, subset: job.subset, contender })) };
  } catch (error) {
    if (!(error instanceof AssertionError) && error.code !== 'ENOENT') throw error;
    return { ...figures, wrong: error.message };
  }
}

/** "import" and "import busy" get an empty org. The other steps work on what the step before them has left. */
async function* runSteps(steps: string[], { job, contender, source, dir }) {
  let target;
  for (const step of steps) {
    if (step === 'import' || step === 'import busy') {
      await target?.stop();
      target = await startOrg(home, 0, step === 'import busy' ? benchmarkBusy : undefined);
    }
    yield { step, ...(await runStep(step, { job, contender, source, org: target ?? source, dir })) };
  }
  await target?.stop();
}

function logged(result: object) {
  console.error(JSON.stringify(result));
  return result;
}

const record = (result: object) => results.push(logged(result));

/** One wrong run makes the job wrong. */
const medianRun = (runs) =>
  runs.find(({ wrong }) => wrong) ?? runs.toSorted((a, b) => a.seconds - b.seconds)[Math.floor(runs.length / 2)];

for (const jobName of jobNames.filter((name) => name in JOBS)) {
  const job = JOBS[jobName];
  const source = await startOrg(home, Number(options.accounts ?? job.accounts));
  if (job.withPeers) await warmUp(source, folderWithPlan(`${jobName}-warm-up`, contenders.subset.plan(job)));
  const runs = job.withPeers ? Number(options.runs ?? 1) : 1;
  const allRuns = [];
  // The contenders take turns, so that a slow spell of the machine meets them alike.
  for (let run = 1; run <= runs; run++) {
    for (const name of contenderNames) {
      const contender = contenders[name];
      if (contender.isPeer && !job.withPeers) continue;
      const dir = folderWithPlan(`${jobName}-${name}-${run}`, contender.plan(job));
      const steps = options['export-only'] ? ['export'] : job.steps;
      for await (const { step, ...figures } of runSteps(steps, { job, contender, source, dir }))
        allRuns.push(logged({ job: `${jobName} ${step}`, contender: name, ...figures }));
    }
  }
  results.push(
    ...Map.groupBy(allRuns, ({ job, contender }) => `${job} ${contender}`)
      .values()
      .map(medianRun),
  );
  await source.stop();
}

for (const jobName of jobNames.filter((name) => name in WIDE_JOBS)) {
  for await (const result of runWideJob(jobName, { home, dir: folderWithPlan(jobName, widePlan()) })) record(result);
}

for (const jobName of jobNames.filter((name) => name in MASKED_JOBS)) {
  const accounts = options.accounts && Number(options.accounts);
  for await (const result of runMaskedJob(jobName, { home, dir: folderWithPlan(jobName, {}), accounts }))
    record(result);
}

for (const jobName of jobNames.filter((name) => name in FOLDER_JOBS)) {
  const accounts = options.accounts && Number(options.accounts);
  const dir = folderWithPlan(jobName, contenders.subset.plan(JOBS.large));
  for await (const result of runFolderJob(jobName, { home, dir, accounts })) record(result);
}

const right = (job: string, contender: string) =>
  results.find((result) => result.job === job && result.contender === contender && !result.wrong);
const ratio = (a: number, b: number) => Number((a / b).toFixed(2));

console.log('The org is simulated, and its costs are round numbers, not measurements of Salesforce.');
console.table(
  [...Map.groupBy(results, ({ job }) => job).values()].flat().map(({ wrong, ...result }) => {
    const tuned = result.contender === 'subset' && !wrong && right(result.job, 'sfdmu-tuned');
    return {
      ...result,
      result: wrong ? 'WRONG' : 'right',
      ...(tuned && {
        'speed vs tuned': ratio(tuned.seconds, result.seconds),
        'calls vs tuned': ratio(result.calls, tuned.calls),
      }),
    };
  }),
);
const TENTH_OF = { '1m': '100k', '3000x100kb': '300x100kb', '2000x800fields': '200x800fields' };
for (const large of results.filter(({ contender, wrong }) => contender === 'subset' && !wrong)) {
  const [jobName] = large.job.split(' ');
  const small = jobName in TENTH_OF && right(large.job.replace(jobName, TENTH_OF[jobName]), 'subset');
  if (!small) continue;
  const growth = (figure: string) => `${ratio(large[figure], small[figure])}x`;
  console.log(
    `${large.job}: ${growth('rows')} the rows take ${growth('seconds')} the time and ${growth('peakMB')} the memory.`,
  );
}

const [scanned, unscanned] = ['masked with scan', 'masked without scan'].map((job) => right(job, 'subset'));
if (scanned && unscanned)
  console.log(`A masked export takes ${ratio(scanned.seconds, unscanned.seconds)}x the time with the scan.`);

const failures = results.filter(({ wrong }) => wrong);
for (const { job, contender, wrong } of failures) console.log(`${job}, ${contender}: ${wrong}`);
if (failures.length > 0 || options.keep) console.log(`The files and logs are in ${root}.`);
else rmSync(root, { recursive: true });
process.exitCode = failures.length > 0 ? 1 : 0;
