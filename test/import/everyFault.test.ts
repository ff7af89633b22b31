import { expect } from 'chai';
import { seededRandom } from '../org/random.ts';
import { spawnSubset, startOrg, subset, workspace } from '../support/index.ts';
import { contentsOf, entry, importInto, lines, linksOf, succeeded, valuesOf, wipe } from './imports.ts';
import { finishAsTheManualSays, releaseLate } from './lostResponses.ts';

/** How many of the runs to make, chosen by the seed. `npm run test:faults` makes them all. */
const RUNS = Number(process.env.FAULT_RUNS ?? 40);
const SEED = Number(process.env.FAULT_SEED ?? 1);

const RIDDEN_OUT = [
  'unavailable',
  'server-error-after-commit',
  'expired-token',
  'concurrency-limit',
  'row-lock',
  'apex-limit',
  'cut-download',
  'drop-before-commit',
  'drop-after-commit',
  'late-commit',
];
const STOPPING = ['daily-limit', 'storage-full'];
const KILLS = ['kill before the commit', 'kill after the commit'];

/** More requests than the job makes, so that every one of them meets every fault. */
const APIS = {
  REST: { requests: 53, settings: { restApiBatchSize: 4 } },
  Bulk: { requests: 105, settings: { bulkThreshold: 1 } },
};
const OBJECTS = ['Account', 'Contact', 'Case', 'Task', 'Lead'];
const schema = { Account: { fields: { Primary_Contact__c: { type: 'reference', to: 'Contact' } } } };

const objectSets = [
  { objects: [wipe('Case'), wipe('Account')] },
  {
    objects: [
      entry('SELECT Name, ParentId, Primary_Contact__c FROM Account'),
      entry('SELECT LastName, AccountId FROM Contact'),
      entry('SELECT Subject, AccountId, ContactId FROM Case'),
    ],
  },
  { objects: [entry('SELECT Id FROM Lead ORDER BY LastName LIMIT 1', 'Delete')] },
  {
    objects: [
      entry('SELECT Subject, WhatId FROM Task'),
      entry('SELECT LastName, Title FROM Lead', 'Update', { externalId: 'LastName' }),
    ],
  },
];
const files = {
  'Account.csv': lines(
    'Id,Name,ParentId,Primary_Contact__c',
    'a1,Root,,c1',
    'a2,Twin,a1,',
    'a3,Twin,a1,',
    'a4,Leaf,a2,c4',
    'a5,Alone,,',
  ),
  'Contact.csv': lines(
    'Id,LastName,AccountId',
    'c1,One,a1',
    'c2,Two,a2',
    'c3,Three,a3',
    'c4,Four,a4',
    'c5,Same,a5',
    'c6,Same,a5',
  ),
  'Case.csv': lines('Id,Subject,AccountId,ContactId', 'k1,First,a1,c1', 'k2,Second,a3,c3'),
  'Task.csv': lines('Subject,WhatId', 'Call,a1', 'Call,a1', 'Mail,k2'),
  'Lead.csv': lines('LastName,Title', 'Lead B,Buyer', 'Lead C,Chief'),
};

async function setUp(api) {
  const org = await startOrg({ schema, busy: { lockWaitMs: 0 } });
  const AccountId = org.insert('Account', { Name: 'Old' });
  org.insert('Case', { Subject: 'Old', AccountId, ContactId: org.insert('Contact', { LastName: 'Old', AccountId }) });
  org.insert(
    'Lead',
    ['A', 'B', 'C'].map((letter) => ({ LastName: `Lead ${letter}`, Company: 'Leads' })),
  );
  org.trigger('Case', (row) => void (row.Subject = `[new] ${row.Subject}`));
  return { org, folder: workspace({ objectSets, ...APIS[api].settings }, files) };
}

const stateOf = (org) => ({
  ...Object.fromEntries(OBJECTS.map((object) => [object, contentsOf(org, object)])),
  accountsWithContacts: new Set(org.rows('Contact').map(({ AccountId }) => AccountId)).size,
});

async function killAt(org, folder, at, moment) {
  const { child, done } = spawnSubset('import', ['-o', org.username, '-d', folder.dir, '--no-prompt', '--json']);
  const unhook = org.onRequest(({ index }) => index === at && child.kill('SIGKILL') && done, moment);
  const { signal } = await done;
  unhook();
  return signal === 'SIGKILL';
}

function sample(apis, kinds, most) {
  const random = seededRandom(SEED);
  const runs = Object.entries(apis).flatMap(([api, { requests }]) =>
    // The first request is sf's own, which asks for the API version.
    kinds.flatMap((kind) => Array.from({ length: requests }, (_, at) => ({ api, kind, at: at + 1 }))),
  );
  return runs.length <= most ? runs : Array.from({ length: most }, () => runs.splice(random(runs.length), 1)[0]);
}

