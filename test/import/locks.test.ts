import { expect } from 'chai';
import { setTimeout as sleep } from 'node:timers/promises';
import { startOrg, workspace } from '../support/index.ts';
import { countsOf, entry, importInto, lines, succeeded } from './imports.ts';

const range = (length, item) => Array.from({ length }, (_, n) => item(n));
const masterDetail = (to) => ({ type: 'reference', to, required: true, cascade: true });
const batchSizes = (org, object) =>
  org.requests.filter((request) => request.isWrite && request.object === object).map(({ writes }) => writes[0].rows);

/** Any write that meets a lock fails at once, and triggers last long enough for parallel writes to meet. */
const busy = { triggerMs: 0.5, lockWaitMs: 0 };

/** Keeps each REST write open for a moment, and notes how many were open when it arrived. */
function watchParallelWrites(org, object) {
  const seen = [];
  let open = 0;
  const isWatched = (request) => request.isWrite && request.object === object;
  org.onRequest((request) => isWatched(request) && seen.push(++open));
  org.onRequest((request) => isWatched(request) && sleep(30).then(() => open--), 'after');
  return seen;
}

describe('parallel batches in an org that locks parents', () => {
  const schema = {
    Left__c: {},
    Right__c: {},
    Pair__c: { fields: { Left__c: masterDetail('Left__c'), Right__c: masterDetail('Right__c') } },
  };
  const junction = (settings) =>
    workspace(
      {
        objects: [
          entry('SELECT Name FROM Left__c'),
          entry('SELECT Name FROM Right__c'),
          entry('SELECT Name, Left__c, Right__c FROM Pair__c'),
        ],
        ...settings,
      },
      {
        'Left__c.csv': lines('Id,Name', ...range(100, (n) => `l${n},L${n}`)),
        'Right__c.csv': lines('Id,Name', 'r0,R0', 'r1,R1'),
        'Pair__c.csv': lines('Name,Left__c,Right__c', ...range(200, (n) => `P${n},l${n >> 1},r${n % 2}`)),
      },
    );

  it('share neither parent of a junction, and still run two at a time', async () => {
    const target = await startOrg({ schema, busy });
    const parallel = watchParallelWrites(target, 'Pair__c');
    succeeded(await importInto(target, junction({ restApiBatchSize: 20 })));
    expect([target.count('Pair__c'), target.locks.waits]).to.deep.equal([200, 0]);
    expect(batchSizes(target, 'Pair__c')).to.deep.equal(range(10, () => 20));
    expect(Math.max(...parallel)).to.equal(2);
  });

  it('share neither parent of a junction over Bulk', async () => {
    const target = await startOrg({ schema, busy: { ...busy, triggerMs: 2 } });
    succeeded(await importInto(target, junction({ bulkThreshold: 1, bulkApiV1BatchSize: 25 })));
    expect([target.count('Pair__c'), target.locks.waits]).to.deep.equal([200, 0]);
    expect(target.jobs.filter(({ object }) => object === 'Pair__c')).to.have.length(8);
  });

  const families = (note, account = (n) => n % 30) => ({
    'Account.csv': lines('Id,Name,Description', ...range(30, (n) => `a${n},A${n},${note}`)),
    'Contact.csv': lines(
      'Id,LastName,AccountId,Description',
      ...range(60, (n) => `c${n},C${n},a${account(n)},${note}`),
    ),
    'Case.csv': lines('Subject,AccountId,Description', ...range(60, (n) => `S${n},a${n % 30},${note}`)),
  });
  const familyEntries = [
    entry('SELECT Name, Description FROM Account', 'Upsert', { externalId: 'Name' }),
    entry('SELECT LastName, AccountId, Description FROM Contact', 'Upsert', { externalId: 'LastName' }),
    entry('SELECT Subject, AccountId, Description FROM Case', 'Upsert', { externalId: 'Subject' }),
  ];

  it('share no account across objects, in inserts and in updates that move a contact', async () => {
    const target = await startOrg({ busy });
    const folder = workspace({ objects: familyEntries, restApiBatchSize: 20 }, families('old'));
    succeeded(await importInto(target, folder));
    expect([batchSizes(target, 'Contact'), batchSizes(target, 'Case')].flat()).to.deep.equal(range(6, () => 20));
    const moved = families('new', (n) => (n + 15) % 30);
    for (const [name, content] of Object.entries(moved)) folder.write(name, content);
    const outcome = succeeded(await importInto(target, folder));
    expect(['Account', 'Contact', 'Case'].map((name) => countsOf(outcome, name).updated)).to.deep.equal([30, 60, 60]);
    expect(target.locks.waits).to.equal(0);
  });

  it('share no account in updates whose file has no account column', async () => {
    const target = await startOrg({ busy });
    const accounts = target.insert('Account', [{ Name: 'A0' }, { Name: 'A1' }]);
    target.insert(
      'Contact',
      range(80, (n) => ({ LastName: `C${n}`, AccountId: accounts[n % 2] })),
    );
    const folder = workspace(
      {
        objects: [entry('SELECT LastName, Title FROM Contact', 'Update', { externalId: 'LastName' })],
        restApiBatchSize: 20,
      },
      { 'Contact.csv': lines('LastName,Title', ...range(80, (n) => `C${n},Buyer`)) },
    );
    expect(countsOf(succeeded(await importInto(target, folder)), 'Contact').updated).to.equal(80);
    expect(target.locks.waits).to.equal(0);
  });

  it('share no account in the second update that closes a cycle', async () => {
    const schema = { Contact: { fields: { Mentor__c: { type: 'reference', to: 'Contact' } } } };
    const target = await startOrg({ schema, busy });
    const folder = workspace(
      {
        objects: [entry('SELECT Name FROM Account'), entry('SELECT LastName, AccountId, Mentor__c FROM Contact')],
        restApiBatchSize: 10,
      },
      {
        'Account.csv': lines('Id,Name', 'a0,A0', 'a1,A1'),
        'Contact.csv': lines('Id,LastName,AccountId,Mentor__c', ...range(60, (n) => `c${n},C${n},a${n % 2},c${n}`)),
      },
    );
    succeeded(await importInto(target, folder));
    expect(target.rows('Contact').filter(({ Id, Mentor__c }) => Id === Mentor__c)).to.have.length(60);
    expect(target.locks.waits).to.equal(0);
  });

  it('send the other rows beside those of a parent that most rows share', async () => {
    const target = await startOrg({ busy });
    const parallel = watchParallelWrites(target, 'Case');
    const folder = workspace(
      {
        objects: [entry('SELECT Name FROM Account'), entry('SELECT Subject, AccountId FROM Case')],
        restApiBatchSize: 100,
      },
      {
        'Account.csv': lines('Id,Name', ...range(51, (n) => `a${n},A${n}`)),
        'Case.csv': lines('Subject,AccountId', ...range(700, (n) => `S${n},a${n < 500 ? 0 : 1 + (n % 50)}`)),
      },
    );
    succeeded(await importInto(target, folder));
    expect(parallel).to.have.length(7);
    expect(parallel.slice(0, 3)).to.deep.equal([1, 2, 3]);
    expect(target.locks.waits).to.equal(0);
  });
});

