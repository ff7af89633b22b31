import { expect } from 'chai';
import { startOrg, subset, workspace } from '../support/index.ts';
import { countsOf, entry, importInto, lines, linksOf, refused, succeeded, valuesOf } from './imports.ts';

const accounts = entry('SELECT Name, Phone FROM Account');
const contacts = entry('SELECT LastName, AccountId FROM Contact');
const tasks = entry('SELECT Subject, Description, WhatId FROM Task');
const files = {
  'Account.csv': lines('Name,Phone', 'A,1', 'B,2', 'C,3'),
  'Contact.csv': lines('LastName,Account.Name', 'a,A', 'b,B'),
};
const families = (objects = [accounts, contacts]) => workspace({ objects }, files);
const insertOf = (name) => (request) => request.operation === 'insert' && request.object === name;
const verify = (org, folder) => subset('verify', '-o', org.username, '-d', folder.dir);
const undo = (org, folder) => subset('undo', '-o', org.username, '-d', folder.dir, '--no-prompt');
const idsOf = (org, object) => valuesOf(org, object, 'Id');
const letTheRequestExpire = (org) => (org.data.clockOffset += 12 * 60_000);
const uniquePhone = { schema: { Account: { fields: { Phone: { type: 'string', unique: true } } } } };

/** Acts as an after-insert trigger: each new account gets a task, within the request that inserts the account. */
function addTaskToEachAccount(org, values = { Subject: 'Welcome' }) {
  const served = new Set();
  org.onRequest((request) => {
    if (!insertOf('Account')(request)) return;
    for (const { Id } of org.rows('Account').filter((account) => !served.has(account.Id))) {
      served.add(Id);
      org.insert('Task', { ...values, WhatId: Id });
    }
  }, 'after');
}

/** Stops the run at its first insert of the object, before it can look for the records. The request stays open. */
async function stopAtInsert(org, folder, object, kind = 'drop-before-commit') {
  const lost = org.fault({ kind, when: insertOf(object) });
  const limit = org.fault({ kind: 'daily-limit', when: (request) => lost.fired && !request.isWrite });
  refused(await importInto(org, folder), 'DailyLimitError');
  expect([lost.fired, limit.fired]).to.deep.equal([1, 1]);
  return lost;
}