describe('a multi-set job with a fault at each request in turn', () => {
  const undisturbed = {};

  before(async () => {
    for (const api of Object.keys(APIS)) {
      const { org, folder } = await setUp(api);
      succeeded(await importInto(org, folder, '--no-prompt'));
      expect(org.requests.length, `requests over ${api}`).to.be.within(APIS[api].requests - 10, APIS[api].requests);
      expect(OBJECTS.map((object) => org.count(object))).to.deep.equal([5, 6, 2, 3, 2]);
      undisturbed[api] = stateOf(org);
    }
    expect(undisturbed.Bulk).to.deep.equal(undisturbed.REST);
  });

  for (const { api, kind, at } of sample(APIS, [...RIDDEN_OUT, ...STOPPING, ...KILLS], RUNS)) {
    it(`ends as if undisturbed: ${api}, ${kind}, request ${at}`, async () => {
      const { org, folder } = await setUp(api);
      let stopped;
      if (KILLS.includes(kind)) {
        stopped = await killAt(org, folder, at, kind === KILLS[0] ? 'before' : 'after');
      } else {
        const fault = org.fault({ kind, when: ({ index }) => index >= at, batchSize: 1, mayNotFire: true });
        if (kind === 'late-commit') releaseLate(org, fault, at % 2 === 0);
        const outcome = await importInto(org, folder, '--no-prompt');
        // Near the job's end, no request may be left that this kind of fault can strike.
        const canStrike = (request) => request.index >= at && (fault.kind.fits?.(request, fault.options) ?? true);
        expect(fault.fired).to.equal(org.requests.some(canStrike) ? 1 : 0);
        stopped = STOPPING.includes(kind) && outcome.status === 1;
        if (stopped) expect(outcome.error.name).to.be.oneOf(['DailyLimitError', 'StorageFullError']);
        else if (kind === 'late-commit' && outcome.error?.data?.duplicates) {
          org.delete(outcome.error.data.ids);
          stopped = true;
        } else succeeded(outcome);
        fault.clear();
        if (kind === 'late-commit') await fault.release();
      }
      if (stopped) succeeded(await importInto(org, folder, '--no-prompt'));
      expect(stateOf(org)).to.deep.equal(undisturbed[api]);
    });
  }
});

describe('an Insert into an org with triggers and a second pipeline, with a fault at each write in turn', () => {
  /** Here the count is of the job's writes. */
  const apis = {
    REST: { requests: 6, settings: { restApiBatchSize: 2 } },
    Bulk: { requests: 3, settings: { bulkThreshold: 1 } },
  };
  const kinds = ['unavailable', 'drop-before-commit', 'drop-after-commit', 'late-commit', 'server-error-after-commit'];
  const objects = [
    entry('SELECT Name FROM Account'),
    entry('SELECT LastName, AccountId, Team__c FROM Contact'),
    entry('SELECT Subject, WhatId FROM Task'),
  ];
  const rows = {
    'Account.csv': lines('Id,Name', 'a1,Acme', 'a2,Bolt', 'a3,Crux'),
    'Contact.csv': lines('LastName,AccountId,Team__c', 'Ames,a1,', 'Bell,a1,', 'Cole,a2,', 'Dean,a3,'),
    'Task.csv': lines('Subject,WhatId', 'Call,a1', 'Mail,a2', 'Visit,a3'),
  };

  async function livedInOrg() {
    const teams = { Team__c: {}, Contact: { fields: { Team__c: { type: 'reference', to: 'Team__c' } } } };
    const org = await startOrg({ schema: teams, busy: { triggerMs: 2 } });
    const teamIds = org.insert('Team__c', [{ Name: 'Red' }, { Name: 'Blue' }]);
    let turn = 0;
    org.trigger('Contact', (row) => {
      row.Team__c = teamIds[turn++ % 2];
    });
    org.trigger('Account', (row) => {
      row.Name += ' Ltd';
      org.seed('Task', { Subject: 'Welcome', WhatId: row.Id });
    });
    return org;
  }

  const idsIn = (org) => ['Account', 'Contact', 'Task'].flatMap((object) => org.rows(object).map(({ Id }) => Id));

  for (const { api, kind, at } of sample(apis, kinds, Math.ceil(RUNS / 5))) {
    it(`loads each row once, and deletes nobody else’s: ${api}, ${kind}, write ${at}`, async () => {
      const org = await livedInOrg();
      const [ours, theirs] = [0, 1].map(() => workspace({ objects, ...apis[api].settings }, rows));
      let writes = 0;
      const fault = org.fault({ kind, when: ({ isWrite }) => isWrite && ++writes === at });
      if (kind === 'late-commit') releaseLate(org, fault, at % 2 === 0);
      const cameFromImport = (id) => org.row(id).Subject !== 'Welcome';
      await finishAsTheManualSays(org, ours, cameFromImport);
      if (kind === 'late-commit') await fault.release();
      await finishAsTheManualSays(org, ours, cameFromImport);
      expect(fault.fired).to.equal(1);
      expect(valuesOf(org, 'Account')).to.deep.equal(['Acme Ltd', 'Bolt Ltd', 'Crux Ltd']);
      expect(linksOf(org, 'Contact', 'AccountId').join()).to.equal(
        'Ames>Acme Ltd,Bell>Acme Ltd,Cole>Bolt Ltd,Dean>Crux Ltd',
      );
      expect(valuesOf(org, 'Task', 'Subject').join()).to.equal('Call,Mail,Visit,Welcome,Welcome,Welcome');

      const before = idsIn(org);
      succeeded(await importInto(org, theirs));
      const theirIds = idsIn(org).filter((id) => !before.includes(id));
      // Either command may stop to name their records. Neither may delete one.
      await importInto(org, ours, '--no-prompt');
      await subset('undo', '-o', org.username, '-d', ours.dir, '--no-prompt');
      expect(idsIn(org)).to.include.members(theirIds);
      expect(theirIds).to.have.length(13);
    });
  }
});