describe('a lock that no lookup shows', () => {
  const leads = (count) =>
    workspace(
      { objects: [entry('SELECT LastName, Company FROM Lead')], restApiBatchSize: 2 },
      { 'Lead.csv': lines('LastName,Company', ...range(count, (n) => `L${n},Harbor`)) },
    );

  /** As under a trigger that updates one shared total: a write fails if another is open when it arrives. */
  function lockWhileShared(org, isOn = () => true) {
    const parallel = watchParallelWrites(org, 'Lead');
    const when = () => isOn() && parallel.at(-1) > 1;
    return { parallel, fault: org.fault({ kind: 'row-lock', times: Infinity, rows: () => true, when }) };
  }

  it('fails no row, because lock errors narrow the parallel writes', async () => {
    const target = await startOrg();
    const { fault } = lockWhileShared(target);
    succeeded(await importInto(target, leads(50)));
    expect(target.count('Lead')).to.equal(50);
    expect(fault.fired).to.be.within(1, 60);
  });

  it('lets the parallel writes widen again when it has passed', async () => {
    const target = await startOrg();
    const { fault, parallel } = lockWhileShared(target, () => target.count('Lead') < 10);
    succeeded(await importInto(target, leads(200)));
    expect(fault.fired).to.be.above(0);
    expect(Math.max(...parallel.slice(-30))).to.be.above(5);
  });
});