describe('another pipeline that loads the same files as the same user', () => {
  for (const object of ['Account', 'Contact']) {
    it(`keeps its records, and stops nothing, after our ${object} insert got a 503`, async () => {
      const target = await startOrg();
      const fault = target.fault({ kind: 'unavailable', when: insertOf(object) });
      const ours = families();
      succeeded(await importInto(target, ours));
      const ourAccounts = idsOf(target, 'Account');
      succeeded(await importInto(target, families()));
      const theirAccounts = idsOf(target, 'Account').filter((id) => !ourAccounts.includes(id));

      succeeded(await importInto(target, ours));
      succeeded(await verify(target, ours));
      expect([fault.fired, target.count('Account'), target.count('Contact')]).to.deep.equal([1, 6, 4]);
      succeeded(await undo(target, ours));
      expect([idsOf(target, 'Account'), target.count('Contact')]).to.deep.equal([theirAccounts, 2]);
    });

    it(`is not adopted by a run that stopped at its ${object} insert`, async () => {
      const target = await startOrg();
      const ours = families();
      await stopAtInsert(target, ours, object);
      const before = idsOf(target, 'Account');
      succeeded(await importInto(target, families()));
      const theirs = [idsOf(target, 'Account').filter((id) => !before.includes(id)), idsOf(target, 'Contact')];

      refused(await undo(target, ours), 'UnknownRowsError');
      refused(await importInto(target, ours), 'UnknownRowsError');
      succeeded(await importInto(target, ours, '--resend-unknown'));
      expect([target.count('Account'), target.count('Contact')]).to.deep.equal([6, 4]);
      succeeded(await undo(target, ours));
      expect([idsOf(target, 'Account'), idsOf(target, 'Contact')]).to.deep.equal(theirs);
    });
  }

  it('is named where nothing tells it from a duplicate, and never again after --resend-unknown', async () => {
    const target = await startOrg();
    const fault = target.fault({ kind: 'unavailable', when: insertOf('Account') });
    const ours = families([accounts]);
    succeeded(await importInto(target, ours));
    succeeded(await importInto(target, families([accounts])));
    expect((await verify(target, ours)).status).to.equal(1);
    succeeded(await importInto(target, ours, '--resend-unknown'));
    succeeded(await verify(target, ours));
    succeeded(await undo(target, ours));
    expect([fault.fired, target.count('Account')]).to.deep.equal([1, 3]);
  });

  it('is not adopted, although it has no relatives, if it ran minutes after our request was sent', async () => {
    const target = await startOrg();
    const ours = families([accounts]);
    await stopAtInsert(target, ours, 'Account');
    target.data.clockOffset += 2 * 60_000;
    succeeded(await importInto(target, families([accounts])));
    const theirs = idsOf(target, 'Account');

    for (const command of [undo, importInto]) {
      const outcome = await command(target, ours);
      refused(outcome, 'UnknownRowsError');
      expect(outcome.error.data.ids).to.have.members(theirs);
    }
    expect(countsOf(succeeded(await importInto(target, ours, '--resend-unknown')), 'Account').inserted).to.equal(3);
    succeeded(await undo(target, ours));
    expect(idsOf(target, 'Account')).to.deep.equal(theirs);
  });

  it('is not adopted for a watched request either, whose rows had yet to go again', async () => {
    const target = await startOrg();
    const lost = target.fault({ kind: 'drop-before-commit', when: insertOf('Account') });
    const when = (request) => lost.fired && request.isWrite && !lost.requests.includes(request);
    const limit = target.fault({ kind: 'daily-limit', when });
    const ours = families([accounts]);
    refused(await importInto(target, ours), 'DailyLimitError');
    target.data.clockOffset += 2 * 60_000;
    succeeded(await importInto(target, families([accounts])));
    const theirs = idsOf(target, 'Account');

    succeeded(await importInto(target, ours, '--resend-unknown'));
    succeeded(await undo(target, ours));
    expect([lost.fired, limit.fired, idsOf(target, 'Account')]).to.deep.equal([1, 1, theirs]);
  });

  it('is not suspected if our own request was saved, however much later the run resumes', async () => {
    const target = await startOrg();
    const ours = families([accounts]);
    await stopAtInsert(target, ours, 'Account', 'drop-after-commit');
    target.data.clockOffset += 5 * 60_000;
    succeeded(await importInto(target, ours));
    expect(target.count('Account')).to.equal(3);
  });

  it('is passed over if it ran after the request could be saved', async () => {
    const target = await startOrg();
    const ours = families([accounts]);
    await stopAtInsert(target, ours, 'Account');
    letTheRequestExpire(target);
    succeeded(await importInto(target, families([accounts])));
    const theirs = idsOf(target, 'Account');
    expect(countsOf(succeeded(await importInto(target, ours)), 'Account').inserted).to.equal(3);
    succeeded(await undo(target, ours));
    expect(idsOf(target, 'Account')).to.deep.equal(theirs);
  });
});

describe('a trigger that assigns a lookup in turn', () => {
  async function orgWithTeams(turns) {
    const target = await startOrg({
      schema: { Team__c: { fields: {} }, Account: { fields: { Team__c: { type: 'reference', to: 'Team__c' } } } },
    });
    const teams = target.insert('Team__c', [{ Name: 'Red' }, { Name: 'Blue' }, { Name: 'Green' }]);
    let turn = 0;
    target.trigger('Account', (row) => void (row.Team__c = teams[turns[turn++]]));
    const folder = workspace(
      { objects: [entry('SELECT Name, Team__c FROM Account')] },
      { 'Account.csv': lines('Name,Team__r.Name', 'A,Red', 'B,Blue') },
    );
    return { target, folder };
  }

  for (const turns of [
    [2, 0],
    [1, 0],
    [0, 2],
  ]) {
    it(`duplicates nothing after a lost response, with the teams ${turns}`, async () => {
      const { target, folder } = await orgWithTeams(turns);
      const fault = target.fault({ kind: 'drop-after-commit', when: insertOf('Account') });
      succeeded(await importInto(target, folder));
      expect([fault.fired, valuesOf(target, 'Account')]).to.deep.equal([1, ['A', 'B']]);
    });
  }

  it('does not hide a late duplicate', async () => {
    const { target, folder } = await orgWithTeams([0, 1, 2, 0]);
    const fault = target.fault({ kind: 'late-commit', when: insertOf('Account') });
    succeeded(await importInto(target, folder));
    await fault.release();
    const { differences } = (await verify(target, folder)).result;
    expect(differences.map(({ kind }) => kind)).to.deep.equal(['duplicate', 'duplicate']);
  });
});

