import { fork } from 'node:child_process';
import { once } from 'node:events';
import { benchmarkSchema, fillBenchmark } from './benchmarkData.ts';
import { LocalOrg, type OrgOptions } from './index.ts';

const ROOMY = { dataStorageMB: 1_000_000, dailyApiRequests: 5_000_000 };

/** What the parent can ask of the org. */
const questions = {
  counters: (org: LocalOrg) => ({
    apiCalls: org.apiCalls,
    requests: org.requests.length,
    writes: org.writes,
    rowsRead: org.requests.reduce((sum, request) => sum + request.rowsRead, 0),
    jobs: org.jobs.length,
    peakInFlight: org.peakInFlight,
    lockWaits: org.locks.waits,
    lockErrors: org.locks.errors,
    cpuSeconds: (process.cpuUsage().user + process.cpuUsage().system) / 1e6,
  }),
  count: (org: LocalOrg, object: string) => org.count(object),
  rows: (org: LocalOrg, object: string, fields?: string[]) =>
    org.rows(object).map((row) => (fields ? Object.fromEntries(fields.map((name) => [name, row[name]])) : row)),
  query: (org: LocalOrg, soql: string) => org.query(soql),
};

/**
 * Starts an org with the benchmark's schema and `accounts` accounts (0 for a target) in a process of its own. It gives
 * what `logIn` needs, and async forms of `count`, `rows` and `query`, with `counters` and `stop`.
 */
export async function spawnOrg(options: OrgOptions & { accounts?: number } = {}) {
  const child = fork(import.meta.filename, { serialization: 'advanced', execArgv: ['--max-old-space-size=4096'] });
  const exited = once(child, 'exit');
  let line: Promise<unknown> = Promise.resolve();
  const exchange = async (message: object) => {
    child.send(message);
    const [{ answer, error }] = await Promise.race([
      once(child, 'message'),
      exited.then(() => [{ error: "The org's process ended." }]),
    ]);
    if (error) throw new Error(error);
    return answer;
  };
  const ask = (message: object) => (line = line.catch(() => {}).then(() => exchange(message)));
  const stop = async () => void (child.kill() && (await exited));
  const identity = await ask({ options }).catch(async (error) => {
    await stop();
    throw error;
  });
  const methods = Object.keys(questions).map((question) => [question, (...args: unknown[]) => ask({ question, args })]);
  return { ...identity, ...Object.fromEntries(methods), pid: child.pid, stop };
}

function serveParent() {
  let org: LocalOrg;
  const start = async ({ accounts = 0, ...options }) => {
    org = await LocalOrg.start({
      schema: benchmarkSchema,
      kind: 'sandbox',
      logBodies: false,
      ...options,
      limits: { ...ROOMY, ...options.limits },
    });
    fillBenchmark(org, accounts);
    const { url, id, userId, username, accessToken, refreshToken } = org;
    return { url, id, userId, username, accessToken, refreshToken };
  };
  process.on('message', async ({ options, question, args }) => {
    try {
      process.send({ answer: options ? await start(options) : questions[question](org, ...args) });
    } catch (error) {
      process.send({ error: error.stack });
    }
  });
  process.on('disconnect', () => process.exit());
}

if (process.argv[1] === import.meta.filename) serveParent();
