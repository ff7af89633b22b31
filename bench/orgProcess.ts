// A local org in a process of its own, so that its work is not counted as a contender's. `org.ts` drives it.
import { benchmarkSchema, fillBenchmark } from '../test/org/benchmarkData.ts';
import { benchmarkCosts, LocalOrg } from '../test/org/index.ts';
import { logIn } from '../test/org/login.ts';

let org: LocalOrg;
let log: Array<{ started: number; ended?: number }> = [];

/** The longest chain of requests of which each began after the one before had ended. */
function rounds() {
  let count = 0;
  let free = 0;
  for (const { started, ended } of log.filter(({ ended }) => ended).sort((a, b) => a.ended - b.ended)) {
    if (started < free) continue;
    free = ended;
    count++;
  }
  return count;
}

const commands = {
  async start({ home, name, accounts }) {
    org = await LocalOrg.start({
      schema: benchmarkSchema,
      kind: 'sandbox',
      username: `admin@${name}.example.com`,
      limits: { dataStorageMB: 10_240 },
      costs: benchmarkCosts,
      logBodies: false,
    });
    fillBenchmark(org, accounts);
    // SFDMU finds the standard price book by its key alone.
    org.seed('Pricebook2', { Id: org.standardPricebookId, External_Id__c: 'BOOK-0' });
    logIn(home, org);
    const entries = new WeakMap();
    org.onRequest((request) => entries.set(request, log[log.push({ started: performance.now() }) - 1]));
    org.onRequest((request) => (entries.get(request).ended = performance.now()), 'after');
    return org.username;
  },

  /** Since the last time that it was asked. */
  traffic() {
    const traffic = { calls: log.length, rounds: rounds() };
    log = [];
    return traffic;
  },

  fields: (object) =>
    org.data.schema.get(object).stored.map(({ name, type, createable }) => ({ name, type, createable })),

  rows: (object) =>
    org.rows(object).map((row) => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null))),
};

process.on('message', async ({ command, argument }) => process.send({ answer: await commands[command](argument) }));
process.on('disconnect', () => process.exit());