describe('a trigger that adds a task to each account', () => {
  /** A second task "Welcome" has to be inserted, since the first is matched to the trigger's. */
  const accountIdsFor = (subject) =>
    subject === 'Welcome' ? ['a1', 'a2', 'a3', 'a1', 'a2', 'a3'] : ['a1', 'a2', 'a3'];
  const withTasks = (subject, settings = {}) =>
    workspace(
      { objects: [accounts, tasks], ...settings },
      {
        'Account.csv': lines('Id,Name,Phone', 'a1,A,1', 'a2,B,2', 'a3,C,3'),
        'Task.csv': lines('Subject,Description,WhatId', ...accountIdsFor(subject).map((id) => `${subject},ours,${id}`)),
      },
    );

  for (const [kind, subject, restApiBatchSize] of [
    ['unavailable', 'Welcome', 200],
    ['unavailable', 'Call', 200],
    ['unavailable', 'Welcome', 1],
    ['drop-after-commit', 'Welcome', 200],
    ['drop-after-commit', 'Welcome', 1],
  ]) {
    it(`is not taken for the file's ${subject} tasks after ${kind}, in batches of ${restApiBatchSize}`, async () => {
      const target = await startOrg();
      addTaskToEachAccount(target);
      const fault = target.fault({ kind, when: insertOf('Task'), times: restApiBatchSize === 1 ? 3 : 1 });
      const folder = withTasks(subject, { restApiBatchSize });
      succeeded(await importInto(target, folder));
      expect(fault.fired).to.equal(fault.options.times);
      const ofTrigger = subject === 'Welcome' ? 'ours' : null;
      expect(valuesOf(target, 'Task', 'Description').map(String).join()).to.equal(
        `${ofTrigger},`.repeat(3) + 'ours,ours,ours',
      );
      succeeded(await importInto(target, folder));
    });
  }

  it('is passed over when the accounts are saved while the tasks are on their way', async () => {
    const target = await startOrg();
    addTaskToEachAccount(target);
    const fault = target.fault({ kind: 'unavailable', when: insertOf('Task') });
    const folder = workspace(
      { objects: [accounts, tasks] },
      { ...files, 'Task.csv': lines('Subject,Description,WhatId', 'Call,ours,') },
    );
    succeeded(await importInto(target, folder));
    expect([fault.fired, valuesOf(target, 'Task', 'Subject')]).to.deep.equal([
      1,
      ['Call', 'Welcome', 'Welcome', 'Welcome'],
    ]);
  });

  it('does not keep a resumed run from adopting the accounts', async () => {
    const target = await startOrg();
    addTaskToEachAccount(target);
    const folder = withTasks('Call');
    await stopAtInsert(target, folder, 'Account', 'drop-after-commit');
    succeeded(await importInto(target, folder));
    expect([target.count('Account'), target.count('Task')]).to.deep.equal([3, 6]);
  });

  it('does not hide a late duplicate of the accounts', async () => {
    const target = await startOrg();
    addTaskToEachAccount(target);
    const fault = target.fault({ kind: 'late-commit', when: insertOf('Account') });
    const folder = withTasks('Welcome');
    succeeded(await importInto(target, folder));
    await fault.release();
    expect(refused(await importInto(target, folder), 'UnknownRowsError')).to.include('3 records that look like');
  });
});

describe('a lost response for rows with a unique key', () => {
  for (const kind of ['unavailable', 'drop-after-commit']) {
    it(`stops nothing after ${kind}, whatever a trigger and the same user do`, async () => {
      const target = await startOrg(uniquePhone);
      target.trigger('Account', (row) => void (row.Name = 'Scrambled'));
      const fault = target.fault({ kind, when: insertOf('Account') });
      const unhook = target.onRequest((request) => {
        if (!insertOf('Account')(request)) return;
        unhook();
        target.insert('Account', [{ Name: 'A' }, { Name: 'B' }, { Name: 'C' }]);
      });
      const outcome = succeeded(await importInto(target, families()));
      expect([fault.fired, valuesOf(target, 'Account', 'Phone')]).to.deep.equal([1, ['1', '2', '3', null, null, null]]);
      expect(outcome.warnings).to.deep.equal([]);
    });
  }

  it('does not adopt a record that had the key before', async () => {
    const target = await startOrg(uniquePhone);
    const theirs = target.insert('Account', { Name: 'C', Phone: '3' });
    const fault = target.fault({ kind: 'drop-after-commit', when: insertOf('Account') });
    const folder = families();
    expect(countsOf(succeeded(await importInto(target, folder), 68), 'Account')).to.include({ inserted: 2, failed: 1 });
    succeeded(await undo(target, folder));
    expect([fault.fired, idsOf(target, 'Account')]).to.deep.equal([1, [theirs]]);
  });
});

describe('a request that is saved late', () => {
  it('is announced, and found by verify, import and undo however much later they run', async () => {
    const target = await startOrg();
    const fault = target.fault({ kind: 'late-commit', when: insertOf('Account') });
    const folder = families();
    expect(succeeded(await importInto(target, folder)).warnings.join()).to.include('may still save the first request');
    const ours = idsOf(target, 'Account');
    await fault.release();
    const duplicates = idsOf(target, 'Account').filter((id) => !ours.includes(id));
    letTheRequestExpire(target);

    const { status, result } = await verify(target, folder);
    expect([status, result.total]).to.deep.equal([1, 3]);
    expect(result.differences.map(({ targetId }) => targetId)).to.have.members(duplicates);
    expect(result.differences.map(({ duplicateOf }) => duplicateOf)).to.have.members(ours);
    for (const command of [importInto, undo]) {
      const text = refused(await command(target, folder), 'UnknownRowsError');
      for (const id of [...ours, ...duplicates]) expect(text).to.include(id);
    }
    expect(target.count('Account')).to.equal(6);

    target.delete(duplicates);
    expect(succeeded(await importInto(target, folder)).warnings.join()).not.to.include('may still save');
    const requests = target.requests.length;
    succeeded(await verify(target, folder));
    expect(
      target.requests
        .slice(requests)
        .flatMap(({ soql }) => soql)
        .join(),
    ).not.to.include('CreatedById');
  });

  it('is found although Salesforce gave its records the children that the plan also loads', async () => {
    const target = await startOrg();
    const fault = target.fault({ kind: 'late-commit', when: insertOf('Campaign') });
    const folder = workspace(
      { objects: [entry('SELECT Name FROM Campaign'), entry('SELECT Label, CampaignId FROM CampaignMemberStatus')] },
      {
        'Campaign.csv': lines('Id,Name', 'c1,Spring'),
        'CampaignMemberStatus.csv': lines('Label,CampaignId', 'Sent,c1', 'Responded,c1', 'Attended,c1'),
      },
    );
    succeeded(await importInto(target, folder));
    await fault.release();
    const { differences } = (await verify(target, folder)).result;
    expect(differences.map(({ object, kind }) => [object, kind])).to.deep.equal([['Campaign', 'duplicate']]);
  });

  it('is adopted if it is saved before its rows go again', async () => {
    const target = await startOrg();
    const late = target.fault({ kind: 'late-commit', when: insertOf('Account') });
    const limit = target.fault({ kind: 'daily-limit', when: (request) => late.fired && request.isWrite });
    const folder = families();
    refused(await importInto(target, folder), 'DailyLimitError');
    await late.release();
    succeeded(await importInto(target, folder));
    expect([limit.fired, target.count('Account'), linksOf(target, 'Contact', 'AccountId')]).to.deep.equal([
      1,
      3,
      ['a>A', 'b>B'],
    ]);
  });

  it('is waited for longer where the writes are slow, also by a resumed run', async () => {
    const target = await startOrg();
    const folder = workspace({ objects: [accounts], restApiBatchSize: 2, concurrencyMode: 'Serial' }, files);
    const slow = target.onRequest(
      ({ isWrite }) => isWrite && new Promise((resolve) => setTimeout(resolve, 800)),
      'after',
    );
    const late = target.fault({
      kind: 'late-commit',
      when: ({ isWrite, body }) => isWrite && body.includes('"C"'),
      delayMs: 1200,
    });
    const limit = target.fault({ kind: 'daily-limit', when: (request) => late.fired && !request.isWrite });
    refused(await importInto(target, folder), 'DailyLimitError');
    slow();
    succeeded(await importInto(target, folder));
    await late.committed;
    expect([limit.fired, valuesOf(target, 'Account')]).to.deep.equal([1, ['A', 'B', 'C']]);
  });
});

describe('a lost response', () => {
  it('is recovered without a baseline where that query times out', async () => {
    const target = await startOrg();
    const when = ({ soql }) => soql.some((query) => query.includes('ORDER BY CreatedDate DESC'));
    const timeout = target.fault({ kind: 'query-timeout', when, times: Infinity });
    const lost = target.fault({ kind: 'drop-after-commit', when: insertOf('Account') });
    succeeded(await importInto(target, families([accounts])));
    expect(timeout.fired).to.be.above(0);
    expect([lost.fired, valuesOf(target, 'Account')]).to.deep.equal([1, ['A', 'B', 'C']]);
  });

  it('is recovered for thousands of rows in flight whose text a trigger rewrote', async () => {
    const target = await startOrg();
    target.trigger('Account', (row) => Object.assign(row, { Name: `${row.Name} Ltd`, Phone: 'none' }));
    const rows = Array.from({ length: 4000 }, (_, index) => `Shop ${index},${index}`);
    const fault = target.fault({ kind: 'drop-after-commit', when: insertOf('Account'), times: 20 });
    succeeded(
      await importInto(target, workspace({ objects: [accounts] }, { 'Account.csv': lines('Name,Phone', ...rows) })),
    );
    expect([fault.fired, target.count('Account')]).to.deep.equal([20, 4000]);
  });
});

describe('a request that a slow org saves minutes after it was sent', () => {
  /** The org saves the request when the import has waited for it in vain, and has stopped before its rows went again. */
  async function savedAfterTheRunStopped() {
    const target = await startOrg();
    const late = target.fault({ kind: 'late-commit', when: insertOf('Account') });
    const when = (request) => late.fired && request.isWrite && !late.requests.includes(request);
    const limit = target.fault({ kind: 'daily-limit', when });
    const folder = families();
    refused(await importInto(target, folder), 'DailyLimitError');
    target.data.clockOffset += 5 * 60_000;
    await late.release();
    // Automation rewrites a value, so the records are no exact copies of the rows.
    for (const { Id, Phone } of target.rows('Account')) target.update('Account', { Id, Phone: `+1 ${Phone}` });
    expect([late.fired, limit.fired, target.count('Account')]).to.deep.equal([1, 1, 3]);
    return { target, folder };
  }

  for (const [name, command] of Object.entries({ import: importInto, undo })) {
    it(`stops the next ${name} before any write, and has its records named`, async () => {
      const { target, folder } = await savedAfterTheRunStopped();
      const saved = idsOf(target, 'Account');
      const outcome = await command(target, folder);
      refused(outcome, 'UnknownRowsError');
      expect(outcome.error.data.ids).to.have.members(saved);
      expect(idsOf(target, 'Account')).to.deep.equal(saved);

      target.delete(saved);
      succeeded(await importInto(target, folder));
      expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['a>A', 'b>B']);
      expect(target.count('Account')).to.equal(3);
    });
  }

  it('gives its records to the rows that the same run sends again, which a unique field refuses', async () => {
    const target = await startOrg(uniquePhone);
    const late = target.fault({ kind: 'late-commit', when: insertOf('Account') });
    target.onRequest(async (request) => {
      if (!insertOf('Account')(request) || !late.fired || late.requests.includes(request)) return;
      target.data.clockOffset += 2 * 60_000;
      await late.release();
    });
    const folder = families();
    succeeded(await importInto(target, folder));
    expect(linksOf(target, 'Contact', 'AccountId')).to.deep.equal(['a>A', 'b>B']);
    succeeded(await undo(target, folder));
    expect([late.fired, target.count('Account')]).to.deep.equal([1, 0]);
  });

  it('is named by undo although its rows have a unique value', async () => {
    const target = await startOrg(uniquePhone);
    const folder = families();
    const late = await stopAtInsert(target, folder, 'Account', 'late-commit');
    target.data.clockOffset += 5 * 60_000;
    await late.release();
    letTheRequestExpire(target);
    const outcome = await undo(target, folder);
    refused(outcome, 'UnknownRowsError');
    expect(outcome.error.data.ids).to.have.members(idsOf(target, 'Account'));
  });
});
